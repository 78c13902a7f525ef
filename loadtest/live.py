"""What watching costs, and how quick and right it is: `python -m loadtest.live`."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import fmean, median
from typing import Any

import aiohttp
import click
import orjson

from loadtest.corpus import Corpus, corpus_option, load_corpus
from loadtest.harness import Http, chunk_lines, fresh_server, hardware, pieces, report, seconds

CHUNKS = "/v1/sessions/s/documents/d/chunks"


def new_client(url: str) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(url, connector=aiohttp.TCPConnector(limit=0))


class Watcher:
    """Reads all that it is sent, and parses only what is asked for."""

    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self.changed = asyncio.Event()
        self._latest = b""
        self.task = asyncio.create_task(self._read(response))

    @property
    def ranking(self) -> Any:
        return orjson.loads(self._latest.removeprefix(b"data: "))

    async def _read(self, response: aiohttp.ClientResponse) -> None:
        async for line in response.content:
            if line.startswith(b'data: {"event":"ranking"'):
                self._latest = line
                self.changed.set()


async def watch(stack: AsyncExitStack, url: str, queries: Sequence[str]) -> list[Watcher]:
    http, watchers = await stack.enter_async_context(new_client(url)), []
    for query in queries:
        response = await http.get("/v1/sessions/s/watch", params={"q": query})
        watchers.append(Watcher(response))
        stack.callback(watchers[-1].task.cancel)
        await watchers[-1].changed.wait()
    return watchers


async def latency_ms(url: str, texts: Sequence[str]) -> float:
    """Each chunk outweighs the one before, so each changes the ranking."""
    Http(url).call("POST", "/v1/sessions/s/documents/corpus/chunks", chunk_lines(texts))
    times = []
    async with AsyncExitStack() as stack:
        [watcher] = await watch(stack, url, ["walrus"])
        http = await stack.enter_async_context(new_client(url))
        socket = await stack.enter_async_context(http.ws_connect("/v1/sessions/s/documents/d/ws"))
        for n in range(100):
            await asyncio.sleep(0.08)
            watcher.changed.clear()
            began = time.perf_counter()
            await socket.send_json({"chunk_id": n, "content": "a walrus", "weight": n + 1})
            await watcher.changed.wait()
            times.append(time.perf_counter() - began)
            assert watcher.ranking["hits"][0]["chunk_id"] == n
    return 1000 * median(times)


async def upload_s(url: str, body: bytes, queries: Sequence[str]) -> float:
    async with AsyncExitStack() as stack:
        await watch(stack, url, queries)
        return await asyncio.to_thread(seconds, Http(url).call, "POST", CHUNKS, pieces(body))


async def share_held(url: str, corpus: Corpus) -> float:
    """The document is left open, so that the last ranking is a rolling one."""
    async with AsyncExitStack() as stack:
        queries = corpus.queries[:100]
        watchers = await watch(stack, url, queries)
        body = chunk_lines(corpus.distinct, is_last=False)
        await asyncio.to_thread(Http(url).call, "POST", CHUNKS, pieces(body))
        await asyncio.sleep(2)
        http, shares = await stack.enter_async_context(new_client(url)), []
        for query, watcher in zip(queries, watchers, strict=True):
            exact = await (await http.get("/v1/sessions/s/search", params={"q": query})).json()
            assert not watcher.ranking["final"]
            wanted, held = ({h["passage_id"] for h in r["hits"]} for r in (exact, watcher.ranking))
            shares += [len(wanted & held) / len(wanted)] if wanted else []
    return fmean(shares)


@click.command()
@corpus_option
@click.option("--passages", default=100_000, show_default=True, help="In the timed upload.")
def main(folder: Path | None, passages: int) -> None:
    """Measure the rolling top-K through real watches."""
    click.echo(hardware())
    corpus = load_corpus(folder)
    with fresh_server() as server:
        ms = asyncio.run(latency_ms(server.url, corpus.distinct))
    report("Chunk sent to ranking received, p50, within 10 ms", f"{ms:.1f} ms", ms <= 10)

    body, speeds = chunk_lines(corpus.passages(passages)), []
    for _ in range(5):
        with fresh_server() as plain, fresh_server() as watched:
            alone_s = asyncio.run(upload_s(plain.url, body, []))
            plain.kill()
            speeds.append(
                alone_s / asyncio.run(upload_s(watched.url, body, corpus.queries[:20] * 10))
            )
    cost = 1 - median(speeds)
    report("Speed lost to 200 watchers over 20 queries, at most 33%", f"{cost:.0%}", cost <= 1 / 3)
    report("Speed lost, range", f"{1 - max(speeds):.0%} to {1 - min(speeds):.0%}")

    with fresh_server(stream={"idle_timeout_s": 600}) as server:
        share = asyncio.run(share_held(server.url, corpus))
    report("Exact top 10 held by the last rolling one, at least 98%", f"{share:.1%}", share >= 0.98)


if __name__ == "__main__":
    main()
