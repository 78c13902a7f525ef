"""Giving passages this release's terms in the background, after the analyzer has changed.

A passage's row is tagged with the analyzer that made its terms, so the rows themselves say what is
left to do. Each is rewritten by compare-and-set. Any front end may therefore take any step, and
nothing is lost when one stops.
"""

import asyncio
import logging
import random
import time
from collections.abc import Iterable
from contextlib import suppress

from ctxstream.errors import CtxstreamError
from ctxstream.lru import Lru
from ctxstream.settings import MiB
from ctxstream.store.opensearch import about, records, repair
from ctxstream.store.opensearch.clauses import all_of, none_of, passages_in, term, within
from ctxstream.store.opensearch.cluster import Cluster, Json
from ctxstream.store.opensearch.records import ROW_NUMBER
from ctxstream.store.opensearch.rows import WITHOUT_TERMS, analyzer_tag
from ctxstream.store.opensearch.views import Views

log = logging.getLogger(__name__)

_ROWS_A_STEP = 500
_MAX_AWAITED_ROWS = 2000
"""A search waits for at most this many passages to be reindexed."""
_PAUSE_S = 2.0
"""After a step that failed, or that another front end took first."""


class Reindexing:
    def __init__(self, cluster: Cluster, views: Views, search_wait_s: float) -> None:
        """A search waits at most `search_wait_s` for its sessions to be reindexed."""
        self._cluster = cluster
        self._views = views
        self._search_wait_s = search_wait_s
        self._task: asyncio.Task[None] | None = None
        self._one_step_at_a_time = asyncio.Lock()
        self._searched_sessions: list[str] = []
        """Those that a search found unfinished, in order. They go before all others."""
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
        if not self._is_running or (session and self._finished_sessions.get(session)):
            return 0
        query = await self._outdated_in(session) if session else _outdated()
        body = {"query": query, "size": 0, "track_total_hits": True}
        count: int = (await self._search(session, body))["total"]["value"]
        if session and not count:  # whatever is written from now on has this release's terms
            self._finished_sessions.put(session, True, 200 + len(session))
        return count

    async def prepare_search(self, sessions: Iterable[str]) -> None:
        """Reindex the sessions now if little is left of them, and otherwise have them go next."""
        if not self._is_running:
            return
        # If the cluster is slow or refuses writes, the old terms still give an answer.
        with suppress(TimeoutError, CtxstreamError):
            async with asyncio.timeout(self._search_wait_s):
                await self._finish_small(sessions)

    @property
    def _is_running(self) -> bool:
        return self._task is not None and not self._task.done()

    async def _finish_small(self, sessions: Iterable[str]) -> None:
        room = _MAX_AWAITED_ROWS
        for session in sessions:
            if left := await self.count_left(session):
                if session not in self._searched_sessions:
                    self._searched_sessions.append(session)
                if left <= room:
                    room -= left
                    while await self.count_left(session):
                        async with self._one_step_at_a_time:
                            await repair.renew_terms(self._cluster, await self._rows_of(session))

    async def _run(self) -> None:
        began = time.monotonic()
        while True:
            try:
                async with self._one_step_at_a_time:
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
        log.info("reindexing finished after %.0f s", time.monotonic() - began)

    async def _next_rows(self) -> list[Json]:
        """Empty only if no row is left in the whole index."""
        while self._searched_sessions:
            if rows := await self._rows_of(self._searched_sessions[0]):
                return rows
            del self._searched_sessions[0]
        for start in (self._next_row_number, 0):
            if rows := await self._rows(None, _outdated(start)):
                self._next_row_number = rows[-1]["_source"][ROW_NUMBER] + 1
                return rows
        return []

    async def _rows_of(self, session: str) -> list[Json]:
        return await self._rows(session, await self._outdated_in(session))

    async def _rows(self, session: str | None, query: Json) -> list[Json]:
        body = {"query": query, "sort": [ROW_NUMBER], "size": _ROWS_A_STEP}
        body |= {"_source": WITHOUT_TERMS, "seq_no_primary_term": True, "track_total_hits": False}
        rows: list[Json] = (await self._search(session, body))["hits"]
        return rows

    async def _outdated_in(self, session: str) -> Json:
        """Matches the session's committed passages, staged ones too, that have other terms."""
        view = await self._views.of(session)
        lanes = [lane for document in view.documents for lane in document.lanes]
        return all_of(passages_in(lanes, [view.key] if view.key else []), _outdated())

    async def _search(self, session: str | None, body: Json) -> Json:
        sessions = [session] if session else None
        hits: Json = (await self._cluster.search(self._cluster.passages, sessions, body))["hits"]
        return hits


def _outdated(first_row_number: int = 0) -> Json:
    """Matches the passages whose terms are not known to be this analyzer's."""
    return all_of(
        within(ROW_NUMBER, gte=first_row_number),
        none_of(term("is_blank", True), term("tags", analyzer_tag())),
    )
