"""ctxstream alone, under heavier loads than one plain upload."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from time import sleep
from urllib.parse import quote

import aiohttp

from loadtest.bench import figures as f
from loadtest.bench.contenders import Ctxstream, ctxstream
from loadtest.bench.figures import Figures, IngestNames
from loadtest.bench.trials import ingest, rates, search_ms, settle, small_chunk_ms
from loadtest.corpus import Corpus
from loadtest.harness import MB, Http, chunk_lines, percentile, pieces, seconds, size_mb

_SEARCH_EVERY_S = 5


def ingest_file(ours: Ctxstream, name: str, data: bytes, names: IngestNames) -> Figures:
    def load() -> None:
        ours.http.call("PUT", f"{ours.path}/documents/{name}", pieces(data))

    return rates(names, len(data) / MB, load, ours.wait_for_index)


def footprint(ours: Ctxstream, texts: Sequence[str]) -> Figures:
    return {f.MEMORY: ours.server.peak_memory_mb(), f.SIZE: ours.size_mb() / size_mb(texts)}


def while_running(work: Callable[[], object], probe: Callable[[int], object]) -> list[float]:
    """The milliseconds of each probe, sent one after another for as long as the work lasts."""
    with ThreadPoolExecutor(1) as pool:
        running, times = pool.submit(work), [seconds(probe, 0)]
        while not running.done():
            times.append(seconds(probe, len(times)))
        running.result()
    return [1000 * each for each in times]


def under_pressure(texts: Sequence[str], queries: Sequence[str]) -> Figures:
    """Searches go to the very session that the upload grows, until its index has caught up."""
    with ctxstream() as uploader:
        ingest(uploader, texts)
        settle()
        searcher, prober = Ctxstream(uploader.server), Http(uploader.server.url)
        upload = uploader.prepare(texts, "more")

        def search_times(work: Callable[[], object]) -> list[float]:
            return while_running(work, lambda n: searcher.search(queries[n % len(queries)]))

        def stall_ms(work: Callable[[], object]) -> float:
            return max(while_running(work, lambda _: prober.call("GET", "/healthz")))

        times: list[float] = []
        figures = rates(
            f.BUSY_INGEST,
            size_mb(texts),
            lambda: times.extend(search_times(upload)),
            lambda: search_times(uploader.wait_for_index),
        )
        settle()
        large = "\n".join(texts[:16_000]).encode()[:15_000_000].decode(errors="ignore")
        slow = f"{uploader.path}/search?k=1000&q={quote(' '.join(queries)[:4000])}"
        return figures | {
            f.BUSY: percentile(times, 0.95),
            f.CHUNK_STALL: stall_ms(uploader.prepare([large], "large")),
            f.QUERY_STALL: stall_ms(lambda: uploader.http.open("GET", slow).read()),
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

    def wait_for_indexes() -> None:
        for n in range(count):
            Ctxstream(ours.server, f"s{n}").wait_for_index()

    with ctxstream() as ours:
        megabytes = size_mb(texts[: share * count])
        return rates(
            f.MANY, megabytes, lambda: asyncio.run(upload_all(ours.server.url)), wait_for_indexes
        )


def durable(texts: Sequence[str]) -> Figures:
    with ctxstream(store={"durability": "power"}) as ours:
        return ingest(ours, texts, f.DURABLE_INGEST) | small_chunk_ms({f.DURABLE_SMALL: ours})


def at_scale(corpus: Corpus, texts: Sequence[str]) -> Figures:
    """Ten times the passages in one session, and then a small session beside it and alone."""
    with ctxstream() as large, ctxstream() as empty:
        figures = _long_upload(large, texts, corpus.queries)
        search_ms(large, corpus.queries)
        figures[f.LARGE_MEMORY] = large.server.peak_memory_mb()
        pair = [Ctxstream(each.server, "small") for each in (large, empty)]
        step = max(len(corpus.distinct) // 1000, 1)
        for small in pair:
            small.prepare(corpus.passages(1000 * step)[::step])()
        settle(120)
        searches = [[seconds(s.search, query) for s in pair] for query in corpus.queries]
        finishes = [[_finalize_s(s, n, q) for s in pair] for n, q in enumerate(corpus.queries)]
    columns = (*zip(*searches, strict=True), *zip(*finishes, strict=True))
    names = (f.BESIDE_SEARCH, f.ALONE_SEARCH, f.BESIDE_FINISH, f.ALONE_FINISH)
    return figures | {name: 1000 * median(each) for name, each in zip(names, columns, strict=True)}


def _long_upload(ours: Ctxstream, texts: Sequence[str], queries: Sequence[str]) -> Figures:
    """Far more than may lie past the mark, with no pause, and a new query every few seconds."""
    bodies = [chunk_lines(texts, n * len(texts), is_last=n == 9) for n in range(10)]
    path, searcher = f"{ours.path}/documents/corpus/chunks", Ctxstream(ours.server)
    posts_s: list[float] = []
    searches_s = [0.0]

    def load() -> None:
        posts_s.extend(seconds(ours.http.call, "POST", path, pieces(body)) for body in bodies)

    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(rates, f.LARGE_INGEST, 10 * size_mb(texts), load, ours.wait_for_index)
        while not loading.done():
            sleep(_SEARCH_EVERY_S)
            searches_s.append(seconds(searcher.search, queries[len(searches_s) % len(queries)]))
    assert ours.count() == 10 * len(texts)
    return loading.result() | {
        f.SUSTAINED: 5 * size_mb(texts) / sum(posts_s[5:]),
        f.LARGE_WORST_SEARCH: 1000 * max(searches_s),
    }


def _finalize_s(ours: Ctxstream, number: int, query: str) -> float:
    """From a last chunk to the receipt with its final ranking."""
    path = f"{ours.path}/documents/end-{number}/chunks?q={quote(query)}"
    return seconds(ours.http.call, "POST", path, chunk_lines(["the end"]))
