"""Giving passages this release's terms in the background, after the analyzer has changed.

A passage's row is tagged with the analyzer that made its terms, so the rows themselves say what is
left to do. Each is rewritten by compare-and-set. Any front end may therefore take any step, and
nothing is lost when one stops. Searches do not wait for it: see outdated.py.
"""

import asyncio
import logging
import random
import time
from collections.abc import Iterable, Sequence

from ctxstream.errors import CtxstreamError
from ctxstream.lru import Lru
from ctxstream.settings import MiB
from ctxstream.store.opensearch import about, records, repair
from ctxstream.store.opensearch.analysed import Analysed, Counted
from ctxstream.store.opensearch.cluster import Cluster, Json
from ctxstream.store.opensearch.outdated import OutdatedPassages, outdated, outdated_in
from ctxstream.store.opensearch.records import ROW_NUMBER
from ctxstream.store.opensearch.rows import WITHOUT_TERMS
from ctxstream.store.opensearch.views import SESSIONS_AT_ONCE, View, Views
from ctxstream.store.protocol import too_slow
from ctxstream.text.query import Feature

log = logging.getLogger(__name__)

_ROWS_A_STEP = 500
_PAUSE_S = 2.0
"""After a step that failed, or that another front end took first."""
_GIVE_WAY_S = 1.0
_LONGEST_GIVE_WAY_S = 5.0
"""Searches that never stop reading must not stop the reindexing."""


class Reindexing:
    def __init__(self, cluster: Cluster, views: Views, cache_bytes: int) -> None:
        self._cluster = cluster
        self._views = views
        self._outdated = OutdatedPassages(cluster, cache_bytes)
        self._task: asyncio.Task[None] | None = None
        self._searched_sessions: list[str] = []
        """Those in which a search found more than a step left, in order. They go first."""
        self._finished_sessions: Lru[str, bool] = Lru(MiB)
        self._next_row_number = records.random_row_number()  # so that front ends work apart

    async def start_if_outdated(self) -> None:
        """Call it before the first write, so that no release takes mixed terms for its own."""
        if not await about.index_is_current(self._cluster):
            log.warning("the index is unfinished or another analyzer's; reindexing while serving")
            await about.save_index_unfinished(self._cluster)
            self._task = asyncio.create_task(self._run())

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def count_left(self, session: str | None) -> int:
        """For all sessions, it includes the garbage that has not been cleared yet."""
        if not self.is_running or (session and self._finished_sessions.get(session)):
            return 0
        query = outdated_in(await self._views.of(session)) if session else outdated()
        body = {"query": query, "size": 0, "track_total_hits": True}
        count: int = (await self._search(session, body))["total"]["value"]
        if session and not count:  # whatever is written from now on has this release's terms
            self._finished_sessions.put(session, True, 200 + len(session))
        return count

    async def count_in_outdated(
        self, views: Sequence[View], features: Sequence[Feature], timeout_s: float
    ) -> Counted:
        """Count features in the passages that wait to be reindexed, or as many as time allows."""
        counted = Counted()
        if not (self.is_running and features):
            return counted
        deadline, one_at_a_time = time.monotonic() + timeout_s, asyncio.Lock()

        def in_time() -> Iterable[Feature]:
            """Counting gets as long as reading, so that what was read at the end is of use."""
            for feature in features:
                if time.monotonic() > deadline + timeout_s:
                    raise too_slow()
                yield feature

        async def count_in(view: View) -> None:
            async def take(batches: list[Analysed]) -> None:
                if sum(len(batch.rows) for batch in batches) > _ROWS_A_STEP:
                    self._take_next(view.session)
                async with one_at_a_time:
                    await asyncio.to_thread(counted.add, batches, view.searchable, in_time())

            if view.searchable and not await self._outdated.read(view, take, deadline):
                counted.is_whole = False
                self._take_next(view.session)

        for start in range(0, len(views), SESSIONS_AT_ONCE):
            await asyncio.gather(*map(count_in, views[start : start + SESSIONS_AT_ONCE]))
        if not self.is_running:  # it has ended meanwhile
            self._outdated.forget_all()
        return counted

    @property
    def is_running(self) -> bool:
        return self._task is not None and not self._task.done()

    def _take_next(self, session: str) -> None:
        if session not in self._searched_sessions:
            self._searched_sessions.append(session)

    async def _run(self) -> None:
        began = time.monotonic()
        while True:
            await self._give_way()
            try:
                if not (rows := await self._next_rows()):
                    await about.save_index_current(self._cluster)
                    break
                if await repair.renew_terms(self._cluster, rows) == len(rows):
                    continue
                self._next_row_number = records.random_row_number()
            except CtxstreamError as error:
                log.warning("a step of reindexing failed, and will be repeated: %s", error.message)
            except Exception:
                log.exception("a step of reindexing failed, and will be repeated")
            await asyncio.sleep(_PAUSE_S * random.uniform(0.5, 1.5))
        self._outdated.forget_all()
        log.info("reindexing finished after %.0f s", time.monotonic() - began)

    async def _give_way(self) -> None:
        """To a search that reads outdated passages, which is many times faster than a step."""
        latest = time.monotonic() + _LONGEST_GIVE_WAY_S
        while (wait_s := min(self._outdated.read_at + _GIVE_WAY_S, latest) - time.monotonic()) > 0:
            await asyncio.sleep(wait_s)

    async def _next_rows(self) -> list[Json]:
        """Empty only if no row is left in the whole index."""
        while self._searched_sessions:
            session = self._searched_sessions[0]
            # From the end, since searches keep a session's first rows and must read the others.
            query = outdated_in(await self._views.of(session))
            if rows := await self._rows(session, query, "desc"):
                return rows
            self._outdated.forget(self._searched_sessions.pop(0))
        for start in (self._next_row_number, 0):
            if rows := await self._rows(None, outdated(start), "asc"):
                self._next_row_number = rows[-1]["_source"][ROW_NUMBER] + 1
                return rows
        return []

    async def _rows(self, session: str | None, query: Json, order: str) -> list[Json]:
        body = {"query": query, "sort": [{ROW_NUMBER: order}], "size": _ROWS_A_STEP}
        body |= {"_source": WITHOUT_TERMS, "seq_no_primary_term": True, "track_total_hits": False}
        rows: list[Json] = (await self._search(session, body))["hits"]
        return rows

    async def _search(self, session: str | None, body: Json) -> Json:
        sessions = [session] if session else None
        hits: Json = (await self._cluster.search(self._cluster.passages, sessions, body))["hits"]
        return hits
