"""The console: static files that use the same routes as any other client."""

from pathlib import Path

from aiohttp import web

from ctxstream.api.http.call import Call, Route
from ctxstream.request.options import Options

_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_FILES = {
    path.name: path
    for path in (Path(__file__).parent / "static").iterdir()
    if path.suffix in _MEDIA_TYPES
}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With these two the browser refuses to read any string as markup, as innerHTML would.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {"Content-Security-Policy": "; ".join(_POLICY), "Cache-Control": "no-cache"}


async def page(call: Call, _: Options) -> web.Response:
    """The console, for a browser."""
    return _respond("index.html")


async def asset(call: Call, _: Options) -> web.Response:
    """A script, style sheet or icon of the console. Their names may change in any release."""
    return _respond(call.request.match_info["file"])


def _respond(name: str) -> web.Response:
    if (path := _FILES.get(name)) is None:
        raise web.HTTPNotFound
    media_type = _MEDIA_TYPES[path.suffix]
    return web.Response(
        body=path.read_bytes(), content_type=media_type, charset="utf-8", headers=_HEADERS
    )


ROUTES = [
    Route("GET", "/", page, other_replies=("text/html",), is_public=True),
    Route("GET", "/console/{file}", asset, other_replies=(*_MEDIA_TYPES.values(),), is_public=True),
]
