"""From a file's bytes to `AddPassages` operations: parse, analyze, submit."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from ctxstream.engine.documents.operations import AddPassages
from ctxstream.engine.ingest.body import BodyReader
from ctxstream.engine.ingest.passages import LONGEST_LINE_WAIT_S, PassageBuffer
from ctxstream.engine.ingest.tracking import WriteTracker
from ctxstream.engine.ingest.whole_files import WholeFileFeeder, WholeFiles
from ctxstream.errors import Conflict, CtxstreamError
from ctxstream.formats.reader import FileReader
from ctxstream.model.document import Version
from ctxstream.model.file import Checkpoint
from ctxstream.settings import Limits


class FileFeeder:
    """Submits a file's passages in order, from where the version's checkpoint stands.

    Nothing is submitted until the first bytes have parsed without an error. So a file that is
    refused at once, such as a binary one, leaves the earlier version as it was. A file that
    must be read whole is handed to a `WholeFileFeeder`.
    """

    def __init__(
        self,
        reader: BodyReader,
        version: Version,
        tracker: WriteTracker,
        limits: Limits,
        is_format_guessed: bool,
        whole_files: WholeFiles,
    ) -> None:
        assert version.file
        start = version.file.checkpoint or Checkpoint()
        reader.offset = start.offset
        self._reader = reader
        self._tracker = tracker
        self._whole_files = whole_files
        self._spec = version.file.spec
        if version.findings and not version.file.appended:  # it is resumed past its first bytes
            self._spec = replace(self._spec, format=version.findings.format)
        self._file = FileReader(
            self._spec,
            max_string_bytes=limits.max_chunk_bytes,
            max_depth=limits.max_json_depth,
            start=start,
            is_format_guessed=is_format_guessed,
            may_spool=not version.file.appended,
        )
        self._passages = PassageBuffer(version.next_place, reader.wait_to_parse)
        self._line_waited_s = 0.0

    async def feed(self) -> None:
        pieces: Iterator[bytes] = iter(())
        try:
            while not self._file.needs_whole_file and (data := await self._read()):
                await self._parse(pieces := self._reader.pieces(data))
            if not self._file.needs_whole_file:
                await self._passages.read(self._file, None)
        except (ConnectionError, CtxstreamError) as error:
            if not isinstance(error, Conflict):  # the version is gone, or another upload has it
                await self._submit_what_is_whole()
            raise
        if self._file.needs_whole_file:
            feeder = WholeFileFeeder(self._reader, self._spec, self._tracker, self._whole_files)
            await feeder.feed(chain([self._file.take_head()], pieces))
        else:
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

    async def _parse(self, pieces: Iterator[bytes]) -> None:
        """Submit by the size of the passages, not for each piece: Figma's JSON has little text."""
        for piece in pieces:
            self._reader.hold(self._file.held_bytes + len(piece))
            await self._reader.wait_to_parse(len(piece))
            await self._passages.read(self._file, piece)
            self._reader.hold(self._file.held_bytes)
            if self._file.needs_whole_file:
                return
            if not self._tracker.has_written:
                if self._file.may_claim_version():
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
        choice, findings = self._tracker.choice, self._file.findings
        operation = AddPassages(
            choice, first_place, entries, checkpoint, total_bytes, is_end, findings
        )
        await self._tracker.submit(operation, size_bytes)

    async def _submit_what_is_whole(self) -> None:
        with suppress(CtxstreamError):  # the error that ended the reading is the one to report
            await self._passages.collect(self._file.flush())
        if self._passages.size_bytes:
            await self._submit()
