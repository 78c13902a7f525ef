"""The one task that writes: it commits queued operations in batches, and reports each outcome."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from ctxstream.clock import now_us
from ctxstream.engine.documents.operations import AddChunks, Effect, Operation, Situation
from ctxstream.engine.live.watches import Watches
from ctxstream.engine.refusals import no_such_session
from ctxstream.engine.scheduling import ByteBudget, Scheduler
from ctxstream.errors import CtxstreamError, DiskFull, TooLarge, Unavailable
from ctxstream.metrics import Metrics
from ctxstream.model.document import Address, Document
from ctxstream.settings import Limits, Settings
from ctxstream.store.protocol import Addition, Change, Store

log = logging.getLogger(__name__)

Outcome = Effect | CtxstreamError

_JOB_OVERHEAD_BYTES = 1024
_IDLE_AFTER_S = 0.25
_IDLE_AFTER_ENDING_S = 0.02
"""After a version has ended, no more of it is on its way, and the store can index it sooner."""
_TIDY_EVERY_S = 15.0
_LONGEST_GATHERING_S, _GATHERING_POLL_S = 0.04, 0.005
_MAX_LOST_RACES = 50


@dataclass(slots=True)
class _Job:
    """An operation in the queue."""

    address: Address
    operation: Operation | None
    """None deletes the whole session."""
    size_bytes: int
    report: Callable[[Outcome], None]


class Writer:
    def __init__(
        self,
        store: Store,
        watches: Watches,
        scheduler: Scheduler,
        settings: Settings,
        metrics: Metrics,
    ) -> None:
        self.on_commit: Callable[[list[Change], list[Effect]], None] = lambda *_: None
        """Set by `Finalizer`. Called after each commit, before any waiting upload resumes."""
        self._store = store
        self._watches = watches
        self._scheduler = scheduler
        self._settings = settings
        self._metrics = metrics
        self._clock = _ArrivalClock()
        self._queue: deque[_Job] = deque()
        self._queue_budget = ByteBudget(settings.stream.max_pending_bytes)
        self._unreported: dict[int, _Job] = {}
        self._has_work = asyncio.Event()
        self._is_closing = False
        self._idle_after_s = _IDLE_AFTER_S
        self._task = asyncio.create_task(self._run())
        metrics.queue_bytes.set_function(lambda: self._queue_budget.used_bytes)

    async def submit(
        self,
        address: Address,
        operation: Operation | None,
        size_bytes: int,
        report: Callable[[Outcome], None],
    ) -> None:
        """Wait for room in the queue. From then on the job runs, whatever becomes of the caller.

        This wait is the backpressure: an upload does not read its socket meanwhile.
        """
        job = _Job(address, operation, size_bytes + _JOB_OVERHEAD_BYTES, report)
        await self._queue_budget.reserve(job.size_bytes)
        self._unreported[id(job)] = job
        if self._task.done():
            self._report(job, _stopped())
        else:
            self._queue.append(job)
            self._has_work.set()

    async def perform(
        self, address: Address, operation: Operation | None, size_bytes: int = 0
    ) -> Effect:
        """Submit an operation, and wait until it is committed."""
        done: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        await self.submit(address, operation, size_bytes, done.set_result)
        outcome = await asyncio.shield(done)
        if isinstance(outcome, CtxstreamError):
            raise outcome
        return outcome

    async def delete_session(self, session: str) -> None:
        await self.perform(Address(session, ""), None)

    def require_alive(self) -> None:
        if self._task.done():
            raise _stopped()

    async def close(self) -> None:
        """Commit what is queued, and stop."""
        self._is_closing = True
        self._has_work.set()
        await asyncio.wait([self._task])

    async def _run(self) -> None:
        """Write while there are jobs. Between them, and when idle, let the store tidy up."""
        try:
            is_untidy, is_idle = True, False
            while self._queue or not self._is_closing:
                if self._queue:
                    await self._gather()
                    await self._write(self._next_jobs())
                    is_untidy, is_idle = await self._tidy(is_idle=False), False
                elif is_untidy and is_idle:
                    is_untidy = await self._tidy(is_idle=True)
                else:
                    self._has_work.clear()
                    with suppress(TimeoutError):
                        async with asyncio.timeout(
                            self._idle_after_s if is_untidy else _TIDY_EVERY_S
                        ):
                            await self._has_work.wait()
                    is_untidy = is_idle = True
        except Exception:
            log.exception("the writer has died")
        finally:
            for job in list(self._unreported.values()):
                self._report(job, _stopped())

    async def _gather(self) -> None:
        """Let uploads that have more bytes in hand add to the batch: each commit has its cost."""
        until = time.monotonic() + _LONGEST_GATHERING_S
        while (
            self._scheduler.has_more_to_parse
            and self._queue_budget.used_bytes < self._settings.stream.batch_bytes // 2
            and time.monotonic() < until
        ):
            await asyncio.sleep(_GATHERING_POLL_S)

    def _next_jobs(self) -> list[_Job]:
        """As many as fit into `batch_bytes`. The deletion of a session goes alone."""
        jobs = [self._queue.popleft()]
        room_bytes = self._settings.stream.batch_bytes - jobs[0].size_bytes
        while jobs[0].operation and self._queue and self._queue[0].operation:
            if (room_bytes := room_bytes - self._queue[0].size_bytes) < 0:
                break
            jobs.append(self._queue.popleft())
        return jobs

    async def _write(self, jobs: list[_Job], races_left: int = _MAX_LOST_RACES) -> None:
        try:
            with self._metrics.commit_seconds.time():
                changes, outcomes, raced = await self._commit(jobs)
        except Exception as error:
            if len(jobs) > 1 and not isinstance(error, Unavailable):
                for job in jobs:  # one by one, so that only the job at fault fails
                    await self._write([job])
                return
            failure = _as_failure(error)
            for job in jobs:
                self._report(job, failure)
            return

        self._metrics.batch_bytes.observe(sum(job.size_bytes for job in jobs))
        done = [pair for pair in zip(jobs, outcomes, strict=True) if pair[0].address not in raced]
        for job, outcome in done:
            self._report(job, outcome)
        self._publish(
            [change for change in changes if change.address not in raced],
            [outcome for _, outcome in done if isinstance(outcome, Effect)],
        )

        again = [job for job in jobs if job.address in raced]
        if again and races_left:
            await self._write(again, races_left - 1)
        else:
            for job in again:
                self._report(job, Unavailable("contended", "The document is too busy. Try again."))

    async def _commit(self, jobs: list[_Job]) -> tuple[list[Change], list[Outcome], set[Address]]:
        """Also returns the documents that were not committed, as another server got in first."""
        if jobs[0].operation is None:
            session = jobs[0].address.session
            existed = await self._store.delete_session(session)
            return [], [Effect(None) if existed else no_such_session(session)], set()

        found = await self._store.documents({job.address for job in jobs})
        batch = _Batch(found, self._store, self._settings.limits, self._clock)
        outcomes: list[Outcome] = []
        for job in jobs:
            assert job.operation
            try:
                outcomes.append(await batch.apply(job.address, job.operation))
            except CtxstreamError as refusal:
                outcomes.append(refusal)
        changes = batch.changes()
        return changes, outcomes, await self._store.commit(changes) if changes else set()

    def _report(self, job: _Job, outcome: Outcome) -> None:
        del self._unreported[id(job)]
        self._queue_budget.release(job.size_bytes)
        job.report(outcome)

    def _publish(self, changes: list[Change], effects: list[Effect]) -> None:
        self._metrics.chunks_in.inc(sum(len(effect.digests) for effect in effects))
        entries = (entry for effect in effects for entry in effect.entries)
        self._metrics.passages_in.inc(sum([not entry.passage.is_unlisted for entry in entries]))
        # Versions that end together are files of a folder, of which more are likely to come.
        is_over = (
            sum([e.ends_version for e in effects]) == 1 and not self._scheduler.has_more_to_parse
        )
        self._idle_after_s = _IDLE_AFTER_ENDING_S if is_over else _IDLE_AFTER_S
        self._watches.publish(changes)
        self.on_commit(changes, effects)

    async def _tidy(self, is_idle: bool) -> bool:
        try:
            return await self._store.tidy(is_idle)
        except Exception:  # it is tried again after the next commit
            log.warning("upkeep failed", exc_info=True)
            return False


class _Batch:
    """Applies operations in order, and merges their effects into one `Change` per document."""

    def __init__(
        self, found: dict[Address, Document], store: Store, limits: Limits, clock: "_ArrivalClock"
    ) -> None:
        self._found = found
        self._store = store
        self._limits = limits
        self._clock = clock
        self._changes: dict[Address, Change] = {}
        self._last_added_to: Change | None = None
        self._session_bytes: dict[str, int] = {}
        self._spool_bytes: int | None = None

    async def apply(self, address: Address, operation: Operation) -> Effect:
        """An operation that raises leaves the batch as it was."""
        before = self._found.get(address)
        change = self._changes.setdefault(address, Change(address, before, before, []))
        digests = await self._digests(change, operation) if isinstance(operation, AddChunks) else {}
        effect = operation.apply(Situation(address, change.after, now_us(), self._limits, digests))
        if effect.pieces:
            await self._charge_spool(_spooled(effect.document) - _spooled(change.after))
        if self._limits.max_session_bytes:
            added_bytes = _bytes_of(effect.document) - _bytes_of(change.after)
            await self._charge_quota(address.session, added_bytes)

        change.after = effect.document
        change.removed_rows += effect.removed_rows
        if effect.version and (effect.entries or effect.digests):
            self._add(change, effect.version.key, effect)
        return effect

    def _add(self, change: Change, version: int, effect: Effect) -> None:
        """Operations in a row on one version make one addition, which is cheaper to store."""
        if not (change is self._last_added_to and change.additions[-1].version == version):
            change.additions.append(Addition(version, [], self._clock.begin()))
        self._clock.take(len(effect.entries))
        change.additions[-1].entries += effect.entries
        change.additions[-1].digests |= effect.digests
        change.additions[-1].pieces += effect.pieces
        self._last_added_to = change

    def changes(self) -> list[Change]:
        """What to commit, without the passages of versions that a later operation dropped."""
        changes = [change for change in self._changes.values() if change.after is not change.before]
        for change in changes:
            after = change.after
            change.additions = [a for a in change.additions if after and after.version(a.version)]
        return changes

    async def _digests(self, change: Change, operation: AddChunks) -> dict[int, int]:
        version, ids = operation.repeated_ids(change.address, change.after)
        if not ids:
            return {}
        digests = await self._store.digests(change.address.session, version, ids)
        for addition in change.additions:
            if addition.version == version:
                digests |= addition.digests
        return digests

    async def _charge_spool(self, added_bytes: int) -> None:
        if self._spool_bytes is None:
            self._spool_bytes = await self._store.spool_bytes()
        max_bytes = self._limits.max_spool_bytes
        if added_bytes > max(max_bytes - self._spool_bytes, 0):
            raise DiskFull(
                "spool_full",
                f"Unfinished files in pieces may take {max_bytes} bytes together. Finish or delete"
                " some, or send this file with PUT.",
            )
        self._spool_bytes += added_bytes

    async def _charge_quota(self, session: str, added_bytes: int) -> None:
        max_bytes = self._limits.max_session_bytes
        if session not in self._session_bytes:
            totals = await self._store.session(session)
            self._session_bytes[session] = totals["bytes"] if totals else 0
        if added_bytes > max(max_bytes - self._session_bytes[session], 0):
            raise TooLarge(
                "session_too_large",
                f"A session may hold {max_bytes} bytes. Delete documents from {session}, or use"
                " another session.",
            )
        self._session_bytes[session] += added_bytes


class _ArrivalClock:
    """Gives each passage an arrival time of its own, which only ever goes up."""

    def __init__(self) -> None:
        self._next_us = 0

    def begin(self) -> int:
        """Catch up with the present, and return the next passage's time."""
        self._next_us = max(now_us(), self._next_us)
        return self._next_us

    def take(self, count: int) -> None:
        """Use up the next `count` microseconds."""
        self._next_us += count


def _bytes_of(document: Document | None) -> int:
    return sum(version.quota_bytes for version in document.versions) if document else 0


def _spooled(document: Document | None) -> int:
    return document.newest.spool_bytes if document else 0


def _stopped() -> Unavailable:
    return Unavailable("writer_stopped", "The server can no longer write. It needs a restart.")


def _as_failure(error: Exception) -> CtxstreamError:
    if isinstance(error, CtxstreamError):
        return error
    log.error("a commit failed", exc_info=error)
    return Unavailable("write_failed", "The write failed and was rolled back. Try it again.")
