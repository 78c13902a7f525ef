"""The tools as a server of the MCP SDK. The SDK is slow to import, so import this module late."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from ctxstream.errors import CtxstreamError
from ctxstream.tools.catalogue import INSTRUCTIONS, TOOLS, Tool, tool_named
from ctxstream.tools.ingesting import Progress
from ctxstream.tools.results import Answer
from ctxstream.tools.wording import clipped

log = logging.getLogger(__name__)

Run = Callable[[Tool, Mapping[str, Any], Progress], Awaitable[Answer]]

_VERSION = version("ctxstream")
_MAX_ERROR_CHARS = 1000
# The service's messages speak of uploads and routes. These add the step in the tools' own terms.
_NEXT_STEPS = {
    "unknown_session": "Call ingest first, or list to see the sessions.",
    "unknown_passage": "Pass the session that the hit came from.",
    "token_required": "Ask the user to set CTXSTREAM_TOKEN for `ctxstream mcp`.",
}


def make_server(run: Run, reads_files: bool) -> Server[Any]:
    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(tool, reads_files) for tool in TOOLS.values()])

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            tool = tool_named(call.name)
        except CtxstreamError as error:  # the protocol counts this as its own error
            raise MCPError(types.INVALID_PARAMS, error.message) from None
        try:
            answer = await run(tool, call.arguments or {}, _rising(context.session.report_progress))
        except CtxstreamError as error:
            return _failure(error)
        except Exception:
            log.exception("a tool failed", extra={"tool": tool.name})
            return _failure(CtxstreamError("internal_error", "The tool failed. See the log."))
        text = types.TextContent(text=answer.text)
        return types.CallToolResult(content=[text], structured_content=answer.data)

    return Server(
        "ctxstream",
        version=_VERSION,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _rising(report: Progress) -> Progress:
    """The protocol wants progress to rise, but an upload may stall or start over."""
    highest = 0

    async def report_if_higher(done_bytes: int, total_bytes: int) -> None:
        nonlocal highest
        if done_bytes > highest:
            highest = done_bytes
            await report(done_bytes, total_bytes)

    return report_if_higher


def _listed(tool: Tool, reads_files: bool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.local_input_schema if reads_files else tool.remote_input_schema,
        output_schema=tool.output_schema,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.is_read_only,
            destructive_hint=not tool.is_read_only,
            idempotent_hint=tool.is_idempotent,
            open_world_hint=False,
        ),
    )


def _failure(error: CtxstreamError) -> types.CallToolResult:
    text = f"{error.code}: {error.message} {_NEXT_STEPS.get(error.code, '')}".strip()
    content = types.TextContent(text=clipped(text, _MAX_ERROR_CHARS))
    return types.CallToolResult(content=[content], is_error=True)
