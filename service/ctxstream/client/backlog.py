"""A source that can be read only once, such as a pipe or a generator."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from typing import NamedTuple

from ctxstream.errors import CtxstreamError

PIECE_BYTES = 256 * 2**10
MAX_HELD_BYTES = 64 * 2**20
_PIECE_OVERHEAD_BYTES = 200


def cannot_rewind(cause: str) -> CtxstreamError:
    return CtxstreamError(
        "cannot_rewind",
        f"The upload was interrupted and cannot go on: {cause}. The document is unfinished."
        " Upload it again, from a file if you can.",
    )


class _Piece(NamedTuple):
    start: int
    end: int
    data: bytes


class Backlog:
    """A `Source` that keeps what it has given until that is acknowledged, in order to resend it.

    Past MAX_HELD_BYTES it drops the oldest data. Waiting would deadlock: for a format that resumes
    only from its start, the server acknowledges nothing until the end.
    """

    def __init__(self, items: AsyncIterator[bytes], *, holds_chunks: bool = False) -> None:
        self.holds_chunks = holds_chunks
        self.length: int | None = None
        self.held_bytes = 0
        self._items = items
        self._held: deque[_Piece] = deque()
        self._end = 0
        self._unsent = bytearray()
        self._arrived, self._taken = asyncio.Event(), asyncio.Event()
        self._reading: asyncio.Task[None] | None = None

    def pieces(self, start: int) -> AsyncIterator[bytes]:
        oldest = self._held[0].start if self._held else self._end
        if not oldest <= start <= self._end:
            raise cannot_rewind("the server needs data that the source cannot give again")
        return self._pieces([piece for piece in self._held if piece.end > start], start)

    def acknowledge(self, position: int) -> None:
        while self._held and self._held[0].end <= position:
            self._forget_oldest()

    async def close(self) -> None:
        if self._reading:
            self._reading.cancel()
            await asyncio.gather(self._reading, return_exceptions=True)

    async def _pieces(self, again: list[_Piece], start: int) -> AsyncIterator[bytes]:
        while again:
            piece = again.pop(0)
            skipped = max(start - piece.start, 0)
            yield (
                piece.data.split(b"\n", skipped)[-1] if self.holds_chunks else piece.data[skipped:]
            )
        while data := await self._next():
            yield data
        self.length = self._end

    async def _next(self) -> bytes:
        """The next new piece. Items are read in a task that outlives a cancelled request."""
        self._reading = self._reading or asyncio.create_task(self._read())
        while not self._unsent and not self._reading.done():
            self._arrived.clear()
            await self._arrived.wait()
        if not self._unsent:
            self._reading.result()
            return b""
        # Split a large item: as one piece over MAX_HELD_BYTES it would be dropped at once.
        data = bytes(self._unsent if self.holds_chunks else self._unsent[:PIECE_BYTES])
        del self._unsent[: len(data)]
        if len(self._unsent) < PIECE_BYTES:
            self._taken.set()
        self._hold(data)
        return data

    async def _read(self) -> None:
        try:
            async for item in self._items:
                self._unsent += item
                self._arrived.set()
                if len(self._unsent) >= PIECE_BYTES:
                    self._taken.clear()
                    await self._taken.wait()
        finally:
            self._arrived.set()

    def _hold(self, data: bytes) -> None:
        start = self._end
        self._end += data.count(b"\n") if self.holds_chunks else len(data)
        self._held.append(_Piece(start, self._end, data))
        self.held_bytes += len(data) + _PIECE_OVERHEAD_BYTES
        while self.held_bytes > MAX_HELD_BYTES:
            self._forget_oldest()

    def _forget_oldest(self) -> None:
        self.held_bytes -= len(self._held.popleft().data) + _PIECE_OVERHEAD_BYTES
