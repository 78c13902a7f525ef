"""The upload slots and the memory that all requests share while their bodies arrive.

A stalled request keeps both until another needs them. It then loses its slot but stays open, so a
quiet `tail -f` is not cut off. Its memory is freed only by aborting it.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from ctxstream.engine.refusals import at_limit
from ctxstream.errors import CtxstreamError, Overloaded
from ctxstream.settings import Settings

OWN_BYTES = 128 * 1024
"""What each request may hold without drawing on the shared memory."""

_PROGRESS_BYTES = 64 * 1024
"""A client that takes long to send this much is stalled, even if a few bytes trickle in."""
_LONGEST_STALL_S = 5.0
_POLL_S = 0.05


class Receiver:
    """Waits for one request's bytes. It measures how long that takes, and can be aborted."""

    def __init__(self, read: Callable[[], Awaitable[bytes]], length: int | None = None) -> None:
        self.length = length
        """The body's size, if the client announced it."""
        self.failure: CtxstreamError | None = None
        """The first error that the request was aborted with."""
        self.waiting_since: float | None = None
        """When the present wait for the client began. None while the server is busy instead."""
        self.received_bytes = 0
        self._read = read
        self._deadline: asyncio.Timeout | None = None
        self._progress_at_bytes = 0
        self._waited_s = 0.0
        self._as_read_began = 0.0, 0.0

    @property
    def stalled_s(self) -> float:
        """The time spent waiting for the latest `_PROGRESS_BYTES`. 0 while it is not waiting."""
        if self.waiting_since is None:
            return 0.0
        return self._waited_s + time.monotonic() - self.waiting_since

    async def read(self, timeout_s: float | None = None) -> bytes | None:
        """The client's next bytes, empty at the body's end, or None if it sent none in time."""
        self.raise_failure()
        self.waiting_since, data = time.monotonic(), None
        self._as_read_began = self.waiting_since, self._waited_s
        try:
            async with asyncio.timeout(timeout_s) as self._deadline:
                data = await self._read()
        except TimeoutError:
            self.raise_failure()
        finally:
            self.count_received(len(data or b""))
            self.waiting_since = self._deadline = None
        return data

    def count_received(self, size_bytes: int) -> None:
        if self.waiting_since is not None:
            self._waited_s, self.waiting_since = self.stalled_s, time.monotonic()
        self.received_bytes += size_bytes
        if self.received_bytes >= self._progress_at_bytes + _PROGRESS_BYTES:
            self._progress_at_bytes, self._waited_s = self.received_bytes, 0.0

    def discount_received(self) -> None:
        """What has come during the present read was no data, so the client has been silent."""
        self.waiting_since, self._waited_s = self._as_read_began

    def abort(self, error: CtxstreamError) -> None:
        """Make the present read, and every later one, raise the error."""
        self.failure = self.failure or error
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(0)

    def raise_failure(self) -> None:
        if self.failure:
            raise self.failure


class SharedBudget:
    """Enforces `limits.max_uploads` and `limits.max_held_bytes`."""

    def __init__(self, settings: Settings) -> None:
        self.held_bytes = 0
        """What all requests together hold beyond their `OWN_BYTES`."""
        self._limits = limits = settings.limits
        self._stall_s = min(settings.stream.idle_timeout_s, _LONGEST_STALL_S)
        # Uploads without a slot still have a connection, and searches need some of those.
        self._max_open = max(limits.max_uploads, limits.max_connections * 3 // 4)
        self._with_slot: set[Receiver] = set()
        self._without_slot: dict[Receiver, int] = {}
        """Each with the bytes that it had received when it lost its slot."""
        self._held: dict[Receiver, int] = {}

    @property
    def uploads(self) -> int:
        return len(self._with_slot) + len(self._without_slot)

    @contextmanager
    def admitted(self, receiver: Receiver, *, needs_slot: bool) -> Iterator[None]:
        """Let a request hold memory, and an upload also a slot, until the context ends."""
        if needs_slot:
            self._give_slot(receiver)
        self._held[receiver] = 0
        try:
            yield
        finally:
            self._release(receiver)

    def hold(self, receiver: Receiver, size_bytes: int) -> None:
        """Set how much memory a request holds. Raises if that is more than can be had."""
        if receiver not in self._held:  # it was ended for stalling
            return
        shared_bytes = max(size_bytes - OWN_BYTES, 0)
        if (more_bytes := shared_bytes - self._held[receiver]) > 0:
            self._free_bytes(more_bytes, receiver)
        self._held[receiver] = shared_bytes
        self.held_bytes += more_bytes

    async def wait_for_slot(self, receiver: Receiver) -> None:
        """An upload that lost its slot needs one again once its bytes flow."""
        while receiver in self._without_slot and not receiver.failure:
            if receiver.received_bytes < self._without_slot[receiver] + _PROGRESS_BYTES:
                return
            if self._free_slot():
                del self._without_slot[receiver]
                self._with_slot.add(receiver)
            else:
                await asyncio.sleep(_POLL_S)

    def _give_slot(self, receiver: Receiver) -> None:
        if self.uploads >= self._max_open:
            # An upload with no announced length may be following a file, so it is not ended.
            sized = (r for r in (*self._without_slot, *self._with_slot) if r.length is not None)
            if (stalled := next(filter(self._is_stalled, sized), None)) is None:
                raise at_limit(self._max_open, "open uploads")
            self._end(stalled)
        if not self._free_slot():
            raise at_limit(self._limits.max_uploads, "uploads")
        self._with_slot.add(receiver)

    def _free_slot(self) -> bool:
        """If all slots are taken, take back those of stalled uploads. True if one is now free."""
        if len(self._with_slot) >= self._limits.max_uploads:
            for receiver in list(filter(self._is_stalled, self._with_slot)):
                self._with_slot.remove(receiver)
                self._without_slot[receiver] = receiver.received_bytes
        return len(self._with_slot) < self._limits.max_uploads

    def _free_bytes(self, wanted_bytes: int, asker: Receiver) -> None:
        """End as few stalled requests as will free enough. If all of them would not, end none."""
        lacking_bytes = self.held_bytes + wanted_bytes - self._limits.max_held_bytes
        if lacking_bytes <= 0 or not self.held_bytes:
            return
        stalled = [r for r in self._held if r is not asker and self._is_stalled(r)]
        if sum(map(self._held.__getitem__, stalled)) < lacking_bytes:
            raise at_limit(self._limits.max_held_bytes, "bytes in unfinished chunks and strings")
        for receiver in sorted(stalled, key=self._held.__getitem__, reverse=True):
            if lacking_bytes > 0:
                lacking_bytes -= self._held[receiver]
                self._end(receiver)

    def _is_stalled(self, receiver: Receiver) -> bool:
        return receiver.stalled_s >= self._stall_s

    def _end(self, receiver: Receiver) -> None:
        self._release(receiver)
        receiver.abort(
            Overloaded(
                "stalled",
                "This request had stalled, and others needed its room. What was acknowledged"
                " stays. Send the rest again.",
            )
        )

    def _release(self, receiver: Receiver) -> None:
        self._with_slot.discard(receiver)
        self._without_slot.pop(receiver, None)
        self.held_bytes -= self._held.pop(receiver, 0)
