"""Choosing how to send an upload, by its source and by whether the proxy buffers requests."""

import codecs
import io
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from ctxstream.client.backlog import Backlog
from ctxstream.client.files import SeekableFile
from ctxstream.client.proxy.probes import Probes
from ctxstream.client.proxy.uploads import (
    BatchedChunks,
    PolledAppend,
    PolledFile,
    first_bytes,
    whole_lines,
)
from ctxstream.client.sources import Source
from ctxstream.client.transport import Transport
from ctxstream.client.uploads import NO_QUERY
from ctxstream.errors import NotFound
from ctxstream.formats.recognition import HEAD_BYTES, format_of, shows_whole_file
from ctxstream.formats.registry import APPENDING_FORMATS, choose_spec
from ctxstream.model.replies import Event, Receipt


@dataclass(frozen=True, slots=True)
class ProxiedUpload:
    transport: Transport
    probes: Probes
    path: str
    document: str
    source: Source
    options: Mapping[str, Any]
    is_append: bool

    async def run(self, on_ack: Callable[[Event], None]) -> Receipt:
        transport, source = self.transport, self.source
        if source.holds_chunks:
            return await BatchedChunks(transport, self.path, source, self.options, on_ack).run()
        is_stream = isinstance(source, Backlog)
        if is_stream:
            await self._look_up()  # so that a refusal does not wait for a slow source
        async with transport.unless_closed():
            head = await first_bytes(source)
        kind = PolledAppend if self.is_append else PolledFile
        upload = kind(transport, self.path, source, self.options, on_ack)
        if head.is_last:
            return await upload.run()
        if await self.probes.are_requests_buffered(self.path):
            if is_stream and await self._can_go_in_batches(head.data):
                return await self._run_in_batches(on_ack)
        elif isinstance(upload, PolledFile):
            await upload.open_version(head.data)
        return await upload.run()

    async def _look_up(self) -> Receipt | None:
        with suppress(NotFound):
            return cast(Receipt, await self.transport.call("GET", self.path))
        return None

    async def _can_go_in_batches(self, head: bytes) -> bool:
        """Batches are appends, so they need UTF-8 text or jsonl.

        Nor may they replace a complete version, which would be gone after the first batch. And
        an append would drop the origin.
        """
        if self.options.get("origin") is not None:
            return False
        spec = choose_spec(
            self.document,
            format=self.options["format"],
            content_type=None,
            encoding=self.options["encoding"],
            errors="strict",
        )
        if spec.encoding != "utf-8" or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return False
        if self.is_append:
            return True
        if (
            shows_whole_file(spec, head)
            or format_of(spec, head[:HEAD_BYTES]) not in APPENDING_FORMATS
        ):
            return False
        current = await self._look_up()
        return current is None or current["state"] != "complete"

    async def _run_in_batches(self, on_ack: Callable[[Event], None]) -> Receipt:
        """A buffered request reaches the server only once it ends, which `tail -f` never does."""
        start, generation = 0, None
        while True:
            async with self.transport.unless_closed():
                data, is_last = await whole_lines(self.source, start)
            part: Source = SeekableFile(io.BytesIO(data))
            if not (data or is_last):  # there is no line's end to cut at
                part, is_last = _Rest(self.source, start), True
            options = self.options
            # Only the first batch needs the query, to have it checked, and the last, to rank it.
            if generation and not is_last:
                options = {**options, **NO_QUERY}
            kind = PolledAppend if self.is_append or generation else PolledFile
            receipt = await kind(self.transport, self.path, part, options, on_ack, generation).run()
            if is_last:
                return receipt
            start, generation = start + len(data), receipt["generation"]
            self.source.acknowledge(start)
            on_ack({"event": "ack", **receipt, "ranking": None})


class _Rest:
    """The rest of a source from a position on, as a `Source` that starts at 0."""

    holds_chunks = False

    def __init__(self, whole: Source, origin: int) -> None:
        self.length: int | None = None
        self._whole = whole
        self._origin = origin

    async def pieces(self, start: int) -> AsyncIterator[bytes]:
        async for piece in self._whole.pieces(self._origin + start):
            start += len(piece)
            yield piece
        self.length = start

    def acknowledge(self, position: int) -> None:
        self._whole.acknowledge(self._origin + position)

    async def close(self) -> None:
        """The whole source is closed by whoever opened it."""
