"""Builds the engine's parts, runs its periodic chores, and stops everything in order."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from ctxstream.clock import now_us
from ctxstream.engine.commit.finalizer import Finalizer
from ctxstream.engine.commit.running import RunningUploads
from ctxstream.engine.commit.writer import Writer
from ctxstream.engine.ingest.assemblies import Assemblies
from ctxstream.engine.ingest.assembly import AssemblyServices
from ctxstream.engine.ingest.body import Bodies
from ctxstream.engine.ingest.budgets import SharedBudget
from ctxstream.engine.ingest.small_files import SmallFiles
from ctxstream.engine.ingest.upload import Uploads
from ctxstream.engine.ingest.whole_files import WholeFiles
from ctxstream.engine.live.watches import Watches
from ctxstream.engine.nodes.changing import NodeChanges
from ctxstream.engine.reading.reads import Reads
from ctxstream.engine.refusals import deleted, shutting_down
from ctxstream.engine.scheduling import Scheduler
from ctxstream.engine.search.searches import Searches
from ctxstream.engine.workers.spool import Spool
from ctxstream.engine.workers.supervising import Workers
from ctxstream.errors import CtxstreamError, NotFound, Unavailable
from ctxstream.metrics import Metrics
from ctxstream.settings import Settings
from ctxstream.store.opening import open_store
from ctxstream.store.protocol import Store

log = logging.getLogger(__name__)

_FOLLOW_OTHER_SERVERS_EVERY_S = 0.2
_FREE_PARSERS_EVERY_S = 1.0
_LONGEST_SILENCE_IN_DRAIN_S = 1.0


class Engine:
    """Checks no rights, so transports reach it only through a `Service`."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self.settings = settings
        self.metrics = metrics = Metrics()
        limits, scheduler, budget = settings.limits, Scheduler(), SharedBudget(settings)
        self.searches = searches = Searches(store, settings, metrics, scheduler)
        self.watches = watches = Watches(store, searches, limits, metrics)
        self.writer = writer = Writer(store, watches, scheduler, settings, metrics)
        self.running = running = RunningUploads()
        self.finalizer = Finalizer(store, writer, running, watches, settings.stream, metrics)
        self.bodies = Bodies(budget, scheduler, limits, metrics)
        self.spool = spool = Spool(store, limits)
        whole_files = WholeFiles(store, spool, Workers(limits))
        self.assemblies = Assemblies(
            AssemblyServices(store, writer, scheduler, whole_files, limits)
        )
        self.finalizer.parse_to_end = self.assemblies.extend
        self.uploads = Uploads(
            *(store, writer, running, self.finalizer, watches, searches),
            *(self.assemblies, whole_files, limits),
        )
        self.small_files = SmallFiles(self.uploads, self.bodies)
        self.node_changes = NodeChanges(store, writer, limits)
        self.reads = Reads(store, searches.running)
        metrics.uploads.set_function(lambda: budget.uploads)
        metrics.held_bytes.set_function(lambda: budget.held_bytes)
        metrics.wal_bytes.set_function(store.log_bytes)
        self.is_drained = asyncio.Event()
        self._is_stopping = False

        chores = {
            self.finalizer.time_out_abandoned: min(settings.stream.idle_timeout_s, 1.0),
            watches.follow_other_servers: _FOLLOW_OTHER_SERVERS_EVERY_S,
            self.assemblies.free_memory: _FREE_PARSERS_EVERY_S,
            self.assemblies.end_unwanted_workers: _FREE_PARSERS_EVERY_S,
        }
        if ttl_s := settings.store.session_ttl_s:
            chores[self._expire_sessions] = min(ttl_s / 4, 60.0)
        self._chores = [asyncio.create_task(_repeat(*chore)) for chore in chores.items()]

    def require_running(self) -> None:
        if self._is_stopping:
            raise shutting_down()

    async def require_healthy(self) -> None:
        self.require_running()
        self.writer.require_alive()
        try:
            await self.store.ping()
        except CtxstreamError as error:  # a health check knows only 200 and 503
            raise Unavailable(error.code, error.message) from error

    async def delete_session(self, session: str) -> None:
        # Abort first, or an operation queued behind the deletion would create the session again.
        for upload in self.running.in_session(session):
            upload.abort(deleted())
        await self.writer.delete_session(session)
        self.watches.deleted_from(session)

    async def drain(self) -> None:
        """Take no new work. An upload may go on while its bytes flow, until the deadline."""
        self._is_stopping = True
        deadline = time.monotonic() + self.settings.server.drain_timeout_s
        while (uploads := self.running.all()) and time.monotonic() < deadline + 1:
            now = time.monotonic()
            for upload in uploads:
                silent_s = now - (upload.waiting_since or now)
                if now > deadline or silent_s > _LONGEST_SILENCE_IN_DRAIN_S:
                    upload.abort(shutting_down())
            await asyncio.sleep(0.02)
        await self.watches.end_all(shutting_down())
        self.is_drained.set()

    async def close(self) -> None:
        for chore in self._chores:
            chore.cancel()
        await asyncio.wait(self._chores)
        await self.assemblies.close()
        await self.writer.close()
        await self.finalizer.close()

    async def _expire_sessions(self) -> None:
        before_us = now_us() - int(1e6 * self.settings.store.session_ttl_s)
        for session in await self.store.idle_sessions(before_us):
            if not self.running.in_session(session):
                with suppress(NotFound):
                    await self.delete_session(session)
                    log.info("session expired", extra={"session": session})


async def _repeat(chore: Callable[[], Awaitable[None]], interval_s: float) -> None:
    is_failing = False
    while True:
        await asyncio.sleep(interval_s)
        try:
            await chore()
            is_failing = False
        except Exception:
            if not is_failing:  # once for each outage
                log.warning("a chore failed", extra={"chore": chore.__name__}, exc_info=True)
            is_failing = True


@asynccontextmanager
async def open_engine(
    settings: Settings, url: str, is_scratch: bool = False
) -> AsyncIterator[Engine]:
    store = await open_store(settings, url, is_scratch)
    try:
        engine = Engine(store, settings)
        try:
            yield engine
        finally:
            await engine.close()
    finally:
        await store.close()
