"""/mcp/tool/execute: an upload of chunks whose first object says where they go."""

from contextlib import aclosing
from operator import itemgetter

import orjson
from aiohttp import web
from pydantic import Field

from ctxstream.api.gateway.objects import Json, agreed, plain_names
from ctxstream.api.gateway.stream import ObjectStream
from ctxstream.api.http.call import Call
from ctxstream.api.http.responses import json_response
from ctxstream.api.mcp.routes import ModeOptions
from ctxstream.engine.documents.receipts import MAX_REJECTIONS_LISTED
from ctxstream.engine.ingest.upload import Body
from ctxstream.errors import BadRequest
from ctxstream.formats.chunks.parsing import parse_chunk
from ctxstream.model.document import Address
from ctxstream.model.replies import Receipt, Rejection
from ctxstream.request.modes import mode_named
from ctxstream.request.options import ChunkOptions, K, Text, parse_options
from ctxstream.tools.arguments import DEFAULT_SESSION, fresh_name


class ExecuteOptions(ModeOptions):
    session: Text = DEFAULT_SESSION
    document: Text | None = Field(None, description="Default: a fresh name.")
    q: Text | None = Field(None, description="Rank this query in the receipt.")
    query: Text | None = Field(None, description="The same as `q`.")
    k: K = 10
    limit: K | None = Field(None, description="The same as `k`.")
    replace: bool = Field(False, description="Start a new version.")
    generation: Text | None = Field(None, description="Write to this version or not at all.")
    first_chunk_id: int | None = Field(None, ge=0, le=1, description="1 to count from 1.")


async def execute(call: Call, in_url: ExecuteOptions) -> web.Response:
    """Store one context, or a stream of contexts or chunks, and rank a query if there is one."""
    async with ObjectStream(call) as stream:
        chunk, directions = await stream.first()
        given = agreed(plain_names(in_url.model_dump(exclude_unset=True)), directions)
        settled = {"session": DEFAULT_SESSION, "mode": "full", **given}
        options = parse_options(ExecuteOptions, settled)
        max_depth = call.engine.settings.limits.max_json_depth
        if chunk.get("chunk_id") is None:
            chunk = _whole_document(chunk, options, max_depth)
            options = options.model_copy(update={"replace": True})
        address = Address(
            options.session, options.document or _fresh_name(chunk, options, max_depth)
        )
        wanted = options.model_dump(include=set(ChunkOptions.model_fields), exclude_unset=True)
        async with aclosing(stream.lines(chunk, settled)) as lines:
            body = Body(lambda: anext(lines, b""), is_in_room=True)
            upload = await call.caller.send_chunks(address, ChunkOptions(**wanted), body)
            async with upload:
                receipt = await upload.run()
    if not stream.faults:
        return json_response(receipt, upload.status)
    return json_response(_with_faults(receipt, stream), stream.faults[0][1].status)


def _whole_document(chunk: Json, options: ExecuteOptions, max_depth: int) -> Json:
    """Checked first, since a faulty one must not disturb the document that it would replace."""
    whole = {**chunk, "chunk_id": options.first_chunk_id or 0, "is_last": True}
    if whole.get("content") is None:
        raise BadRequest("bad_parameter", 'There is no content. Send {"context": {"content": …}}.')
    _check_fields(whole, options, max_depth)
    return whole


def _check_fields(chunk: Json, options: ExecuteOptions, max_depth: int) -> None:
    fields = chunk | {"content": ""} if isinstance(chunk.get("content"), str) else chunk
    parse_chunk(orjson.dumps(fields), mode_named(options.mode).keeps, max_depth)


def _fresh_name(chunk: Json, options: ExecuteOptions, max_depth: int) -> str:
    if chunk["chunk_id"] != (first := options.first_chunk_id or 0):
        _check_fields(chunk, options, max_depth)  # it may have no proper id at all
        raise BadRequest(
            "document_required",
            f"This request does not start at chunk {first}, so name the document that it belongs"
            " to: pass the `document` from the first request's receipt.",
        )
    return fresh_name()


def _with_faults(receipt: Receipt, stream: ObjectStream) -> Receipt:
    faults = stream.faults
    own = [Rejection(line=line, code=fault.code, message=fault.message) for line, fault in faults]
    rejected = sorted(receipt["rejected"] + own, key=itemgetter("line"))[:MAX_REJECTIONS_LISTED]
    line, first = faults[0]
    message = f"Line {line}: {first.message}{stream.bad_lines.advice}"
    return {**receipt, "rejected": rejected, "error": {"code": first.code, "message": message}}
