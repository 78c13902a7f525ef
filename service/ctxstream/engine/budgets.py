"""Shared bounds: one that makes its users wait, and one that turns them away."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from ctxstream.errors import Overloaded


class ByteBudget:
    """First come, first served. A request larger than the whole gets it when all is free."""

    def __init__(self, max_bytes: int) -> None:
        self.used_bytes = 0
        self._max_bytes = max_bytes
        self._turn = asyncio.Lock()
        self._freed = asyncio.Event()

    async def reserve(self, size_bytes: int) -> None:
        async with self._turn:
            while self.used_bytes and self.used_bytes + size_bytes > self._max_bytes:
                self._freed.clear()
                await self._freed.wait()
            self.used_bytes += size_bytes

    def release(self, size_bytes: int) -> None:
        self.used_bytes -= size_bytes
        self._freed.set()


class Allowance:
    """So many of something at a time."""

    def __init__(self, limit: int, what: str) -> None:
        self.used = 0
        self._limit = limit
        self._what = what

    def take(self, amount: int) -> None:
        """A negative amount gives back."""
        if amount > 0 and self.used and self.used + amount > self._limit:
            raise Overloaded(
                "overloaded",
                f"The server is at its limit of {self._limit} {self._what}. Retry soon.",
            )
        self.used += amount

    @contextmanager
    def one(self) -> Iterator[None]:
        self.take(1)
        try:
            yield
        finally:
            self.take(-1)
