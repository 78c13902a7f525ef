"""How concurrent requests share the process: who runs next, and how many may run at once."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import NamedTuple

from ctxstream.engine.refusals import at_limit

_SMALL_PIECE_BYTES = 4096
_LONGEST_WAIT_FOR_SEARCHES_S = 0.1
"""Without this wait, the p95 of searches during an upload is three times as long."""
_PARSING_FOR_EACH_WAIT, _LONGEST_PARSING_S = 2, 0.012

_LONGEST_TURN_S, _LONGEST_LARGE_TURN_S = 0.02, 1.0
_REST_FOR_EACH_TURN = 3
_WRITING_FOR_S = 0.1


class Scheduler:
    """Lets uploads parse one piece at a time, and take turns with the running searches.

    Uploads would otherwise use all of the event loop. A search on a thread gives up the GIL dozens
    of times, and each time it would wait for a whole piece to be parsed. Uploads that have waited
    get a short turn of their own, so that one search after another leaves them their share.
    """

    def __init__(self) -> None:
        self._uploads_in_line = asyncio.Lock()
        self._searches: set[asyncio.Future[None]] = set()
        self._parsing_until = 0.0
        self._parsing_threads = 0

    @property
    def has_more_to_parse(self) -> bool:
        return self._uploads_in_line.locked() or self._parsing_threads > 0

    @contextmanager
    def parsing_on_a_thread(self) -> Iterator[None]:
        self._parsing_threads += 1
        try:
            yield
        finally:
            self._parsing_threads -= 1

    @contextmanager
    def searching(self) -> Iterator[None]:
        done = asyncio.get_running_loop().create_future()
        self._searches.add(done)
        try:
            yield
        finally:
            self._searches.discard(done)
            done.set_result(None)

    async def wait_to_parse(self, size_bytes: int) -> None:
        """Each search delays uploads at most once, so a slow one cannot starve them."""
        if size_bytes <= _SMALL_PIECE_BYTES:
            await asyncio.sleep(0)
            return
        async with self._uploads_in_line:
            await self.give_way()

    async def give_way(self) -> None:
        """Call it between the steps of long work: an upload's pieces, or a scan's batches."""
        await asyncio.sleep(0)
        if time.monotonic() >= self._parsing_until:
            await self._let_searches_run()

    async def _let_searches_run(self) -> None:
        began = time.monotonic()
        for _ in range(3):  # a request takes four loop iterations from socket to search
            await asyncio.sleep(0)
        if self._searches:
            running, self._searches = self._searches, set()
            await asyncio.wait(running, timeout=_LONGEST_WAIT_FOR_SEARCHES_S)
            now = time.monotonic()
            earned_s = _PARSING_FOR_EACH_WAIT * (now - began)
            self._parsing_until = now + min(earned_s, _LONGEST_PARSING_S)


class _Line(NamedTuple):
    one_at_a_time: asyncio.Lock
    longest_turn_s: float


class RankerTurns:
    """Starts the rounds of watched queries one after another, so that writes keep their speed.

    While commits come, each turn is followed by a rest, which leaves the rankers a quarter of the
    time however many they are. A round that is slow goes on beside the next ones.

    Large rankings are always slow, and would pile up. They have their own line, of long turns.
    """

    def __init__(self) -> None:
        self._small = _Line(asyncio.Lock(), _LONGEST_TURN_S)
        self._large = _Line(asyncio.Lock(), _LONGEST_LARGE_TURN_S)
        self._holders: set[asyncio.Task[None]] = set()
        self._committed_at = 0.0

    def note_commit(self) -> None:
        self._committed_at = time.monotonic()

    @asynccontextmanager
    async def turn(self, skip: asyncio.Event, is_large: bool = False) -> AsyncIterator[None]:
        """Wait for a turn, or until `skip` is set."""
        if skip.is_set():
            yield
            return
        has_begun, has_ended = asyncio.Event(), asyncio.Event()
        line = self._large if is_large else self._small
        holding = asyncio.create_task(self._hold(line, has_begun, has_ended))
        self._holders.add(holding)
        holding.add_done_callback(self._holders.discard)
        skipping = asyncio.create_task(skip.wait())
        skipping.add_done_callback(lambda _: has_begun.set())
        try:
            await has_begun.wait()
            yield
        finally:
            skipping.cancel()
            has_ended.set()

    async def _hold(self, line: _Line, has_begun: asyncio.Event, has_ended: asyncio.Event) -> None:
        """Keep the next ranker waiting during this one's turn, and the rest after it."""
        async with line.one_at_a_time:
            began = time.monotonic()
            has_begun.set()
            with suppress(TimeoutError):
                async with asyncio.timeout(line.longest_turn_s):
                    await has_ended.wait()
            if (now := time.monotonic()) - self._committed_at < _WRITING_FOR_S:
                await asyncio.sleep(_REST_FOR_EACH_TURN * min(now - began, line.longest_turn_s))


class ConcurrencyLimit:
    """Counts the requests of one kind that are running, and refuses those past the limit."""

    def __init__(self, limit: int, what: str) -> None:
        self.used = 0
        self._limit = limit
        self._what = what

    @contextmanager
    def slot(self) -> Iterator[None]:
        if self.used >= self._limit:
            raise at_limit(self._limit, self._what)
        self.used += 1
        try:
            yield
        finally:
            self.used -= 1


class ByteBudget:
    """Makes callers wait, in order, until their bytes fit. Too large a request is let in alone."""

    def __init__(self, max_bytes: int) -> None:
        self.used_bytes = 0
        self._max_bytes = max_bytes
        self._first_in_line = asyncio.Lock()
        self._freed = asyncio.Event()

    async def reserve(self, size_bytes: int) -> None:
        async with self._first_in_line:
            while self.used_bytes and self.used_bytes + size_bytes > self._max_bytes:
                self._freed.clear()
                await self._freed.wait()
            self.used_bytes += size_bytes

    def release(self, size_bytes: int) -> None:
        self.used_bytes -= size_bytes
        self._freed.set()
