"""Puts the parts together, keeps house, and stops them in order."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from ctxstream.clock import now_us
from ctxstream.engine.commit.finalizer import Finalizer
from ctxstream.engine.commit.writer import Writer
from ctxstream.engine.documents.operations import Step
from ctxstream.engine.ingest.budgets import Room
from ctxstream.engine.ingest.upload import Plumbing
from ctxstream.engine.live.watches import Watches
from ctxstream.engine.refusals import deleted, shutting_down
from ctxstream.engine.scheduling import Scheduler
from ctxstream.engine.search.searches import Searches
from ctxstream.errors import CtxstreamError, NotFound, Unavailable
from ctxstream.metrics import Metrics
from ctxstream.settings import Settings
from ctxstream.store.opening import open_store
from ctxstream.store.protocol import Change, Store

log = logging.getLogger(__name__)

_CATCH_UP_S = 0.2
_DRAIN_QUIET_S = 1.0


class Engine:
    """Transports reach it only through a `Caller`, which checks their rights."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self.settings = settings
        self.metrics = metrics = Metrics()
        limits = settings.limits
        turns = Scheduler()
        self.searches = Searches(store, settings, metrics, turns)
        self.watches = Watches(store, self.searches, limits, metrics)
        self.writer = Writer(store, settings, metrics, self._committed)
        self.finalizer = Finalizer(store, self.writer, self.watches, settings, metrics)
        self.room = room = Room(settings)
        self.plumbing = Plumbing(
            *(store, self.writer, self.finalizer, self.watches, self.searches, metrics, limits),
            room=room,
            turns=turns,
            large_chunks=asyncio.Lock(),
        )
        metrics.uploads.set_function(lambda: room.uploads)
        metrics.held_bytes.set_function(lambda: room.held_bytes)
        metrics.wal_bytes.set_function(store.log_bytes)
        self._is_stopping = False

        sweep_s = min(settings.stream.idle_timeout_s, 1.0)
        chores = {self.finalizer.settle_abandoned: sweep_s, self.watches.catch_up: _CATCH_UP_S}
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
        # Aborting first keeps a job that is queued behind the delete from reviving the session.
        for upload in self.finalizer.uploads_in(session):
            upload.abort(deleted())
        await self.writer.delete_session(session)
        self.watches.deleted_from(session)

    async def drain(self) -> None:
        """Take no new work. An upload may go on while its bytes flow, until the deadline."""
        self._is_stopping = True
        deadline = time.monotonic() + self.settings.server.drain_timeout_s
        while (uploads := self.finalizer.uploads_in()) and time.monotonic() < deadline + 1:
            now = time.monotonic()
            for upload in uploads:
                if now > deadline or now - (upload.waiting_since or now) > _DRAIN_QUIET_S:
                    upload.abort(shutting_down())
            await asyncio.sleep(0.02)
        await self.watches.end_all(shutting_down())

    async def close(self) -> None:
        for chore in self._chores:
            chore.cancel()
        await asyncio.wait(self._chores)
        await self.writer.close()
        await self.finalizer.close()

    def _committed(self, changes: list[Change], steps: list[Step]) -> None:
        self.metrics.chunks_in.inc(sum(len(step.digests) for step in steps))
        self.metrics.passages_in.inc(sum(len(step.entries) for step in steps))
        self.watches.committed(changes)
        self.finalizer.committed(changes, steps)

    async def _expire_sessions(self) -> None:
        before_us = now_us() - int(1e6 * self.settings.store.session_ttl_s)
        for session in await self.store.idle_sessions(before_us):
            if not self.finalizer.uploads_in(session):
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
async def open_engine(settings: Settings, url: str) -> AsyncIterator[Engine]:
    store = await open_store(settings, url)
    try:
        engine = Engine(store, settings)
        try:
            yield engine
        finally:
            await engine.close()
    finally:
        await store.close()
