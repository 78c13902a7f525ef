"""Parsing the file that a version's pieces make, as its unbroken start grows.

Pieces are committed to the spool first, and parsed from there. The parser lives only in memory. A
new one, after a restart or on another server, starts at the first piece again and skips the
passages that are stored. That is safe because passages depend on nothing but the file's bytes.
So lines that wait for more cannot end a passage early, as in a `PUT`. They are stored as a `Draft`.
A file that must be read whole, such as a PDF, waits for its last piece and then goes to a worker.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from itertools import count, repeat
from typing import NamedTuple

from ctxstream.engine.commit.writer import Outcome, Writer
from ctxstream.engine.documents.parsed_pieces import AddParsedPieces
from ctxstream.engine.ingest.passages import LONGEST_LINE_WAIT_S, PassageBuffer
from ctxstream.engine.ingest.whole_files import WholeFiles
from ctxstream.engine.refusals import pieces_gone
from ctxstream.engine.scheduling import Scheduler
from ctxstream.errors import (
    Conflict,
    CtxstreamError,
    Unavailable,
)
from ctxstream.formats.chunks.pieces import PieceJoiner
from ctxstream.formats.compression import PIECE_BYTES
from ctxstream.formats.reader import FileReader
from ctxstream.model.chunk import Piece
from ctxstream.model.document import PARSER_VERSION, Address, Fault, Version
from ctxstream.model.file import FileSpec, Findings
from ctxstream.model.passage import PassageId
from ctxstream.settings import Limits, MiB
from ctxstream.store.protocol import Entry, Store
from ctxstream.text.analysis import analyze

log = logging.getLogger(__name__)

_MAX_IN_HAND_BYTES = 4 * MiB
_PIECE_OVERHEAD_BYTES = 200


class AssemblyServices(NamedTuple):
    store: Store
    writer: Writer
    scheduler: Scheduler
    whole_files: WholeFiles
    limits: Limits


class Assembly:
    """One version's parser. Its task runs while there are pieces to parse."""

    def __init__(self, address: Address, version: Version, shared: AssemblyServices) -> None:
        assert version.pieces
        self.listeners: set[Callable[[], None]] = set()
        """Called soon after it has got further, or failed."""
        self.failure: CtxstreamError | None = None
        """Why it cannot go on. A new one may, so this is no fault of the file's."""
        self.has_ended = False
        self.is_reading_whole_file = False
        self.used_at = time.monotonic()
        self.in_hand_bytes = 0
        self.address = address
        self._version = version
        self._shared = shared
        self._is_format_guessed = version.pieces.is_format_guessed
        self._open(version.pieces.spec)
        self._joiner = PieceJoiner()
        place = version.next_place
        self._passages = PassageBuffer(place, shared.scheduler.wait_to_parse, skipped=place)
        self._in_hand: dict[int, Piece] = {}
        """Pieces that need not be read from the spool."""
        self._file_bytes = 0
        # Each is the id of the first piece that has not got that far.
        self._parsed_id = self._submitted_id = self._committed_id = version.first_chunk_id
        self._drafted_id = version.first_chunk_id
        self._draft_due_at: float | None = None
        self._has_news = asyncio.Event()
        """Set by a new piece, and by the outcome of a commit."""
        self._uncommitted = 0
        self._is_closed = False
        self._task: asyncio.Task[None] | None = None

    @property
    def held_bytes(self) -> int:
        return self._file.held_bytes

    @property
    def is_idle(self) -> bool:
        return not (self.listeners or self._uncommitted or (self._task and not self._task.done()))

    def has_caught_up_with(self, version: Version) -> bool:
        """Whether all that the pieces of this earlier state of the version give is committed."""
        is_waiting_for_end = version.has_every_chunk
        return self.has_ended or (
            not is_waiting_for_end and self._committed_id >= version.next_chunk_id
        )

    def extend(self, version: Version, pieces: Iterable[Piece]) -> None:
        """Go on as far as this committed state of the version allows."""
        self.used_at = time.monotonic()
        self._note_version(version)
        for piece in pieces:
            is_due = self._parsed_id <= piece.id < self._version.next_chunk_id
            if is_due and self.in_hand_bytes < _MAX_IN_HAND_BYTES:
                self._hold(piece)
        if not (self._is_closed or (self._task and not self._task.done())):
            self._task = asyncio.create_task(self._run())

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def _open(self, spec: FileSpec) -> None:
        self._spec = spec
        self._file = FileReader(
            spec,
            max_string_bytes=self._shared.limits.max_chunk_bytes,
            max_depth=self._shared.limits.max_json_depth,
            is_format_guessed=self._is_format_guessed,
        )

    async def _run(self) -> None:
        try:
            if self._version.next_place and self._version.parser_version != PARSER_VERSION:
                error = Conflict("upload_again", "An earlier release began to read this file.")
                await self._submit(fault=Fault.of(error))
            while not (self._is_closed or self.failure):
                if self._parsed_id < self._version.next_chunk_id:
                    await self._parse_next_piece()
                elif self._version.has_every_chunk and self._file.needs_whole_file:
                    await self._read_whole_file()
                elif self._version.has_every_chunk:
                    await self._parse(self._joiner.close(), is_end=True)
                elif self._submitted_id < self._parsed_id:
                    is_draft_outdated = self._version.draft and self._passages.size_bytes
                    await self._submit(with_draft=bool(is_draft_outdated))
                elif self._drafted_id < self._parsed_id and self._file.has_waiting_line:
                    await self._draft_unless_more_comes()
                else:
                    return
        except CtxstreamError as error:
            self.fail(error)
        except Exception:
            log.exception("parsing the pieces of a file failed")
            self.fail(CtxstreamError("internal_error", "Parsing the file failed. See the log."))

    async def _parse_next_piece(self) -> None:
        if self._file.needs_whole_file:  # they are read from the store at the end
            self._parsed_id, self._in_hand, self.in_hand_bytes = self._version.next_chunk_id, {}, 0
            self._file.take_head()
            return
        piece = await self._next_piece()
        if piece.is_text and piece.id == self._version.first_chunk_id:
            self._open(replace(self._spec, is_encoding_given=True))  # its client has decoded it
        await self._parse(self._joiner.feed(piece))
        self._parsed_id += 1

    async def _read_whole_file(self) -> None:
        """Any lasting failure becomes the file's fault, or it would be read again and again."""
        reports = self._shared.whole_files.read_pieces(
            self.address.session, self._version, self._spec, self._raise_failure
        )
        self.is_reading_whole_file = True
        try:
            async with aclosing(reports):
                async for passages, findings, is_last, fault in reports:
                    await self._passages.add(passages)
                    file_bytes = findings.file_bytes if findings and is_last and not fault else None
                    await self._submit(file_bytes, fault, findings=findings)
            while self._uncommitted:
                await self._wait_for_news()
            self._raise_failure()
        except (Conflict, Unavailable):
            raise
        except CtxstreamError as error:
            self._passages = PassageBuffer(0, self._shared.scheduler.wait_to_parse)
            await self._submit(fault=Fault.of(error))
        finally:
            self.is_reading_whole_file = False

    def _raise_failure(self) -> None:
        if self.failure:
            raise self.failure

    async def _draft_unless_more_comes(self) -> None:
        self._draft_due_at = self._draft_due_at or time.monotonic() + LONGEST_LINE_WAIT_S
        if (left_s := self._draft_due_at - time.monotonic()) <= 0:
            await self._submit(with_draft=True)
        else:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wait_for_news(), left_s)

    async def _wait_for_news(self) -> None:
        await self._has_news.wait()
        self._has_news.clear()

    def _note_version(self, version: Version) -> None:
        if version.updated_us > self._version.updated_us:
            self._version = version
        self._has_news.set()

    async def _next_piece(self) -> Piece:
        if self._parsed_id not in self._in_hand:
            session, key = self.address.session, self._version.key
            for piece in await self._shared.store.pieces(session, key, self._parsed_id, MiB):
                if piece.id < self._version.next_chunk_id:
                    self._hold(piece)
        if (found := self._in_hand.pop(self._parsed_id, None)) is None:
            raise pieces_gone()
        self.in_hand_bytes -= len(found.data) + _PIECE_OVERHEAD_BYTES
        self._notify()
        return found

    def _hold(self, piece: Piece) -> None:
        if self._in_hand.setdefault(piece.id, piece) is piece:
            self.in_hand_bytes += len(piece.data) + _PIECE_OVERHEAD_BYTES

    async def _parse(self, data: bytes, is_end: bool = False) -> None:
        self._file_bytes += len(data)
        try:
            for start in range(0, len(data), PIECE_BYTES):
                some = data[start : start + PIECE_BYTES]
                await self._shared.scheduler.wait_to_parse(len(some))
                await self._passages.read(self._file, some)
                if self._file.needs_whole_file:
                    return
                if self._passages.is_full:
                    await self._submit()
            if is_end:
                await self._passages.read(self._file, None)
            if is_end and not self._file.needs_whole_file:
                await self._submit(file_bytes=self._file_bytes)
        except CtxstreamError as error:
            with suppress(CtxstreamError):
                await self._passages.collect(self._file.flush())
            await self._submit(fault=Fault.of(error))

    async def _submit(
        self,
        file_bytes: int | None = None,
        fault: Fault | None = None,
        with_draft: bool = False,
        findings: Findings | None = None,
    ) -> None:
        self._is_closed = file_bytes is not None or fault is not None
        parsed_id = self._parsed_id
        if self._passages.size_bytes or self._is_closed or with_draft:
            version, (place, entries, size_bytes) = self._version, self._passages.take()
            operation = AddParsedPieces(
                *(version.key, parsed_id, place, entries, file_bytes, fault),
                new_draft=self._new_draft(place + len(entries)) if with_draft else [],
                old_draft=version.draft,
                old_draft_rows=await self._draft_rows(version),
                findings=findings or self._file.findings,
                line=self._file.line,
            )
            self._draft_due_at = None
            self._uncommitted += 1
            report = partial(self._note_outcome, parsed_id)
            await self._shared.writer.submit(self.address, operation, size_bytes, report)
        self._submitted_id = parsed_id
        if not self._uncommitted:
            self._committed_id = parsed_id
            self._notify()
        while with_draft and self._uncommitted:  # the next operation must know of the draft
            await self._wait_for_news()

    def _new_draft(self, first_place: int) -> list[Entry]:
        self._drafted_id, passages = self._parsed_id, self._file.waiting_lines()
        places, parts = count(first_place), repeat(self._parsed_id)
        return (
            []
            if self._passages.is_skipping
            else [*map(Entry, passages, analyze(passages), places, parts)]
        )

    async def _draft_rows(self, version: Version) -> list[int]:
        if version.draft is None:
            return []
        start, limit = PassageId(version.key, version.next_place), version.draft.passages
        found = await self._shared.store.onward(self.address.session, start, limit)
        return [stored.row for stored in found]

    def _note_outcome(self, parsed_id: int, outcome: Outcome) -> None:
        self._uncommitted -= 1
        self._has_news.set()
        if isinstance(outcome, CtxstreamError):
            self.fail(outcome)
        elif not self.failure:
            self._committed_id = max(parsed_id, 0 if self._uncommitted else self._submitted_id)
            self._note_version(outcome.version or self._version)
            if not self._version.is_spooling:
                self.has_ended = self._is_closed = True
            self._notify()

    def fail(self, error: CtxstreamError) -> None:
        self.failure = self.failure or error
        self._notify()

    def _notify(self) -> None:
        for listener in self.listeners:
            asyncio.get_running_loop().call_soon(listener)
