"""Hands one aiohttp request to the MCP SDK, which speaks ASGI."""

import asyncio
from collections.abc import MutableMapping
from typing import Any

from aiohttp import hdrs, web
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from ctxstream.api.http.connection import connection_of
from ctxstream.tools.sdk import Run, make_server

Message = MutableMapping[str, Any]


async def answer(request: web.Request, body: bytes, run: Run) -> web.StreamResponse:
    """Run one MCP request through the SDK. The caller has checked host, origin, token and size."""
    manager = StreamableHTTPSessionManager(
        make_server(run, reads_files=False),
        stateless=True,
        json_response="text/event-stream" not in request.headers.get(hdrs.ACCEPT, ""),
        max_request_body_size=len(body) + 1,
    )
    exchange = _Exchange(request, body)
    async with manager.run():
        await manager.handle_request(_scope(request), exchange.receive, exchange.send)
    if not exchange.response.prepared:
        raise ConnectionResetError
    return exchange.response


class _Exchange:
    """ASGI's `receive` and `send` for one request."""

    def __init__(self, request: web.Request, body: bytes) -> None:
        self.response = web.StreamResponse()
        self._request = request
        self._unread = [body]
        self._is_over = asyncio.Event()
        connection_of(request).on_lost = self._is_over.set

    async def receive(self) -> Message:
        if self._unread:
            return {"type": "http.request", "body": self._unread.pop()}
        await self._is_over.wait()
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
            self._is_over.set()


def _scope(request: web.Request) -> Message:
    return {
        "type": "http",
        "method": request.method,
        "path": request.path,
        "query_string": b"",
        "headers": [(name.lower(), value) for name, value in request.raw_headers],
    }
