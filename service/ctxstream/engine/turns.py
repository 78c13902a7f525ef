"""How uploads, which can always use more of the processor, share it with searches."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

_SMALL_BYTES = 4096
_PATIENCE_S = 0.1


class Turns:
    """One slice of one upload runs in each round of the event loop, and searches go first.

    A search on a thread gives up the GIL dozens of times, and each time would wait for a slice.
    """

    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._searches: set[asyncio.Future[None]] = set()

    @contextmanager
    def searching(self) -> Iterator[None]:
        done = asyncio.get_running_loop().create_future()
        self._searches.add(done)
        try:
            yield
        finally:
            self._searches.discard(done)
            done.set_result(None)

    async def take(self, size_bytes: int) -> None:
        """Call before working on a slice. It never waits twice for the same search."""
        if size_bytes <= _SMALL_BYTES:
            await asyncio.sleep(0)
            return
        async with self._queue:
            for _ in range(4):  # the rounds that a request takes from its socket to a search
                await asyncio.sleep(0)
            if self._searches:
                running, self._searches = self._searches, set()
                await asyncio.wait(running, timeout=_PATIENCE_S)
