"""The client behind nginx, whether that buffers requests or not."""

import asyncio
import hashlib
import zipfile

import pytest

from ctxstream import Client, CtxstreamError
from ctxstream.client import backlog
from ctxstream.client.proxy import uploads
from tests.agent_calls import TOKENS
from tests.api_calls import PATIENCE_S, eventually
from tests.client.proxy.nginx import DEFAULTS, documented
from tests.client.test_calls import failure_of
from tests.client.test_recovery import LINES, TEXT, in_pieces, stored_lines
from tests.formats.archives.building import zip_of

# More than the sockets between nginx and the server hold, and quick to index.
LARGE = b"".join(b"entry %d%s\n" % (n, b" " * 4000) for n in range(3000))


def source_of(kind, data):
    if kind == "chunks":
        return (line.decode() for line in data.splitlines())
    return {"file": data, "one item": [data]}.get(kind) or in_pieces(data)


@pytest.mark.parametrize("kind", ["file", "stream", "one item", "append", "chunks"])
async def test_source_larger_than_every_buffer_goes_in_whole(client, monkeypatch, kind):
    monkeypatch.setattr(backlog, "MAX_HELD_BYTES", 2 * 2**20)
    events = []
    async with asyncio.timeout(2 * PATIENCE_S):
        receipt = await client.upload(
            source_of(kind, LARGE),
            document="logs/a b",
            q="2999",
            append=kind == "append",
            on_event=events.append,
        )
    assert (receipt["state"], receipt["ranking"]["matches"]) == ("complete", 1)
    assert [line.strip() for line in await stored_lines(client)] == [
        f"entry {n}" for n in range(3000)
    ]
    assert events[-1] == {"event": "receipt", **receipt}
    assert [e for e in events if e["event"] == "ranking"][-1]["hits"] == receipt["ranking"]["hits"]
    acked = [event["bytes"] for event in events if event["event"] == "ack"]
    assert acked == sorted(acked) and acked[-1] == receipt["bytes"]
    if kind != "file":  # a file waits for no ack, so it may be in before the first poll
        assert acked[0] < acked[-1]


@pytest.mark.parametrize("kind", ["stream", "append", "chunks"])
async def test_acks_and_rankings_arrive_while_the_source_waits(client, kind):
    acked, ranked = asyncio.Event(), asyncio.Event()

    async def source():
        yield "disk full" if kind == "chunks" else b"disk full\nhalf a li"
        await acked.wait()
        await ranked.wait()
        yield "half a line" if kind == "chunks" else b"ne"

    async def on_event(event):
        if event["event"] == "ack" and event["passages"]:
            acked.set()
        if event["event"] == "ranking" and event["hits"]:
            ranked.set()

    async with asyncio.timeout(PATIENCE_S):
        receipt = await client.upload(
            source(), q="disk line", append=kind == "append", on_event=on_event
        )
    snippets = sorted(hit["snippet"] for hit in receipt["ranking"]["hits"])
    assert (receipt["state"], snippets) == ("complete", ["disk full", "half a line"])


@pytest.mark.parametrize("kind", ["stream", "chunks"])
async def test_complete_version_outlives_a_replacement_whose_source_fails(
    client, small_batches, kind
):
    async def source():
        for item in source_of(kind, TEXT):
            yield item
        raise TimeoutError("the source's own")

    await client.upload(b"entry of the version before", document="doc")
    with pytest.raises(TimeoutError, match="the source's own"):
        await client.upload(source(), document="doc")
    assert await stored_lines(client) == ["entry of the version before"]


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (TEXT, {"format": "markdown"}),
        (TEXT.decode().encode("utf-16"), {}),
        (TEXT.decode().encode("utf-16-le"), {"encoding": "utf-16le"}),
    ],
    ids=["markdown", "byte order mark", "utf-16"],
)
async def test_stream_that_cannot_be_cut_at_lines_goes_in_whole(
    client, small_batches, data, options
):
    await client.upload(in_pieces(data), **options)
    assert await stored_lines(client) == LINES


async def test_line_without_an_end_goes_in_whole(client, small_batches, monkeypatch):
    monkeypatch.setattr(uploads, "_MAX_LINE_BYTES", 100_000)
    words = [hashlib.md5(b"%d" % n).hexdigest() for n in range(20_000)]
    data = f"entry zero\nentry {' '.join(words)}".encode()
    assert (await client.upload(in_pieces(data)))["bytes"] == len(data)
    assert (await client.search(f"{words[0]} {words[-1]}"))["matches"] == 2


async def test_rejected_chunk_is_named(client, small_batches):
    error = await failure_of(client.upload([*LINES, {"content": 7}, "last"]))
    assert error.code == "bad_chunk" and error.message.startswith(f"Chunk {len(LINES)}: ")


async def test_refusal_of_a_large_file_is_the_servers_own(client):
    binary = await failure_of(client.upload(b"\x89PNG" + LARGE, document="a"))
    assert binary.code == "binary_file"
    assert (await failure_of(client.get_document("a"))).code == "unknown_document"
    assert (await failure_of(client.upload(TEXT + b"\xff" + LARGE))).code == "bad_encoding"


async def test_failure_of_on_event_ends_the_upload(client):
    async def endless():
        yield b"disk full\n"
        await asyncio.Event().wait()

    with pytest.raises(ZeroDivisionError):
        await client.upload(endless(), on_event=lambda _: 1 / 0)


@pytest.mark.parametrize("item", ["disk full", b"disk full\n"])
async def test_closing_fails_an_upload_that_waits_for_its_source(api, client, item):
    async def endless():
        yield item
        await asyncio.Event().wait()

    await api.put("other")
    running = asyncio.create_task(failure_of(client.upload(endless(), session="s")))
    await eventually(lambda: api.snippets("disk"))
    await client.close()
    assert (await running).code == "client_closed"


async def test_token_that_may_only_write_is_enough(nginx, serve, lines, small_batches):
    api = await serve(auth={"tokens": [{**TOKENS[0], "rights": ["write"]}]})
    async with Client(nginx(api.url, lines), "team-secret") as client:
        receipt = await client.upload(in_pieces(TEXT), session="team-a", on_event=lambda _: None)
        assert (receipt["state"], receipt["bytes"]) == ("complete", len(TEXT))
        with pytest.raises(CtxstreamError, match="does not cover"):
            await client.upload(in_pieces(TEXT))


@pytest.mark.parametrize("kind", ["stream", "chunks"])
async def test_stream_stays_under_the_default_size_limit(nginx, api, kind):
    async with Client(nginx(api.url, DEFAULTS)) as client:
        receipt = await client.upload(source_of(kind, LARGE), q="0 2999")
    assert (receipt["state"], receipt["ranking"]["matches"]) == ("complete", 2)


async def test_proxy_that_keeps_the_servers_name_is_noticed(nginx, api):
    async with Client(nginx(api.url, f"proxy_pass_header Server; {documented()}")) as client:
        async with asyncio.timeout(2 * PATIENCE_S):
            assert (await client.upload(LARGE))["bytes"] == len(LARGE)


@pytest.mark.parametrize("kind", ["file", "stream"])
async def test_archive_without_a_name_goes_in_whole(client, kind):
    data = zip_of({"a.log": LARGE[: 3 * 2**20]}, zipfile.ZIP_STORED)

    receipt = await client.upload(source_of(kind, data), q="700")

    assert (receipt["format"], receipt["ranking"]["matches"]) == ("zip", 1)


@pytest.mark.parametrize("kind", ["file", "stream", "chunks"])
async def test_ranking_by_line_comes_with_the_last_batch(client, small_batches, kind):
    data = b"".join(b"entry %d %s\n" % (n, b"odd" if n % 2 else b"even") for n in range(9000))
    query = {"q": "entyr AND NOT even", "syntax": "boolean", "typos": True, "by": "line"}
    receipt = await client.upload(source_of(kind, data), document="a.log", **query)
    assert (receipt["ranking"]["by"], receipt["ranking"]["matches"]) == ("line", 4500)
