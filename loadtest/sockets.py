"""Changing a query on a socket, and what idle sockets cost: `python -m loadtest.sockets`."""

import asyncio
import itertools
import resource
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import aiohttp
import click
import orjson

from loadtest.bench.trials import settle
from loadtest.corpus import corpus_option, load_corpus
from loadtest.harness import Http, chunk_lines, fresh_server, hardware, percentile, pieces, report
from tests.process import ServerProcess

SOCKETS = 1000
MAX_CHANGE_OVER_SEARCH = 1.5
MAX_IDLE_MB = 50

_SESSION = "/v1/sessions/s"
_TYPING_PAUSE_S = 0.01
"""Before each query. It also keeps the socket within its rate of commands."""


class SocketFigures(NamedTuple):
    search_ms: float
    change_ms: float
    search_p95_ms: float
    change_p95_ms: float
    idle_mb: float
    watching_mb: float
    """The same sockets, each with a watch that no other has."""


def measure(texts: Sequence[str], queries: Sequence[str]) -> SocketFigures:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(4 * SOCKETS, most_files), most_files))
    with fresh_server() as server:
        http = Http(server.url)
        http.call("POST", f"{_SESSION}/documents/a/chunks", pieces(chunk_lines(texts)))
        while http.call("GET", _SESSION)["unindexed"]:
            time.sleep(0.1)
        server.stop()  # memory that the upload has freed would hide what the sockets take
        settle()
        return asyncio.run(_measure(server.start(), queries))


async def _measure(server: ServerProcess, queries: Sequence[str]) -> SocketFigures:
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(server.url, connector=connector) as http:
        searches, changes = await _searches_and_changes_ms(http, queries)
        return SocketFigures(
            *(median(searches), median(changes)),
            *(percentile(searches, 0.95), percentile(changes, 0.95)),
            *await _idle_and_watching_mb(server, http, queries),
        )


async def _searches_and_changes_ms(
    http: aiohttp.ClientSession, queries: Sequence[str]
) -> tuple[list[float], list[float]]:
    """Each query both ways. They take turns to go first, as the second finds the caches warm."""
    async with http.ws_connect(f"{_SESSION}/ws") as socket:

        async def search(q: str) -> Any:
            async with http.get(f"{_SESSION}/search", params={"q": q}) as response:
                return await response.json(loads=orjson.loads)

        times: dict[Callable[[str], Awaitable[Any]], list[float]] = {
            search: [],
            lambda q: _first_ranking(socket, q=q): [],
        }
        for number, q in enumerate([*queries, *queries]):
            found = []
            for ask in reversed(times) if number % 2 else times:
                await asyncio.sleep(_TYPING_PAUSE_S)
                began = time.perf_counter()
                found.append((await ask(q))["hits"])
                times[ask].append(1000 * (time.perf_counter() - began))
            assert found[0] == found[1], q
    searches, changes = times.values()
    return searches, changes


async def _idle_and_watching_mb(
    server: ServerProcess, http: aiohttp.ClientSession, queries: Sequence[str]
) -> tuple[float, float]:
    before_mb = server.memory_mb()
    async with AsyncExitStack() as stack:
        sockets = [
            await stack.enter_async_context(http.ws_connect(f"{_SESSION}/ws"))
            for _ in range(SOCKETS)
        ]
        idle_mb = server.memory_mb() - before_mb
        for number, (socket, q) in enumerate(zip(sockets, itertools.cycle(queries))):
            await _first_ranking(socket, q=q, k=10 + number // len(queries))
        return idle_mb, server.memory_mb() - before_mb


async def _first_ranking(socket: aiohttp.ClientWebSocketResponse, **options: Any) -> Any:
    await socket.send_json({"op": "watch", "id": 1, **options})
    event = await socket.receive_json(loads=orjson.loads)
    assert event.get("query") == options["q"], event
    return event


@click.command(help=__doc__)
@corpus_option
@click.option("--passages", default=100_000, show_default=True)
def main(folder: Path | None, passages: int) -> None:
    click.echo(hardware())
    corpus = load_corpus(folder)
    found = measure(corpus.passages(passages), corpus.queries)
    for name, search_ms, change_ms in [
        ("median", found.search_ms, found.change_ms),
        ("p95", found.search_p95_ms, found.change_p95_ms),
    ]:
        report(f"A search and a changed query, {name}, ms", f"{search_ms:.2f} {change_ms:.2f}")
        ratio = change_ms / search_ms
        report("  the second over the first", f"{ratio:.2f}", ratio <= MAX_CHANGE_OVER_SEARCH)
    for name, size_mb in [("idle sockets", found.idle_mb), ("with watches", found.watching_mb)]:
        report(f"{SOCKETS:,} {name}, MB", f"{size_mb:.1f}", size_mb < MAX_IDLE_MB)


if __name__ == "__main__":
    main()
