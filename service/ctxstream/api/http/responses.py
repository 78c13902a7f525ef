"""Replies and errors as HTTP."""

import orjson
from aiohttp import web

from ctxstream.errors import CtxstreamError
from ctxstream.model.replies import error_reply

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}


def json_response(reply: object, status: int = 200) -> web.Response:
    return web.Response(body=orjson.dumps(reply), status=status, content_type="application/json")


def error_response(error: CtxstreamError) -> web.Response:
    response = json_response(error_reply(error), error.status)
    response.headers.update(_HEADERS.get(error.status, {}))
    return response
