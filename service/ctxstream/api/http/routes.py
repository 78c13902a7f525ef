"""The routes under /v1, health and metrics."""

import asyncio
import re
from collections.abc import Awaitable
from typing import Any

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from ctxstream.api.http.call import DOCUMENT_PATH, SESSION_PATH, Call, Route
from ctxstream.api.http.connection import connection_of, while_connected
from ctxstream.api.http.responses import (
    EVENT_STREAM,
    JSON_LINES,
    forward_events,
    streamed_response,
)
from ctxstream.api.http.uploading import run_upload
from ctxstream.engine.service import LiveEvent
from ctxstream.errors import BadRequest, CtxstreamError
from ctxstream.model.chunk import ChunkFields, PieceFields
from ctxstream.model.replies import (
    Access,
    CheckReport,
    DocumentList,
    Excerpt,
    FileOutcomes,
    Outline,
    PassageList,
    Ranking,
    RebuildReport,
    Receipt,
    RefusedFile,
    SessionList,
    SessionState,
    error_reply,
)
from ctxstream.request.options import (
    ChunkOptions,
    DeleteNodeOptions,
    DeleteOptions,
    FileOptions,
    FilesOptions,
    FinishOptions,
    ListOptions,
    Options,
    OutlineOptions,
    PendingOptions,
    PlaceOptions,
    PutNodeOptions,
    ReadOptions,
    SearchOptions,
    SearchRequest,
    UploadOptions,
)
from ctxstream.request.small_files import FileList
from ctxstream.settings import MiB

_SQLITE = "application/vnd.sqlite3"


async def post_chunks(call: Call, options: ChunkOptions) -> web.StreamResponse:
    """Stream chunks: one JSON object a line, or any layout with application/json."""
    upload = call.service.send_chunks(call.address, options, call.body)
    return await run_upload(call, upload, options.live)


async def put_file(call: Call, options: FileOptions) -> web.StreamResponse:
    """Stream a file as it is, to create, replace or append to a document."""
    upload = call.service.send_file(call.address, options, call.body)
    return await run_upload(call, upload, options.live)


async def post_files(call: Call, options: FilesOptions) -> FileOutcomes:
    """Store many small files, each as a PUT of it would."""
    outcomes = await call.service.send_files(call.session, options, call.body)
    files: list[Receipt | RefusedFile] = []
    for outcome in outcomes:
        if isinstance(outcome, CtxstreamError):
            call.service.metrics.errors.labels(outcome.code).inc()
            files.append({"status": outcome.status, **error_reply(outcome)})
        else:
            files.append(outcome)
    return {"files": files}


async def resume_file(call: Call, options: UploadOptions) -> web.StreamResponse:
    """Resume an interrupted file at its resume_offset."""
    offset = call.request.headers.get("Upload-Offset", "")
    if not re.fullmatch(r"[0-9]{1,19}", offset):
        raise BadRequest("bad_offset", "Send the document's resume_offset as Upload-Offset.")
    upload = call.service.resume_file(call.address, int(offset), options, call.body)
    return await run_upload(call, upload, options.live)


async def finish(call: Call, options: FinishOptions) -> Receipt:
    """End a document of chunks, as if its last chunk had is_last."""
    return await call.service.finish(call.address, options)


async def get_document(call: Call, _: Options) -> Receipt:
    """Where a document stands."""
    return await call.service.document(call.address)


async def delete_document(call: Call, options: DeleteOptions) -> None:
    """Remove a document, and abort its uploads."""
    await call.service.delete_document(call.address, options.generation)


async def drop_pending(call: Call, options: PendingOptions) -> None:
    """Cancel a staged replacement, and abort its uploads. The version that searches see stays."""
    await call.service.drop_pending(call.address, options)


async def put_node(call: Call, options: PutNodeOptions) -> Receipt:
    """Replace, add or move one node: a Figma node with its subtree, or a chunk with no id."""
    node = call.request.match_info["node_id"]
    return await call.service.put_node(call.address, node, options, call.body)


async def delete_node(call: Call, options: DeleteNodeOptions) -> None:
    """Remove a node and all below it."""
    await call.service.delete_node(call.address, call.request.match_info["node_id"], options)


async def read_document(call: Call, options: PlaceOptions) -> Excerpt:
    """A part of a document in reading order: some lines, a node, or its start."""
    return await call.service.read_document(call.address, options)


async def outline(call: Call, options: OutlineOptions) -> Outline:
    """A design's pages and frames, a text's headings, or a JSON file's keys."""
    return await call.service.outline(call.address, options)


async def search_session(call: Call, options: SearchOptions) -> Ranking:
    """Search one session."""
    return await while_connected(call.request, call.service.search([call.session], options))


async def search(call: Call, options: SearchRequest) -> Ranking:
    """Search several sessions as one collection."""
    return await while_connected(call.request, call.service.search(options.sessions, options))


async def watch(call: Call, options: SearchOptions) -> web.StreamResponse:
    """Follow a query as server-sent events. The current ranking comes first."""
    response = streamed_response(EVENT_STREAM)

    def send(event: LiveEvent) -> Awaitable[None]:
        return response.write(b"event: %s\ndata: %s\n\n" % (event.name.encode(), event.json))

    with await call.service.prepare_watch(call.session, options) as mailbox:
        if call.request.method == "HEAD":
            return response
        connection_of(call.request).on_lost = mailbox.close
        await response.prepare(call.request)
        every_s = call.service.settings.server.heartbeat_s
        await forward_events(mailbox, send, lambda: response.write(b": keep-alive\n\n"), every_s)
    return response


async def read_passage(call: Call, options: ReadOptions) -> PassageList:
    """The full text of a passage and its neighbours."""
    return await call.service.read(call.session, call.request.match_info["passage_id"], options)


async def list_sessions(call: Call, options: ListOptions) -> SessionList:
    """The sessions that the caller may read, by name."""
    return await call.service.list_sessions(options)


async def get_session(call: Call, _: Options) -> SessionState:
    """One session's totals."""
    return await call.service.session(call.session)


async def delete_session(call: Call, _: Options) -> None:
    """Remove a session, and abort its uploads."""
    await call.service.delete_session(call.session)


async def list_documents(call: Call, options: ListOptions) -> DocumentList:
    """A session's documents, by name."""
    return await call.service.list_documents(call.session, options)


async def get_access(call: Call, _: Options) -> Access:
    """What the caller's token may do, and in which sessions."""
    return call.service.access()


async def backup(call: Call, _: Options) -> web.StreamResponse:
    """Download a consistent copy of the database."""
    response = web.StreamResponse(headers={"Content-Type": _SQLITE})
    async with call.service.backup() as path:
        response.content_length = path.stat().st_size
        await response.prepare(call.request)
        with path.open("rb") as file:
            while piece := await asyncio.to_thread(file.read, MiB):
                await response.write(piece)
    return response


async def check(call: Call, _: Options) -> CheckReport:
    """Compare the index with the stored passages."""
    return await call.service.check()


async def rebuild(call: Call, _: Options) -> RebuildReport:
    """Index all stored passages anew."""
    return await call.service.rebuild()


async def health(call: Call, _: Options) -> dict[str, str]:
    """200 while the server can write and search."""
    await call.service.require_healthy()
    return {"status": "ok"}


async def metrics(call: Call, _: Options) -> web.Response:
    """Metrics for Prometheus."""
    await call.service.refresh_metrics()
    text = generate_latest(call.service.metrics.registry)
    return web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_LATEST})


S, D = SESSION_PATH, DOCUMENT_PATH
_LIVE = (JSON_LINES,)
_FILE = {"application/octet-stream": None}
_Chunk = ChunkFields | PieceFields
_CHUNKS = {JSON_LINES: _Chunk, "application/json": _Chunk | list[_Chunk]}
_FILES = {"application/json": FileList}
_OFFSET = {"Upload-Offset": int}
_NODE = {"application/json": dict[str, Any]}

ROUTES = [
    Route("POST", f"{D}/chunks", post_chunks, ChunkOptions, Receipt, _LIVE, _CHUNKS),
    Route("PUT", D, put_file, FileOptions, Receipt, _LIVE, _FILE),
    Route("PATCH", D, resume_file, UploadOptions, Receipt, _LIVE, _FILE, headers=_OFFSET),
    Route("POST", f"{S}/files", post_files, FilesOptions, FileOutcomes, bodies=_FILES),
    Route("POST", f"{D}/finish", finish, FinishOptions, Receipt, options_in_body=True),
    Route("GET", D, get_document, reply=Receipt),
    Route("DELETE", D, delete_document, DeleteOptions),
    Route("DELETE", f"{D}/pending", drop_pending, PendingOptions),
    Route("PUT", D + "/nodes/{node_id}", put_node, PutNodeOptions, Receipt, bodies=_NODE),
    Route("DELETE", D + "/nodes/{node_id}", delete_node, DeleteNodeOptions),
    Route("GET", f"{D}/read", read_document, PlaceOptions, Excerpt),
    Route("GET", f"{D}/outline", outline, OutlineOptions, Outline),
    Route("GET", f"{S}/search", search_session, SearchOptions, Ranking),
    Route("POST", "/v1/search", search, SearchRequest, Ranking, options_in_body=True),
    Route(
        *("GET", f"{S}/watch", watch, SearchOptions),
        other_replies=(EVENT_STREAM,),
        token_in_url=True,
    ),
    Route("GET", S + "/passages/{passage_id}", read_passage, ReadOptions, PassageList),
    Route("GET", "/v1/sessions", list_sessions, ListOptions, SessionList),
    Route("GET", S, get_session, reply=SessionState),
    Route("DELETE", S, delete_session),
    Route("GET", f"{S}/documents", list_documents, ListOptions, DocumentList),
    Route("GET", "/v1/access", get_access, reply=Access),
    Route("POST", "/v1/admin/backup", backup, other_replies=(_SQLITE,)),
    Route("POST", "/v1/admin/check", check, reply=CheckReport),
    Route("POST", "/v1/admin/rebuild", rebuild, reply=RebuildReport),
    Route("GET", "/healthz", health, reply=dict[str, str], is_public=True),
    Route("GET", "/metrics", metrics, other_replies=("text/plain",)),
]
