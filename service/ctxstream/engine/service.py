"""Everything that a client can ask for. This is the one place where rights are checked."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from ctxstream.engine.access import audit
from ctxstream.engine.access.grants import Grant
from ctxstream.engine.documents import version_choice
from ctxstream.engine.documents.operations import Delete, DropPending, Finish
from ctxstream.engine.documents.receipts import receipt_of
from ctxstream.engine.engine import Engine
from ctxstream.engine.ingest.chunks import ChunkUpload
from ctxstream.engine.ingest.files import FileUpload
from ctxstream.engine.ingest.upload import Body, new_key
from ctxstream.engine.live.mailbox import Mailbox
from ctxstream.engine.refusals import deleted, no_such_document, no_such_session
from ctxstream.engine.search import cursors
from ctxstream.engine.search.searches import Search
from ctxstream.errors import BadRequest, Conflict, TooLarge
from ctxstream.formats.registry import choose_spec, is_format_declared
from ctxstream.model.document import Address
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
from ctxstream.request.modes import mode_named, with_preset
from ctxstream.request.options import (
    ChunkOptions,
    FileOptions,
    FinishOptions,
    ListOptions,
    PendingOptions,
    ReadOptions,
    SearchOptions,
    UploadOptions,
    check_document_name,
    check_session_name,
)
from ctxstream.settings import Right

_MAX_HISTORY_SESSIONS = 10_000


class Caller:
    def __init__(self, engine: Engine, grant: Grant) -> None:
        self.grant = grant
        self._engine = engine
        self._store = engine.store

    # Writing. An upload is entered with `async with`, and then run.

    async def send_chunks(self, address: Address, options: ChunkOptions, body: Body) -> ChunkUpload:
        search = await self._admit_write(address, options)
        keeps = mode_named(options.mode).keeps
        return ChunkUpload(self._engine.plumbing, address, options, body, search, keeps)

    async def send_file(self, address: Address, options: FileOptions, body: Body) -> FileUpload:
        search = await self._admit_file(address, options)
        spec = choose_spec(
            address.document,
            format=options.format,
            content_type=body.content_type,
            encoding=options.encoding,
            errors=options.errors,
        )
        target: version_choice.Target = version_choice.NewFile(new_key(), spec, options.generation)
        if options.append:
            target = version_choice.Append(
                new_key(), spec, options.format is not None, options.generation, options.offset
            )
        return FileUpload(
            self._engine.plumbing,
            address,
            target,
            body,
            search,
            options.live,
            is_format_guessed=not is_format_declared(address.document, options.format),
        )

    async def resume_file(
        self, address: Address, offset: int, options: UploadOptions, body: Body
    ) -> FileUpload:
        search = await self._admit_file(address, options)
        target = version_choice.Resume(new_key(), offset, options.generation)
        return FileUpload(self._engine.plumbing, address, target, body, search, options.live)

    async def finish(self, address: Address, options: FinishOptions) -> Receipt:
        search = await self._admit_write(address, options)
        if self._engine.finalizer.uploads_to(address):
            raise Conflict(
                "upload_in_progress", "An upload to this document is running. End it, then finish."
            )
        finish = Finish(options.last_chunk_id, options.generation)
        step = await self._engine.writer.perform(address, finish)
        assert step.document
        receipt = receipt_of(step.document, step.version)
        if search:
            receipt["ranking"] = await self._engine.searches.run(search, may_wait=True)
        return receipt

    async def delete_document(self, address: Address) -> None:
        self._admit("write", *address)
        for upload in self._engine.finalizer.uploads_to(address):
            upload.abort(deleted())
        await self._engine.writer.perform(address, Delete())

    async def drop_pending(self, address: Address, options: PendingOptions) -> None:
        self._admit("write", *address)
        await self._engine.writer.perform(address, DropPending(options.generation))

    async def delete_session(self, session: str) -> None:
        self._admit("write", session)
        await self._engine.delete_session(session)

    # Reading.

    async def search(self, sessions: Sequence[str], options: SearchOptions) -> Ranking:
        return await self._engine.searches.run(await self._prepare(sessions, options))

    @asynccontextmanager
    async def watch(self, session: str, options: SearchOptions) -> AsyncIterator[Mailbox]:
        search = await self._prepare([session], options, is_live=True)
        self._engine.require_running()
        mailbox = Mailbox()
        with self._engine.watches.follow(search, mailbox, is_watch=True):
            yield mailbox

    async def read(self, session: str, passage_id: str, options: ReadOptions) -> PassageList:
        self._admit("read", session)
        return {"passages": await self._engine.searches.read(session, passage_id, options)}

    async def document(self, address: Address) -> Receipt:
        """A token that may only write needs this too, to resume."""
        self._admit("write" if "write" in self.grant.rights else "read", *address)
        found = await self._store.documents([address])
        if address not in found:
            raise no_such_document(address)
        return receipt_of(found[address])

    async def session(self, session: str) -> SessionTotals:
        self._admit("read", session)
        if (totals := await self._store.session(session)) is None:
            raise no_such_session(session)
        return totals

    async def list_sessions(self, options: ListOptions) -> SessionList:
        self.grant.require("read")
        after = cursors.name_after(options.cursor)
        found = await self._store.list_sessions(after, options.limit + 1, self.grant.sessions)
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

    # Operation. These concern the whole store, whatever sessions the token covers.

    def backup(self) -> AbstractAsyncContextManager[Path]:
        self.grant.require("admin")
        return self._store.snapshot()

    async def check(self) -> CheckReport:
        self.grant.require("admin")
        return await self._store.check()

    async def rebuild(self) -> RebuildReport:
        self.grant.require("admin")
        return {"passages": await self._store.reindex()}

    def _admit(self, right: Right, session: str, document: str | None = None) -> None:
        check_session_name(session)
        if document is not None:
            check_document_name(document)
        self.grant.require(right, session)

    async def _admit_write(
        self, address: Address, options: UploadOptions | FinishOptions
    ) -> Search | None:
        self._admit("write", *address)
        self._engine.require_running()
        if mode_named(options.mode).requires_auth:
            self._admit_history()
        if options.q is None:
            return None
        wanted = SearchOptions(**options.model_dump(include={"q", "k", "mode"}, exclude_unset=True))
        is_live = isinstance(options, UploadOptions) and options.live
        return await self._prepare([address.session], wanted, is_live, writes=True)

    async def _admit_file(self, address: Address, options: UploadOptions) -> Search | None:
        if mode_named(options.mode).keeps == "narrow":
            raise BadRequest(
                "bad_mode",
                "Mode narrow keeps the content and role of chunks, and a file has no roles."
                " Send chunks, or leave out the mode.",
            )
        return await self._admit_write(address, options)

    def _admit_history(self) -> None:
        if "history" not in self.grant.rights:
            audit.history_refused(self.grant)
        self.grant.require("history")

    async def _prepare(
        self,
        sessions: Sequence[str],
        options: SearchOptions,
        is_live: bool = False,
        writes: bool = False,
    ) -> Search:
        """`writes` says that the sessions are about to be made, if they do not exist yet."""
        options = with_preset(options)
        if options.all_sessions:
            sessions = [*await self._history(is_live), *(sessions if writes else ())]
        for session in sessions:
            self._admit("read", session)
        search = await self._engine.searches.prepare(sessions, options)
        if options.all_sessions:
            audit.history_searched(self.grant, len(search.plan.sessions))
        return search

    async def _history(self, is_live: bool) -> list[str]:
        self._admit_history()
        self.grant.require("read")
        if is_live:
            raise BadRequest(
                "bad_parameter",
                "A watch or a live upload follows one session. Use a search for the full history.",
            )
        found = await self._store.list_sessions("", _MAX_HISTORY_SESSIONS + 1, self.grant.sessions)
        if len(found) > _MAX_HISTORY_SESSIONS:
            raise TooLarge(
                "too_many_sessions",
                f"A search may cover {_MAX_HISTORY_SESSIONS} sessions. Use a narrower token.",
            )
        return [totals["session"] for totals in found]
