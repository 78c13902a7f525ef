"""If one of these fails with a new aiohttp, mend the adapter before allowing that version."""

import asyncio
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import RawTestServer

from ctxstream.api.http.aiohttp_internals import body_with_bad_framing, take_buffered
from tests.api_calls import eventually

HEAD = b"POST / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"


@asynccontextmanager
async def request_in_progress():
    """A request that a plain aiohttp server is handling, and its client's socket."""
    requests, done = asyncio.Queue(), asyncio.Event()

    async def handle(request):
        requests.put_nowait(request)
        await done.wait()
        return web.Response()

    async with RawTestServer(handle) as server:
        _, client = await asyncio.open_connection(server.host, server.port)
        client.write(HEAD)
        try:
            yield await requests.get(), client
        finally:
            done.set()
            client.close()


async def test_unread_bytes_can_be_taken_once_from_a_body_that_broke_off():
    async with request_in_progress() as (request, client):
        client.write(b"6\r\nwalrus\r\n4\r\nseal\r\n")
        assert await request.content.readexactly(3) == b"wal"
        client.close()

        async def has_failed():
            return request.content.exception()

        await eventually(has_failed)
        assert take_buffered(request.content) == b"russeal"
        assert take_buffered(request.content) == b""


async def test_only_a_body_with_bad_framing_is_reported():
    async with request_in_progress() as (request, client):
        client.write(b"6\r\nwalrus\r\n")
        await request.content.readexactly(6)
        assert body_with_bad_framing(request.protocol) is None

        client.write(b"zz\r\n")

        async def reported():
            return body_with_bad_framing(request.protocol)

        assert await eventually(reported) is request.content
