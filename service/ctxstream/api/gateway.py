"""The gateway routes: plain JSON over the same tools as /mcp."""

import html
import itertools
from typing import Any, TypeVar

from pydantic import Field

from ctxstream.api.call import MODE_HEADER, Call, Route
from ctxstream.api.gateway_execute import ExecuteOptions, execute
from ctxstream.api.gateway_objects import plain_names
from ctxstream.api.mcp import ModeOptions
from ctxstream.api.mcp_backend import EngineBackend
from ctxstream.api.mcp_body import held_body
from ctxstream.api.streams import JSON_LINES
from ctxstream.errors import BadRequest, CtxstreamError
from ctxstream.formats.chunks import load_object
from ctxstream.model.modes import MODES, choose_mode, mode_named
from ctxstream.model.options import Options, Text, parse_options
from ctxstream.model.replies import Hit, Ranking, Receipt
from ctxstream.tools.arguments import SearchArguments
from ctxstream.tools.catalogue import TOOLS, run_tool, tool_named
from ctxstream.tools.searching import whole_ranking

Json = dict[str, Any]

_ALIASES = {"sqlite-search": "search", "search_api_docs": "search"}
_DEFAULT_MODES = {"ingest": "stream", "search": "fts5-bm25"}


class _Request(ModeOptions):
    session: Text | None = Field(None, description="Stands for the argument of that name.")
    context: Json = Field({}, description="`mode`, and any further arguments.")


class Invocation(_Request):
    name: Text
    input: Json = Field({}, description="The tool's arguments.")


class ToolCall(_Request):
    tool_id: Text
    arguments: Json = Field({}, description="The tool's arguments.")


RequestT = TypeVar("RequestT", bound=_Request)


async def list_tools(call: Call, _: Options) -> Json:
    """The tools, and the names of the context modes."""
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "input_schema": tool.remote_input_schema,
            "context_mode": _DEFAULT_MODES.get(tool.name, "auto"),
        }
        for tool in TOOLS.values()
    ]
    return {"tools": tools, "context_modes": list(MODES)}


async def manifest(call: Call, _: Options) -> Json:
    """The tools with their output schemas, and what each context mode means."""
    tools = [
        {
            "tool_id": tool.name,
            "description": tool.description,
            "input_schema": tool.remote_input_schema,
            "output_schema": tool.output_schema,
        }
        for tool in TOOLS.values()
    ]
    modes = [
        {"mode": name, "description": mode.description, "requires_auth": mode.requires_auth}
        for name, mode in MODES.items()
    ]
    return {"server_id": "ctxstream", "tools": tools, "context_modes": modes}


async def invoke(call: Call, options: ModeOptions) -> Json:
    """Call a tool. A search gives three hits by default, each with an HTML `highlight`."""
    async with held_body(call) as body:
        request = _parse(call, Invocation, body)
        arguments = _arguments(request.name, request.input, request, options.mode, limit=3)
        if not isinstance(arguments, SearchArguments):
            return {"result": (await run_tool(EngineBackend(call.caller), arguments)).data}
    ranking = await whole_ranking(EngineBackend(call.caller), arguments)
    hits = [{**hit, "highlight": highlight(hit)} for hit in ranking["hits"]]
    return {"result": hits, **_beside_hits(ranking)}


async def call_tool(call: Call, options: ModeOptions) -> Json:
    """Call a tool in the mode that the header names. A search gives five hits by default."""
    if not call.request.headers.get(MODE_HEADER):
        raise BadRequest(
            "mode_required",
            f"Send the {MODE_HEADER} header, with one of: auto, {', '.join(MODES)}.",
        )
    async with held_body(call) as body:
        request = _parse(call, ToolCall, body)
        arguments = _arguments(request.tool_id, request.arguments, request, options.mode, limit=5)
        if not isinstance(arguments, SearchArguments):
            return {"tool_result": (await run_tool(EngineBackend(call.caller), arguments)).data}
    ranking = await whole_ranking(EngineBackend(call.caller), arguments)
    return {"tool_result": {"results": ranking["hits"], **_beside_hits(ranking)}}


def highlight(hit: Hit) -> str:
    """The snippet as HTML, with its matches in `<em>`."""
    snippet = hit["snippet"]
    cuts = [0, *itertools.chain.from_iterable(hit["highlights"]), len(snippet)]
    pieces = (html.escape(snippet[start:end]) for start, end in itertools.pairwise(cuts))
    return "".join(f"<em>{piece}</em>" if n % 2 else piece for n, piece in enumerate(pieces))


def _parse(call: Call, model: type[RequestT], body: bytes) -> RequestT:
    max_depth = call.engine.settings.limits.max_json_depth
    try:
        values = load_object(body.removeprefix(b"\xef\xbb\xbf"), max_depth)
    except CtxstreamError:
        message = f"The body must be one JSON object in UTF-8, at most {max_depth} levels deep."
        raise BadRequest("bad_json", message) from None
    return parse_options(model, values)


def _arguments(name: str, given: Json, request: _Request, mode: str | None, limit: int) -> Options:
    tool = tool_named(_ALIASES.get(name, name))
    inner = given.get("context")
    if isinstance(inner, dict):
        given = {key: value for key, value in given.items() if key != "context"}
    places = [request.context, inner if isinstance(inner, dict) else {}, given]
    mode = choose_mode(mode, request.mode, *(place.get("mode") for place in places))
    values: Json = {"session": request.session}
    for place in places:
        values |= {key: value for key, value in place.items() if value is not None}
    if "k" in tool.arguments.model_fields:
        values = plain_names(values)
        if "k" not in mode_named(mode).defaults:
            values.setdefault("k", limit)
    return tool.parse(values, mode)


def _beside_hits(ranking: Ranking) -> Json:
    kept = ("context_ref", "next_cursor", "matches", "complete", "weights")
    return {key: value for key, value in ranking.items() if key in kept}


_JSON = "application/json"

ROUTES = [
    Route("GET", "/mcp/tools/list", list_tools, reply=Json),
    Route("GET", "/mcp/server/manifest", manifest, reply=Json),
    Route("POST", "/mcp/tool/invoke", invoke, ModeOptions, Json, bodies={_JSON: Invocation}),
    Route(
        *("POST", "/mcp/tool/call", call_tool, ModeOptions, Json),
        bodies={_JSON: ToolCall},
        headers={MODE_HEADER: str},
    ),
    Route(
        *("POST", "/mcp/tool/execute", execute, ExecuteOptions, Receipt),
        bodies={_JSON: Json, JSON_LINES: Json},
    ),
]
