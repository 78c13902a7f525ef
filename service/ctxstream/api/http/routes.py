"""The routes under /v1, health and metrics."""

import asyncio
import re

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from ctxstream.api.http import streams
from ctxstream.api.http.call import Call, Route
from ctxstream.errors import BadRequest
from ctxstream.model.chunk import ChunkFields
from ctxstream.model.replies import (
    CheckReport,
    DocumentList,
    PassageList,
    Ranking,
    RebuildReport,
    Receipt,
    SessionList,
    SessionTotals,
)
from ctxstream.request.options import (
    ChunkOptions,
    FileOptions,
    FinishOptions,
    ListOptions,
    Options,
    PendingOptions,
    ReadOptions,
    SearchOptions,
    SearchRequest,
    UploadOptions,
)
from ctxstream.settings import MiB

_SQLITE = "application/vnd.sqlite3"


async def post_chunks(call: Call, options: ChunkOptions) -> web.StreamResponse:
    """Stream chunks: one JSON object a line, or any layout with application/json."""
    upload = await call.caller.send_chunks(call.address, options, call.body)
    return await streams.answer_upload(call, upload, options.live)


async def put_file(call: Call, options: FileOptions) -> web.StreamResponse:
    """Stream a file as it is, to create, replace or append to a document."""
    upload = await call.caller.send_file(call.address, options, call.body)
    return await streams.answer_upload(call, upload, options.live)


async def resume_file(call: Call, options: UploadOptions) -> web.StreamResponse:
    """Resume an interrupted file at its resume_offset."""
    offset = call.request.headers.get("Upload-Offset", "")
    if not re.fullmatch(r"[0-9]{1,19}", offset):
        raise BadRequest("bad_offset", "Send the document's resume_offset as Upload-Offset.")
    upload = await call.caller.resume_file(call.address, int(offset), options, call.body)
    return await streams.answer_upload(call, upload, options.live)


async def finish(call: Call, options: FinishOptions) -> Receipt:
    """End a document of chunks, as if its last chunk had is_last."""
    return await call.caller.finish(call.address, options)


async def get_document(call: Call, _: Options) -> Receipt:
    """Where a document stands."""
    return await call.caller.document(call.address)


async def delete_document(call: Call, _: Options) -> None:
    """Remove a document, and abort its uploads."""
    await call.caller.delete_document(call.address)


async def drop_pending(call: Call, options: PendingOptions) -> None:
    """Cancel a staged replacement, and abort its uploads. The version that searches see stays."""
    await call.caller.drop_pending(call.address, options)


async def search_session(call: Call, options: SearchOptions) -> Ranking:
    """Search one session."""
    return await call.caller.search([call.session], options)


async def search(call: Call, options: SearchRequest) -> Ranking:
    """Search several sessions as one collection."""
    return await call.caller.search(options.sessions, options)


async def read_passage(call: Call, options: ReadOptions) -> PassageList:
    """The full text of a passage and its neighbours."""
    return await call.caller.read(call.session, call.request.match_info["passage_id"], options)


async def list_sessions(call: Call, options: ListOptions) -> SessionList:
    """The sessions that the caller may read, by name."""
    return await call.caller.list_sessions(options)


async def get_session(call: Call, _: Options) -> SessionTotals:
    """One session's totals."""
    return await call.caller.session(call.session)


async def delete_session(call: Call, _: Options) -> None:
    """Remove a session, and abort its uploads."""
    await call.caller.delete_session(call.session)


async def list_documents(call: Call, options: ListOptions) -> DocumentList:
    """A session's documents, by name."""
    return await call.caller.list_documents(call.session, options)


async def backup(call: Call, _: Options) -> web.StreamResponse:
    """Download a consistent copy of the database."""
    response = web.StreamResponse(headers={"Content-Type": _SQLITE})
    async with call.caller.backup() as path:
        response.content_length = path.stat().st_size
        await response.prepare(call.request)
        with path.open("rb") as file:
            while piece := await asyncio.to_thread(file.read, MiB):
                await response.write(piece)
    return response


async def check(call: Call, _: Options) -> CheckReport:
    """Compare the index with the stored passages."""
    return await call.caller.check()


async def rebuild(call: Call, _: Options) -> RebuildReport:
    """Index all stored passages anew."""
    return await call.caller.rebuild()


async def health(call: Call, _: Options) -> dict[str, str]:
    """200 while the server can write and search."""
    await call.engine.require_healthy()
    return {"status": "ok"}


async def metrics(call: Call, _: Options) -> web.Response:
    """Metrics for Prometheus."""
    text = generate_latest(call.engine.metrics.registry)
    return web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_LATEST})


S = "/v1/sessions/{session}"
D = S + "/documents/{document}"
_LIVE = (streams.JSON_LINES,)
_FILE = {"application/octet-stream": None}
_CHUNKS = {streams.JSON_LINES: ChunkFields, "application/json": ChunkFields | list[ChunkFields]}

ROUTES = [
    Route("POST", f"{D}/chunks", post_chunks, ChunkOptions, Receipt, _LIVE, _CHUNKS),
    Route("PUT", D, put_file, FileOptions, Receipt, _LIVE, _FILE),
    Route("PATCH", D, resume_file, UploadOptions, Receipt, _LIVE, _FILE, {"Upload-Offset": int}),
    Route("POST", f"{D}/finish", finish, FinishOptions, Receipt, options_in_body=True),
    Route("GET", D, get_document, reply=Receipt),
    Route("DELETE", D, delete_document),
    Route("DELETE", f"{D}/pending", drop_pending, PendingOptions),
    Route("GET", f"{D}/ws", streams.websocket, ChunkOptions, token_in_url=True),
    Route("GET", f"{S}/search", search_session, SearchOptions, Ranking),
    Route("POST", "/v1/search", search, SearchRequest, Ranking, options_in_body=True),
    Route(
        *("GET", f"{S}/watch", streams.watch, SearchOptions),
        other_replies=(streams.EVENT_STREAM,),
        token_in_url=True,
    ),
    Route("GET", S + "/passages/{passage_id}", read_passage, ReadOptions, PassageList),
    Route("GET", "/v1/sessions", list_sessions, ListOptions, SessionList),
    Route("GET", S, get_session, reply=SessionTotals),
    Route("DELETE", S, delete_session),
    Route("GET", f"{S}/documents", list_documents, ListOptions, DocumentList),
    Route("POST", "/v1/admin/backup", backup, other_replies=(_SQLITE,)),
    Route("POST", "/v1/admin/check", check, reply=CheckReport),
    Route("POST", "/v1/admin/rebuild", rebuild, reply=RebuildReport),
    Route("GET", "/healthz", health, reply=dict[str, str], is_public=True),
    Route("GET", "/metrics", metrics, other_replies=("text/plain",)),
]
