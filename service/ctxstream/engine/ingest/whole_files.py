"""Files that are read only once they are whole: from a body or from pieces, by way of a worker."""

from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing
from dataclasses import dataclass

from ctxstream.engine.documents.operations import AddPassages
from ctxstream.engine.ingest.body import BodyReader
from ctxstream.engine.ingest.passages import LONGEST_LINE_WAIT_S, PassageBuffer
from ctxstream.engine.ingest.tracking import WriteTracker
from ctxstream.engine.refusals import pieces_gone
from ctxstream.engine.workers.messages import Report
from ctxstream.engine.workers.spool import Spool, SpoolFile
from ctxstream.engine.workers.supervising import Workers
from ctxstream.errors import Conflict, CtxstreamError, Overloaded, Unavailable, error_with_status
from ctxstream.formats.chunks.pieces import PieceJoiner
from ctxstream.model.document import Version
from ctxstream.model.file import Checkpoint, FileSpec, Findings
from ctxstream.settings import MiB
from ctxstream.store.protocol import Store

_ACKNOWLEDGE_EVERY_BYTES = 2 * MiB


@dataclass(frozen=True, slots=True)
class WholeFiles:
    store: Store
    spool: Spool
    workers: Workers

    async def read_pieces(
        self, session: str, version: Version, spec: FileSpec, raise_if_aborted: Callable[[], None]
    ) -> AsyncGenerator[Report]:
        """A worker's reports on a version that has every piece."""
        joiner, next_id = PieceJoiner(), version.first_chunk_id
        async with self.spool.new_file(is_counted=False) as file:
            while next_id < version.next_chunk_id:
                pieces = await self.store.pieces(session, version.key, next_id, MiB)
                if not pieces or pieces[-1].id != next_id + len(pieces) - 1:
                    raise pieces_gone()
                await file.write(b"".join(map(joiner.feed, pieces)))
                next_id += len(pieces)
            await file.write(joiner.close())
            async with aclosing(self.workers.read(file, spec, raise_if_aborted)) as reports:
                async for report in reports:
                    yield report


class WholeFileFeeder:
    """Spools the rest of a body, and then submits the passages that a worker finds in it.

    A replacement, or a file that is slow to arrive, starts its version before its first passage, so
    that its client sees progress and can cancel. If it then gives none, that version is withdrawn.
    """

    def __init__(
        self, reader: BodyReader, spec: FileSpec, tracker: WriteTracker, shared: WholeFiles
    ) -> None:
        self._reader = reader
        self._spec = spec
        self._tracker = tracker
        self._shared = shared
        self._passages = PassageBuffer(0, reader.wait_to_parse)
        self._has_passages = False
        self._next_line = 1
        self._acknowledged_bytes = 0

    async def feed(self, first_pieces: Iterable[bytes]) -> None:
        self._reader.hold(0)
        try:
            async with self._shared.spool.new_file() as file:
                for piece in first_pieces:
                    await file.write(piece)
                await self._receive(file)
                if self._tracker.replaces_a_document:
                    await self._acknowledge()
                await self._read(file)
        except CtxstreamError as error:
            if not (self._has_passages or isinstance(error, Conflict | Overloaded | Unavailable)):
                await self._tracker.withdraw_version(error)
            raise

    async def _receive(self, file: SpoolFile) -> None:
        while (data := await self._reader.read(self._patience_s())) != b"":
            for piece in self._reader.pieces(data or b""):
                await file.write(piece)
                if file.size_bytes - self._acknowledged_bytes >= _ACKNOWLEDGE_EVERY_BYTES:
                    await self._acknowledge()
            if data is None:
                await self._acknowledge()

    def _patience_s(self) -> float | None:
        return LONGEST_LINE_WAIT_S if self._acknowledged_bytes < self._reader.offset else None

    async def _acknowledge(self) -> None:
        self._acknowledged_bytes = self._reader.offset
        if not self._tracker.would_drop_current_version:
            await self._submit(None)

    async def _read(self, file: SpoolFile) -> None:
        raise_if_aborted = self._reader.receiver.raise_failure
        async with aclosing(
            self._shared.workers.read(file, self._spec, raise_if_aborted)
        ) as reports:
            async for passages, findings, is_last, fault in reports:
                await self._passages.add(passages)
                self._has_passages |= bool(passages)
                own_lines = [each.end_line or 0 for each in passages if not each.member]
                self._next_line = max(own_lines, default=self._next_line - 1) + 1
                if passages or (is_last and (self._has_passages or not fault)):
                    await self._submit(findings, is_end=is_last and not fault)
                if fault:
                    raise error_with_status(*fault)

    async def _submit(self, findings: Findings | None, is_end: bool = False) -> None:
        first_place, entries, size_bytes = self._passages.take()
        offset = self._reader.offset
        checkpoint = Checkpoint(offset, self._next_line) if is_end else None
        operation = AddPassages(
            self._tracker.choice, first_place, entries, checkpoint, offset, is_end, findings
        )
        await self._tracker.submit(operation, size_bytes)
