"""A plain iterable that is read on the caller's thread, as an async one for the loop."""

import asyncio
import copy
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from ctxstream.client.backlog import PIECE_BYTES
from ctxstream.client.blocking.calls import Inbox

_ITEM_OVERHEAD_BYTES = 1024


class Items:
    """Read in batches, since a change of thread costs more than most items do.

    The loop takes each item as soon as it is there: the next one may be long in coming.
    """

    def __init__(self, iterable: Iterable[Any], inbox: Inbox) -> None:
        self._iterator: Iterator[Any] = iter(iterable)
        self._inbox = inbox
        self._ready: deque[Any] = deque()
        self._changed = asyncio.Event()
        self._is_loop_waiting = False

    def close(self) -> None:
        """A generator's own `finally` runs on the thread that lets go of it last."""
        self._iterator = iter(())

    async def __aiter__(self) -> AsyncIterator[Any]:
        has_more = True
        while has_more:
            batch = self._inbox.hand_over(partial(self._read_batch, asyncio.get_running_loop()))
            batch.add_done_callback(lambda _: self._changed.set())
            try:
                while self._ready or not batch.done():
                    if self._ready:
                        yield self._ready.popleft()
                        continue
                    self._changed.clear()
                    self._is_loop_waiting = True
                    if not self._ready:  # an item that came just now has woken nobody
                        await self._changed.wait()
                has_more = batch.result()()
            finally:
                batch.cancel()

    def _read_batch(self, loop: asyncio.AbstractEventLoop) -> bool:
        """False at the end of the source."""
        size_bytes = 0
        for item in self._iterator:
            lasting = _lasting(item)
            self._ready.append(item if lasting is None else lasting)
            if self._is_loop_waiting:
                self._is_loop_waiting = False
                loop.call_soon_threadsafe(self._changed.set)
            size_bytes += _rough_size_bytes(item)
            if lasting is None or size_bytes >= PIECE_BYTES or self._inbox.has_work():
                return True
        return False


def _lasting(item: object) -> object:
    """The item, safe from a source that reuses it for the next. None if it cannot be made so."""
    if isinstance(item, str | bytes):
        return item
    if isinstance(item, dict):
        with suppress(Exception):  # what cannot be copied is not JSON, which the upload reports
            return copy.deepcopy(item)
    return None


def _rough_size_bytes(item: object) -> int:
    parts = item.values() if isinstance(item, dict) else [item]
    return _ITEM_OVERHEAD_BYTES + sum(len(part) for part in parts if isinstance(part, str | bytes))
