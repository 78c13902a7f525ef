"""HTTP to one server: connections, URLs, replies and event streams."""

import asyncio
import json
import os
import socket
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, cast
from urllib.parse import quote, urlencode

import aiohttp
import orjson
from yarl import URL

from ctxstream.client.failures import Backoff, Interruption, bad_reply, connection_lost, failure_of
from ctxstream.errors import BadRequest, CtxstreamError, NotFound, Unavailable
from ctxstream.model.replies import Event, Receipt

_MAX_HANG_UPS = 5
"""Give up on a port that only ever hangs up, such as a TLS port or a forward to nothing."""
_MAX_EVENT_BYTES = 256 * 2**20
_KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}
"""TCP_KEEPALIVE is the name of TCP_KEEPIDLE on macOS."""


def session_path(session: str, *rest: str) -> str:
    return "/v1/sessions/" + "/".join(map(_segment, (session, *rest)))


def to_json(value: object) -> bytes:
    """Not orjson, which refuses lone surrogates and huge integers. The server accepts both."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


class Transport:
    def __init__(self, url: str, token: str | None, retry_s: float) -> None:
        self.url = _base_url(url)
        self.retry_s = retry_s
        self.has_answered = self.has_seen_proxy = False
        self._headers = _authorization(token)
        self._http: aiohttp.ClientSession | None = None
        self._on_close: set[Callable[[], None]] = set()
        self._is_closed = False
        self._hang_ups = 0

    async def close(self) -> None:
        """Running calls lose their connection, and fail when they try again."""
        self._is_closed = True
        while self._on_close:
            self._on_close.pop()()
        if self._http:
            await self._http.close()

    @asynccontextmanager
    async def unless_closed(self) -> AsyncIterator[None]:
        """Let `close` interrupt a wait that is not on a connection, as for a slow source."""
        try:
            async with asyncio.timeout(None) as wait:
                with self._ended_by_close(lambda: wait.reschedule(0)):
                    yield
        except TimeoutError:
            self._require_open()
            raise

    async def call(self, method: str, path: str, body: object = None, **params: object) -> Any:
        """The JSON reply to a request that is safe to repeat."""
        backoff, may_be_deleted = Backoff(self.retry_s), False
        while True:
            try:
                return await self.call_once(method, path, body, **params)
            except Interruption as interruption:
                is_reply_lost = interruption.error.code in ("connection_lost", "bad_reply")
                may_be_deleted |= method == "DELETE" and is_reply_lost
                await backoff.wait(interruption)
            except NotFound:
                if may_be_deleted:
                    return None
                raise

    async def call_once(self, method: str, path: str, body: object = None, **params: object) -> Any:
        data = None if body is None else to_json(body)
        async with self.open(method, path, params, data) as response:
            if response.status == 204:
                return None
            return self._load(await self._read_body(response))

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
            body = await self._read_body(response)
        with suppress(ValueError, LookupError, TypeError):
            reply = orjson.loads(body)
            if reply["generation"]:
                return cast(Receipt, reply)
        raise failure_of(self.url, response, body)

    @asynccontextmanager
    async def open(
        self,
        method: str,
        path: str,
        params: Mapping[str, object],
        data: bytes | AsyncIterator[bytes] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """A successful response, as soon as its headers are in."""
        async with self._request(method, path, params, data, headers) as response:
            if response.status not in (200, 204):
                raise failure_of(self.url, response, await self._read_body(response))
            yield response

    @asynccontextmanager
    async def _request(
        self,
        method: str,
        path: str,
        params: Mapping[str, object],
        data: bytes | AsyncIterator[bytes] | None,
        headers: Mapping[str, str] | None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        url = URL(f"{self.url}{path}{_query(params)}", encoded=True)
        request = self._session().request(
            method, url, data=data, headers=headers, allow_redirects=False
        )
        async with request as response:
            with self._ended_by_close(response.close):  # wakes a task that is reading it
                yield response

    async def _read_body(self, response: aiohttp.ClientResponse) -> bytes:
        return b"".join([piece async for piece in self.pieces(response)])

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
                        yield self._load(line.removeprefix(b"data:"))

    @contextmanager
    def _ended_by_close(self, end: Callable[[], None]) -> Iterator[None]:
        self._require_open()
        self._on_close.add(end)
        try:
            yield
        finally:
            self._on_close.discard(end)

    def _require_open(self) -> None:
        if self._is_closed:
            raise CtxstreamError("client_closed", "This client has been closed. Make a new one.")

    def _session(self) -> aiohttp.ClientSession:
        self._require_open()
        if self._http is None:
            self._http = aiohttp.ClientSession(
                # With a limit, open watches and uploads would starve every other call.
                connector=aiohttp.TCPConnector(limit=0, socket_factory=_keepalive_socket),
                timeout=aiohttp.ClientTimeout(total=None, sock_connect=10),
                headers=self._headers,
                middlewares=[self._send_once],
            )
        return self._http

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
            was_reached = self.has_answered or self._hang_ups > 0
            raise (Interruption(unreachable) if was_reached else unreachable) from None
        except aiohttp.ClientResponseError:
            raise bad_reply(self.url, "with something other than HTTP") from None
        except (aiohttp.ClientError, OSError) as error:
            self._hang_ups += 1
            if not self.has_answered and self._hang_ups >= _MAX_HANG_UPS:
                message = f"{self.url} hangs up without an answer. Check the URL; is it https?"
                raise Unavailable("unreachable", message) from None
            raise connection_lost(self.url) from error
        self.has_answered = True
        self.has_seen_proxy |= _came_through_proxy(response.headers)
        return response

    def _load(self, data: bytes | bytearray) -> Any:
        try:
            return orjson.loads(data)
        except orjson.JSONDecodeError:
            raise bad_reply(self.url, "with something other than JSON") from None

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


def _came_through_proxy(headers: Mapping[str, str]) -> bool:
    """Whether a response has a header that the server itself does not send."""
    return (
        "aiohttp" not in headers.get("Server", "aiohttp")
        or "Via" in headers
        or headers.get("Connection", "").lower() == "keep-alive"
    )


def _base_url(text: str) -> str:
    with suppress(ValueError):
        url = URL(text)
        is_plain = not (url.query_string or url.fragment or url.user or url.password)
        if url.scheme in ("http", "https") and url.host and is_plain:
            return str(url).rstrip("/")
    raise BadRequest("bad_url", "The server's URL must look like http://127.0.0.1:8765.")


def _authorization(token: str | None) -> dict[str, str]:
    if not (token := (token or "").strip()):
        return {}
    if not token.isprintable():
        raise BadRequest("bad_token", "The token holds a control character. Copy it again.")
    return {"Authorization": f"Bearer {token}"}


def _segment(name: str) -> str:
    """A name as a path segment. "", "." and ".." would be normalized into another route."""
    if not isinstance(name, str) or name in ("", ".", ".."):
        raise BadRequest("bad_name", f"{name!r} cannot be a name. Choose another.")
    try:
        return quote(name, safe="")
    except UnicodeEncodeError:
        raise BadRequest("bad_name", f"The name {name!r} is not UTF-8. Choose another.") from None


def _query(params: Mapping[str, object]) -> str:
    values = {
        name: to_json(value) if isinstance(value, bool | Mapping) else value
        for name, value in params.items()
        if value is not None
    }
    query = urlencode(values, doseq=True, quote_via=quote, errors="replace")
    return f"?{query}" if query else ""


def _keepalive_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """Streams have no timeout, so TCP keep-alive has to detect a server that has vanished."""
    sock = socket.socket(*address[:3])
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEPALIVE.items():
        if hasattr(socket, name):
            with suppress(OSError):  # the system may lack an option that Python was built with
                sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return sock
