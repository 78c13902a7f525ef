"""The trials that every contender takes. Each fails if an answer is wrong."""

import time
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import TypeVar

import psutil

from loadtest.bench import figures as f
from loadtest.bench.contenders import Contender, key_words
from loadtest.bench.figures import Figures, IngestNames
from loadtest.harness import seconds, size_mb

T = TypeVar("T")

TURN = 20


def rates(
    names: IngestNames, megabytes: float, load: Callable[[], object], catch_up: Callable[[], object]
) -> Figures:
    load_s = seconds(load)
    indexed_s = load_s + seconds(catch_up)
    return {names.acknowledged: megabytes / load_s, names.indexed: megabytes / indexed_s}


def ingest(contender: Contender, texts: Sequence[str], names: IngestNames = f.INGEST) -> Figures:
    figures = rates(names, size_mb(texts), contender.prepare(texts), contender.wait_for_index)
    assert contender.count() == len(texts), "not every passage is searchable"
    return figures


def ingest_and_search(contender: Contender, texts: Sequence[str], query: str) -> Figures:
    """The search comes straight after the load, and counts towards the time until indexed."""
    first: Figures = {}

    def search_and_wait() -> None:
        first[f.FIRST] = 1000 * seconds(contender.search, query)
        assert contender.count() == len(texts), "not every passage is searchable"
        contender.wait_for_index()

    return rates(f.INGEST, size_mb(texts), contender.prepare(texts), search_and_wait) | first


def search_ms(contender: Contender, queries: Sequence[str]) -> float:
    return 1000 * median(seconds(contender.search, query) for query in queries)


def in_turns(
    contenders: Mapping[str, Contender], work: Callable[[Contender, T], object], items: Sequence[T]
) -> dict[str, float]:
    """Each one's median in milliseconds. Short turns give all the same share of a noisy host."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for start in range(0, len(items), TURN):
        for name, contender in contenders.items():
            times[name] += [seconds(work, contender, item) for item in items[start : start + TURN]]
    return {name: 1000 * median(each) for name, each in times.items()}


def small_chunk_ms(contenders: Mapping[str, Contender]) -> dict[str, float]:
    figures = in_turns(contenders, lambda c, n: c.add_one(n, f"a note on zyxq{n}"), range(100))
    for contender in contenders.values():
        assert len(contender.search("zyxq99")) == 1, "the last small chunk is not searchable"
    return figures


def settle(limit_s: float = 30) -> None:
    """Wait for the merges that a load leaves behind, whoever's they are."""
    deadline = time.monotonic() + limit_s
    time.sleep(0.3)
    while psutil.cpu_percent(0.3) > 15 and time.monotonic() < deadline:
        pass


def head_to_head(
    contenders: Mapping[str, Contender], texts: Sequence[str], queries: Sequence[str]
) -> dict[str, Figures]:
    """They load one after another, and take turns at the rest."""
    figures: dict[str, Figures] = {}
    for name, contender in contenders.items():
        settle()
        figures[name] = ingest_and_search(contender, texts, queries[-1])
    settle()

    def record(what: str, by_contender: dict[str, float]) -> None:
        for name, value in by_contender.items():
            figures[name][what] = value

    for what in (f.NEW, f.SEEN):
        record(what, in_turns(contenders, lambda each, query: each.search(query), queries))
    for contender in contenders.values():
        _check_best_hits(contender, texts, queries)
    record(f.SMALL, small_chunk_ms(contenders))
    return figures


def _check_best_hits(contender: Contender, texts: Sequence[str], queries: Sequence[str]) -> None:
    right = [
        bool(snippet) and any(word[:3] in texts[number].lower() for word in key_words(query))
        for query in queries
        for number, snippet in contender.search(query)[:1]
    ]
    assert len(right) > len(queries) / 2, "most queries found nothing"
    assert sum(right) >= 0.95 * len(right), "best hits hold no word of their query"
