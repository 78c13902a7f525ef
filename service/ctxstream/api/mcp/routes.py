"""The Model Context Protocol over Streamable HTTP."""

import asyncio
import importlib
from collections.abc import Mapping
from functools import cache
from typing import Any

from aiohttp import web

from ctxstream.api.http.call import Call, Route
from ctxstream.api.http.responses import EVENT_STREAM
from ctxstream.api.mcp.backend import ServiceBackend
from ctxstream.request.options import ModeOptions
from ctxstream.tools.catalogue import Tool, run_tool
from ctxstream.tools.ingesting import Progress
from ctxstream.tools.results import Answer


async def mcp(call: Call, options: ModeOptions) -> web.StreamResponse:
    """One JSON-RPC message of the Model Context Protocol. No state is kept between requests."""
    backend = ServiceBackend(call.service)

    async def run(tool: Tool, given: Mapping[str, Any], progress: Progress) -> Answer:
        return await run_tool(backend, tool.parse(given, options.mode), progress)

    async with call.tool_call_body() as body:
        if not _load_sdk.cache_info().currsize:
            await asyncio.to_thread(_load_sdk)
        from ctxstream.api.mcp.bridge import answer

        return await answer(call.request, body, run)


@cache
def _load_sdk() -> None:
    """The SDK is slow to import, so that waits for the first call and runs in a thread."""
    importlib.import_module("ctxstream.api.mcp.bridge")


_JSON_RPC = dict[str, Any]

ROUTES = [
    Route(
        *("POST", "/mcp", mcp, ModeOptions, _JSON_RPC, (EVENT_STREAM,)),
        bodies={"application/json": _JSON_RPC},
        error=_JSON_RPC,
    )
]
