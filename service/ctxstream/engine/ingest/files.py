"""An upload of a file as it is."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from ctxstream.engine.documents.operations import AddPassages, Step
from ctxstream.engine.documents.version_choice import Append, Target
from ctxstream.engine.ingest.upload import ENTRY_BYTES, Body, Plumbing, Upload
from ctxstream.engine.refusals import superseded
from ctxstream.engine.search.searches import Search
from ctxstream.errors import Conflict, CtxstreamError
from ctxstream.formats.reader import FileReader
from ctxstream.model.document import Address, Version
from ctxstream.model.file import Checkpoint
from ctxstream.model.passage import Passage
from ctxstream.model.replies import Receipt
from ctxstream.store.protocol import Entry
from ctxstream.text.analysis import analyze

_APPEND_PATIENCE_S = 5.0
_LINE_PATIENCE_S = 0.25
_SLICE_BYTES = 128 * 1024


class FileUpload(Upload):
    def __init__(
        self,
        plumbing: Plumbing,
        address: Address,
        target: Target,
        body: Body,
        search: Search | None,
        is_live: bool,
        *,
        is_format_guessed: bool = False,
    ) -> None:
        super().__init__(plumbing, address, target, body, search, is_live)
        self._is_append = isinstance(target, Append)
        self._is_format_guessed = is_format_guessed
        self._waited_s = 0.0
        self._parsed: list[Passage] = []
        self._entries: list[Entry] = []
        self._unsent_bytes = 0
        """Of the passages that are parsed, or are already entries."""

    async def _await_turn(self) -> None:
        """Appends take turns. One that goes on and on is superseded, as an older PUT would be."""
        with suppress(TimeoutError):
            for upload in self._older_uploads() if self._is_append else ():
                if upload._is_append:
                    await asyncio.wait_for(upload._has_ended.wait(), _APPEND_PATIENCE_S)

    def _prepare(self, version: Version) -> None:
        assert version.file
        limits, start = self._plumbing.limits, version.file.checkpoint or Checkpoint()
        self._reader = FileReader(
            version.file.spec,
            max_string_bytes=limits.max_chunk_bytes,
            max_depth=limits.max_json_depth,
            start=start,
            is_format_guessed=self._is_format_guessed and not self._is_append,
        )
        self._read_bytes = start.offset
        self._next_place = version.passages

    async def _read_body(self) -> None:
        try:
            while data := await self._read_or_flush():
                await self._parse(data)
            self._inflater.close()
            await self._take(self._reader.close())
        except (ConnectionError, CtxstreamError) as error:
            if not isinstance(error, Conflict):
                with suppress(CtxstreamError):  # the first fault is the one to report
                    await self._take(self._reader.flush())
                if self._unsent_bytes:
                    await self._send()
            raise
        await self._send(is_end=True)

    async def _parse(self, data: bytes) -> None:
        """A design has little text in a piece, so all that is at hand goes on together."""
        for piece in self._pieces(data):
            self._hold(self._reader.held_bytes + len(piece))
            await self._plumbing.turns.wait_to_parse(len(piece))
            await self._take(self._reader.feed(piece))
            self._hold(self._reader.held_bytes)
            if self._written is None:
                self._reader.check_head()
                if self._reader.may_refuse_file:
                    continue
            if self._unsent_bytes > _SLICE_BYTES or self._written is None:
                await self._send()
        if self._unsent_bytes:
            await self._send()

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
            self._hold(self._reader.held_bytes)
            await self._send()

    async def _take(self, passages: Iterator[Passage]) -> None:
        turn_bytes = self._unsent_bytes
        for passage in passages:
            self._parsed.append(passage)
            self._unsent_bytes += len(passage.content) + len(passage.keywords) + ENTRY_BYTES
            if self._unsent_bytes - turn_bytes > _SLICE_BYTES:  # a long string has just ended
                turn_bytes = self._unsent_bytes
                self._analyze()
                await self._plumbing.turns.wait_to_parse(_SLICE_BYTES)

    def _analyze(self) -> None:
        places = count(self._next_place + len(self._entries))
        self._entries += map(Entry, self._parsed, analyze(self._parsed), places)
        self._parsed.clear()

    async def _send(self, is_end: bool = False) -> None:
        self._analyze()
        entries, size_bytes = self._entries, self._unsent_bytes
        self._entries, self._unsent_bytes = [], 0
        if self._written is None:
            self._intake.raise_failure()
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
            if upload._written is None:
                upload.abort(superseded())

    def _older_uploads(self) -> list["FileUpload"]:
        uploads = self._plumbing.finalizer.uploads_to(self._address)
        return [each for each in uploads[: uploads.index(self)] if isinstance(each, FileUpload)]

    def _count(self, step: Step) -> None:
        """A file has no chunks to count."""

    def _add_counts(self, receipt: Receipt) -> None:
        """A file has no chunks to count."""
