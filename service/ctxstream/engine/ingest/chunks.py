"""From a body of chunks to `AddChunks` operations: frame, parse, analyze, submit."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Protocol

from ctxstream.engine.documents.operations import AddChunks, Rejection
from ctxstream.engine.ingest.body import BodyReader
from ctxstream.engine.ingest.tracking import PASSAGE_OVERHEAD_BYTES, WriteTracker
from ctxstream.engine.refusals import disconnected
from ctxstream.errors import CtxstreamError
from ctxstream.formats.chunks.framing import BadLines, Frame, framer_for
from ctxstream.formats.chunks.labels import Label, labels_in
from ctxstream.formats.chunks.parsing import LARGE_JSON_BYTES, chunk_from, load_object
from ctxstream.formats.chunks.pieces import piece_from
from ctxstream.model.chunk import Chunk, Keeps
from ctxstream.model.file import FileSpec
from ctxstream.settings import Limits
from ctxstream.store.protocol import Entry
from ctxstream.text.analysis import analyze

Json = dict[str, Any]


class Wrapping(Protocol):
    """How a transport's own JSON objects hold chunks."""

    def unwrap(self, fields: Json, number: int, is_piece: bool) -> Json:
        """Return the fields of the chunk in an object. Objects are numbered from 1."""


class FrameReader:
    """Cuts a body into frames, each the bytes of one JSON object, and loads those objects."""

    def __init__(self, reader: BodyReader, limits: Limits, wrapping: Wrapping | None = None):
        body = reader.body
        self.reader = reader
        self.framer = framer_for(
            body.content_type, limits, is_messages=body.is_messages, is_wrapped=bool(wrapping)
        )
        self.first_bad_wrapper: tuple[int, CtxstreamError] | None = None
        """The first object that could not be unwrapped. It is reported before any bad chunk."""
        self.parser_bytes = 0
        """What the parser of a file in pieces holds, which counts for each of its uploads."""
        self._max_depth = limits.max_json_depth
        self._wrapping = wrapping
        self._pieces: Iterator[bytes] = iter(())
        self._peeked: list[Frame] = []
        self._has_ended = False

    async def read(self) -> list[Frame] | None:
        """The frames that end in the body's next piece, or None after the last piece."""
        if self._peeked:
            frames, self._peeked = self._peeked, []
            return frames
        self.reader.hold(self.parser_bytes + self.framer.held_bytes)
        while (piece := next(self._pieces, None)) is None:
            if self._has_ended:
                return None
            if not (data := await self.reader.read()):
                self._has_ended = True
                return list(self.framer.close())
            self._pieces = self.reader.pieces(data)
        self.reader.hold(self.parser_bytes + self.framer.held_bytes + len(piece))
        await self.reader.wait_to_parse(len(piece))
        frames = list(self.framer.feed(piece))
        if self.reader.other_messages:
            frames[0].line += self.reader.other_messages
        return frames

    async def peek_first_object(self) -> Json | None:
        """The body's first object, or None if it has none. `read` still gives its frame."""
        while (frames := await self.read()) is not None:
            if frames:
                self._peeked = frames
                return self._load(frames[0])
        return None

    async def objects(self) -> AsyncIterator[tuple[int, Json]]:
        """Each object with its number, for a transport that makes several uploads of one body."""
        try:
            while (frames := await self.read()) is not None:
                for frame in frames:
                    yield frame.line, self._load(frame)
        except ConnectionError:
            raise disconnected() from None

    def chunk_fields(self, frame: Frame, is_piece: bool) -> Json:
        if self._wrapping is None:
            return self._load(frame, is_piece)
        try:
            return self._wrapping.unwrap(self._load(frame, is_piece), frame.line, is_piece)
        except CtxstreamError as error:
            self.first_bad_wrapper = self.first_bad_wrapper or (frame.line, error)
            raise

    def _load(self, frame: Frame, keeps_surrogates: bool = False) -> Json:
        if isinstance(frame.data, CtxstreamError):
            raise frame.data
        return load_object(frame.data, self._max_depth, keeps_surrogates)


class _Parsed(NamedTuple):
    chunks: list[Chunk]
    lines: list[int]
    entries: list[Entry]
    rejected: list[Rejection]


class ChunkFeeder:
    """Submits one operation for each piece of the body. A bad chunk is rejected by itself."""

    def __init__(
        self,
        frames: FrameReader,
        keeps: Keeps,
        spec: FileSpec | None,
        tracker: WriteTracker,
        one_large: asyncio.Lock,
    ) -> None:
        """`spec` is set if the chunks are pieces of a file.

        `one_large` lets one upload at a time analyze a large chunk, which takes much memory.
        """
        self._frames = frames
        self._spec = spec
        self._chunk_from: Callable[[Json], Chunk] = (
            partial(piece_from, encoding=spec.encoding)
            if spec
            else partial(chunk_from, keeps=keeps)
        )
        self._tracker = tracker
        self._one_large = one_large
        self._is_messages = frames.reader.body.is_messages
        self._bad_lines = BadLines()

    async def feed(self, between_reads: Callable[[], Awaitable[None]] | None = None) -> None:
        while not self._bad_lines.end_the_reading and await self._feed_piece():
            if between_reads:
                await between_reads()
        # An empty body creates its document. A silent WebSocket does not, and nor do bad lines.
        tracker = self._tracker
        if not (tracker.has_written or self._is_messages or tracker.counts.rejections):
            await tracker.submit(AddChunks(tracker.choice), 0)

    async def _feed_piece(self) -> bool:
        """Returns False at the body's end."""
        if (frames := await self._frames.read()) is None:
            return False
        if sum([len(f.data) for f in frames if isinstance(f.data, bytes)]) > LARGE_JSON_BYTES:
            async with self._one_large:
                await self._submit(await asyncio.to_thread(self._parse, frames))
        elif frames:
            await self._submit(self._parse(frames))
        return True

    def _parse(self, frames: list[Frame]) -> _Parsed:
        chunks: list[Chunk] = []
        lines: list[int] = []
        rejected: list[Rejection] = []
        for frame in frames:
            try:
                chunks.append(self._chunk_from(self._frames.chunk_fields(frame, bool(self._spec))))
                lines.append(frame.line)
                self._bad_lines.count_good()
            except CtxstreamError as error:
                chunk_id = _chunk_id_in(frame) if self._is_messages else None
                rejected.append(Rejection(frame.line, error.with_traceback(None), chunk_id))
                if not self._is_messages:
                    is_fatal = frame.is_fatal or error.code in self._frames.framer.fatal_codes
                    self._bad_lines.count_bad(frame.line, error, is_fatal)
                if self._bad_lines.end_the_reading:
                    break
        return _Parsed(chunks, lines, _entries_of(chunks), rejected)

    async def _submit(self, parsed: _Parsed) -> None:
        chunks, lines, entries, rejected = parsed
        if rejected:
            counts, headline = self._tracker.counts, self._frames.first_bad_wrapper
            counts.headline, counts.why_unread = headline, self._bad_lines.why_unread(headline)
            self._tracker.reject(rejected)
        if chunks:
            size_bytes = sum([chunk.size_bytes for chunk in chunks])
            size_bytes += PASSAGE_OVERHEAD_BYTES * max(len(entries), len(chunks))
            operation = AddChunks(self._tracker.choice, chunks, lines, entries, self._spec)
            await self._tracker.submit(operation, size_bytes)


def _chunk_id_in(frame: Frame) -> Label | None:
    data = frame.data if isinstance(frame.data, bytes) else frame.refused
    return labels_in(data).get("chunk_id")


def _entries_of(chunks: list[Chunk]) -> list[Entry]:
    terms = iter(analyze([passage for chunk in chunks for passage in chunk.passages]))
    return [
        Entry(passage, next(terms), chunk.id, part)
        for chunk in chunks
        for part, passage in enumerate(chunk.passages)
    ]
