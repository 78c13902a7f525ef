"""The body of /mcp/tool/execute, turned into lines of chunks as it arrives."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import AsyncExitStack
from itertools import takewhile
from typing import Self

import orjson

from ctxstream.api.gateway.objects import Envelope, Json, require_same, unwrap
from ctxstream.api.http.call import Call
from ctxstream.engine.documents.receipts import MAX_REJECTIONS_LISTED
from ctxstream.engine.ingest.body import Intake
from ctxstream.engine.refusals import document_too_large
from ctxstream.errors import BadRequest, CtxstreamError
from ctxstream.formats.chunks.framing import BadLines, Frame, Framer, LineFramer, ValueFramer
from ctxstream.formats.chunks.parsing import load_object
from ctxstream.formats.compression import Inflater

_LINE_TYPES = ("ndjson", "jsonl")


class ObjectStream:
    """Each object becomes one line, a faulty one an empty line: a line is an object's number."""

    def __init__(self, call: Call) -> None:
        self.faults: list[tuple[int, CtxstreamError]] = []
        self.bad_lines = BadLines()
        self._body = call.body
        self._limits = call.engine.settings.limits
        self._room = call.engine.room
        self._intake = Intake(self._body.read, self._body.length)
        self._resources = AsyncExitStack()
        self._batches = self._read_frames()
        self._waiting: list[Frame] = []
        self._count = 1

    async def __aenter__(self) -> Self:
        self._resources.enter_context(self._room.entered(self._intake, is_upload=True))
        self._resources.push_async_callback(self._batches.aclose)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()
        self._intake.failure = None  # its traceback would keep this stream's buffers alive

    async def first(self) -> Envelope:
        async for frames in self._batches:
            if frames:
                first, *self._waiting = frames
                return self._open(first)
        raise BadRequest("bad_parameter", 'The body is empty. Send {"context": {"content": …}}.')

    async def lines(self, first_chunk: Json, settled: Json) -> AsyncGenerator[bytes]:
        yield orjson.dumps(first_chunk) + b"\n" + self._as_lines(self._waiting, settled)
        self._waiting = []
        async for frames in self._batches:
            # A space tells the upload that the client, in the middle of an object, is not idle.
            yield self._as_lines(frames, settled) or b" "

    def _as_lines(self, frames: Iterable[Frame], settled: Json) -> bytes:
        wanted = takewhile(lambda _: not self.bad_lines.are_too_many, frames)
        return b"".join(self._line(frame, settled) + b"\n" for frame in wanted)

    def _line(self, frame: Frame, settled: Json) -> bytes:
        self._count += 1
        try:
            envelope = self._open(frame)
            if envelope.directions:
                require_same(envelope.directions, settled)
        except CtxstreamError as fault:
            if len(self.faults) < MAX_REJECTIONS_LISTED:
                self.faults.append((self._count, fault.with_traceback(None)))
            self.bad_lines.count(bad=1)
            if frame.is_fatal:
                self.bad_lines.note_fatal(self._count, fault.with_traceback(None))
            return b""
        self.bad_lines.count(good=1)
        return orjson.dumps(envelope.chunk)

    def _open(self, frame: Frame) -> Envelope:
        if isinstance(frame.data, CtxstreamError):
            raise frame.data
        return unwrap(load_object(frame.data, self._limits.max_json_depth))

    async def _read_frames(self) -> AsyncGenerator[list[Frame]]:
        framer, inflater, read_bytes = self._framer(), Inflater(self._body.content_encoding), 0
        while data := await self._room.read(self._intake):
            for piece in inflater.feed(data):
                if (read_bytes := read_bytes + len(piece)) > self._limits.max_document_bytes:
                    raise document_too_large(self._limits)
                self._hold(framer.held_bytes + len(piece))
                frames = list(framer.feed(piece))
                yield frames
                if self.bad_lines.are_too_many or any(frame.is_fatal for frame in frames):
                    return
                self._hold(framer.held_bytes)
                await asyncio.sleep(0)
        inflater.close()
        yield list(framer.close())

    def _framer(self) -> Framer:
        """Any layout, unless the client says lines: then one that does not parse can be skipped."""
        if any(name in (self._body.content_type or "").lower() for name in _LINE_TYPES):
            return LineFramer(self._limits.max_chunk_bytes)
        return ValueFramer(self._limits.max_chunk_bytes, self._limits.max_json_depth)

    def _hold(self, size_bytes: int) -> None:
        self._room.hold(self._intake, size_bytes)
