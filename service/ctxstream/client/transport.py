"""HTTP to one server through aiohttp: connections, replies and event streams."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from typing import Any, cast

import aiohttp
import orjson
from yarl import URL

from ctxstream.client.base_transport import BaseTransport
from ctxstream.client.encoding import body_bytes, query_string
from ctxstream.client.endpoint import Endpoint
from ctxstream.client.failures import (
    SUCCESS_STATUSES,
    Interruption,
    Reply,
    bad_reply,
    connection_lost,
    failure_of,
    json_of,
    load_json,
)
from ctxstream.client.pool import Pool
from ctxstream.errors import CtxstreamError, Unavailable
from ctxstream.model.replies import Event, Receipt

_MAX_EVENT_BYTES = 256 * 2**20


class Transport(BaseTransport):
    def __init__(self, endpoint: Endpoint, retry_s: float) -> None:
        super().__init__(endpoint, retry_s)
        self.has_seen_proxy = False
        self._pools: dict[asyncio.AbstractEventLoop, Pool] = {}
        self._is_closed = False

    async def close(self) -> None:
        """Running calls lose their connection, and fail when they try again."""
        self._is_closed = True
        for pool in self._pools.copy().values():
            await pool.close()

    @asynccontextmanager
    async def unless_closed(self) -> AsyncIterator[None]:
        """Let `close` interrupt a wait that is not on a connection, as for a slow source."""
        pool = await self._pool()
        try:
            async with asyncio.timeout(None) as wait:
                with self._ended_by_close(pool, lambda: wait.reschedule(0)):
                    yield
        except TimeoutError:
            self._require_open()
            raise

    async def call_once(self, method: str, path: str, body: object = None, **params: object) -> Any:
        async with self._request(method, path, params, body_bytes(body), None) as response:
            return json_of(self.url, await self._read_whole(response))

    async def receipt(
        self,
        method: str,
        path: str,
        params: Mapping[str, object],
        data: bytes | AsyncIterator[bytes],
        headers: Mapping[str, str],
    ) -> Receipt:
        """Send an upload that is not live. A receipt is returned even with an error status."""
        async with self._request(method, path, params, data, headers) as response:
            reply = await self._read_whole(response)
        with suppress(ValueError, LookupError, TypeError):
            receipt = orjson.loads(reply.body)
            if receipt["generation"]:
                return cast(Receipt, receipt)
        raise failure_of(self.url, reply)

    def open(
        self,
        method: str,
        path: str,
        params: Mapping[str, object],
        data: bytes | AsyncIterator[bytes] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> "_Exchange":
        """A successful response, as soon as its headers are in."""

        async def begin(stack: AsyncExitStack) -> aiohttp.ClientResponse:
            request = self._request(method, path, params, data, headers)
            response = await stack.enter_async_context(request)
            if response.status not in SUCCESS_STATUSES:
                raise failure_of(self.url, await self._read_whole(response))
            return response

        return _Exchange(begin)

    def _request(
        self,
        method: str,
        path: str,
        params: Mapping[str, object],
        data: bytes | AsyncIterator[bytes] | None,
        headers: Mapping[str, str] | None,
    ) -> "_Exchange":
        async def begin(stack: AsyncExitStack) -> aiohttp.ClientResponse:
            url = URL(f"{self.url}{path}{query_string(params)}", encoded=True)
            pool = await self._pool()
            response = await stack.enter_async_context(
                pool.http.request(method, url, data=data, headers=headers, allow_redirects=False)
            )
            stack.enter_context(self._ended_by_close(pool, response.close))  # wakes its reader
            return response

        return _Exchange(begin)

    async def _read_whole(self, response: aiohttp.ClientResponse) -> Reply:
        body = b"".join([piece async for piece in self.pieces(response)])
        retry_after = response.headers.get("Retry-After", "")
        return Reply(response.url.raw_path, response.status, response.reason, retry_after, body)

    async def pieces(self, response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
        try:
            async for piece in response.content.iter_any():
                yield piece
        except (aiohttp.ClientError, OSError) as error:
            raise connection_lost(self.url) from error

    async def events(self, response: aiohttp.ClientResponse) -> AsyncGenerator[Event]:
        """A response's events, whether it is JSON lines or server-sent events."""
        if response.content_type not in ("application/x-ndjson", "text/event-stream"):
            raise bad_reply(self.url, f"with {response.content_type}")
        held = bytearray()
        async for piece in self.pieces(response):
            held += piece
            if len(held) > _MAX_EVENT_BYTES:
                raise bad_reply(self.url, "with an endless line")
            if b"\n" in piece:
                *lines, held = held.split(b"\n")
                for line in lines:
                    if line.startswith((b"{", b"data:")):
                        yield load_json(self.url, line.removeprefix(b"data:"))

    @contextmanager
    def _ended_by_close(self, pool: Pool, end: Callable[[], None]) -> Iterator[None]:
        self._require_open()
        pool.on_close.add(end)
        try:
            yield
        finally:
            pool.on_close.discard(end)

    def _require_open(self) -> None:
        if self._is_closed:
            raise CtxstreamError("client_closed", "This client has been closed. Make a new one.")

    async def _pool(self) -> Pool:
        """The running loop's. Other threads may be doing the same for theirs."""
        self._require_open()
        loop = asyncio.get_running_loop()
        if pool := self._pools.get(loop):
            return pool
        pool = self._pools[loop] = Pool(self.endpoint.headers, self._send_once)
        await pool.close_with_loop(lambda: self._pools.pop(loop, None))
        for other in self._pools.copy():  # a loop that is closed by hand leaves its pool open
            if other.is_closed() and (left := self._pools.pop(other, None)):
                await left.close()
        self._require_open()
        return pool

    async def _send_once(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Turn connection errors into ours before aiohttp sees them.

        It would repeat a PUT by itself, with only what is left of the body.
        """
        try:
            response = await send(request)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            unreachable = self._unreachable(error)
            raise (
                Interruption(unreachable) if self.endpoint.was_reached else unreachable
            ) from None
        except aiohttp.ClientResponseError:
            raise bad_reply(self.url, "with something other than HTTP") from None
        except (aiohttp.ClientError, OSError) as error:
            raise self.endpoint.hung_up() from error
        self.endpoint.has_answered = True
        self.has_seen_proxy |= _came_through_proxy(response.headers)
        return response

    def _unreachable(self, error: OSError) -> Unavailable:
        reason, advice = "no answer", "Start it with `ctxstream serve`, or check the URL."
        if isinstance(error, aiohttp.ClientSSLError):
            reason = str(error.__cause__)
            advice = "Check that it serves TLS. SSL_CERT_FILE names a certificate to trust."
        elif isinstance(error, aiohttp.ClientConnectorDNSError):
            reason = "unknown host"
        elif isinstance(error.__cause__, ConnectionRefusedError):  # Windows gives it another errno
            reason = "connection refused"
        elif error.errno:
            reason = os.strerror(error.errno).lower()
        return Unavailable("unreachable", f"Cannot reach {self.url} ({reason}). {advice}")


class _Exchange:
    """A response, for `async with`.

    Not an `asynccontextmanager`: a loop that ends closes its generators in any order, and would
    fail on one that an unfinished watch is still inside.
    """

    def __init__(
        self, begin: Callable[[AsyncExitStack], Awaitable[aiohttp.ClientResponse]]
    ) -> None:
        self._begin = begin

    async def __aenter__(self) -> aiohttp.ClientResponse:
        async with AsyncExitStack() as stack:
            response = await self._begin(stack)
            self._stack = stack.pop_all()
        return response

    async def __aexit__(self, *failure: Any) -> None:
        await self._stack.__aexit__(*failure)


def _came_through_proxy(headers: Mapping[str, str]) -> bool:
    """Whether a response has a header that the server itself does not send."""
    return (
        "aiohttp" not in headers.get("Server", "aiohttp")
        or "Via" in headers
        or headers.get("Connection", "").lower() == "keep-alive"
    )
