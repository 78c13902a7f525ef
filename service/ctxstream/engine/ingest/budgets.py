"""The places and the memory that requests share while their bodies arrive.

A stalled client keeps both until someone else needs them. It then gives up its place and goes on
without one, so a quiet `tail -f` is not cut. Memory comes back only by ending the request.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from ctxstream.engine.ingest.body import PROGRESS_BYTES, Intake
from ctxstream.engine.refusals import at_limit
from ctxstream.errors import Overloaded
from ctxstream.settings import Settings

OWN_BYTES = 128 * 1024
"""What a request may hold whatever the others do."""

_LONGEST_PATIENCE_S = 5.0
_POLL_S = 0.05


class Room:
    def __init__(self, settings: Settings) -> None:
        self.held_bytes = 0
        """By all requests together, beyond their `OWN_BYTES`."""
        self._limits = limits = settings.limits
        self._patience_s = min(settings.stream.idle_timeout_s, _LONGEST_PATIENCE_S)
        # Uploads without a place still have a connection, and searches need some of those.
        self._max_open = max(limits.max_uploads, limits.max_connections * 3 // 4)
        self._placed: set[Intake] = set()
        self._unplaced: dict[Intake, int] = {}
        """Each with the bytes that it had received when it gave up its place."""
        self._holdings: dict[Intake, int] = {}

    @property
    def uploads(self) -> int:
        return len(self._placed) + len(self._unplaced)

    @contextmanager
    def entered(self, intake: Intake, *, is_upload: bool) -> Iterator[None]:
        """Only an upload needs a place. Any request may hold bytes until the context ends."""
        if is_upload:
            self._admit(intake)
        self._holdings[intake] = 0
        try:
            yield
        finally:
            self._release(intake)

    def hold(self, intake: Intake, size_bytes: int) -> None:
        """Say how much the request now holds. It does nothing for one that is not in the room."""
        if intake not in self._holdings:
            return
        shared_bytes = max(size_bytes - OWN_BYTES, 0)
        if (more_bytes := shared_bytes - self._holdings[intake]) > 0:
            self._free_bytes(more_bytes, intake)
        self._holdings[intake] = shared_bytes
        self.held_bytes += more_bytes

    async def read(self, intake: Intake, patience_s: float | None = None) -> bytes | None:
        """`Intake.read`. An upload whose bytes flow again first waits for a place."""
        while intake in self._unplaced and not intake.failure:
            if intake.received_bytes < self._unplaced[intake] + PROGRESS_BYTES:
                break
            if self._free_place():
                del self._unplaced[intake]
                self._placed.add(intake)
            else:
                await asyncio.sleep(_POLL_S)
        return await intake.read(patience_s)

    def _admit(self, intake: Intake) -> None:
        if self.uploads >= self._max_open:
            # A stream that follows a file never announces its length.
            sized = (i for i in (*self._unplaced, *self._placed) if i.length is not None)
            if (stalled := next(filter(self._is_stalled, sized), None)) is None:
                raise at_limit(self._max_open, "open uploads")
            self._end(stalled)
        if not self._free_place():
            raise at_limit(self._limits.max_uploads, "uploads")
        self._placed.add(intake)

    def _free_place(self) -> bool:
        if len(self._placed) >= self._limits.max_uploads:
            for intake in list(filter(self._is_stalled, self._placed)):
                self._placed.remove(intake)
                self._unplaced[intake] = intake.received_bytes
        return len(self._placed) < self._limits.max_uploads

    def _free_bytes(self, wanted_bytes: int, asker: Intake) -> None:
        """End as few stalled requests as will do. If all of them would not, end none."""
        lacking_bytes = self.held_bytes + wanted_bytes - self._limits.max_held_bytes
        if lacking_bytes <= 0 or not self.held_bytes:
            return
        holders = [i for i in self._holdings if i is not asker and self._is_stalled(i)]
        if sum(map(self._holdings.__getitem__, holders)) < lacking_bytes:
            raise at_limit(self._limits.max_held_bytes, "bytes in unfinished chunks and strings")
        for intake in sorted(holders, key=self._holdings.__getitem__, reverse=True):
            if lacking_bytes > 0:
                lacking_bytes -= self._holdings[intake]
                self._end(intake)

    def _is_stalled(self, intake: Intake) -> bool:
        return intake.stalled_s >= self._patience_s

    def _end(self, intake: Intake) -> None:
        self._release(intake)
        intake.abort(
            Overloaded(
                "stalled",
                "This request had stalled, and others needed its room. What was acknowledged"
                " stays. Send the rest again.",
            )
        )

    def _release(self, intake: Intake) -> None:
        self._placed.discard(intake)
        self._unplaced.pop(intake, None)
        self.held_bytes -= self._holdings.pop(intake, 0)
