"""An upload of pieces: it spools them as chunks, and keeps pace with their assembly."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from ctxstream.engine.documents.operations import Effect
from ctxstream.engine.documents.version_choice import fault_of
from ctxstream.engine.ingest.assemblies import Assemblies
from ctxstream.engine.ingest.assembly import Assembly
from ctxstream.engine.ingest.chunks import ChunkFeeder, FrameReader
from ctxstream.engine.ingest.tracking import WriteTracker
from ctxstream.errors import CtxstreamError
from ctxstream.model.document import Version
from ctxstream.model.replies import Receipt
from ctxstream.settings import MiB

_MAX_AHEAD_BYTES = MiB
"""How far the body is read ahead of the commits, and those may be ahead of the parser."""
_MAX_WAITING_ACKS = 64
_NOTICE_ABORT_S = 0.1


class PieceFeeder:
    """Holds back each ack, and the receipt, until the passages that it implies are committed."""

    def __init__(
        self, chunks: ChunkFeeder, frames: FrameReader, tracker: WriteTracker, shared: Assemblies
    ) -> None:
        self._chunks = chunks
        self._frames = frames
        self._tracker = tracker
        self._assemblies = shared
        self._assembly: Assembly | None = None
        self._waiting_acks: deque[tuple[Version, Receipt]] = deque(maxlen=_MAX_WAITING_ACKS)
        self._has_moved = asyncio.Event()
        self._committed_offset = 0
        tracker.on_written, tracker.wait_until_acknowledged = self._spooled, self._catch_up

    async def feed(self) -> None:
        try:
            try:
                await self._chunks.feed(self._keep_pace)
            except (ConnectionError, CtxstreamError):
                await self._catch_up()  # what came before the error stays
                raise
            await self._catch_up()
        finally:
            self._tracker.on_written = lambda effect: None
            self._follow(None)

    async def _keep_pace(self) -> None:
        offset = self._frames.reader.offset
        if offset - self._committed_offset > _MAX_AHEAD_BYTES:
            await self._tracker.wait_for_commits()
            self._committed_offset = offset
        await self._wait_while(lambda assembly: assembly.in_hand_bytes > _MAX_AHEAD_BYTES)
        self._frames.parser_bytes = self._assembly.held_bytes if self._assembly else 0

    async def _catch_up(self) -> None:
        await self._tracker.wait_for_commits()
        await self._wait_while(lambda _: bool(self._waiting_acks))

    async def _wait_while(self, is_behind: Callable[[Assembly], bool]) -> None:
        while self._assembly and not self._tracker.failure and is_behind(self._assembly):
            self._has_moved.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(_NOTICE_ABORT_S):
                    await self._has_moved.wait()

    def _spooled(self, effect: Effect) -> None:
        version = effect.version
        assert version
        if version.is_spooling:
            self._follow(self._assemblies.extend(self._tracker.address, version, effect.pieces))
        self._waiting_acks.append((version, self._tracker.receipt()))
        self._send_acks()

    def _follow(self, assembly: Assembly | None) -> None:
        if self._assembly:
            self._assembly.listeners.discard(self._send_acks)
        self._assembly = assembly
        if assembly:
            assembly.listeners.add(self._send_acks)

    def _send_acks(self) -> None:
        self._has_moved.set()
        assembly, tracker, acks = self._assembly, self._tracker, self._waiting_acks
        if failure := fault_of(tracker.version) or (assembly and assembly.failure):
            tracker.abort(failure)
            return
        while acks and (assembly is None or assembly.has_caught_up_with(acks[0][0])):
            earlier = acks.popleft()[1]
            tracker.acknowledge(earlier if acks else tracker.receipt())
