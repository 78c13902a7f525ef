"""Reading, changing and uploading a design in pieces: `python -m loadtest.designs`."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from statistics import median

import aiohttp
import click
import orjson

from loadtest.corpus import figma_export
from loadtest.harness import MB, fresh_server, hardware, report

PIECE_CHARS = 64_000
_ROUNDS = 9
_REQUESTS = 60
_SMALL_NODES, _MEDIUM_NODES, _LARGE_NODES = 1000, 12_400, 185_000
_LIVE = {"live": "true", "q": "price badge", "format": "figma"}


def url_of(server_url: str, session: str) -> str:
    return f"{server_url}/v1/sessions/{session}/documents/a.json"


async def seconds(work: Awaitable[object]) -> float:
    began = time.perf_counter()
    await work
    return time.perf_counter() - began


async def until_indexed(http: aiohttp.ClientSession, document_url: str) -> None:
    session_url = document_url.partition("/documents/")[0]
    while (await (await http.get(session_url)).json())["unindexed"]:
        await asyncio.sleep(0.05)


async def blocks(parts: list[bytes]) -> AsyncIterator[bytes]:
    for part in parts:
        yield part


async def put(http: aiohttp.ClientSession, url: str, data: bytes) -> None:
    parts = [data[start : start + PIECE_CHARS] for start in range(0, len(data), PIECE_CHARS)]
    async with http.put(url, data=blocks(parts), params=_LIVE) as response:
        last = orjson.loads((await response.read()).splitlines()[-1])
    assert (last["state"], last["bytes"]) == ("complete", len(data)), last


def pieces_of(data: bytes) -> list[bytes]:
    starts = range(0, len(text := data.decode()), PIECE_CHARS)
    return [
        orjson.dumps(
            {"chunk_id": n, "content": text[at : at + PIECE_CHARS], "is_last": at == starts[-1]},
            option=orjson.OPT_APPEND_NEWLINE,
        )
        for n, at in enumerate(starts)
    ]


async def stream_pieces(http: aiohttp.ClientSession, url: str, pieces: list[bytes]) -> int:
    """Returns how many had been sent when the first ranking with a hit came."""
    sent, sent_at_first_hit = 0, len(pieces)

    async def counted() -> AsyncIterator[bytes]:
        nonlocal sent
        for piece in pieces:
            sent += 1
            yield piece

    async with http.post(f"{url}/chunks", data=counted(), params=_LIVE) as response:
        async for line in response.content:
            if (event := orjson.loads(line))["event"] == "ranking" and event["hits"]:
                sent_at_first_hit = min(sent, sent_at_first_hit)
    assert event["state"] == "complete", event
    return sent_at_first_hit


async def post_each_piece(http: aiohttp.ClientSession, url: str, pieces: list[bytes]) -> None:
    for piece in pieces:
        async with http.post(f"{url}/chunks", data=piece, params={"format": "figma"}) as response:
            receipt = await response.json()
    assert receipt["state"] == "complete", receipt


async def compare_pieces(http: aiohttp.ClientSession, server_url: str) -> None:
    data = b"".join(figma_export(_MEDIUM_NODES))
    pieces, sent_at_first_hit, sessions = pieces_of(data), [], itertools.count()

    async def stream(url: str) -> None:
        sent_at_first_hit.append(await stream_pieces(http, url, pieces))

    ways: list[Callable[[str], Awaitable[None]]] = [
        lambda url: put(http, url, data),
        stream,
        lambda url: post_each_piece(http, url, pieces),
    ]
    times: list[list[float]] = [[] for _ in ways]
    for way, its_times in list(zip(ways, times, strict=True)) * _ROUNDS:
        its_times.append(await seconds(way(url := url_of(server_url, f"s{next(sessions)}"))))
        await until_indexed(http, url)
    whole, streamed, posted = map(median, times)
    what, latest = f"{len(data) / MB:.0f} MB in {len(pieces)} pieces", max(sent_at_first_hit)
    report(f"{what}: sent at the first ranking, at most", str(latest), latest < len(pieces))
    for how, taken in (("in one request", streamed), ("a request each", posted)):
        name = f"{what}, {how}: over a PUT's {whole:.2f} s, at most 1.5"
        report(name, f"{taken / whole:.2f}", taken <= 1.5 * whole)


async def compare_sizes(http: aiohttp.ClientSession, server_url: str) -> None:
    """The two exports start with the same screens, of 100 layers each."""
    small, large = (b"".join(figma_export(nodes)) for nodes in (_SMALL_NODES, _LARGE_NODES))
    screens = orjson.loads(small)["document"]["children"][0]["children"]
    small_url, large_url = url_of(server_url, "small"), url_of(server_url, "large")
    await put(http, small_url, small)
    upload_s = await seconds(put(http, large_url, large))
    await until_indexed(http, large_url)

    async def read(url: str, node_id: str) -> str:
        reply = await (await http.get(f"{url}/read", params={"node": node_id})).json()
        assert not reply["truncated"], reply
        return str(reply["text"])

    async def change(node: dict[str, object], name: str) -> None:
        body = orjson.dumps(node | {"name": name})
        async with http.put(f"{large_url}/nodes/{node['id']}", data=body) as response:
            assert response.status == 200, await response.text()

    in_small, in_large, of_layer, of_screen = [], [], [], []
    for number, screen in zip(range(_REQUESTS), itertools.cycle(screens)):
        in_small.append(await seconds(read(small_url, screen["id"])))
        in_large.append(await seconds(read(large_url, screen["id"])))
        of_screen.append(await seconds(change(screen, f"Screen {number}")))
        layer = screen["children"][0]["children"][0]
        of_layer.append(await seconds(change(layer, f"Layer {number}")))
        assert f'"Layer {number}"' in await read(large_url, screen["id"])
    what, ratio = f"{len(large) / MB:.0f} MB export", median(in_large) / median(in_small)
    report(f"{what}: read of a screen", f"{1000 * median(in_large):.1f} ms")
    report(f"{what}: the same over a small export's, at most 2", f"{ratio:.2f}", ratio <= 2)
    report(f"{what}: upload", f"{upload_s:.1f} s")
    for kind, times in (("layer", of_layer), ("screen", of_screen)):
        name = f"{what}: change of a {kind}, under a hundredth of that"
        value = f"{1000 * median(times):.1f} ms, at worst {1000 * max(times):.0f}"
        report(name, value, median(times) < upload_s / 100)
    await stream_pieces(http, url_of(server_url, "pieces"), pieces_of(large))


async def with_client(
    trial: Callable[[aiohttp.ClientSession, str], Awaitable[None]], url: str
) -> None:
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(600, sock_read=60)) as http:
        await trial(http, url)


@click.command()
def main() -> None:
    """Measure generated Figma exports, each comparison on a new server."""
    click.echo(hardware())
    with fresh_server() as server:
        asyncio.run(with_client(compare_pieces, server.url))
    with fresh_server() as server:
        asyncio.run(with_client(compare_sizes, server.url))
        memory_mb = server.peak_memory_mb()
    report(
        "Peak memory, with it in pieces too, under 300 MB", f"{memory_mb:.0f} MB", memory_mb < 300
    )


if __name__ == "__main__":
    main()
