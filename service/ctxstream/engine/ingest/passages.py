"""A file's passages on their way from its parser into an operation."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import NamedTuple

from ctxstream.engine.ingest.tracking import PASSAGE_OVERHEAD_BYTES
from ctxstream.errors import CtxstreamError
from ctxstream.formats.code.process import MAX_PROCESSES
from ctxstream.formats.reader import FileReader
from ctxstream.model.passage import Passage
from ctxstream.store.protocol import Entry
from ctxstream.text.analysis import analyze

LONGEST_LINE_WAIT_S = 0.25
"""How long a whole line may wait for the rest of its passage before it is stored."""
_OPERATION_BYTES = 128 * 1024
_SLOW_PARSING = ThreadPoolExecutor(MAX_PROCESSES, thread_name_prefix="parsing")
"""Uploads that wait for a process to split their code must not take the threads of searches."""


class Batch(NamedTuple):
    first_place: int
    entries: list[Entry]
    size_bytes: int


def queued_bytes(passage: Passage) -> int:
    """What it counts as in the writer's queue."""
    text_bytes = len(passage.content) + len(passage.keywords) + len(passage.layer or "")
    return text_bytes + PASSAGE_OVERHEAD_BYTES


class PassageBuffer:
    """Numbers and analyses passages, and holds them until they are taken."""

    def __init__(
        self, first_place: int, wait_to_parse: Callable[[int], Awaitable[None]], skipped: int = 0
    ) -> None:
        """The first `skipped` passages are stored already, and come again from a new parser."""
        self.size_bytes = 0
        self._first_place = first_place
        self._wait_to_parse = wait_to_parse
        self._to_skip = skipped
        self._parsed: list[Passage] = []
        self._analyzed: list[Entry] = []

    @property
    def is_full(self) -> bool:
        return self.size_bytes > _OPERATION_BYTES

    @property
    def is_skipping(self) -> bool:
        return self._to_skip > 0

    async def collect(self, passages: Iterator[Passage]) -> None:
        paused_at_bytes = self.size_bytes
        for passage in passages:
            if self._to_skip:
                self._to_skip -= 1
                continue
            self._parsed.append(passage)
            self.size_bytes += queued_bytes(passage)
            # The end of a long JSON string gives many passages at once. Let others run between.
            if self.size_bytes - paused_at_bytes > _OPERATION_BYTES:
                paused_at_bytes = self.size_bytes
                self._analyze()
                await self._wait_to_parse(_OPERATION_BYTES)

    async def read(self, file: FileReader, data: bytes | None) -> None:
        """Feed the file and collect what it gives. None ends it."""
        passages = file.close() if data is None else file.feed(data)
        if not file.is_slow:
            await self.collect(passages)
            return
        made: list[Passage] = []
        try:
            await asyncio.get_running_loop().run_in_executor(_SLOW_PARSING, made.extend, passages)
        except CtxstreamError:
            await self.collect(iter(made))
            raise
        await self.collect(iter(made))

    async def add(self, passages: list[Passage]) -> None:
        """For passages that a worker has made. Analysing them waits its turn, as parsing does."""
        await self._wait_to_parse(sum(len(passage.content) for passage in passages))
        await self.collect(iter(passages))

    def take(self) -> Batch:
        self._analyze()
        batch = Batch(self._first_place, self._analyzed, self.size_bytes)
        self._first_place += len(batch.entries)
        self._analyzed, self.size_bytes = [], 0
        return batch

    def _analyze(self) -> None:
        places = count(self._first_place + len(self._analyzed))
        self._analyzed += map(Entry, self._parsed, analyze(self._parsed), places)
        self._parsed.clear()
