"""The indexer: it moves the marks forward in steps, between the writer's commits."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from ctxstream.settings import MiB
from ctxstream.store.sqlite import marks
from ctxstream.store.sqlite.backlog import Backlog
from ctxstream.store.sqlite.connections import Connection
from ctxstream.store.sqlite.marks import Step
from ctxstream.store.sqlite.tails import Tails

_STEP_BYTES = MiB
"""A commit that comes during a step waits for it. Larger steps are hardly more efficient."""


class Indexer:
    """While the writer's thread puts one step into FTS5, a reader's thread prepares the next."""

    def __init__(
        self,
        backlog: Backlog,
        tails: Tails,
        reader: Connection,
        take_step: Callable[[Step], Awaitable[tuple[int, int]]],
    ) -> None:
        self._backlog = backlog
        self._tails = tails
        self._reader = reader
        self._take_step = take_step
        self._next_step: asyncio.Task[Step | None] | None = None
        self._one_step = asyncio.Lock()

    async def index_what_is_due(self, is_idle: bool) -> bool:
        """One step, or as many as pay for the latest commits. False if none was due."""
        while self._tails.slow_sessions:
            self._backlog.slowed_a_search(self._tails.slow_sessions.pop())
        has_indexed = False
        while not has_indexed or self._backlog.is_in_debt:
            if (session_id := self._backlog.next_session(is_idle, time.monotonic())) is None:
                break
            await self._step(session_id)
            has_indexed = True
        return has_indexed

    async def catch_up(self, session_id: int, end: int) -> None:
        """Move the session's mark at least as far as `end`."""
        mark, passages_left = 0, 1
        while mark < end and passages_left:
            mark, passages_left = await self._step(session_id)

    async def close(self) -> None:
        await self._prepared()

    async def _step(self, session_id: int) -> tuple[int, int]:
        """Returns the mark, and the positions past it."""
        async with self._one_step:
            began_s = time.monotonic()
            try:
                mark, passages_left = await self._move_mark(session_id)
            except Exception:
                self._backlog.note_failure(session_id, time.monotonic())
                raise
            self._backlog.note_step(session_id, passages_left, began_s, time.monotonic())
            self._tails.forget_before(session_id, mark)
            return mark, passages_left

    async def _move_mark(self, session_id: int) -> tuple[int, int]:
        step = await self._prepared()
        if step is None or step.session_id != session_id:
            step = await self._prepare(session_id, None)
        if not step.is_last:
            self._next_step = asyncio.create_task(self._prepare(session_id, step.end))
        mark = None
        try:
            mark, passages_left = await self._take_step(step)
            return mark, passages_left
        finally:
            if mark != step.end:  # it failed, or a rebuild has moved the mark back
                await self._prepared()

    async def _prepare(self, session_id: int, start: int | None) -> Step:
        return await self._reader.read(marks.prepare_step, session_id, start, _STEP_BYTES)

    async def _prepared(self) -> Step | None:
        """The step that was prepared ahead. If that failed, preparing it again will say why."""
        task, self._next_step = self._next_step, None
        [step] = await asyncio.gather(task, return_exceptions=True) if task else [None]
        return step if isinstance(step, Step) else None
