"""How well and how fast typos are corrected: `python -m loadtest.typos [BEIR_FOLDER...]`."""

import asyncio
import random
import re
import string
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

import click

from loadtest import relevance
from loadtest.harness import Http, chunk_lines, fresh_server, hardware, pieces, report, seconds

DISTINCT_TERMS = 1_000_000
MAX_CORRECTION_OVER_SEARCH = 5
MIN_SHARE_KEPT = 0.95
MAX_CLEAN_LOSS = 0.005

_SESSION = "/v1/sessions/s"
_LONG_WORD = re.compile(r"\b[^\W\d_]{6,}\b")
_WORDS_A_PASSAGE = 100
_PAIRS = 200
_MERGING_S = 2


class Speed(NamedTuple):
    search_ms: float
    corrected_ms: float
    first_search_ms: float
    first_corrected_ms: float
    """Of the first search with an unknown word since the server started."""


class Quality(NamedTuple):
    """The first four are nDCG@10. `corrected` is with `typos=true`."""

    clean: float
    clean_corrected: float
    mistyped: float
    mistyped_corrected: float
    search_ms: float
    corrected_ms: float


def with_one_edit(word: str, rng: random.Random) -> str:
    """A letter is inserted, deleted or replaced, or two are swapped, at any place."""
    while True:
        at, letter = rng.randrange(len(word) + 1), rng.choice(string.ascii_lowercase)
        head, rest = word[:at], word[at:]
        endings = [letter + rest, rest[1:], letter + rest[1:], rest[1::-1] + rest[2:]]
        if (edited := head + rng.choice(endings)).lower() != word.lower():
            return edited


def mistyped(text: str, rng: random.Random) -> str:
    return _LONG_WORD.sub(lambda word: with_one_edit(word[0], rng), text)


def measure_speed(db: str | None = None) -> Speed:
    """On random words of 6 to 11 letters, each in one passage. No query comes twice."""
    rng = random.Random(1)
    words = list({_random_word(rng): None for _ in range(DISTINCT_TERMS * 101 // 100)})
    starts = range(0, len(words), _WORDS_A_PASSAGE)
    texts = [" ".join(words[start : start + _WORDS_A_PASSAGE]) for start in starts]
    with fresh_server(db=db) as server:
        _load(Http(server.url), pieces(chunk_lines(texts)))
        server.stop()
        http = Http(server.start().url)
        searches, corrections, right = [], [], 0
        for _ in range(_PAIRS):
            plain, meant = rng.sample(words, 2)
            searches.append(_search(http, plain)[0])
            took_ms, ranking = _search(http, with_one_edit(meant, rng), typos=True)
            corrections.append(took_ms)
            right += any(meant in hit["snippet"] for hit in ranking["hits"])
        http.call("DELETE", _SESSION)
    assert right > 0.9 * _PAIRS, f"only {right} of {_PAIRS} corrections found their word"
    return Speed(median(searches), median(corrections), searches[0], corrections[0])


def measure_quality(folder: Path, seeds: int, db: str | None = None) -> Quality:
    queries = relevance.read_judged_queries(folder)

    def run(texts: Sequence[str], **options: Any) -> tuple[float, float]:
        """The mean nDCG, and the median time."""
        scores, times = [], []
        for text, (_, grades) in zip(texts, queries, strict=True):
            took_ms, ranking = _search(http, text, k=2 * relevance.DEPTH, **options)
            found = dict.fromkeys(hit["meta"]["id"] for hit in ranking["hits"])
            scores.append(relevance.ndcg(list(found), grades))
            times.append(took_ms)
        return fmean(scores), median(times)

    clean = [text for text, _ in queries]
    rngs = map(random.Random, range(seeds))
    typed = [[mistyped(text, rng) for text in clean] for rng in rngs]
    with fresh_server(db=db) as server:
        http = Http(server.url)
        _load(http, asyncio.run(_corpus(folder)))
        clean_corrected, _ = run(clean, typos=True)
        as_typed = [run(texts) for texts in typed]
        plain, corrected = zip(
            *((run(clean), run(texts, typos=True)) for texts in typed), strict=True
        )
        http.call("DELETE", _SESSION)
    return Quality(
        *(plain[0][0], clean_corrected),
        *(fmean(score for score, _ in runs) for runs in (as_typed, corrected)),
        *(median(took_ms for _, took_ms in runs) for runs in (plain, corrected)),
    )


async def _corpus(folder: Path) -> bytes:
    return b"".join([line async for line in relevance.chunks_of(folder)])


def _random_word(rng: random.Random) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(6, 11)))


def _load(http: Http, body: Any) -> None:
    http.call("POST", f"{_SESSION}/documents/a/chunks", body)
    while http.call("GET", _SESSION)["unindexed"]:
        time.sleep(0.1)
    time.sleep(_MERGING_S)


def _search(http: Http, q: str, **options: Any) -> tuple[float, Any]:
    found = []
    body = {"sessions": ["s"], "q": q, **options}
    took_s = seconds(lambda: found.append(http.call("POST", "/v1/search", body)))
    return 1000 * took_s, found[0]


def _report_times(what: str, search_ms: float, corrected_ms: float) -> None:
    report(f"{what}: a search and a corrected one, ms", f"{search_ms:.2f} {corrected_ms:.2f}")
    ratio = corrected_ms / search_ms
    report("  the second over the first", f"{ratio:.2f}", ratio <= MAX_CORRECTION_OVER_SEARCH)


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(True, file_okay=False, path_type=Path))
@click.option("--db", help="The store of the servers that are started. Default: a temporary file.")
@click.option("--seeds", default=3, show_default=True, help="How often each query is mistyped.")
def main(folders: Sequence[Path], db: str | None, seeds: int) -> None:
    click.echo(hardware())
    for folder in folders:
        name, found = folder.resolve().name, measure_quality(folder, seeds, db)
        loss, share = found.clean - found.clean_corrected, found.mistyped_corrected / found.clean
        both = f"{found.clean:.4f} {found.clean_corrected:.4f}"
        report(f"{name}: nDCG@10 without and with typos=true", both, loss < MAX_CLEAN_LOSS)
        report("  mistyped", f"{found.mistyped:.4f} {found.mistyped_corrected:.4f}")
        report("  the share that is kept", f"{share:.3f}", share >= MIN_SHARE_KEPT)
        _report_times(name, found.search_ms, found.corrected_ms)
    if not folders:
        speed = measure_speed(db)
        _report_times("A million terms", speed.search_ms, speed.corrected_ms)
        _report_times("The first after a start", speed.first_search_ms, speed.first_corrected_ms)


if __name__ == "__main__":
    main()
