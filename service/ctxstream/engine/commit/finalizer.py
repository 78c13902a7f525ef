"""Ending a version: the idle timeout, and the final rankings once it is complete or partial."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ctxstream.clock import now_us
from ctxstream.engine.commit.running import RunningUpload, RunningUploads
from ctxstream.engine.commit.writer import Writer
from ctxstream.engine.documents.operations import Effect, KeepOpen, MarkPartial, Operation
from ctxstream.engine.live.watches import Watches
from ctxstream.errors import CtxstreamError
from ctxstream.metrics import Metrics
from ctxstream.model.document import Address, Document, Reason, Version
from ctxstream.settings import StreamSettings
from ctxstream.store.protocol import Change, Store

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _OpenVersion:
    version: Version
    active_at: float
    """When it was last committed to, or an upload to its document ended."""
    timer: asyncio.TimerHandle


class Finalizer:
    def __init__(
        self,
        store: Store,
        writer: Writer,
        running: RunningUploads,
        watches: Watches,
        settings: StreamSettings,
        metrics: Metrics,
    ) -> None:
        self.parse_to_end: Callable[[Address, Version], object] = lambda *_: None
        """Set by `Engine`. Starts on an abandoned file that has all its pieces."""
        self._store = store
        self._writer = writer
        self._running = running
        self._watches = watches
        self._settings = settings
        self._metrics = metrics
        self._open: dict[Address, _OpenVersion] = {}
        self._tasks: dict[asyncio.Task[None], set[Address]] = {}
        writer.on_commit = self._committed

    def _committed(self, changes: list[Change], effects: list[Effect]) -> None:
        for change in changes:
            self._track_idle_time(change.address, change.after)
            for upload in self._running.to_document(change.address):
                upload.document_changed(change.after)
        ended: defaultdict[str, list[tuple[Document, Version]]] = defaultdict(list)
        for effect in effects:
            if effect.ends_version and (document := effect.document) and effect.version:
                ended[document.address.session].append((document, effect.version))
        for session, versions in ended.items():
            addresses = {document.address for document, _ in versions}
            self._spawn(addresses, self._finalize(session, versions))

    async def _finalize(self, session: str, ended: list[tuple[Document, Version]]) -> None:
        """Send every query in the session its exact ranking, and then send the receipts."""
        for reason, count in Counter(version.reason for _, version in ended).items():
            self._metrics.finalizations.labels(reason).inc(count)
        with self._metrics.finalize_seconds.time():
            for _, version in ended if self._settings.reindex_on_finish else ():
                try:
                    if version.state == "complete":
                        await self._store.reindex(session, version.key)
                except Exception:  # the index that the commits made is still whole
                    log.exception("reindexing a finished document failed")
            await self._watches.finalize(session, ended)
        for document, version in ended:
            for upload in self._running.to_document(document.address):
                upload.version_finalized(version)

    async def wait_until_finalized(self, address: Address) -> None:
        """Wait for the finalizations of the document that have begun so far."""
        if tasks := [task for task, addresses in self._tasks.items() if address in addresses]:
            await asyncio.wait(tasks)

    async def upload_failed(self, upload: RunningUpload, reason: Reason) -> None:
        """Make the upload's version partial, unless another upload may still write to it."""
        open = self._open.get(upload.address)
        if open and self._uploads_to(upload.address, open.version) == [upload]:
            await self._try(upload.address, MarkPartial(open.version, reason))

    # The idle timeout.

    def restart_idle_time(self, address: Address) -> None:
        if open := self._open.get(address):
            open.active_at = time.monotonic()

    def _track_idle_time(self, address: Address, document: Document | None) -> None:
        open = self._open.pop(address, None)
        if document and document.newest.state == "open":
            timer = open.timer if open else self._check_in(self._settings.idle_timeout_s, address)
            self._open[address] = _OpenVersion(document.newest, time.monotonic(), timer)
        elif open:
            open.timer.cancel()

    def _check_in(self, seconds: float, address: Address) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(seconds, self._check_idle_time, address)

    def _check_idle_time(self, address: Address) -> None:
        open, now, timeout_s = self._open[address], time.monotonic(), self._settings.idle_timeout_s
        uploads = self._uploads_to(address, open.version)
        active_at = max([open.active_at, *(upload.waiting_since or now for upload in uploads)])
        if (left_s := active_at + timeout_s - now) <= 0:
            del self._open[address]
            self._spawn({address}, self._try(address, MarkPartial(open.version, "timeout")))
            return
        open.timer = self._check_in(left_s, address)
        if uploads and now_us() - open.version.updated_us > 0.5e6 * timeout_s:
            # Bytes arrive but make no passage yet, so no commit has renewed the record.
            self._spawn({address}, self._try(address, KeepOpen(open.version)))

    async def time_out_abandoned(self) -> None:
        """Time out the open versions that have no timer: their server died, or a write failed."""
        before_us = now_us() - int(2e6 * self._settings.idle_timeout_s)
        for document in await self._store.open_documents(before_us):
            if document.newest.awaits_only_parsing:
                self.parse_to_end(document.address, document.newest)
            elif document.address not in self._open and not self._is_busy_with(document):
                await self._try(document.address, MarkPartial(document.newest, "timeout"))

    def _is_busy_with(self, document: Document) -> bool:
        """A cluster shows a first commit before it returns, and so before there is a timer."""
        uploads = self._uploads_to(document.address, document.newest)
        return any(upload.waiting_since is None for upload in uploads)

    async def close(self) -> None:
        for open in self._open.values():
            open.timer.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)

    def _uploads_to(self, address: Address, version: Version) -> list[RunningUpload]:
        return [each for each in self._running.to_document(address) if each.may_write_to(version)]

    async def _try(self, address: Address, operation: Operation) -> None:
        with suppress(CtxstreamError):  # `time_out_abandoned` catches up later
            await self._writer.perform(address, operation)

    def _spawn(self, addresses: set[Address], work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks[task] = addresses
        task.add_done_callback(self._tasks.pop)
