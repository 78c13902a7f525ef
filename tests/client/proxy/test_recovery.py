"""Whatever breaks before or behind nginx, the document ends up with its text, once."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from ctxstream import Client
from ctxstream.client import backlog
from ctxstream.errors import Overloaded
from tests.api_calls import eventually
from tests.client.proxy.nginx import ANY_SIZE, documented
from tests.client.relay import relay_to
from tests.client.test_calls import failure_of
from tests.client.test_recovery import COMPLETE, LINES, TEXT, in_pieces, stored_lines

pytestmark = pytest.mark.usefixtures("small_batches")

FAULTS = [("request", 700), ("request", 40_001), ("request", 30_003), ("reply", b'"state":')]


@pytest.mark.parametrize("side", ["client", "server"])
@pytest.mark.parametrize("kind", ["file", "stream", "append", "chunks"])
async def test_broken_connections_are_invisible(nginx, api, lines, kind, side):
    before = ["entry zero"] if kind == "append" else []
    if before:
        await api.put("entry zero\n", session="default")
    source = {"file": TEXT, "chunks": ["\n".join(LINES[n : n + 5]) for n in range(0, 6000, 5)]}
    async with AsyncExitStack() as stack:
        if side == "client":
            relay = await stack.enter_async_context(relay_to(nginx(api.url, lines), *FAULTS))
            url = relay.url
        else:
            relay = await stack.enter_async_context(relay_to(api.url, *FAULTS))
            url = nginx(relay.url, lines)
        client = await stack.enter_async_context(Client(url))
        receipt = await client.upload(
            source.get(kind) or in_pieces(TEXT), document="doc", q="5999", append=bool(before)
        )
        assert not relay.faults
        assert (receipt["state"], receipt["ranking"]["matches"]) == ("complete", 1)
        assert await stored_lines(client) == before + LINES


async def test_small_append_whose_reply_was_lost_is_not_doubled(nginx, api, lines):
    await api.put("entry zero\n", session="default")
    async with (
        relay_to(api.url, ("reply", COMPLETE)) as relay,
        Client(nginx(relay.url, lines)) as client,
    ):
        await client.upload(b"entry one\n", document="doc", append=True)
        assert (await stored_lines(client), relay.faults) == (["entry zero", "entry one"], [])


async def test_text_resumes_midway(nginx, api):
    async def most_is_committed():
        return (await api.get(session="default")).ok["resume_offset"] > 150_000

    async with (
        relay_to(nginx(api.url, documented()), (None, None), ("request", 200_000)) as relay,
        Client(relay.url) as client,
    ):
        relay.before_cut = lambda: eventually(most_is_committed)
        await client.upload(TEXT, document="doc")
    assert [line.split()[0] for line in relay.request_lines][:3] == ["PUT", "PATCH", "PATCH"]
    assert await api.metric("bytes_in_total") < len(TEXT) + 200_000 / 2


async def test_another_writers_version_is_never_resumed(nginx, api):
    """While nginx buffers the client's request, polling shows only the other's version."""
    seen = asyncio.Event()
    await api.put("the version before", session="default")
    async with (
        api.open_put(session="default") as other,
        relay_to(nginx(api.url, ANY_SIZE), ("request", 100_000)) as relay,
        Client(relay.url) as client,
    ):
        await other.send(b"entry of another writer\n")
        relay.before_cut = seen.wait
        await client.upload(TEXT, document="doc", on_event=lambda _: seen.set())
        assert await stored_lines(client) == LINES


async def test_deleted_document_is_not_revived(api, client):
    async def source():
        yield b"disk full\n"
        await api.until(passages=1)
        await api.delete()
        yield b"more\n"

    error = await failure_of(client.upload(source(), session="s", document="doc"))
    assert (error.code, (await api.get()).status) == ("stale_generation", 404)


async def test_stream_larger_than_the_backlog_survives_a_restart(nginx, spawn, lines, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_HELD_BYTES", len(TEXT) * 2 // 3)
    server, acked, half = spawn(), asyncio.Event(), TEXT.index(b"entry 3000 ")

    async def source():
        yield TEXT[:half]
        await acked.wait()
        server.kill()
        starting = asyncio.create_task(asyncio.to_thread(server.start))
        yield TEXT[half:]
        await starting

    def on_event(event):
        if event["resume_offset"] == half:
            acked.set()

    async with Client(nginx(server.url, lines), retry_s=60) as client:
        await client.upload(source(), on_event=on_event)
        assert await stored_lines(client) == LINES


async def test_quiet_stream_that_nginx_cuts_goes_on(nginx, api):
    impatient = documented().replace("client_body_timeout 1h", "client_body_timeout 100ms")

    async def was_cut_twice_more():
        return (await api.metric('errors_total{code="disconnected"}') or 0) >= 3

    async def source():
        yield b"entry zero\n"
        await eventually(was_cut_twice_more)
        yield b"entry one\n"

    async with Client(nginx(api.url, impatient)) as client:
        await client.upload(source())
        assert await stored_lines(client) == ["entry zero", "entry one"]


async def test_upload_that_the_server_ends_with_a_429_goes_on(nginx, api):
    async def source():
        yield b"entry zero\n"
        await api.until(passages=1)
        yield b"entry one\n"
        await api.until(passages=2)
        (upload,) = api.engine.running.all()
        upload.abort(Overloaded("overloaded", "There is no room."))
        await api.until_metric('errors_total{code="overloaded"}', 1)
        yield b"entry two\n"

    async with Client(nginx(api.url, documented())) as client:
        await client.upload(source(), session="s", document="doc")
    assert await api.snippets(order="newest") == ["entry two", "entry one", "entry zero"]
