"""Serves the JavaScript client, so that a page can import the one that fits its server."""

from pathlib import Path

from aiohttp import web

from ctxstream.api.http.call import Call, Route
from ctxstream.request.options import Options

_MODULE = Path(__file__).parent / "static" / "client.js"
_MEDIA_TYPE = "text/javascript"


async def module(call: Call, _: Options) -> web.Response:
    """The JavaScript client, as one ES module."""
    headers = {"Cache-Control": "no-cache"}
    return web.Response(
        body=_MODULE.read_bytes(), content_type=_MEDIA_TYPE, charset="utf-8", headers=headers
    )


ROUTES = [Route("GET", "/client.js", module, other_replies=(_MEDIA_TYPE,), is_public=True)]
