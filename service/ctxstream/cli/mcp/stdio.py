"""The MCP server on stdio. It runs the tools itself, and reaches the data through a `Client`."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcp.server.stdio import stdio_server

from ctxstream.cli.mcp.roots import Roots
from ctxstream.cli.mcp.workspace import Workspace
from ctxstream.client.client import Client
from ctxstream.client.local_server import LocalServer
from ctxstream.errors import CtxstreamError
from ctxstream.logs import log_to_stderr
from ctxstream.request.options import Options
from ctxstream.settings import load_settings
from ctxstream.tools.arguments import IngestArguments
from ctxstream.tools.catalogue import Tool
from ctxstream.tools.ingesting import Progress
from ctxstream.tools.results import Answer
from ctxstream.tools.sdk import make_server

_RETRY_S = 30.0
_PAUSE_S = 0.1
_TRANSIENT_CODES = ("unreachable", "connection_lost", "shutting_down", "overloaded")


async def serve_stdio(url: str | None, token: str | None, folders: Sequence[Path]) -> None:
    log_to_stderr("warning")
    runner = _ToolRunner(url or LocalServer(load_settings()), token, Workspace(Roots(folders)))
    server = make_server(runner.run, reads_files=True)
    async with stdio_server() as (reading, writing):
        warming = asyncio.create_task(runner.warm_up())
        await server.run(reading, writing, server.create_initialization_options())
        warming.cancel()


class _ToolRunner:
    def __init__(self, server: str | LocalServer, token: str | None, workspace: Workspace) -> None:
        self._server = server
        self._token = token
        self._workspace = workspace

    async def warm_up(self) -> None:
        """Start the local server before the first tool call needs it."""
        if isinstance(self._server, LocalServer):
            with suppress(CtxstreamError):  # the first tool call fails too, and reports it
                await self._server.url()

    async def run(self, tool: Tool, given: Mapping[str, Any], progress: Progress) -> Answer:
        arguments = tool.parse(given)
        if isinstance(self._server, str):
            return await self._run_at(self._server, arguments, progress, _RETRY_S)
        deadline = time.monotonic() + _RETRY_S
        while True:
            url = await self._server.url()
            try:
                # Retry here and not in the client: by then this URL may serve another database.
                return await self._run_at(url, arguments, progress, retry_s=0)
            except CtxstreamError as error:
                if time.monotonic() > deadline or not _may_repeat(arguments, error):
                    raise
            await asyncio.sleep(_PAUSE_S)

    async def _run_at(
        self, url: str, arguments: Options, progress: Progress, retry_s: float
    ) -> Answer:
        async with Client(url, self._token, retry_s=retry_s) as client:
            return await self._workspace.run(client, arguments, progress)


def _may_repeat(arguments: Options, error: CtxstreamError) -> bool:
    """An append or an unnamed ingest is not repeated, since its text might be stored twice."""
    adds = isinstance(arguments, IngestArguments) and (
        arguments.append or not (arguments.document or arguments.path)
    )
    return error.code in _TRANSIENT_CODES and not adds
