"""What is done for every request: its id, the origin check, errors, CORS and the log line."""

import asyncio
import logging
import re
import secrets
import time
from functools import partial

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from ctxstream import logs
from ctxstream.api.http.call import SERVICE
from ctxstream.api.http.origins import is_allowed_origin, require_known_origin
from ctxstream.api.http.responses import error_response
from ctxstream.errors import CtxstreamError

log = logging.getLogger("ctxstream.access")

_REQUEST_ID = web.RequestKey("request_id", str)
_ID_HEADERS = ("X-MCP-Request-ID", "X-Request-ID")
_PRINTABLE = re.compile(r"[ -~]{1,200}")


@web.middleware
async def around_request(request: web.Request, handler: Handler) -> web.StreamResponse:
    began = time.perf_counter()
    given = (request.headers.get(name, "") for name in _ID_HEADERS)
    request[_REQUEST_ID] = next(filter(_PRINTABLE.fullmatch, given), None) or secrets.token_hex(8)
    logs.request_id.set(request[_REQUEST_ID])
    service, code = request.app[SERVICE], None
    try:
        headers = request.headers
        require_known_origin(service.settings, headers.get(hdrs.HOST), headers.get(hdrs.ORIGIN))
        response = _preflight(request) or await handler(request)
    except ConnectionError:
        raise
    except Exception as failure:
        error, status = _as_error(request, failure)
        code = error.code
        service.metrics.errors.labels(code).inc()
        if request.writer.output_size:  # too late for a status line
            raise ConnectionResetError from failure
        response = error_response(error)
        response.set_status(status)
        if isinstance(failure, web.HTTPMethodNotAllowed):
            response.headers[hdrs.ALLOW] = failure.headers[hdrs.ALLOW]

    # Log the route's pattern and not the URL, whose query may hold a token or a user's words.
    resource = request.match_info.route.resource
    details = {
        "method": request.method,
        "route": resource and resource.canonical,
        "session": None if code else request.match_info.get("session"),
        "status": response.status,
        "error": code,
        "ms": round(1000 * (time.perf_counter() - began), 2),
    }
    # Later, so that logging does not delay the response.
    asyncio.get_running_loop().call_soon(partial(log.info, "request", extra=details))
    return response


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    """Runs just before the status line goes out, so streamed answers get these too."""
    headers = response.headers
    headers["X-Content-Type-Options"] = "nosniff"
    if request_id := request.get(_REQUEST_ID):
        headers["X-Request-ID"] = request_id
        if _ID_HEADERS[0] in request.headers:
            headers[_ID_HEADERS[0]] = request_id
    origin = request.headers.get(hdrs.ORIGIN)
    if origin and origin.isascii() and is_allowed_origin(request.app[SERVICE].settings, origin):
        headers[hdrs.ACCESS_CONTROL_ALLOW_ORIGIN] = origin
        headers[hdrs.ACCESS_CONTROL_EXPOSE_HEADERS] = "*"
        headers[hdrs.VARY] = "Origin"


def _preflight(request: web.Request) -> web.Response | None:
    if request.method != "OPTIONS" or hdrs.ACCESS_CONTROL_REQUEST_METHOD not in request.headers:
        return None
    asked = request.headers.get(hdrs.ACCESS_CONTROL_REQUEST_HEADERS, "")
    headers = {
        "Access-Control-Allow-Methods": "GET, HEAD, POST, PUT, PATCH, DELETE",
        "Access-Control-Allow-Headers": asked if asked.isascii() else "",
        "Access-Control-Allow-Private-Network": "true",
        "Access-Control-Max-Age": "600",
    }
    return web.Response(status=204, headers=headers)


def _as_error(request: web.Request, failure: Exception) -> tuple[CtxstreamError, int]:
    if isinstance(failure, CtxstreamError):
        return failure, failure.status
    if isinstance(failure, web.HTTPNotFound):
        message = "There is no such route; /openapi.json lists them. Write a / in a name as %2F."
        return CtxstreamError("unknown_route", message), 404
    if isinstance(failure, web.HTTPMethodNotAllowed):
        message = f"This route takes {', '.join(sorted(failure.allowed_methods))}."
        return CtxstreamError("method_not_allowed", message), 405
    if isinstance(failure, web.HTTPClientError):
        return CtxstreamError("bad_request", failure.text or failure.reason), failure.status
    log.error("a request failed", exc_info=failure)
    message = f"The server failed. Its log has the details, under request {request[_REQUEST_ID]}."
    return CtxstreamError("internal_error", message), 500
