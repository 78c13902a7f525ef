"""An upload of chunks."""

import asyncio
from collections.abc import Iterable
from operator import itemgetter

from ctxstream.engine.documents.operations import AddChunks, ReadyChunk, Step
from ctxstream.engine.documents.receipts import MAX_REJECTIONS_LISTED
from ctxstream.engine.documents.version_choice import Chunks
from ctxstream.engine.ingest.upload import ENTRY_BYTES, Body, Plumbing, Upload, new_key
from ctxstream.engine.live.mailbox import Message
from ctxstream.engine.search.searches import Search
from ctxstream.errors import BadContent, CtxstreamError, TooLarge
from ctxstream.formats.chunks.framing import (
    BadLines,
    Frame,
    Framer,
    LineFramer,
    MessageFramer,
    ValueFramer,
)
from ctxstream.formats.chunks.parsing import parse_chunk
from ctxstream.model.chunk import Chunk, Keeps
from ctxstream.model.document import Address, Version
from ctxstream.model.replies import Receipt
from ctxstream.request.options import ChunkOptions
from ctxstream.store.protocol import Entry
from ctxstream.text.analysis import analyze

_OFF_LOOP_BYTES = 192 * 1024
Faults = list[tuple[int, CtxstreamError]]


class ChunkUpload(Upload):
    def __init__(
        self,
        plumbing: Plumbing,
        address: Address,
        options: ChunkOptions,
        body: Body,
        search: Search | None,
        keeps: Keeps,
    ) -> None:
        target = Chunks(new_key(), options.generation, options.replace, options.first_chunk_id)
        super().__init__(plumbing, address, target, body, search, options.live)
        self._keeps = keeps
        self._framer = _framer_for(body, plumbing)
        self._bad_lines = BadLines()
        self._accepted = self._duplicates = self._rejections = 0
        self._rejected: Faults = []

    @property
    def status(self) -> int:
        """That of the receipt: 200, or an error's if any line was rejected."""
        if not self._rejected:
            return 200
        only_size = all(isinstance(error, TooLarge) for _, error in self._rejected)
        return TooLarge.status if only_size else BadContent.status

    async def _await_turn(self) -> None:
        """Any number may write chunks at once."""

    def _prepare(self, version: Version) -> None:
        """Chunks say themselves where they belong."""

    async def _read_body(self) -> None:
        if await self._read_frames():
            self._inflater.close()
            await self._take(self._framer.close())
        if self._written is None and not self._is_idle_or_mistaken():
            await self._submit(AddChunks(self._target, []), 0)

    def _is_idle_or_mistaken(self) -> bool:
        """With no good chunk, a WebSocket creates nothing, and nor do bad lines."""
        return self._body.is_messages or bool(self._rejected)

    async def _read_frames(self) -> bool:
        """False if a fault ended the reading early."""
        while data := await self._read():
            for piece in self._pieces(data):
                self._hold(self._framer.held_bytes + len(piece))
                await self._plumbing.turns.wait_to_parse(len(piece))
                if not await self._take(self._framer.feed(piece)):
                    return False
                self._hold(self._framer.held_bytes)
        return True

    async def _take(self, frames: Iterable[Frame]) -> bool:
        frames = list(frames)
        if sum(len(f.data) for f in frames if isinstance(f.data, bytes)) > _OFF_LOOP_BYTES:
            async with self._plumbing.large_chunks:
                return await self._pass_on(*await asyncio.to_thread(self._analyze, frames))
        return await self._pass_on(*self._analyze(frames))

    async def _pass_on(self, chunks: list[ReadyChunk], faults: Faults, may_go_on: bool) -> bool:
        self._reject(faults)
        if chunks:
            size_bytes = sum(
                c.chunk.size_bytes + ENTRY_BYTES * (len(c.entries) or 1) for c in chunks
            )
            await self._submit(AddChunks(self._target, chunks), size_bytes)
        return may_go_on

    def _analyze(self, frames: list[Frame]) -> tuple[list[ReadyChunk], Faults, bool]:
        chunks, faults, may_go_on = self._parse(frames)
        terms = iter(analyze([passage for _, chunk in chunks for passage in chunk.passages]))
        ready = [
            ReadyChunk(
                line,
                chunk,
                [Entry(p, next(terms), chunk.id, n) for n, p in enumerate(chunk.passages)],
            )
            for line, chunk in chunks
        ]
        return ready, faults, may_go_on

    def _parse(self, frames: list[Frame]) -> tuple[list[tuple[int, Chunk]], Faults, bool]:
        chunks: list[tuple[int, Chunk]] = []
        faults: Faults = []
        max_depth = self._plumbing.limits.max_json_depth
        for line, data, is_fatal in frames:
            try:
                if isinstance(data, CtxstreamError):
                    raise data
                chunks.append((line, parse_chunk(data, self._keeps, max_depth)))
                self._bad_lines.count(good=1)
            except CtxstreamError as fault:
                faults.append((line, fault.with_traceback(None)))
                self._bad_lines.count(bad=not self._body.is_messages)
                is_fatal |= fault.code == "bad_json" and isinstance(self._framer, ValueFramer)
                if is_fatal:
                    self._bad_lines.note_fatal(line, fault)
                if is_fatal or self._bad_lines.are_too_many:
                    return chunks, faults, False
        return chunks, faults, True

    def _reject(self, faults: Faults) -> None:
        if not faults:
            return
        self._rejections += len(faults)
        self._rejected = sorted(self._rejected + faults, key=itemgetter(0))[:MAX_REJECTIONS_LISTED]
        for line, fault in faults if self._body.is_messages else ():
            error = {"code": fault.code, "message": f"Message {line}: {fault.message}"}
            self._tell(Message("error", {"error": error, "line": line}))

    def _count(self, step: Step) -> None:
        self._accepted += len(step.digests)
        self._duplicates += step.duplicates
        self._reject(step.rejected)

    def _add_counts(self, receipt: Receipt) -> None:
        receipt["accepted"], receipt["duplicates"] = self._accepted, self._duplicates
        receipt["rejected"] = [
            {"line": line, "code": fault.code, "message": fault.message}
            for line, fault in self._rejected
        ]
        if self._rejected and not self._body.is_messages:
            line, first = self._rejected[0]
            more = (
                f" {self._rejections} lines were rejected in all." if self._rejections > 1 else ""
            )
            receipt["error"] = {
                "code": first.code,
                "message": f"Line {line}: {first.message}{more}{self._bad_lines.advice}",
            }


def _framer_for(body: Body, plumbing: Plumbing) -> Framer:
    limits = plumbing.limits
    if body.is_messages:
        return MessageFramer(limits.max_chunk_bytes)
    if (body.content_type or "").partition(";")[0].strip().lower() == "application/json":
        return ValueFramer(limits.max_chunk_bytes, limits.max_json_depth)
    return LineFramer(limits.max_chunk_bytes)
