"""The measurements. Each gives figures by name, and fails if an answer is wrong."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from typing import TypeVar
from urllib.parse import quote

import aiohttp
import psutil

from loadtest.bench.contenders import Contender, Ctxstream, ctxstream, key_words
from loadtest.corpus import Corpus
from loadtest.harness import MB, Http, chunk_lines, percentile, pieces, seconds, size_mb

Figures = dict[str, float]
T = TypeVar("T")

TURN = 20

INGEST = "Ingest, MB/s"
NEW = "Search p50, new queries, ms"
SEEN = "Search p50, terms seen before, ms"
SMALL = "One small chunk until searchable, ms"
BUSY = "Search p95 during an upload, ms"
BUSY_INGEST = "Ingest under constant searching, MB/s"
MANY = "Ingest by 200 uploaders, MB/s"
DURABLE_INGEST = "Ingest with durability = power, MB/s"
DURABLE_SMALL = "One small chunk with durability = power, ms"
MEMORY = "Peak memory, MB"
SIZE = "Database size, times the text"
LARGE_INGEST = "Ingest of ten times the passages, MB/s"
LARGE_MEMORY = "Peak memory with ten times the passages, MB"
ALONE_SEARCH = "Small session alone: search p50, ms"
ALONE_FINISH = "Small session alone: finalize p50, ms"
BESIDE_SEARCH = "Small session beside the large one: search p50, ms"
BESIDE_FINISH = "Small session beside the large one: finalize p50, ms"
CHUNK_STALL = "Worst stall during a 16 MB chunk, ms"
QUERY_STALL = "Worst stall during a slow query, ms"


def ingest(contender: Contender, texts: Sequence[str]) -> float:
    rate = size_mb(texts) / seconds(contender.prepare(texts))
    assert contender.count() == len(texts), "not every passage is searchable"
    return rate


def ingest_file(ours: Ctxstream, name: str, data: bytes) -> float:
    path = f"{ours.path}/documents/{name}"
    return len(data) / MB / seconds(ours.http.call, "PUT", path, pieces(data))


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
    table: dict[str, dict[str, float]] = {INGEST: {}}
    for name, contender in contenders.items():
        settle()
        table[INGEST][name] = ingest(contender, texts)
    settle()
    for what in (NEW, SEEN):
        table[what] = in_turns(contenders, lambda each, query: each.search(query), queries)
    for contender in contenders.values():
        _check_best_hits(contender, texts, queries)
    table[SMALL] = small_chunk_ms(contenders)
    return {name: {what: row[name] for what, row in table.items()} for name in contenders}


def _check_best_hits(contender: Contender, texts: Sequence[str], queries: Sequence[str]) -> None:
    right = [
        bool(snippet) and any(word[:3] in texts[number].lower() for word in key_words(query))
        for query in queries
        for number, snippet in contender.search(query)[:1]
    ]
    assert len(right) > len(queries) / 2, "most queries found nothing"
    assert sum(right) >= 0.95 * len(right), "best hits hold no word of their query"


def footprint(contender: Ctxstream, texts: Sequence[str]) -> Figures:
    return {MEMORY: contender.server.peak_memory_mb(), SIZE: contender.size_mb() / size_mb(texts)}


def while_running(work: Callable[[], object], probe: Callable[[int], object]) -> list[float]:
    """The milliseconds of each probe, sent one after another for as long as the work lasts."""
    with ThreadPoolExecutor(1) as pool:
        running, times = pool.submit(work), [seconds(probe, 0)]
        while not running.done():
            times.append(seconds(probe, len(times)))
        running.result()
    return [1000 * each for each in times]


def under_pressure(texts: Sequence[str], queries: Sequence[str]) -> Figures:
    """Searches go to the very session that the upload grows."""
    with ctxstream() as uploader:
        uploader.prepare(texts)()
        searcher, prober = Ctxstream(uploader.server), Http(uploader.server.url)
        upload = uploader.prepare(texts, "more")
        times = while_running(upload, lambda n: searcher.search(queries[n % len(queries)]))
        settle()

        def stall_ms(work: Callable[[], object]) -> float:
            return max(while_running(work, lambda _: prober.call("GET", "/healthz")))

        large = "\n".join(texts[:16_000]).encode()[:15_000_000].decode(errors="ignore")
        slow = f"{uploader.path}/search?k=1000&q={quote(' '.join(queries)[:4000])}"
        return {
            BUSY: percentile(times, 0.95),
            BUSY_INGEST: size_mb(texts) / (sum(times) / 1000),
            CHUNK_STALL: stall_ms(uploader.prepare([large], "large")),
            QUERY_STALL: stall_ms(lambda: uploader.http.open("GET", slow).read()),
        }


def many_uploaders(texts: Sequence[str], count: int = 200) -> Figures:
    share = len(texts) // count
    bodies = [chunk_lines(texts[n * share : (n + 1) * share]) for n in range(count)]

    async def upload_all(url: str) -> None:
        async def upload(n: int) -> None:
            path = f"{url}/v1/sessions/s{n}/documents/d/chunks"
            async with http.post(path, data=bodies[n], chunked=True) as response:
                assert (await response.json())["passages"] == share

        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
            await asyncio.gather(*map(upload, range(count)))

    with ctxstream() as contender:
        elapsed = seconds(asyncio.run, upload_all(contender.server.url))
    return {MANY: size_mb(texts[: share * count]) / elapsed}


def durable(texts: Sequence[str]) -> Figures:
    with ctxstream(store={"durability": "power"}) as contender:
        rate = ingest(contender, texts)
        return {DURABLE_INGEST: rate} | small_chunk_ms({DURABLE_SMALL: contender})


def at_scale(corpus: Corpus, texts: Sequence[str]) -> Figures:
    """Ten times the passages in one session, and then a small session beside it and alone."""
    with ctxstream() as large, ctxstream() as empty:
        bodies = (chunk_lines(texts, n * len(texts), is_last=n == 9) for n in range(10))
        path = f"{large.path}/documents/corpus/chunks"
        elapsed = sum(seconds(large.http.call, "POST", path, pieces(body)) for body in bodies)
        assert large.count() == 10 * len(texts)
        search_ms(large, corpus.queries)
        figures = {
            LARGE_INGEST: 10 * size_mb(texts) / elapsed,
            LARGE_MEMORY: large.server.peak_memory_mb(),
        }
        pair = [Ctxstream(each.server, "small") for each in (large, empty)]
        step = max(len(corpus.distinct) // 1000, 1)
        for small in pair:
            small.prepare(corpus.passages(1000 * step)[::step])()
        settle(120)
        searches = [[seconds(s.search, query) for s in pair] for query in corpus.queries]
        finishes = [[_finalize_s(s, n, q) for s in pair] for n, q in enumerate(corpus.queries)]
    columns = (*zip(*searches, strict=True), *zip(*finishes, strict=True))
    names = (BESIDE_SEARCH, ALONE_SEARCH, BESIDE_FINISH, ALONE_FINISH)
    return figures | {name: 1000 * median(each) for name, each in zip(names, columns, strict=True)}


def _finalize_s(contender: Ctxstream, number: int, query: str) -> float:
    """From a last chunk to the receipt with its final ranking."""
    path = f"{contender.path}/documents/end-{number}/chunks?q={quote(query)}"
    return seconds(contender.http.call, "POST", path, chunk_lines(["the end"]))
