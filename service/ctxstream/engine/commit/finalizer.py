"""When a document has gone quiet, and what follows once it is complete or partial."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from ctxstream.clock import now_us
from ctxstream.engine.commit.writer import Writer
from ctxstream.engine.documents.operations import Settle, Step
from ctxstream.engine.documents.receipts import receipt_of
from ctxstream.engine.live.watches import Watches
from ctxstream.errors import CtxstreamError
from ctxstream.metrics import Metrics
from ctxstream.model.document import Address, Document, Reason, Version
from ctxstream.settings import Settings
from ctxstream.store.protocol import Change, Store

log = logging.getLogger(__name__)


class Attendant(Protocol):
    """An upload, as the finalizer sees it."""

    @property
    def waiting_since(self) -> float | None:
        """When it began to wait for its client. None while the server is the one that is busy."""

    def writes_to(self, version: Version) -> bool: ...
    def document_changed(self, document: Document | None) -> None: ...
    def version_finalized(self, document: Document, version: Version) -> None: ...
    def abort(self, error: CtxstreamError) -> None: ...


@dataclass
class _Activity:
    """A document that has uploads or an open version."""

    uploads: list[Attendant] = field(default_factory=list)
    """Oldest first."""
    open_version: Version | None = None
    active_at: float = 0.0
    timer: asyncio.TimerHandle | None = None


class Finalizer:
    def __init__(
        self, store: Store, writer: Writer, watches: Watches, settings: Settings, metrics: Metrics
    ) -> None:
        self._store = store
        self._writer = writer
        self._watches = watches
        self._settings = settings.stream
        self._metrics = metrics
        self._activities: dict[Address, _Activity] = {}
        self._tasks: dict[asyncio.Task[None], Address] = {}

    def uploads_to(self, address: Address) -> list[Attendant]:
        activity = self._activities.get(address)
        return list(activity.uploads) if activity else []

    def uploads_in(self, session: str | None = None) -> list[Attendant]:
        """In one session, or in all."""
        return [
            upload
            for address, activity in self._activities.items()
            if session in (None, address.session)
            for upload in activity.uploads
        ]

    def attach(self, address: Address, upload: Attendant) -> None:
        self._activities.setdefault(address, _Activity()).uploads.append(upload)

    def detach(self, address: Address, upload: Attendant) -> None:
        activity = self._activities[address]
        activity.uploads.remove(upload)
        activity.active_at = time.monotonic()
        self._forget_if_done(address, activity)

    async def broke_off(self, address: Address, upload: Attendant, reason: Reason) -> None:
        """Make the upload's version partial, unless another upload still writes to it."""
        activity = self._activities[address]
        version = activity.open_version
        if version and [u for u in activity.uploads if u.writes_to(version)] == [upload]:
            await self._settle(address, version, reason)

    def committed(self, changes: list[Change], steps: list[Step]) -> None:
        for change in changes:
            activity = self._activities.setdefault(change.address, _Activity())
            newest = change.after and change.after.newest
            activity.open_version = newest if newest and newest.state == "open" else None
            activity.active_at = time.monotonic()
            if activity.open_version and not activity.timer:
                self._wake_in(self._settings.idle_timeout_s, change.address, activity)
            for upload in activity.uploads:
                upload.document_changed(change.after)
            self._forget_if_done(change.address, activity)
        for step in steps:
            if step.is_final and step.document and step.version:
                self._spawn(step.document.address, self._finalize(step.document, step.version))

    async def finalized(self, address: Address) -> None:
        """Wait until the document's finalizations so far have reached every consumer."""
        if tasks := [task for task, its in self._tasks.items() if its == address]:
            await asyncio.wait(tasks)

    async def settle_abandoned(self) -> None:
        """Time out documents that no timer covers: their server died, or the write failed."""
        before_us = now_us() - int(2e6 * self._settings.idle_timeout_s)
        for document in await self._store.open_documents(before_us):
            activity = self._activities.get(document.address)
            if not (activity and activity.timer):
                await self._settle(document.address, document.newest, "timeout")

    async def close(self) -> None:
        for activity in self._activities.values():
            if activity.timer:
                activity.timer.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)

    def _wake_in(self, seconds: float, address: Address, activity: _Activity) -> None:
        activity.timer = asyncio.get_running_loop().call_later(
            seconds, self._wake, address, activity
        )

    def _wake(self, address: Address, activity: _Activity) -> None:
        activity.timer = None
        if (version := activity.open_version) is None:
            return
        now, timeout_s = time.monotonic(), self._settings.idle_timeout_s
        waits = [u.waiting_since or now for u in activity.uploads if u.writes_to(version)]
        if (left_s := max([activity.active_at, *waits]) + timeout_s - now) <= 0:
            activity.open_version = None
            self._forget_if_done(address, activity)
            self._spawn(address, self._settle(address, version, "timeout"))
            return
        self._wake_in(left_s, address, activity)
        if waits and now_us() - version.updated_us > 0.5e6 * timeout_s:
            # Bytes arrive but make no passage yet. Other servers must not think it abandoned.
            self._spawn(address, self._settle(address, version, None))

    def _forget_if_done(self, address: Address, activity: _Activity) -> None:
        if not activity.uploads and not activity.open_version:
            if activity.timer:
                activity.timer.cancel()
            del self._activities[address]

    async def _settle(self, address: Address, version: Version, reason: Reason | None) -> None:
        with suppress(CtxstreamError):  # `settle_abandoned` tries again
            await self._writer.perform(address, Settle(version, reason))

    async def _finalize(self, document: Document, version: Version) -> None:
        address = document.address
        self._metrics.finalizations.labels(version.reason).inc()
        with self._metrics.finalize_seconds.time():
            try:
                if self._settings.reindex_on_finish and version.state == "complete":
                    await self._store.reindex(address.session, version.key)
            except Exception:  # the index that the writes made still stands
                log.exception("reindexing a finished document failed")
            await self._watches.finalize(address.session, receipt_of(document, version))
        for upload in self.uploads_to(address):
            upload.version_finalized(document, version)

    def _spawn(self, address: Address, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks[task] = address
        task.add_done_callback(self._tasks.pop)
