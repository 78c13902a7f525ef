"""The gateway routes: plain JSON over the same tools as /mcp."""

import html
import itertools

from pydantic import Field

from ctxstream.api.gateway.arguments import Json, merged, selection_in, take_modes, with_our_names
from ctxstream.api.gateway.contexts import ExecuteOptions
from ctxstream.api.gateway.executing import Receipts, execute
from ctxstream.api.http.call import MODE_HEADER, Call, Route
from ctxstream.api.http.connection import while_connected
from ctxstream.api.http.responses import JSON_LINES
from ctxstream.api.mcp.backend import ServiceBackend
from ctxstream.errors import BadRequest
from ctxstream.model.replies import Hit, Ranking, Receipt
from ctxstream.request.modes import MODES, mode_named
from ctxstream.request.options import ModeOptions, Options, Text, parse_options
from ctxstream.tools.arguments import SearchArguments
from ctxstream.tools.catalogue import TOOLS, run_tool, tool_named
from ctxstream.tools.searching import whole_ranking

_JSON = "application/json"
_ALIASES = {"sqlite-search": "search", "search_api_docs": "search"}
_DEFAULT_MODES = {"ingest": "stream", "search": "fts5-bm25"}
_BESIDE_HITS = (
    *("context_ref", "next_cursor", "matches", "complete", "weights", "notes"),
    *("did_you_mean", "by", "patterns", "histogram"),
)


class _Request(ModeOptions):
    session: Text | None = Field(None, description="Stands for the argument of that name.")
    context: Json = Field({}, description="`mode`, and any further arguments.")
    metadata: Json = Field({}, description="About the client. Its `context-mode` is the mode.")
    context_spec: Json | None = Field(None, description="Its `mode` is the mode.")


class Invocation(_Request):
    name: Text
    input: Json = Field({}, description="The tool's arguments.")


class ToolCall(_Request):
    tool_id: Text
    arguments: Json = Field({}, description="The tool's arguments.")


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
    async with call.tool_call_body() as body:
        request = parse_options(Invocation, call.load(body, "The body"))
        arguments = _arguments(request.name, request.input, request, options.mode, limit=3)
        if not isinstance(arguments, SearchArguments):
            return {"result": (await run_tool(ServiceBackend(call.service), arguments)).data}
    ranking = await _search(call, arguments)
    hits = [{**hit, "highlight": highlight(hit)} for hit in ranking["hits"]]
    return {"result": hits, **_beside_hits(ranking)}


async def call_tool(call: Call, options: ModeOptions) -> Json:
    """Call a tool in the mode that the header names. A search gives five hits by default."""
    if not call.request.headers.get(MODE_HEADER):
        raise BadRequest(
            "mode_required",
            f"Send the {MODE_HEADER} header, with one of: auto, {', '.join(MODES)}.",
        )
    async with call.tool_call_body() as body:
        request = parse_options(ToolCall, call.load(body, "The body"))
        arguments = _arguments(request.tool_id, request.arguments, request, options.mode, limit=5)
        if not isinstance(arguments, SearchArguments):
            return {"tool_result": (await run_tool(ServiceBackend(call.service), arguments)).data}
    ranking = await _search(call, arguments)
    return {"tool_result": {"results": ranking["hits"], **_beside_hits(ranking)}}


async def _search(call: Call, arguments: SearchArguments) -> Ranking:
    searching = whole_ranking(ServiceBackend(call.service), arguments)
    return await while_connected(call.request, searching)


def highlight(hit: Hit) -> str:
    """The snippet as HTML, with its matches in `<em>`."""
    snippet = hit["snippet"]
    cuts = [0, *itertools.chain.from_iterable(hit["highlights"]), len(snippet)]
    pieces = (html.escape(snippet[start:end]) for start, end in itertools.pairwise(cuts))
    return "".join(f"<em>{piece}</em>" if n % 2 else piece for n, piece in enumerate(pieces))


def _arguments(name: str, given: Json, request: _Request, mode: str | None, limit: int) -> Options:
    """Gather a tool's arguments from all parts of a request. `limit` is the default for `k`."""
    tool = tool_named(_ALIASES.get(name, name))
    inner = given.get("context")
    if isinstance(inner, dict):
        given = {key: value for key, value in given.items() if key != "context"}
    beside = request.model_dump(include={"session", "mode", "metadata", "context_spec"})
    places = [
        beside,
        dict(request.context),
        dict(inner if isinstance(inner, dict) else {}),
        dict(given),
    ]
    modes = [{"mode": each} for place in places for each in take_modes(place)]
    about_client = [
        {"metadata": place.pop("metadata")}
        for place in places
        if isinstance(place.get("metadata"), dict)
    ]
    values = merged({"mode": mode}, *modes, *places)
    if "under" in tool.arguments.model_fields:
        name = "under" if "under" in values else "selection_id"
        if selection := selection_in(about_client, values.get("mode")):
            values = merged(values, {name: selection if len(selection) > 1 else selection[0]})
    if "k" in tool.arguments.model_fields:
        values = with_our_names(values)
        if "k" not in mode_named(values.get("mode")).defaults:
            values.setdefault("k", limit)
    return tool.parse(values)


def _beside_hits(ranking: Ranking) -> Json:
    return {key: value for key, value in ranking.items() if key in _BESIDE_HITS}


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
        *("POST", "/mcp/tool/execute", execute, ExecuteOptions, Receipt | Receipts, (JSON_LINES,)),
        bodies={_JSON: Json, JSON_LINES: Json},
    ),
]
