"""One TCP connection, with what aiohttp lacks: a limit, JSON errors and hooks for its bytes."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar, cast

import orjson
from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError, LineTooLong

from ctxstream.api.http import aiohttp_internals
from ctxstream.api.http.responses import error_response
from ctxstream.errors import BadRequest, Overloaded, TooLarge
from ctxstream.model.replies import error_reply
from ctxstream.settings import KiB, Settings

T = TypeVar("T")

_MAX_URL_BYTES = 64 * KiB  # a query of 4,096 characters can take 48 KiB once it is escaped

_BUSY = orjson.dumps(
    error_reply(Overloaded("overloaded", "The server has too many connections. Retry soon."))
)
_REFUSAL = (
    b"HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nConnection: close\r\n"
    b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(_BUSY), _BUSY)
)


class Connections:
    """Makes the protocol for each new connection, up to the limit."""

    def __init__(self, server: web.Server, settings: Settings) -> None:
        self.open: set[Connection] = set()
        self.server = server
        self.settings = settings

    def __call__(self) -> asyncio.BaseProtocol:
        if len(self.open) >= self.settings.limits.max_connections:
            return _Refusal()
        return Connection(self)


class Connection(web.RequestHandler):
    def __init__(self, connections: Connections) -> None:
        super().__init__(
            connections.server,
            loop=asyncio.get_running_loop(),
            keepalive_timeout=connections.settings.server.request_timeout_s,
            access_log=None,  # type: ignore[arg-type]
            auto_decompress=False,  # aiohttp's has no size cap, and accepts a truncated body
            read_bufsize=64 * KiB,
            max_line_size=_MAX_URL_BYTES,
        )
        self.on_data: Callable[[int], None] | None = None
        """Told the size of each arrival of bytes, before aiohttp buffers them."""
        self.on_lost: Callable[[], None] | None = None
        self._connections = connections

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._connections.open.add(self)
        super().connection_made(transport)

    def data_received(self, data: bytes) -> None:
        if self.on_data:
            self.on_data(len(data))
        super().data_received(data)
        if body := aiohttp_internals.body_with_bad_framing(self):
            body.set_exception(ConnectionResetError())

    def connection_lost(self, exc: BaseException | None) -> None:
        self._connections.open.discard(self)
        super().connection_lost(exc)
        if self.on_lost:
            self.on_lost()

    def handle_error(
        self,
        request: web.BaseRequest,
        status: int = 500,
        exc: BaseException | None = None,
        message: str | None = None,
    ) -> web.StreamResponse:
        """Answer malformed HTTP in JSON, and keep its bytes, which may hold a token, from logs."""
        if isinstance(exc, ConnectionError):
            raise exc  # a client that has left is no fault to log
        if not isinstance(exc, HttpProcessingError) or request.writer.output_size:
            return super().handle_error(request, status, exc, message)
        response = error_response(
            TooLarge("request_too_large", "The URL or a header is too long. Use POST /v1/search.")
            if isinstance(exc, LineTooLong)
            else BadRequest("bad_http", "This is not valid HTTP. Is the URL percent-encoded?")
        )
        response.force_close()
        return response


class _Refusal(asyncio.Protocol):
    """Answers a connection past the limit with a 503, without reading it."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        cast(asyncio.Transport, transport).write(_REFUSAL)
        # Closing with the request unread would reset the connection before the answer is read.
        asyncio.get_running_loop().call_later(0.1, transport.close)


def connection_of(request: web.Request) -> Connection:
    assert isinstance(request.protocol, Connection)
    return request.protocol


async def while_connected(request: web.Request, work: Awaitable[T]) -> T:
    """Stop the work if the client leaves, which aiohttp would do for every handler or none."""
    connection = connection_of(request)
    try:
        async with asyncio.timeout(None) as timeout:
            connection.on_lost = lambda: timeout.reschedule(0)
            if request.transport is None:
                connection.on_lost()
            return await work
    except TimeoutError:
        raise ConnectionResetError from None
    finally:
        connection.on_lost = None


async def read_body(request: web.Request) -> bytes:
    """The next bytes. Unlike aiohttp, it hands over all that arrived before a connection broke."""
    stream = request.content
    if not (stream.exception() or request.transport is None):
        try:
            return await stream.readany()
        except (OSError, web.RequestPayloadError, HttpProcessingError):
            pass
    rest = aiohttp_internals.take_buffered(stream)
    if rest or stream.is_eof():
        return rest
    raise ConnectionResetError
