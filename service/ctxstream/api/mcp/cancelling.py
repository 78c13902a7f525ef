"""Matching a `notifications/cancelled` to the request that it names.

Since revision 2026-07-28 a client cancels by closing the request. Before, it sends that
notification in a request of its own, with an id that other clients use too. So `initialize` is
answered with a random `Mcp-Session-Id`, which clients send back. Nothing is kept for it.
"""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import orjson
from aiohttp import web

_CLIENT_HEADER = "Mcp-Session-Id"
_MAX_MESSAGE_BYTES = 64 * 1024
"""A larger message is an ingest, which runs to its end anyway."""

_running: dict[tuple[str, bytes], Callable[[], None]] = {}


@contextmanager
def cancellable(
    request: web.Request, body: bytes, response: web.StreamResponse, cancel: Callable[[], None]
) -> Iterator[None]:
    """Within this, the client's notice for this message calls `cancel`. It may be such a notice."""
    message, client = _message_in(body), request.headers.get(_CLIENT_HEADER)
    method, params = message.get("method"), message.get("params")
    if method == "initialize":
        response.headers[_CLIENT_HEADER] = secrets.token_hex(16)
    is_notice = method == "notifications/cancelled"
    if client and is_notice and isinstance(params, dict):
        _running.get((client, orjson.dumps(params.get("requestId"))), lambda: None)()
    if not client or method != "tools/call":
        yield
        return
    key = client, orjson.dumps(message.get("id"))
    _running[key] = cancel
    try:
        yield
    finally:
        _running.pop(key, None)


def _message_in(body: bytes) -> dict[str, Any]:
    with suppress(orjson.JSONDecodeError):  # the SDK reports that
        if len(body) <= _MAX_MESSAGE_BYTES and isinstance(message := orjson.loads(body), dict):
            return message
    return {}
