"""From a file's bytes to `AddPassages` operations: parse, analyze, submit."""

import time
from contextlib import suppress

from ctxstream.engine.documents.operations import AddPassages
from ctxstream.engine.ingest.body import BodyReader
from ctxstream.engine.ingest.passages import LONGEST_LINE_WAIT_S, PassageBuffer
from ctxstream.engine.ingest.tracking import WriteTracker
from ctxstream.errors import Conflict, CtxstreamError
from ctxstream.formats.reader import FileReader
from ctxstream.model.document import Version
from ctxstream.model.file import Checkpoint
from ctxstream.settings import Limits


class FileFeeder:
    """Submits a file's passages in order, from where the version's checkpoint stands.

    Nothing is submitted until the first bytes have parsed without an error. So a file that is
    refused at once, such as a binary one, leaves the earlier version as it was.
    """

    def __init__(
        self,
        reader: BodyReader,
        version: Version,
        tracker: WriteTracker,
        limits: Limits,
        is_format_guessed: bool,
    ) -> None:
        assert version.file
        start = version.file.checkpoint or Checkpoint()
        reader.offset = start.offset
        self._reader = reader
        self._tracker = tracker
        self._file = FileReader(
            version.file.spec,
            max_string_bytes=limits.max_chunk_bytes,
            max_depth=limits.max_json_depth,
            start=start,
            is_format_guessed=is_format_guessed,
        )
        self._passages = PassageBuffer(version.next_place, reader.wait_to_parse)
        self._line_waited_s = 0.0

    async def feed(self) -> None:
        try:
            while data := await self._read():
                await self._parse(data)
            await self._passages.collect(self._file.close())
        except (ConnectionError, CtxstreamError) as error:
            if not isinstance(error, Conflict):  # the version is gone, or another upload has it
                await self._submit_what_is_whole()
            raise
        await self._submit(is_end=True)

    async def _read(self) -> bytes:
        """The next bytes. If they are slow to come, complete lines are submitted meanwhile."""
        while self._file.has_waiting_line:
            began = time.monotonic()
            data = await self._reader.read(LONGEST_LINE_WAIT_S - self._line_waited_s)
            self._line_waited_s += time.monotonic() - began
            if data is not None:
                return data
            await self._passages.collect(self._file.flush())
            self._reader.hold(self._file.held_bytes)
            await self._submit()
        self._line_waited_s = 0.0
        return await self._reader.read() or b""

    async def _parse(self, data: bytes) -> None:
        """Submit by the size of the passages, not for each piece: Figma's JSON has little text."""
        for piece in self._reader.pieces(data):
            self._reader.hold(self._file.held_bytes + len(piece))
            await self._reader.wait_to_parse(len(piece))
            await self._passages.collect(self._file.feed(piece))
            self._reader.hold(self._file.held_bytes)
            if not self._tracker.has_written:
                self._file.check_head()
                if not self._file.may_refuse_file:
                    await self._submit()  # even with no passage yet, to claim the version
            elif self._passages.is_full:
                await self._submit()
        if self._passages.size_bytes:
            await self._submit()

    async def _submit(self, is_end: bool = False) -> None:
        first_place, entries, size_bytes = self._passages.take()
        self._line_waited_s = 0.0
        offset = self._reader.offset
        checkpoint = Checkpoint(offset, self._file.line) if is_end else self._file.checkpoint
        total_bytes = checkpoint.offset if checkpoint else offset
        operation = AddPassages(
            self._tracker.choice, first_place, entries, checkpoint, total_bytes, is_end
        )
        await self._tracker.submit(operation, size_bytes)

    async def _submit_what_is_whole(self) -> None:
        with suppress(CtxstreamError):  # the error that ended the reading is the one to report
            await self._passages.collect(self._file.flush())
        if self._passages.size_bytes:
            await self._submit()
