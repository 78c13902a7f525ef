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
from ctxstream.tools.notes import failure_text
from ctxstream.tools.results import Answer

log = logging.getLogger(__name__)

Run = Callable[[Tool, Mapping[str, Any], Progress], Awaitable[Answer]]

_VERSION = version("ctxstream")


def make_server(run: Run, reads_files: bool) -> Server[Any]:
    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(tool, reads_files) for tool in TOOLS.values()])

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            tool = tool_named(call.name)
        except CtxstreamError as error:  # in MCP an unknown tool is a protocol error
            raise MCPError(types.INVALID_PARAMS, error.message) from None
        given = call.arguments or {}
        try:
            answer = await run(tool, given, _rising(context.session.report_progress))
        except CtxstreamError as error:
            return _failure(error, given)
        except Exception:
            log.exception("a tool failed", extra={"tool": tool.name})
            return _failure(
                CtxstreamError("internal_error", "The tool failed. See the log."), given
            )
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
    """MCP requires that progress only rises, but an upload may stall or start over."""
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
            # MCP gives these two no meaning for a tool that only reads.
            destructive_hint=None if tool.is_read_only else True,
            idempotent_hint=None if tool.is_read_only else tool.is_idempotent,
            open_world_hint=False,
        ),
    )


def _failure(error: CtxstreamError, given: Mapping[str, Any]) -> types.CallToolResult:
    content = types.TextContent(text=failure_text(error, given.get("max_chars")))
    return types.CallToolResult(content=[content], is_error=True)
