"""The store protocol over an OpenSearch cluster."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path

from ctxstream.clock import now_us
from ctxstream.errors import Conflict
from ctxstream.model.chunk import Piece
from ctxstream.model.document import Address, Document
from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.model.replies import CheckReport, SessionTotals
from ctxstream.ranking.plan import Plan, Ranked
from ctxstream.settings import Settings
from ctxstream.store.candidates import Candidates, Wanted
from ctxstream.store.opensearch import (
    cleanup_tasks,
    listings,
    reading,
    records,
    repair,
)
from ctxstream.store.opensearch.cluster import Cluster
from ctxstream.store.opensearch.reading import VersionReader
from ctxstream.store.opensearch.reindexing import Reindexing
from ctxstream.store.opensearch.remote_changes import RemoteChanges
from ctxstream.store.opensearch.search import Searcher
from ctxstream.store.opensearch.views import Views
from ctxstream.store.opensearch.vocabulary import Shards
from ctxstream.store.opensearch.writes import Writes
from ctxstream.store.protocol import Change, LinkField

_BUSY_TIDY_EVERY_S = 15.0
"""How often a front end that is never idle looks for cleanup tasks."""
_LONGEST_TIDY_S = 5.0


class OpenSearchStore:
    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        self._cluster = cluster
        self._writes = Writes(cluster, grace_s=3 * settings.limits.search_timeout_s)
        self._views = Views(cluster, settings.store.cache_bytes)
        self._remote_changes = RemoteChanges(cluster, self._views, self._writes.front_end_id)
        self._reindexing = Reindexing(cluster, self._views, settings.store.cache_bytes)
        self._searcher = Searcher(
            cluster, self._views, Shards(cluster), self._reindexing, settings.limits
        )
        self._tidy_at = time.monotonic() + _BUSY_TIDY_EVERY_S

    async def close(self) -> None:
        await self._reindexing.stop()
        await self._cluster.close()

    async def commit(self, changes: Sequence[Change]) -> set[Address]:
        return await self._writes.commit(changes)

    async def delete_session(self, session: str) -> bool:
        return await self._writes.delete_session(session)

    async def tidy(self, is_idle: bool) -> bool:
        if self._cluster.is_unreachable or not (is_idle or time.monotonic() > self._tidy_at):
            return False
        has_more = False
        try:
            # Commits wait for this step, so one unavailable shard must not hold it up for long.
            with suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_TIDY_S):
                    has_more = await cleanup_tasks.run_some(self._cluster, now_us())
        finally:
            self._tidy_at = 0 if has_more else time.monotonic() + _BUSY_TIDY_EVERY_S
        return has_more

    def log_bytes(self) -> int:
        return 0

    async def ping(self) -> None:
        await self._cluster.ping()

    async def changed_elsewhere(self, sessions: Mapping[str, int]) -> dict[str, list[Document]]:
        return await self._remote_changes.poll(sessions)

    async def documents(self, addresses: Collection[Address]) -> dict[Address, Document]:
        return await records.read_documents(self._cluster, addresses)

    async def digests(self, session: str, version: int, ids: Collection[int]) -> dict[int, int]:
        return await reading.digests(self._cluster, session, version, ids)

    async def pieces(
        self, session: str, version: int, first_id: int, min_bytes: int
    ) -> list[Piece]:
        view = await self._views.of(session)
        return await reading.pieces(self._cluster, view, version, first_id, min_bytes)

    async def spool_bytes(self) -> int:
        return await listings.spool_bytes(self._cluster)

    async def list_documents(self, session: str, after: str, limit: int) -> list[Document]:
        return await listings.list_documents(self._cluster, session, after, limit)

    async def list_sessions(
        self, after: str, limit: int, patterns: Collection[str] = ("*",)
    ) -> list[SessionTotals]:
        return await listings.list_sessions(self._cluster, after, limit, patterns)

    async def session(self, session: str) -> SessionTotals | None:
        keys = await records.session_keys(self._cluster, [session])
        return next(iter(await listings.totals(self._cluster, keys)), None)

    async def open_documents(self, before_us: int) -> list[Document]:
        return await listings.open_documents(self._cluster, before_us)

    async def idle_sessions(self, before_us: int) -> list[str]:
        return await listings.idle_sessions(self._cluster, before_us)

    async def rank(self, plan: Plan) -> Ranked:
        return await self._searcher.rank(plan)

    async def candidates(self, wanted: Wanted) -> Candidates:
        return await self._searcher.candidates(wanted)

    async def term_frequencies(
        self, sessions: Sequence[str], terms: Collection[bytes]
    ) -> dict[bytes, int]:
        return await self._searcher.term_frequencies(sessions, terms)

    async def with_ids(self, session: str, ids: Collection[PassageId]) -> list[StoredPassage]:
        return await reading.with_ids(self._cluster, await self._views.of(session), ids)

    async def around(
        self, session: str, passage: PassageId, before: int, after: int
    ) -> list[StoredPassage]:
        return await (await self._reader(session, passage.version)).around(passage, before, after)

    async def onward(
        self, session: str, start: PassageId, limit: int, *, only_pointers: bool = False
    ) -> list[StoredPassage]:
        return await (await self._reader(session, start.version)).onward(
            start, limit, only_pointers
        )

    async def linked(
        self,
        session: str,
        version: int,
        by: LinkField,
        values: Collection[str],
        limit: int,
        *,
        from_place: int = 0,
        is_backward: bool = False,
        with_unlisted: bool = False,
    ) -> list[StoredPassage]:
        reader = await self._reader(session, version)
        return await reader.linked(by, values, limit, from_place, is_backward, with_unlisted)

    async def named(
        self, session: str, node_ids: Collection[str], limit: int
    ) -> list[StoredPassage]:
        return await reading.named(self._cluster, await self._views.of(session), node_ids, limit)

    async def export(self, session: str, version: int) -> AsyncIterator[list[StoredPassage]]:
        async for passages in (await self._reader(session, version)).export():
            yield passages

    async def reindex(self, session: str | None = None, version: int | None = None) -> int:
        if session is not None and version is not None:
            return await repair.reindex(await self._reader(session, version))
        count = 0
        async for name in repair.all_sessions(self._cluster):
            view = await self._views.of(name)
            for key in view.owners:
                count += await repair.reindex(VersionReader(self._cluster, view, key))
        return count

    async def start_reindexing_if_outdated(self) -> None:
        await self._reindexing.start_if_outdated()

    async def unindexed(self, session: str | None = None) -> int:
        return await self._reindexing.count_left(session)

    async def check(self) -> CheckReport:
        return await repair.check(self._cluster)

    def snapshot(self) -> AbstractAsyncContextManager[Path]:
        raise Conflict(
            "use_snapshots",
            "A cluster is not backed up to a file. Use OpenSearch's snapshot API on the indexes"
            f" {self._cluster.records} and {self._cluster.passages}; see docs/scaling.md.",
        )

    async def _reader(self, session: str, version: int) -> VersionReader:
        return VersionReader(self._cluster, await self._views.of(session), version)
