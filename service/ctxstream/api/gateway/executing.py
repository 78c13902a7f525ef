"""POST /mcp/tool/execute: one upload of chunks, or one small upload for each of many documents."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from typing import NotRequired

from aiohttp import web
from typing_extensions import TypedDict

from ctxstream.api.gateway.contexts import Contexts, ExecuteOptions, has_files
from ctxstream.api.http.call import Call
from ctxstream.api.http.responses import JSON_LINES, json_response, streamed_response
from ctxstream.api.http.uploading import Starting, run_live, run_upload
from ctxstream.engine.service import Body, FrameReader, LiveEvent
from ctxstream.errors import CtxstreamError, NotFound, TooLarge
from ctxstream.model.document import Address
from ctxstream.model.replies import ErrorDetail, Ranking, Receipt, error_reply

_MAX_DOCUMENTS = 10_000


class Receipts(TypedDict):
    receipts: list[Receipt]
    ranking: Ranking | None
    """With a query, the ranking after the last document."""
    error: NotRequired[ErrorDetail]


async def execute(call: Call, in_url: ExecuteOptions) -> web.StreamResponse:
    """Store one context, some files, or a stream of contexts or chunks, and rank any query."""
    # Unlike at /chunks, objects may have any layout unless the client says that they are lines.
    is_lines = any(name in (call.body.content_type or "").lower() for name in ("ndjson", "jsonl"))
    body = replace(call.body, content_type=JSON_LINES if is_lines else "application/json")
    contexts = Contexts(in_url)
    with call.service.open_objects(contexts, body) as frames:
        first = contexts.begin(await frames.peek_first_object())
        if not contexts.are_documents(first):
            address, options = contexts.destination(first)
            if contexts.is_named_by_path and await _is_complete(call, address):
                options = options.model_copy(update={"replace": True})
            starting = call.service.send_frames(address, options, frames, contexts.selection)
            return await run_upload(call, starting, options.live)
        uploads = _uploads(call, contexts, frames)
        if in_url.live:
            return await _events_of_each(call, uploads)
        return await _receipt_of_each(uploads, is_always_a_list=has_files(first))


async def _is_complete(call: Call, address: Address) -> bool:
    """If so, chunks under its path are the file sent again. If not, they are more of it."""
    with suppress(NotFound):
        receipt = await call.service.document(address)
        return (receipt["pending"] or receipt)["state"] == "complete"
    return False


async def _uploads(call: Call, contexts: Contexts, frames: FrameReader) -> AsyncIterator[Starting]:
    count = 0
    async for number, fields in frames.objects():
        documents = contexts.documents_in(fields, number)
        if (count := count + len(documents)) > _MAX_DOCUMENTS:
            raise TooLarge(
                "too_many_documents", f"A request may hold {_MAX_DOCUMENTS} documents. Split it."
            )
        for address, options, chunk in documents:
            yield call.service.send_chunks(
                address, options, Body.of_json(chunk), contexts.selection
            )


async def _receipt_of_each(
    uploads: AsyncIterator[Starting], is_always_a_list: bool
) -> web.Response:
    """After an error, the documents before it stay, and the answer has their receipts."""
    reply, status = Receipts(receipts=[], ranking=None), 200
    receipts = reply["receipts"]
    try:
        async for starting in uploads:
            async with starting as upload:
                receipts.append(await upload.run())
            reply["ranking"], receipts[-1]["ranking"] = receipts[-1]["ranking"], None
            if (status := upload.status) != 200:
                reply["error"] = receipts[-1]["error"]
                break
    except CtxstreamError as error:
        if not receipts:
            raise
        reply["error"], status = error_reply(error)["error"], error.status
    if len(receipts) == 1 and status == 200 and not is_always_a_list:
        return json_response(receipts[0] | {"ranking": reply["ranking"]})
    return json_response(reply, status)


async def _events_of_each(call: Call, uploads: AsyncIterator[Starting]) -> web.StreamResponse:
    response = streamed_response(JSON_LINES)
    try:
        async for starting in uploads:
            if not await run_live(call, starting, response):
                break
    except CtxstreamError as error:
        if not response.prepared:
            raise
        with suppress(ConnectionError):
            await response.write(LiveEvent("error", error_reply(error)).json + b"\n")
    return response
