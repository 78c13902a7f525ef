"""Hands one aiohttp request to the MCP SDK, which speaks ASGI."""

import asyncio
from collections.abc import Mapping, MutableMapping
from functools import partial
from typing import Any

from aiohttp import hdrs, web
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from ctxstream.api.http.connection import connection_of
from ctxstream.api.mcp.cancelling import cancellable
from ctxstream.errors import CtxstreamError
from ctxstream.tools.catalogue import Tool
from ctxstream.tools.ingesting import Progress
from ctxstream.tools.results import Answer
from ctxstream.tools.sdk import Run, make_server

Message = MutableMapping[str, Any]


async def answer(request: web.Request, body: bytes, run: Run) -> web.StreamResponse:
    """Run one MCP request through the SDK. The caller has checked host, origin, token and size."""
    exchange = _Exchange(request, body)
    manager = StreamableHTTPSessionManager(
        make_server(partial(_run_while_wanted, run, exchange.is_over), reads_files=False),
        stateless=True,
        json_response="text/event-stream" not in request.headers.get(hdrs.ACCEPT, ""),
        max_request_body_size=len(body) + 1,
    )
    with cancellable(request, body, exchange.response, exchange.is_over.set):
        async with manager.run():
            await manager.handle_request(_scope(request), exchange.receive, exchange.send)
    if not exchange.response.prepared:
        raise ConnectionResetError
    return exchange.response


async def _run_while_wanted(
    run: Run, is_over: asyncio.Event, tool: Tool, given: Mapping[str, Any], progress: Progress
) -> Answer:
    """As on every other route, a write that has begun is finished, and a search is not."""
    running = asyncio.ensure_future(run(tool, given, progress))
    if not tool.is_read_only:
        return await asyncio.shield(running)
    ending = asyncio.ensure_future(is_over.wait())
    try:
        await asyncio.wait([running, ending], return_when=asyncio.FIRST_COMPLETED)
        if not running.done():
            raise CtxstreamError("cancelled", "The client cancelled the call.")
        return running.result()
    finally:
        running.cancel()
        ending.cancel()


class _Exchange:
    """ASGI's `receive` and `send` for one request."""

    def __init__(self, request: web.Request, body: bytes) -> None:
        self.response = web.StreamResponse()
        self._request = request
        self._unread = [body]
        self.is_over = asyncio.Event()
        connection_of(request).on_lost = self.is_over.set
        if request.transport is None:  # it was lost while the SDK loaded
            self.is_over.set()

    async def receive(self) -> Message:
        if self._unread:
            return {"type": "http.request", "body": self._unread.pop()}
        await self.is_over.wait()
        return {"type": "http.disconnect"}

    async def send(self, message: Message) -> None:
        try:
            if message["type"] == "http.response.start":
                self.response.set_status(message["status"])
                self.response.headers.extend(
                    (name.decode(), value.decode("latin-1"))
                    for name, value in message["headers"]
                    if name != b"connection"  # aiohttp decides that
                )
                await self.response.prepare(self._request)
            elif message.get("body"):
                await self.response.write(message["body"])
        except ConnectionError:
            self.is_over.set()


def _scope(request: web.Request) -> Message:
    return {
        "type": "http",
        "method": request.method,
        "path": request.path,
        "query_string": b"",
        "headers": [(name.lower(), value) for name, value in request.raw_headers],
    }
