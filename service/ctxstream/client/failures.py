"""What a failed request means: which error to raise, whether to retry, and after what pause."""

import asyncio
import logging
import random
import re
from typing import Any, NamedTuple

import orjson

from ctxstream import errors
from ctxstream.errors import CtxstreamError, TooLarge, Unavailable
from ctxstream.model.replies import Event

log = logging.getLogger("ctxstream.client")

SUCCESS_STATUSES = (200, 204)
_BY_STATUS = {
    kind.status: kind
    for kind in (
        *(errors.BadRequest, errors.Unauthorized, errors.Forbidden, errors.NotFound),
        *(errors.Conflict, errors.TooLarge, errors.Unsupported, errors.BadContent),
        *(errors.Overloaded, errors.Unavailable, errors.DiskFull),
    )
}
_TRANSIENT_STATUSES = (408, 429, 502, 503, 504)
_PERMANENT_CODES = ("search_timeout", "rerank_model_unavailable", "store_refused")
_SLOW_PATHS = ("/v1/admin/", "/v1/search")
"""A backup, a check, a rebuild or a scan that outlasts a proxy's timeout would do so again."""
_TRANSIENT_EVENT_CODES = (
    *("overloaded", "stalled", "shutting_down", "out_of_step", "contended"),
    *("write_failed", "writer_stopped", "store_unavailable"),
)
_PROXY_CAUSES = {
    408: "The proxy gave up waiting for the request's body. In nginx, raise client_body_timeout.",
    413: "The request is larger than the proxy allows. In nginx, raise client_max_body_size.",
    414: "The URL is longer than the proxy allows. In nginx, raise large_client_header_buffers.",
    502: "The proxy cannot reach the ctxstream server, or lost it. Check that it is running.",
    503: "The proxy is limiting requests, or has no running ctxstream server behind it.",
    504: "The proxy gave up waiting for the ctxstream server. In nginx, raise proxy_read_timeout.",
}
_FIRST_PAUSE_S = 0.05
_LONGEST_PAUSE_S = 2.0


class Reply(NamedTuple):
    """A response that has been read to its end."""

    request_path: str
    status: int
    reason: str | None
    retry_after: str
    """The Retry-After header, or "" without one."""
    body: bytes


class Interruption(Exception):
    """A failure that is worth retrying. Once retries end, the client's user gets its `error`."""

    def __init__(self, error: CtxstreamError, retry_after_s: float = 0) -> None:
        super().__init__(error.message)
        self.error = error
        self.retry_after_s = retry_after_s


def connection_lost(url: object) -> Interruption:
    message = f"The connection to {url} was lost. Check that the server is still running."
    return Interruption(Unavailable("connection_lost", message))


def bad_reply(url: str, how: str) -> CtxstreamError:
    message = f"{url} answered {how}. Check that it is a running ctxstream server."
    return CtxstreamError("bad_reply", message)


def load_json(url: str, data: bytes | bytearray) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        raise bad_reply(url, "with something other than JSON") from None


def json_of(url: str, reply: Reply) -> Any:
    """The value in a successful reply, or None if it has no content. Raises for any other."""
    if reply.status not in SUCCESS_STATUSES:
        raise failure_of(url, reply)
    return None if reply.status == 204 else load_json(url, reply.body)


def failure_of(url: str, reply: Reply) -> CtxstreamError | Interruption:
    """What to raise for an error response, whether the server or a proxy sent it."""
    try:
        detail = orjson.loads(reply.body)["error"]
        kind = _BY_STATUS.get(reply.status, CtxstreamError)
        error = kind(detail["code"], detail["message"])
    except (ValueError, LookupError, TypeError):
        error = _foreign_error_page(url, reply.status, reply.reason)
    if lacking := _unknown_to_older_server(error, reply.request_path):
        message = f"The server at {url} is of an earlier release, which does not take {lacking}."
        return type(error)("server_too_old", f"{message} Upgrade it, and start it again.")
    is_too_slow = reply.status == 504 and any(path in reply.request_path for path in _SLOW_PATHS)
    if reply.status not in _TRANSIENT_STATUSES or error.code in _PERMANENT_CODES or is_too_slow:
        return error
    return Interruption(error, float(reply.retry_after) if reply.retry_after.isdecimal() else 0)


def _unknown_to_older_server(error: CtxstreamError, path: str) -> str | None:
    if error.code == "unknown_route" and re.search(r"/v1/sessions/[^/]+/files\Z", path):
        return "many files in one request"
    unknown = re.match(r"Unknown parameter: [^.]*\b(origin|generation)\b", error.message)
    if error.code == "unknown_parameter" and unknown:
        return f"{unknown[1]}="
    return None


def _foreign_error_page(url: str, status: int, reason: str | None) -> CtxstreamError:
    if status not in _PROXY_CAUSES:
        return bad_reply(url, f"{status} {reason}")
    kind = TooLarge if status == TooLarge.status else CtxstreamError
    return kind("bad_reply", f"{url} answered {status} {reason}. {_PROXY_CAUSES[status]}")


def is_transient(error: CtxstreamError) -> bool:
    """Whether the same write may succeed later."""
    return error.code in _TRANSIENT_EVENT_CODES


def raise_if_failure(event: Event) -> None:
    """Raise for an `error` event, but not `ranking_failed`: the server retries that and goes on."""
    if event["event"] != "error" or event["error"]["code"] == "ranking_failed":
        return
    code, message = event["error"]["code"], event["error"]["message"]
    if code in _TRANSIENT_EVENT_CODES:
        raise Interruption(Unavailable(code, message))
    raise CtxstreamError(code, message)


class Backoff:
    """Pauses that double, until they add up to `retry_s` with no progress in between."""

    def __init__(self, retry_s: float) -> None:
        self._retry_s = retry_s
        self.reset()

    def reset(self) -> None:
        self._waited_s = 0.0
        self._next_s = _FIRST_PAUSE_S

    async def wait(self, interruption: Interruption) -> None:
        pause_s = max(self._next_s * random.uniform(0.5, 1), interruption.retry_after_s)
        if self._waited_s + pause_s > self._retry_s:
            raise interruption.error from None
        if self._waited_s < 1 <= self._waited_s + pause_s:
            log.info("Still trying: %s", interruption.error.message)
        self._waited_s += pause_s
        self._next_s = min(2 * self._next_s, _LONGEST_PAUSE_S)
        await asyncio.sleep(pause_s)
