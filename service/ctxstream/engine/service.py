"""The one entry point for every transport: all that a client can ask for, with its rights checked.

Transports import nothing else from the engine.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
    suppress,
)
from pathlib import Path

from ctxstream.engine.access import audit
from ctxstream.engine.access.grants import LOCAL, NOBODY, Grant, authenticate, digest_of
from ctxstream.engine.documents.operations import Delete, DropPending, Finish
from ctxstream.engine.documents.receipts import receipt_of
from ctxstream.engine.documents.version_choice import (
    ForAppend,
    ForNewFile,
    ForResume,
    SameVersion,
    VersionChoice,
    fault_of,
)
from ctxstream.engine.engine import Engine, open_engine
from ctxstream.engine.ingest.body import Body, Read
from ctxstream.engine.ingest.chunks import FrameReader, Wrapping
from ctxstream.engine.ingest.upload import Upload, new_upload_id, refuse_narrow_file
from ctxstream.engine.live.mailbox import LiveEvent, Mailbox
from ctxstream.engine.live.subscribers import Subscription
from ctxstream.engine.refusals import deleted, no_such_document, no_such_session, shutting_down
from ctxstream.engine.search import cursors
from ctxstream.engine.search.planning import Search
from ctxstream.errors import BadRequest, Conflict, CtxstreamError, TooLarge
from ctxstream.formats.charsets import encoding_name
from ctxstream.formats.registry import choose_spec, is_format_declared
from ctxstream.model.document import Address
from ctxstream.model.file import SmallFile
from ctxstream.model.replies import (
    Access,
    CheckReport,
    DocumentList,
    Excerpt,
    Outline,
    PassageList,
    Ranking,
    RebuildReport,
    Receipt,
    SessionList,
    SessionState,
)
from ctxstream.request.modes import mode_named, with_preset
from ctxstream.request.options import (
    RECEIPT_SEARCH_OPTIONS,
    ChunkOptions,
    DeleteNodeOptions,
    FileOptions,
    FilesOptions,
    FinishOptions,
    ListOptions,
    OutlineOptions,
    PendingOptions,
    PlaceOptions,
    PutNodeOptions,
    ReadOptions,
    SearchOptions,
    UploadOptions,
    check_document_name,
    check_origin,
    check_session_name,
    parse_options,
    require_query,
)
from ctxstream.request.small_files import MAX_BODY_BYTES, check_totals, files_in
from ctxstream.settings import Right, Settings

__all__ = [
    "Body",
    "FrameReader",
    "LiveEvent",
    "Mailbox",
    "Service",
    "Upload",
    "digest_of",
    "open_service",
]

_MAX_HISTORY_SESSIONS = 10_000
_LONGEST_METRICS_WAIT_S = 2.0


@asynccontextmanager
async def open_service(
    settings: Settings, url: str, is_scratch: bool = False
) -> AsyncIterator["Service"]:
    """Run an engine for as long as the context lasts. The service that it gives has no rights."""
    async with open_engine(settings, url, is_scratch) as engine:
        yield Service(engine, NOBODY)


class Service:
    """The engine, as one client may use it."""

    def __init__(self, engine: Engine, grant: Grant) -> None:
        self.settings = engine.settings
        self.metrics = engine.metrics
        self._grant = grant
        self._engine = engine
        self._store = engine.store

    def with_token(self, secret: str | None) -> "Service":
        return Service(self._engine, authenticate(self.settings.auth.tokens, secret))

    def with_local_rights(self) -> "Service":
        """For a process that runs an engine for itself alone."""
        return Service(self._engine, LOCAL)

    def access(self) -> Access:
        return {"rights": sorted(self._grant.rights), "sessions": list(self._grant.sessions)}

    # Writing. Use an upload as `async with service.send_…() as upload: await upload.run()`.

    @asynccontextmanager
    async def send_chunks(
        self, address: Address, options: ChunkOptions, body: Body, under: Sequence[str] = ()
    ) -> AsyncIterator[Upload]:
        """`under` narrows the search that `q` asks for."""
        search = await self._admit_write(address, options, under)
        with self._engine.bodies.open(body) as reader:
            frames = FrameReader(reader, self.settings.limits)
            async with self._engine.uploads.of_chunks(address, options, frames, search) as upload:
                yield upload

    @contextmanager
    def open_objects(self, wrapping: Wrapping, body: Body) -> Iterator[FrameReader]:
        """For a body whose first object says where the chunks go. Pass it on to `send_frames`."""
        with self._engine.bodies.open(body) as reader:
            yield FrameReader(reader, self.settings.limits, wrapping)

    @asynccontextmanager
    async def send_frames(
        self, address: Address, options: ChunkOptions, frames: FrameReader, under: Sequence[str]
    ) -> AsyncIterator[Upload]:
        search = await self._admit_write(address, options, under)
        async with self._engine.uploads.of_chunks(address, options, frames, search) as upload:
            yield upload

    @asynccontextmanager
    async def send_file(
        self, address: Address, options: FileOptions, body: Body
    ) -> AsyncIterator[Upload]:
        search = await self._admit_file(address, options)
        if options.offset and not options.append:
            raise BadRequest(
                "bad_parameter", "offset is for append=true. To resume an upload, use PATCH."
            )
        check_origin(options.origin)
        if options.append and options.origin is not None:
            raise BadRequest("bad_parameter", "origin is for a whole file, and an append drops it.")
        spec = choose_spec(
            address.document,
            format=options.format,
            content_type=body.content_type,
            encoding=options.encoding,
            errors=options.errors,
            is_append=options.append,
        )
        choice: VersionChoice = ForNewFile(
            new_upload_id(), spec, options.generation, options.origin
        )
        if options.append:
            is_given = options.format is not None
            choice = ForAppend(new_upload_id(), spec, is_given, options.generation, options.offset)
        is_guessed = not (options.append or is_format_declared(address.document, options.format))
        with self._engine.bodies.open(body) as reader:
            async with self._engine.uploads.of_file(
                address, choice, reader, search, is_live=options.live, is_format_guessed=is_guessed
            ) as upload:
                yield upload

    @asynccontextmanager
    async def resume_file(
        self, address: Address, offset: int, options: UploadOptions, body: Body
    ) -> AsyncIterator[Upload]:
        search = await self._admit_file(address, options)
        choice = ForResume(new_upload_id(), offset, options.generation)
        with self._engine.bodies.open(body) as reader:
            async with self._engine.uploads.of_file(
                address, choice, reader, search, is_live=options.live
            ) as upload:
                yield upload

    async def send_files(
        self, session: str, options: FilesOptions, files: Sequence[SmallFile] | Body
    ) -> list[Receipt | CtxstreamError]:
        """Store small files, or a body that lists some. Each has the outcome of a PUT of it."""
        self._admit("write", session)
        self._engine.require_running()
        refuse_narrow_file(options.mode)
        encoding_name(options.encoding or "utf-8")  # an unknown one fails the whole request
        body = files if isinstance(files, Body) else Body.of_bytes(b"")
        with self._engine.bodies.open(body, is_document=False) as reader:
            if isinstance(files, Body):
                files = files_in(await reader.whole(MAX_BODY_BYTES))
                self._engine.require_running()
            check_totals(files)
            reader.hold(sum([len(file.data) + len(file.origin or "") for file in files]))
            return await self._engine.small_files.store(session, options, files)

    def held_in_memory(self, read: Read) -> AbstractContextManager[Read]:
        """Count a body that a transport reads whole against `limits.max_held_bytes`."""
        return self._engine.bodies.held_in_memory(read)

    async def finish(self, address: Address, options: FinishOptions) -> Receipt:
        search = await self._admit_write(address, options)
        if self._engine.running.to_document(address):
            raise Conflict(
                "upload_in_progress", "An upload to this document is running. End it, then finish."
            )
        finish = Finish(options.last_chunk_id, options.generation)
        effect = await self._engine.writer.perform(address, finish)
        document, version = effect.document, effect.version
        assert document and version
        if version.awaits_only_parsing:
            await self._engine.assemblies.parse_to_end(address, version)
            found = (await self._store.documents([address])).get(address)
            document, version = SameVersion(version.key).resolve(address, found)
            if fault := fault_of(version):
                raise fault
        receipt = receipt_of(document, version)
        if search:
            receipt["ranking"] = await self._engine.searches.run(search, for_receipt=True)
        return receipt

    async def put_node(
        self, address: Address, node: str, options: PutNodeOptions, body: Body
    ) -> Receipt:
        self._admit("write", *address)
        self._engine.require_running()
        with self._engine.bodies.open(body) as reader:
            return await self._engine.node_changes.put(address, node, options, reader)

    async def delete_node(self, address: Address, node: str, options: DeleteNodeOptions) -> Receipt:
        self._admit("write", *address)
        self._engine.require_running()
        return await self._engine.node_changes.delete(address, node, options.generation)

    async def delete_document(self, address: Address, generation: str | None = None) -> None:
        self._admit("write", *address)
        # With a generation it may be refused. Its commit then aborts the uploads to that version.
        for upload in () if generation else self._engine.running.to_document(address):
            upload.abort(deleted())
        await self._engine.writer.perform(address, Delete(generation))

    async def drop_pending(self, address: Address, options: PendingOptions) -> None:
        self._admit("write", *address)
        await self._engine.writer.perform(address, DropPending(options.generation))

    async def delete_session(self, session: str) -> None:
        self._admit("write", session)
        await self._engine.delete_session(session)

    # Reading.

    async def search(self, sessions: Sequence[str], options: SearchOptions) -> Ranking:
        return await self._engine.searches.run(await self._admit_search(sessions, options))

    async def prepare_watch(
        self, session: str, options: SearchOptions, is_beside_upload: bool = False
    ) -> AbstractContextManager[Mailbox]:
        """Check a watch. It runs in the context that this gives, so another can first make room."""
        search = await self._admit_search([session], options, is_live=True)
        self._engine.require_running()
        return self._follow(search, "watch_beside_upload" if is_beside_upload else "watch")

    @contextmanager
    def _follow(self, search: Search, subscription: Subscription) -> Iterator[Mailbox]:
        mailbox = Mailbox()
        with self._engine.watches.follow(search, mailbox, subscription):
            yield mailbox

    def admit_consumer(self, session: str) -> None:
        """Check a client that will start watches later."""
        self._admit("read", session)
        self._engine.require_running()

    async def read(self, session: str, passage_id: str, options: ReadOptions) -> PassageList:
        self._admit("read", session)
        return {"passages": await self._engine.searches.read(session, passage_id, options)}

    async def read_document(self, address: Address, options: PlaceOptions) -> Excerpt:
        self._admit("read", *address)
        return await self._engine.reads.excerpt(address, options)

    async def outline(self, address: Address, options: OutlineOptions) -> Outline:
        self._admit("read", *address)
        return await self._engine.reads.outline(address, options)

    async def document(self, address: Address) -> Receipt:
        """Either right will do: a client that may only write needs the receipt to resume."""
        self._admit("write" if "write" in self._grant.rights else "read", *address)
        found = await self._store.documents([address])
        if address not in found:
            raise no_such_document(address)
        return receipt_of(found[address])

    async def session(self, session: str) -> SessionState:
        self._admit("read", session)
        if (totals := await self._store.session(session)) is None:
            raise no_such_session(session)
        return {**totals, "unindexed": await self._store.unindexed(session)}

    async def list_sessions(self, options: ListOptions) -> SessionList:
        self._grant.require("read")
        after = cursors.name_after(options.cursor)
        found = await self._store.list_sessions(after, options.limit + 1, self._grant.sessions)
        page = found[: options.limit]
        cursor = cursors.name_cursor(page[-1]["session"]) if found != page else None
        return {"sessions": page, "next_cursor": cursor}

    async def list_documents(self, session: str, options: ListOptions) -> DocumentList:
        self._admit("read", session)
        after = cursors.name_after(options.cursor)
        found = await self._store.list_documents(session, after, options.limit + 1)
        if not found:
            await self.session(session)
        page = [receipt_of(document) for document in found[: options.limit]]
        cursor = cursors.name_cursor(page[-1]["document"]) if len(found) > len(page) else None
        return {"documents": page, "next_cursor": cursor}

    # Administration. These concern the whole store, whatever sessions the token covers.

    def backup(self) -> AbstractAsyncContextManager[Path]:
        self._grant.require("admin")
        return self._store.snapshot()

    async def check(self) -> CheckReport:
        self._grant.require("admin")
        return await self._store.check()

    async def rebuild(self) -> RebuildReport:
        self._grant.require("admin")
        return {"passages": await self._store.reindex()}

    # For the process that hosts the engine. These need no right.

    async def require_healthy(self) -> None:
        await self._engine.require_healthy()

    async def refresh_metrics(self) -> None:
        """Set the gauges that only the store can give. They stay as they were if it is down."""
        with suppress(CtxstreamError, TimeoutError):
            async with asyncio.timeout(_LONGEST_METRICS_WAIT_S):
                self.metrics.unindexed.set(await self._store.unindexed())

    async def drain(self) -> None:
        """Refuse new work, let running uploads end, and close all watches."""
        await self._engine.drain()

    async def wait_until_drained(self) -> CtxstreamError:
        """Returns the error to send to a client that is still connected."""
        await self._engine.is_drained.wait()
        return shutting_down()

    # Checks.

    def _admit(self, right: Right, session: str, document: str | None = None) -> None:
        check_session_name(session)
        if document is not None:
            check_document_name(document)
        self._grant.require(right, session)

    async def _admit_write(
        self, address: Address, options: UploadOptions | FinishOptions, under: Sequence[str] = ()
    ) -> Search | None:
        """Check a write, and return the search that its `q` asks for."""
        self._admit("write", *address)
        self._engine.require_running()
        if mode_named(options.mode).requires_auth:
            self._admit_history()
        require_query(options.q, options.syntax, options.typos)
        if options.q is None and options.by in ("passage", "auto"):
            return None
        given = options.model_dump(include=set(RECEIPT_SEARCH_OPTIONS), exclude_unset=True)
        wanted = parse_options(SearchOptions, given | {"under": list(under) or None})
        is_live = isinstance(options, UploadOptions) and options.live
        return await self._admit_search([address.session], wanted, is_live, creates_sessions=True)

    async def _admit_file(self, address: Address, options: UploadOptions) -> Search | None:
        refuse_narrow_file(options.mode)
        return await self._admit_write(address, options)

    def _admit_history(self) -> None:
        if "history" not in self._grant.rights:
            audit.history_refused(self._grant)
        self._grant.require("history")

    async def _admit_search(
        self,
        sessions: Sequence[str],
        options: SearchOptions,
        is_live: bool = False,
        creates_sessions: bool = False,
    ) -> Search:
        """Check a search. `creates_sessions` is for an upload's, whose session may be new."""
        options = with_preset(options)
        if options.all_sessions:
            sessions = [*await self._all_sessions(is_live), *(sessions if creates_sessions else ())]
        for session in sessions:
            self._admit("read", session)
        search = await self._engine.searches.prepare(sessions, options)
        if options.all_sessions:
            audit.history_searched(self._grant, len(search.plan.sessions))
        return search

    async def _all_sessions(self, is_live: bool) -> list[str]:
        self._admit_history()
        self._grant.require("read")
        if is_live:
            raise BadRequest(
                "bad_parameter",
                "A watch or a live upload follows one session. Use a search for the full history.",
            )
        found = await self._store.list_sessions("", _MAX_HISTORY_SESSIONS + 1, self._grant.sessions)
        if len(found) > _MAX_HISTORY_SESSIONS:
            raise TooLarge(
                "too_many_sessions",
                f"A search may cover {_MAX_HISTORY_SESSIONS} sessions. Use a narrower token.",
            )
        return [totals["session"] for totals in found]
