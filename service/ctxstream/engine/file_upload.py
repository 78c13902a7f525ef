"""An upload of a file as it is."""

import time
from collections.abc import Iterator
from itertools import count

from ctxstream.engine.operations import AddPassages, Step
from ctxstream.engine.targets import superseded
from ctxstream.engine.upload import ENTRY_BYTES, Upload
from ctxstream.errors import Conflict, CtxstreamError
from ctxstream.formats.reader import FileReader
from ctxstream.model.document import Version
from ctxstream.model.file import Checkpoint
from ctxstream.model.passage import Passage
from ctxstream.model.replies import Receipt
from ctxstream.store.protocol import Entry
from ctxstream.text.analysis import analyze

_LINE_PATIENCE_S = 0.25
_SLICE_BYTES = 128 * 1024


class FileUpload(Upload):
    def _prepare(self, version: Version) -> None:
        assert version.file
        limits, start = self._plumbing.limits, version.file.checkpoint or Checkpoint()
        self._reader = FileReader(
            version.file.spec,
            max_string_bytes=limits.max_chunk_bytes,
            max_depth=limits.max_json_depth,
            start=start,
        )
        self._read_bytes = start.offset
        self._next_place = version.passages
        self._waited_s = 0.0

    async def _read_body(self) -> None:
        try:
            while data := await self._read_or_flush():
                for piece in self._pieces(data):
                    self._hold(self._reader.held_bytes + len(piece))
                    await self._plumbing.turns.take(len(piece))
                    await self._take(self._reader.feed(piece))
            self._inflater.close()
        except (ConnectionError, CtxstreamError) as error:
            if not isinstance(error, Conflict) and self._reader.has_waiting_line:
                await self._take(self._reader.flush())
            raise
        await self._take(self._reader.close(), is_end=True)

    async def _read_or_flush(self) -> bytes:
        """A complete line is committed once it has waited long enough for more, as in `tail -f`."""
        while True:
            if not self._reader.has_waiting_line:
                self._waited_s = 0.0
                return await self._read() or b""
            began = time.monotonic()
            data = await self._read(_LINE_PATIENCE_S - self._waited_s)
            self._waited_s += time.monotonic() - began
            if data is not None:
                return data
            await self._take(self._reader.flush())

    async def _take(self, passages: Iterator[Passage], is_end: bool = False) -> None:
        entries: list[Entry] = []
        waiting: list[Passage] = []
        size_bytes = turn_bytes = 0

        def analyze_waiting() -> None:
            places = count(self._next_place + len(entries))
            entries.extend(map(Entry, waiting, analyze(waiting), places))
            waiting.clear()

        try:
            for passage in passages:
                waiting.append(passage)
                size_bytes += len(passage.content) + len(passage.keywords) + ENTRY_BYTES
                if size_bytes - turn_bytes > _SLICE_BYTES:  # a long string has just ended
                    turn_bytes = size_bytes
                    analyze_waiting()
                    await self._plumbing.turns.take(_SLICE_BYTES)
        except CtxstreamError:
            analyze_waiting()
            if entries:
                await self._add(entries, size_bytes, is_end=False)
            raise
        analyze_waiting()
        if entries or is_end or self._written is None:
            await self._add(entries, size_bytes, is_end)

    async def _add(self, entries: list[Entry], size_bytes: int, is_end: bool) -> None:
        if self._written is None:
            self._raise_failure()
            self._supersede_older_uploads()
        reader, read_bytes = self._reader, self._read_bytes
        checkpoint = Checkpoint(read_bytes, reader.line) if is_end else reader.checkpoint
        total_bytes = checkpoint.offset if checkpoint else read_bytes
        operation = AddPassages(
            self._target, self._next_place, entries, checkpoint, total_bytes, is_end
        )
        self._next_place += len(entries)
        self._waited_s = 0.0
        await self._submit(operation, size_bytes)

    def _supersede_older_uploads(self) -> None:
        """One that has not written yet would otherwise pass for newer than this one."""
        for upload in self._older_uploads():
            if isinstance(upload, FileUpload) and upload._written is None:
                upload.abort(superseded())

    def _count(self, step: Step) -> None:
        """A file has no chunks to count."""

    def _add_counts(self, receipt: Receipt) -> None:
        """A file has no chunks to count."""
