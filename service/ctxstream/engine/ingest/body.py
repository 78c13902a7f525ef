"""Waiting for a client's bytes: how long that has taken, and cutting it short."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from ctxstream.errors import CtxstreamError

PROGRESS_BYTES = 64 * 1024
"""A client that takes long to send this much is stalled, even if a few bytes trickle in."""


class Intake:
    """One request's body on its way in."""

    def __init__(self, read: Callable[[], Awaitable[bytes]], length: int | None = None) -> None:
        self.length = length
        """As the client announced it."""
        self.failure: CtxstreamError | None = None
        self.waiting_since: float | None = None
        """None while the server is the one that is busy."""
        self.received_bytes = 0
        self._read = read
        self._deadline: asyncio.Timeout | None = None
        self._progress_at_bytes = 0
        self._waited_s = 0.0

    @property
    def stalled_s(self) -> float:
        """How long it has waited for the client's last `PROGRESS_BYTES`; 0 if it is not waiting."""
        if self.waiting_since is None:
            return 0.0
        return self._waited_s + time.monotonic() - self.waiting_since

    async def read(self, patience_s: float | None = None) -> bytes | None:
        """The client's next bytes, or None if it sent none in time."""
        self.raise_failure()
        self.waiting_since, data = time.monotonic(), None
        try:
            async with asyncio.timeout(patience_s) as self._deadline:
                data = await self._read()
        except TimeoutError:
            self.raise_failure()
        finally:
            self.note_received(len(data or b""))
            self.waiting_since = self._deadline = None
        return data

    def note_received(self, size_bytes: int) -> None:
        """A transport that hands over only whole messages reports their first bytes here."""
        if self.waiting_since is not None:
            self._waited_s, self.waiting_since = self.stalled_s, time.monotonic()
        self.received_bytes += size_bytes
        if self.received_bytes >= self._progress_at_bytes + PROGRESS_BYTES:
            self._progress_at_bytes, self._waited_s = self.received_bytes, 0.0

    def abort(self, error: CtxstreamError) -> None:
        self.failure = self.failure or error
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(0)

    def raise_failure(self) -> None:
        if self.failure:
            raise self.failure
