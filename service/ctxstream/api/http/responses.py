"""Replies, errors and streams of events as HTTP."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import orjson
from aiohttp import web

from ctxstream.engine.service import LiveEvent, Mailbox
from ctxstream.errors import CtxstreamError
from ctxstream.model.replies import error_reply

JSON_LINES = "application/x-ndjson"
EVENT_STREAM = "text/event-stream"

_HEADERS_BY_STATUS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}


def json_response(reply: object, status: int = 200) -> web.Response:
    return web.Response(body=orjson.dumps(reply), status=status, content_type="application/json")


def error_response(error: CtxstreamError) -> web.Response:
    response = json_response(error_reply(error), error.status)
    response.headers.update(_HEADERS_BY_STATUS.get(error.status, {}))
    return response


def streamed_response(media_type: str) -> web.StreamResponse:
    """A response that caches and proxies are told to pass on as it is written."""
    headers = {"Content-Type": media_type, "Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return web.StreamResponse(headers=headers)


async def forward_events(
    mailbox: Mailbox,
    send: Callable[[LiveEvent], Awaitable[None]],
    heartbeat: Callable[[], Awaitable[None]] | None = None,
    heartbeat_s: float | None = None,
) -> None:
    """Send a mailbox's events until it is closed and empty, or the client is gone."""
    with suppress(ConnectionError, RuntimeError):  # the latter if the response could never start
        while True:
            try:
                async with asyncio.timeout(heartbeat_s):
                    event = await mailbox.get()
            except TimeoutError:
                assert heartbeat
                await heartbeat()
                continue
            if event is None:
                return
            await send(event)
            del event  # or each idle watch would keep a ranking
