"""From an HTTP request to the plain values that the engine takes."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import unquote

from aiohttp import hdrs, web

from ctxstream.api.http.connection import read_body
from ctxstream.engine.service import Body, Service
from ctxstream.errors import BadRequest, CtxstreamError, TooLarge, Unsupported
from ctxstream.formats.chunks.parsing import load_object
from ctxstream.model.document import Address
from ctxstream.model.replies import ErrorReply
from ctxstream.request.modes import choose_mode
from ctxstream.request.options import Options, parse_options
from ctxstream.settings import MiB

SERVICE = web.AppKey("service", Service)

SESSION_PATH = "/v1/sessions/{session}"
DOCUMENT_PATH = SESSION_PATH + "/documents/{document}"

MODE_HEADER = "X-MCP-Context-Mode"
TOKEN_PARAMETER = "access_token"
TOKEN_PROTOCOL = "bearer."
ENCODED_TOKEN_PROTOCOL = "encoded-bearer."
"""For a token with characters that a subprotocol cannot have, such as / and =."""
MAX_OPTIONS_BYTES = MiB


@dataclass(frozen=True, slots=True)
class Call:
    """A request, and the service with the rights of its token."""

    request: web.Request
    service: Service

    @property
    def session(self) -> str:
        return self.request.match_info["session"]

    @property
    def address(self) -> Address:
        return Address(self.session, self.request.match_info["document"])

    @property
    def body(self) -> Body:
        headers = self.request.headers
        return Body(
            partial(read_body, self.request),
            content_type=headers.get(hdrs.CONTENT_TYPE),
            content_encoding=headers.get(hdrs.CONTENT_ENCODING),
            length=self.request.content_length,
        )

    @property
    def offered_protocols(self) -> list[str]:
        return _offered_protocols(self.request)

    @asynccontextmanager
    async def tool_call_body(self) -> AsyncIterator[bytes]:
        """A body that may hold a whole document. It counts as held memory in this context."""
        advice = "Ingest the text in parts with append, or send the file with `ctxstream push`."
        with self.service.held_in_memory(self.body.read) as read:
            yield await self._whole_body(read, self.service.settings.limits.max_chunk_bytes, advice)

    async def _whole_body(
        self, read: Callable[[], Awaitable[bytes]], max_bytes: int, advice: str
    ) -> bytes:
        """`advice` ends the message for a body over `max_bytes`."""
        data = bytearray()
        is_plain = self.request.headers.get(hdrs.CONTENT_ENCODING, "").lower() in ("", "identity")
        try:
            async with asyncio.timeout(self.service.settings.server.request_timeout_s):
                while piece := await read():
                    if not is_plain:
                        message = "Only uploads may be compressed. Send this body as plain JSON."
                        raise Unsupported("unsupported_encoding", message)
                    if len(data) + len(piece) > max_bytes:
                        message = f"This body may have {max_bytes} bytes. {advice}"
                        raise TooLarge("body_too_large", message)
                    data += piece
        except TimeoutError:
            raise BadRequest("body_too_slow", "The body did not arrive in time.") from None
        return bytes(data)

    async def json_object(self) -> dict[str, Any]:
        """A body that is one JSON object, or nothing."""
        data = await self._whole_body(self.body.read, MAX_OPTIONS_BYTES, "Send only options in it.")
        return self.load(data, "The body") if data.strip() else {}

    def parameters(self) -> dict[str, Any]:
        """The URL's parameters. One that is given more than once becomes a list."""
        query = self.request.query
        values: dict[str, Any] = {
            name: given[0] if len(given := query.getall(name)) == 1 else given for name in query
        }
        if isinstance(values.get("meta"), str):
            values["meta"] = self.load(values["meta"].encode(errors="replace"), "meta")
        return values

    def load(self, data: bytes, what: str) -> dict[str, Any]:
        """Parse one JSON object. `what` names it in the error."""
        max_depth = self.service.settings.limits.max_json_depth
        try:
            return load_object(data.removeprefix(b"\xef\xbb\xbf"), max_depth)
        except CtxstreamError:
            message = f"{what} must be one JSON object in UTF-8, at most {max_depth} levels deep."
            raise BadRequest("bad_json", message) from None


@dataclass(frozen=True, slots=True)
class Route:
    """All that the router, the validation and /openapi.json know of a route."""

    method: str
    path: str
    handler: Callable[[Call, Any], Awaitable[object]]
    """Its docstring describes the route. It returns a response, a value for JSON, or None."""
    options: type[Options] = Options
    reply: Any = None
    """The type of a JSON reply."""
    other_replies: tuple[str, ...] = ()
    """The media types of replies that are not JSON."""
    bodies: Mapping[str, Any] = field(default_factory=dict)
    """For each media type that is streamed in, the type of its JSON values, or None."""
    messages: Any = None
    """The type of the JSON messages that a WebSocket takes."""
    headers: Mapping[str, Any] = field(default_factory=dict)
    """Required headers, with their types."""
    error: Any = ErrorReply
    """The type of an error's body."""
    options_in_body: bool = False
    token_in_url: bool = False
    """Whether the token may be in the URL or a subprotocol, for a browser's streams."""
    is_public: bool = False

    async def admit(self, request: web.Request) -> tuple[Call, Options]:
        """Authenticate a request, and validate its options."""
        service = request.app[SERVICE]
        if not self.is_public:
            service = service.with_token(self._secret(request))
        call = Call(request, service)
        values = call.parameters()
        if self.token_in_url:
            values.pop(TOKEN_PARAMETER, None)
        body = await call.json_object() if self.options_in_body else {}
        if "mode" in self.options.model_fields:
            given = (
                *_take_modes(values),
                *_take_modes(body),
                *request.headers.getall(MODE_HEADER, ()),
            )
            values["mode"] = choose_mode(*given)
        return call, parse_options(self.options, values | body)

    def _secret(self, request: web.Request) -> str | None:
        scheme, _, secret = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
        if scheme.lower() == "bearer":
            return secret.strip()
        if not self.token_in_url:
            return None
        for protocol in _offered_protocols(request):
            if protocol.startswith(TOKEN_PROTOCOL):
                return protocol.removeprefix(TOKEN_PROTOCOL)
            if protocol.startswith(ENCODED_TOKEN_PROTOCOL):
                return unquote(protocol.removeprefix(ENCODED_TOKEN_PROTOCOL))
        return request.query.get(TOKEN_PARAMETER)


def _take_modes(values: dict[str, Any]) -> list[Any]:
    """Take out `mode` and `context.mode`. The rest of `context` stays, and fails validation."""
    if isinstance(values.get("context"), dict):
        values |= {f"context.{key}": value for key, value in values.pop("context").items()}
    found = (values.pop(name, None) for name in ("mode", "context.mode"))
    return [mode for each in found for mode in (each if isinstance(each, list) else [each])]


def _offered_protocols(request: web.Request) -> list[str]:
    listed = request.headers.get(hdrs.SEC_WEBSOCKET_PROTOCOL, "")
    return [name.strip() for name in listed.split(",") if name.strip()]
