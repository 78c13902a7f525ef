"""The one task that writes. It commits whatever is queued as one group, and then replies."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from ctxstream.engine.commit.batch import ArrivalClock, Batch
from ctxstream.engine.documents.operations import Operation, Step
from ctxstream.engine.refusals import no_such_session
from ctxstream.errors import CtxstreamError, Unavailable
from ctxstream.metrics import Metrics
from ctxstream.model.document import Address
from ctxstream.settings import Settings
from ctxstream.store.protocol import Change, Store

log = logging.getLogger(__name__)

Outcome = Step | CtxstreamError
OnCommit = Callable[[list[Change], list[Step]], None]

_JOB_BYTES = 1024
_IDLE_AFTER_S = 0.25
_TIDY_EVERY_S = 15.0
_MAX_RACES = 50


@dataclass(slots=True)
class _Job:
    address: Address
    operation: Operation | None
    """None deletes the whole session."""
    size_bytes: int
    report: Callable[[Outcome], None]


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


class Writer:
    def __init__(
        self, store: Store, settings: Settings, metrics: Metrics, on_commit: OnCommit
    ) -> None:
        self._store = store
        self._settings = settings
        self._metrics = metrics
        self._on_commit = on_commit
        self._clock = ArrivalClock()
        self._budget = ByteBudget(settings.stream.max_pending_bytes)
        self._queue: deque[_Job] = deque()
        self._unanswered: dict[int, _Job] = {}
        self._has_work = asyncio.Event()
        self._is_closing = False
        self._task = asyncio.create_task(self._run())
        metrics.queue_bytes.set_function(lambda: self._budget.used_bytes)

    def require_alive(self) -> None:
        if self._task.done():
            raise _stopped()

    async def submit(
        self,
        address: Address,
        operation: Operation | None,
        size_bytes: int,
        report: Callable[[Outcome], None],
    ) -> None:
        """Wait for room in the queue. From then on the job runs, whatever becomes of the caller."""
        job = _Job(address, operation, size_bytes + _JOB_BYTES, report)
        await self._budget.reserve(job.size_bytes)
        self._unanswered[id(job)] = job
        if self._task.done():
            self._answer(job, _stopped())
        else:
            self._queue.append(job)
            self._has_work.set()

    async def perform(self, address: Address, operation: Operation | None) -> Step:
        """Submit a small job and wait until it is committed."""
        done: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        await self.submit(address, operation, 0, done.set_result)
        outcome = await asyncio.shield(done)
        if isinstance(outcome, CtxstreamError):
            raise outcome
        return outcome

    async def delete_session(self, session: str) -> None:
        await self.perform(Address(session, ""), None)

    async def close(self) -> None:
        """Commit what is queued, and stop."""
        self._is_closing = True
        self._has_work.set()
        await asyncio.wait([self._task])

    async def _run(self) -> None:
        try:
            is_untidy, is_idle = True, False
            while self._queue or not self._is_closing:
                if self._queue:
                    await self._write(self._next_group())
                    is_untidy, is_idle = await self._tidy(is_idle=False), False
                elif is_untidy and is_idle:
                    is_untidy = await self._tidy(is_idle=True)
                else:
                    self._has_work.clear()
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_IDLE_AFTER_S if is_untidy else _TIDY_EVERY_S):
                            await self._has_work.wait()
                    is_untidy = is_idle = True
        except Exception:
            log.exception("the writer has died")
        finally:
            for job in list(self._unanswered.values()):
                self._answer(job, _stopped())

    async def _tidy(self, is_idle: bool) -> bool:
        try:
            return await self._store.tidy(is_idle)
        except Exception:  # it is tried again after the next commit
            log.warning("upkeep failed", exc_info=True)
            return False

    def _next_group(self) -> list[_Job]:
        jobs = [self._queue.popleft()]
        room_bytes = self._settings.stream.batch_bytes - jobs[0].size_bytes
        while jobs[0].operation and self._queue and self._queue[0].operation:
            if (room_bytes := room_bytes - self._queue[0].size_bytes) < 0:
                break
            jobs.append(self._queue.popleft())
        return jobs

    async def _write(self, jobs: list[_Job], races_left: int = _MAX_RACES) -> None:
        try:
            with self._metrics.commit_seconds.time():
                changes, outcomes, raced = await self._commit(jobs)
        except Exception as error:
            if len(jobs) > 1 and not isinstance(error, Unavailable):
                for job in jobs:  # alone, only the job that is at fault fails
                    await self._write([job])
                return
            failure = _as_failure(error)
            for job in jobs:
                self._answer(job, failure)
            return

        self._metrics.batch_bytes.observe(sum(job.size_bytes for job in jobs))
        done = [pair for pair in zip(jobs, outcomes, strict=True) if pair[0].address not in raced]
        for job, outcome in done:
            self._answer(job, outcome)
        steps = [outcome for _, outcome in done if isinstance(outcome, Step)]
        self._on_commit([change for change in changes if change.address not in raced], steps)

        again = [job for job in jobs if job.address in raced]
        if again and races_left:
            await self._write(again, races_left - 1)
        else:
            for job in again:
                self._answer(job, Unavailable("contended", "The document is too busy. Try again."))

    async def _commit(self, jobs: list[_Job]) -> tuple[list[Change], list[Outcome], set[Address]]:
        if jobs[0].operation is None:
            session = jobs[0].address.session
            existed = await self._store.delete_session(session)
            return [], [Step(None) if existed else no_such_session(session)], set()

        found = await self._store.documents({job.address for job in jobs})
        batch = Batch(self._store, self._settings.limits, self._clock, found)
        outcomes: list[Outcome] = []
        for job in jobs:
            assert job.operation
            try:
                outcomes.append(await batch.apply(job.address, job.operation))
            except CtxstreamError as refusal:
                outcomes.append(refusal)
        changes = batch.changes()
        return changes, outcomes, await self._store.commit(changes) if changes else set()

    def _answer(self, job: _Job, outcome: Outcome) -> None:
        del self._unanswered[id(job)]
        self._budget.release(job.size_bytes)
        job.report(outcome)


def _stopped() -> Unavailable:
    return Unavailable("writer_stopped", "The server can no longer write. It needs a restart.")


def _as_failure(error: Exception) -> CtxstreamError:
    if isinstance(error, CtxstreamError):
        return error
    log.error("a commit failed", exc_info=error)
    return Unavailable("write_failed", "The write failed and was rolled back. Try it again.")
