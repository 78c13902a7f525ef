"""The Model Context Protocol over Streamable HTTP."""

import asyncio
import importlib
from collections.abc import Mapping
from functools import cache
from typing import Any

from aiohttp import web
from pydantic import Field

from ctxstream.api.http.call import Call, Route
from ctxstream.api.http.streams import EVENT_STREAM
from ctxstream.api.mcp.backend import EngineBackend
from ctxstream.api.mcp.body import held_body
from ctxstream.request.options import Options, Text
from ctxstream.tools.catalogue import Tool, run_tool
from ctxstream.tools.ingesting import Progress
from ctxstream.tools.results import Answer


class ModeOptions(Options):
    mode: Text | None = Field(None, description="A preset for the tool that is called.")


async def mcp(call: Call, options: ModeOptions) -> web.StreamResponse:
    """One JSON-RPC message of the Model Context Protocol. No state is kept between requests."""
    backend = EngineBackend(call.caller)

    async def run(tool: Tool, given: Mapping[str, Any], progress: Progress) -> Answer:
        # As on every other route, work that has begun is finished though the client has left.
        return await asyncio.shield(run_tool(backend, tool.parse(given, options.mode), progress))

    async with held_body(call) as body:
        if not _load_sdk.cache_info().currsize:
            await asyncio.to_thread(_load_sdk)
        from ctxstream.api.mcp.bridge import answer

        return await answer(call.request, body, run)


@cache
def _load_sdk() -> None:
    importlib.import_module("ctxstream.api.mcp.bridge")


_JSON_RPC = dict[str, Any]

ROUTES = [
    Route(
        *("POST", "/mcp", mcp, ModeOptions, _JSON_RPC, (EVENT_STREAM,)),
        bodies={"application/json": _JSON_RPC},
        error=_JSON_RPC,
    )
]
