"""The aiohttp application: every route, behind the same checks."""

from functools import cache, partial
from typing import Any

from aiohttp import web

from ctxstream.api import console, javascript
from ctxstream.api.gateway import routes as gateway
from ctxstream.api.http import routes
from ctxstream.api.http.call import SERVICE, Call, Route
from ctxstream.api.http.middleware import add_headers, around_request
from ctxstream.api.http.openapi import describe
from ctxstream.api.http.responses import json_response
from ctxstream.api.mcp import routes as mcp
from ctxstream.api.sockets import routes as sockets
from ctxstream.engine.service import Service
from ctxstream.request.options import Options


async def openapi(call: Call, _: Options) -> dict[str, Any]:
    """This description of the API."""
    return _description()


ROUTES = [
    *routes.ROUTES,
    *sockets.ROUTES,
    *mcp.ROUTES,
    *gateway.ROUTES,
    *console.ROUTES,
    *javascript.ROUTES,
    Route("GET", "/openapi.json", openapi, reply=dict[str, Any], is_public=True),
]


def make_app(service: Service) -> web.Application:
    app = web.Application(middlewares=[around_request])
    app[SERVICE] = service
    app.on_response_prepare.append(add_headers)
    resources: dict[str, web.Resource] = {}
    for route in ROUTES:
        if route.path not in resources:
            # aiohttp's default pattern refuses braces, which a document's name may have.
            resources[route.path] = app.router.add_resource(route.path.replace("}", ":[^/]+}"))
        for method in ("GET", "HEAD") if route.method == "GET" else (route.method,):
            resources[route.path].add_route(method, partial(_handle, route))
    return app


async def _handle(route: Route, request: web.Request) -> web.StreamResponse:
    reply = await route.handler(*await route.admit(request))
    if isinstance(reply, web.StreamResponse):
        return reply
    return web.Response(status=204) if reply is None else json_response(reply)


@cache
def _description() -> dict[str, Any]:
    return describe(ROUTES)
