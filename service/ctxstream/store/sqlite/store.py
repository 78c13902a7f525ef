"""The store protocol over one SQLite file: which connection does what, and when."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Concatenate, NamedTuple

from ctxstream.errors import CtxstreamError, Damaged, DiskFull, Overloaded
from ctxstream.lru import Lru
from ctxstream.model.chunk import Piece
from ctxstream.model.document import Address, Document
from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.model.replies import CheckReport, SessionTotals
from ctxstream.ranking.plan import Plan, Ranked
from ctxstream.settings import MiB, Settings
from ctxstream.store.candidates import Candidates, Wanted
from ctxstream.store.protocol import Change, LinkField
from ctxstream.store.sqlite import about, maintenance, marks, records, repair, writes
from ctxstream.store.sqlite.backlog import Backlog
from ctxstream.store.sqlite.connections import (
    Connection,
    InlineReader,
    P,
    Readers,
    T,
    open_connection,
)
from ctxstream.store.sqlite.database import DatabaseError, Db, scalar, wal_of
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.failures import CANNOT_WRITE, disk_failure
from ctxstream.store.sqlite.health import WriteHealth
from ctxstream.store.sqlite.indexer import Indexer
from ctxstream.store.sqlite.reading import PassageReader
from ctxstream.store.sqlite.runs import text_bytes
from ctxstream.store.sqlite.scanning import ScanReader
from ctxstream.store.sqlite.schema import POSITION_BITS
from ctxstream.store.sqlite.search import Searcher
from ctxstream.store.sqlite.tails import Tails
from ctxstream.store.sqlite.term_frequencies import TermCounter
from ctxstream.store.sqlite.view_cache import ViewCache
from ctxstream.store.sqlite.vocabulary import Vocabularies
from ctxstream.text.scanning import IS_COMPILED

log = logging.getLogger(__name__)

_PYTHON_SCANNER_SLOWDOWN = 16


class Connections(NamedTuple):
    writer: Connection
    records: Connection
    """Reads documents by name. The writer waits for these reads, so nothing slow shares it."""
    listings: Connection
    indexing: Connection
    searches: Readers
    inline: InlineReader


class SqliteStore:
    def __init__(
        self,
        settings: Settings,
        path: Path,
        connections: Connections,
        held: AsyncExitStack,
        is_scratch: bool,
    ) -> None:
        """`held` closes the connections and releases the file's lock. See `open_store`."""
        self._settings = settings
        self._path = path
        self._wal_path = wal_of(path)
        self._writer, self._records, self._listings, indexing, self._readers, self._inline = (
            connections
        )
        self._held = held
        self._is_scratch = is_scratch
        self._tails = Tails(settings.store.cache_bytes)
        self._views = ViewCache(self._tails, settings.store.cache_bytes // 2)
        self._searcher = Searcher(settings, self._views, self._tails)
        self._passages = PassageReader(self._views, settings.limits.search_timeout_s)
        self._scans = ScanReader(settings, self._views, self._searcher)
        self._vocabularies = Vocabularies(self._tails, settings.store.cache_bytes // 4)
        self._vocabulary_scans: asyncio.Task[None] | None = None
        self._terms = TermCounter(self._views, self._vocabularies, self._searcher)
        # The bound is there to limit how long a search can take.
        slowdown = 1 if IS_COMPILED else _PYTHON_SCANNER_SLOWDOWN
        self._backlog = Backlog(settings.store.max_unindexed_bytes // slowdown)
        self._indexer = Indexer(self._backlog, self._tails, indexing, self._take_step)
        self._health = WriteHealth(
            [self._path, self._wal_path],
            lambda: self._writer.write(about.save_path, self._path),
        )
        # No other process writes to the file, so a record that was committed here stays valid.
        self._record_cache: Lru[Address, Document] = Lru(4 * MiB)
        self._has_garbage = self._may_merge = True
        self._has_long_reader = False
        self._one_rebuild = asyncio.Lock()

    async def find_backlog(self) -> None:
        """Call it once, when the file has been opened."""
        if not await self._writer.run(about.has_our_analyzer):
            log.warning("the index is another analyzer's; making it anew in the background")
            await self._writer.write(marks.move_all_back)
        await self._load_backlog()

    async def _load_backlog(self) -> None:
        for session_id, passages, size_bytes in await self._writer.run(marks.sessions_behind):
            self._backlog.discard(session_id)
            self._backlog.add_stored(session_id, passages, size_bytes)

    async def close(self) -> None:
        if self._vocabulary_scans:
            self._vocabulary_scans.cancel()
            await asyncio.wait([self._vocabulary_scans])
        await self._indexer.close()
        await self._held.aclose()

    async def commit(self, changes: Sequence[Change]) -> set[Address]:
        for change in changes:  # or a scan could meet a new version's passages before its record
            self._record_cache.discard(change.address)
        for session, size_bytes in await self._write(self._commit, changes):
            if session.entries:
                is_full = self._tails.is_nearly_full
                self._backlog.add_committed(session.id, len(session.entries), size_bytes, is_full)
            if session.ended_versions:
                self._backlog.version_ended(session.id, time.monotonic(), session.ended_versions)
        for change in changes:
            self._has_garbage |= bool(change.dropped_versions or change.spent_spools)
            if change.after is not None:
                newest = change.after.newest
                size_bytes = 2000 + 150 * len(newest.chunk_ids.ranges) + len(newest.origin or "")
                self._record_cache.put(change.address, change.after, size_bytes)
        await self._bound_wal()
        return set()

    def _commit(self, db: Db, changes: Sequence[Change]) -> list[tuple[writes.WrittenSession, int]]:
        """Write the changes, and tell the readers' caches before any reader can see them."""
        sessions = writes.commit(db, changes)
        for session in sessions:
            if session.swap:
                self._views.note_swap(session.id, session.epoch, session.swap)
            if entries := session.entries:
                start = session.next_position - len(entries)
                self._tails.add_commit(session.id, start, [entry.terms for entry in entries])
        return [(s, text_bytes([entry.passage for entry in s.entries])) for s in sessions]

    async def delete_session(self, session: str) -> bool:
        if (session_id := await self._write(writes.delete_session, session)) is None:
            return False
        self._backlog.discard(session_id)
        self._tails.forget_before(session_id, 1 << POSITION_BITS)
        self._record_cache.clear()
        self._has_garbage = True
        return True

    async def tidy(self, is_idle: bool) -> bool:
        if self._is_scratch:
            return False
        if self._has_garbage:
            self._has_garbage = await self._write(maintenance.clear_some_garbage)
            self._may_merge = True
        has_indexed = await self._indexer.index_what_is_due(is_idle)
        if is_idle and self._may_merge and not (has_indexed or self._has_garbage):
            self._tails.clear()  # what searches have put there since
            self._may_merge = await self._write(maintenance.merge_some)
        await self._bound_wal()
        return self._has_garbage or self._may_merge or bool(self._backlog)

    async def _take_step(self, step: marks.Step) -> tuple[int, int]:
        self._may_merge = True
        await self._bound_wal()
        return await self._write(marks.take_step, step)

    async def _write(
        self, work: Callable[Concatenate[Db, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        with self._health.observing():
            try:
                return await self._writer.write(work, *args, **kwargs)
            except DiskFull:
                # Perhaps only the WAL cannot grow, and truncating it frees its space.
                await self._writer.run(maintenance.truncate_wal)
                return await self._writer.write(work, *args, **kwargs)

    async def _bound_wal(self) -> None:
        may_truncate = not (self._has_long_reader or self._is_scratch)
        if may_truncate and self.log_bytes() > self._settings.store.max_wal_bytes:
            # A failed checkpoint must not fail the commit before it, which is already durable.
            with suppress(Damaged, DatabaseError, *CANNOT_WRITE):
                await self._writer.run(maintenance.truncate_wal)

    def log_bytes(self) -> int:
        try:
            return self._wal_path.stat().st_size
        except FileNotFoundError:
            return 0

    async def ping(self) -> None:
        await self._health.check()

    async def changed_elsewhere(self, sessions: Mapping[str, int]) -> dict[str, list[Document]]:
        return {}

    async def documents(self, addresses: Collection[Address]) -> dict[Address, Document]:
        known = [document for document in map(self._record_cache.get, addresses) if document]
        if len(known) < len(addresses):
            unknown = set(addresses) - {document.address for document in known}
            known += await self._records.read(records.documents, unknown)
        return {document.address: document for document in known}

    async def digests(self, session: str, version: int, ids: Collection[int]) -> dict[int, int]:
        return await self._writer.run(records.digests, version, ids)

    async def pieces(
        self, session: str, version: int, first_id: int, min_bytes: int
    ) -> list[Piece]:
        return await self._readers.read(records.pieces, version, first_id, min_bytes)

    async def spool_bytes(self) -> int:
        return await self._writer.run(records.spool_bytes)

    async def list_documents(self, session: str, after: str, limit: int) -> list[Document]:
        return await self._listings.read(records.list_documents, session, after, limit)

    async def list_sessions(
        self, after: str, limit: int, patterns: Collection[str] = ("*",)
    ) -> list[SessionTotals]:
        return await self._listings.read(records.list_sessions, after, limit, patterns)

    async def session(self, session: str) -> SessionTotals | None:
        return await self._listings.read(records.session, session)

    async def unindexed(self, session: str | None = None) -> int:
        return await self._listings.read(marks.unindexed, session)

    async def open_documents(self, before_us: int) -> list[Document]:
        return await self._listings.read(records.open_documents, before_us)

    async def idle_sessions(self, before_us: int) -> list[str]:
        return await self._listings.read(records.idle_sessions, before_us)

    async def rank(self, plan: Plan) -> Ranked:
        if ranked := self._inline.read(lambda db: self._searcher.rank_if_quick(db, plan)):
            return ranked
        return await self._read_in_time(self._searcher.rank, plan)

    async def candidates(self, wanted: Wanted) -> Candidates:
        if found := self._inline.read(lambda db: self._scans.candidates_if_quick(db, wanted)):
            return found
        return await self._read_in_time(self._scans.candidates, wanted)

    async def term_frequencies(
        self, sessions: Sequence[str], terms: Collection[bytes]
    ) -> dict[bytes, int]:
        found = await self._read_in_time(self._terms.frequencies, sessions, terms)
        is_scanning = self._vocabulary_scans and not self._vocabulary_scans.done()
        if self._vocabularies.unfinished and not is_scanning:
            self._vocabulary_scans = asyncio.create_task(self._scan_vocabularies())
        return found

    async def _scan_vocabularies(self) -> None:
        """Finish the filters that corrections have begun. Searches take turns with its steps."""
        with suppress(CtxstreamError, DatabaseError):  # corrections do without, and begin it again
            while self._vocabularies.unfinished:
                _, serial = self._vocabularies.unfinished.popitem()
                is_due = True
                while is_due:
                    async with self._readers.borrow() as reader:
                        is_due = await reader.run(self._vocabularies.scan_some, serial)

    async def with_ids(self, session: str, ids: Collection[PassageId]) -> list[StoredPassage]:
        if found := self._inline.read(lambda db: self._scans.with_ids_if_quick(db, session, ids)):
            return found
        return await self._read_in_time(self._scans.with_ids, session, ids)

    async def _read_in_time(self, work: Callable[..., T], *args: object) -> T:
        """`work` gets a deadline as its last argument."""
        async with self._readers.borrow() as reader:
            deadline = Deadline(self._settings.limits.search_timeout_s)
            with reader.stopping_at(deadline):
                return await reader.read(work, *args, deadline)

    async def around(
        self, session: str, passage: PassageId, before: int, after: int
    ) -> list[StoredPassage]:
        return await self._readers.read(self._passages.around, session, passage, before, after)

    async def onward(
        self, session: str, start: PassageId, limit: int, *, only_pointers: bool = False
    ) -> list[StoredPassage]:
        return await self._readers.read(self._passages.onward, session, start, limit, only_pointers)

    async def linked(
        self,
        session: str,
        version: int,
        by: LinkField,
        values: Collection[str],
        limit: int,
        *,
        from_place: int = 0,
        is_backward: bool = False,
        with_unlisted: bool = False,
    ) -> list[StoredPassage]:
        start, linked = PassageId(version, from_place), self._passages.linked
        sign = -1 if is_backward else 1
        return await self._readers.read(
            linked, session, start, sign, by, values, limit, with_unlisted
        )

    async def named(
        self, session: str, node_ids: Collection[str], limit: int
    ) -> list[StoredPassage]:
        return await self._readers.read(self._passages.named, session, node_ids, limit)

    async def export(self, session: str, version: int) -> AsyncIterator[list[StoredPassage]]:
        after_id = 0
        while True:
            passages, after_id = await self._readers.read(repair.export, session, version, after_id)
            if not passages:
                return
            yield passages

    async def reindex(self, session: str | None = None, version: int | None = None) -> int:
        if version is not None:
            return await self._reindex_in_steps(version)
        async with self._one_rebuild:
            async with self._long_reader() as reader:
                is_readable = await reader.read(repair.index_is_readable)
            self._tails.clear()
            if is_readable:  # searches can go on using it, which is quicker than reading tails
                await self._write(repair.drop_stray_terms)
                total = await self._reindex_in_steps(None)
            else:
                try:
                    await self._write(self._empty_index)
                finally:  # a write goes through even if its caller is cancelled
                    await self._load_backlog()
                total = await self.unindexed()
            for session_id, end in await self._writer.run(marks.ends_of_tails):
                await self._indexer.catch_up(session_id, end)
            return total

    def _empty_index(self, db: Db) -> None:
        for session_id, epoch in marks.move_all_back(db):
            self._views.note_swap(session_id, epoch, None)

    async def _reindex_in_steps(self, version: int | None) -> int:
        def reindex_some(db: Db, after_id: int) -> tuple[int, int]:
            count, after_id, epochs = repair.reindex_some(db, after_id, version)
            for session_id, epoch in epochs:
                self._views.note_swap(session_id, epoch, None)
            return count, after_id

        total = after_id = 0
        while True:
            count, next_after_id = await self._write(reindex_some, after_id)
            if next_after_id == after_id:
                return total
            total, after_id = total + count, next_after_id
            self._may_merge = True
            await self._bound_wal()

    async def check(self) -> CheckReport:
        async with self._long_reader() as reader:
            return await reader.read(repair.check)

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Path]:
        try:
            scratch = TemporaryDirectory(dir=self._path.parent, prefix="backup-")
        except OSError as error:
            raise disk_failure(error.errno) from error
        with scratch as folder:
            copy = Path(folder) / self._path.name
            async with self._long_reader() as reader:
                await reader.run(scalar, "VACUUM INTO ?", str(copy))
            yield copy

    @asynccontextmanager
    async def _long_reader(self) -> AsyncIterator[Connection]:
        """An extra connection for reading the whole file, one at a time.

        The WAL cannot be truncated while this connection holds its snapshot.
        """
        if self._has_long_reader:
            raise Overloaded("busy", "A backup or a check is running. Try again when it is done.")
        self._has_long_reader = True
        try:
            async with open_connection(self._path, read_only=True) as reader:
                try:
                    yield reader
                finally:
                    reader.interrupt()
        finally:
            self._has_long_reader = False
