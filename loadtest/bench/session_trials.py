"""ctxstream alone: what watches, replacements and filters cost, each beside the same without."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from statistics import median
from urllib.parse import urlencode

import orjson

from loadtest.bench import figures as f
from loadtest.bench.contenders import Ctxstream, ctxstream
from loadtest.bench.figures import Figures
from loadtest.bench.trials import settle
from loadtest.corpus import Corpus
from loadtest.harness import pieces, seconds
from loadtest.live import watch

_SHELVES = 20


def watched(corpus: Corpus) -> Figures:
    """The session already has the corpus, so that every watched query has hits."""
    with ctxstream() as server:
        ours = Ctxstream(server.server, "s")
        ours.prepare(corpus.distinct)()

        def small_puts_ms() -> float:
            path = f"{ours.path}/documents/note.txt"
            bodies = (f"{query} {n}".encode() for n, query in enumerate(corpus.queries[:20] * 5))
            return 1000 * median(seconds(ours.http.call, "PUT", path, body) for body in bodies)

        def upload_ms(name: str) -> Callable[[], float]:
            load = ours.prepare(corpus.passages(10_000), name)
            return lambda: 1000 * seconds(load)

        trials = {
            f.UNWATCHED_PUT: (0, small_puts_ms),
            f.WATCHED_PUT: (20, small_puts_ms),
            f.UNWATCHED_UPLOAD: (0, upload_ms("unwatched")),
            f.WATCHED_UPLOAD: (200, upload_ms("watched")),
        }
        return {
            name: asyncio.run(_while_watched(ours, corpus.queries[:count], work))
            for name, (count, work) in trials.items()
        }


async def _while_watched(
    ours: Ctxstream, queries: Sequence[str], work: Callable[[], float]
) -> float:
    async with AsyncExitStack() as stack:
        await watch(stack, ours.server.url, queries)
        await asyncio.to_thread(settle)
        return await asyncio.to_thread(work)


def replaced_and_filtered(texts: Sequence[str], queries: Sequence[str]) -> Figures:
    """Every chunk has `meta`, and the filter keeps a twentieth of them."""
    body = b"".join(
        orjson.dumps({"chunk_id": n, "content": text, "meta": {"shelf": n % _SHELVES, "n": n}})
        + b"\n"
        for n, text in enumerate([*texts, *texts])
    )
    with ctxstream() as ours:
        ours.http.call("POST", f"{ours.path}/documents/corpus/chunks", pieces(body))
        ours.wait_for_index()
        settle()

        def filtered_s(n: int) -> float:
            options = urlencode({"q": queries[n], "meta": orjson.dumps({"shelf": n % _SHELVES})})
            return seconds(ours.http.call, "GET", f"{ours.path}/search?{options}")

        def replaced_s(n: int) -> float:
            ours.http.call("PUT", f"{ours.path}/documents/note.txt", b"note %d" % n)
            return seconds(ours.search, queries[n])

        for query in queries:
            ours.search(query)
        first_s = filtered_s(0)
        rows = [
            (seconds(ours.search, query), filtered_s(n), replaced_s(n))
            for n, query in enumerate(queries)
            if ours.search(query)  # brings its postings up to date after the last replacement
        ]
    medians = (1000 * median(column) for column in zip(*rows, strict=True))
    names = (f.PLAIN_SEARCH, f.META_SEARCH, f.REPLACED_SEARCH)
    return dict(zip(names, medians, strict=True)) | {f.FIRST_META_SEARCH: 1000 * first_s}
