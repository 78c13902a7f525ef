"""Reading the passages whose rows still have another analyzer's terms.

The index cannot tell what these match. So the front end reads them, analyses them itself, and keeps
the terms while there is room. A committed passage never changes, so what is kept stays right even
after its row has been reindexed: a search leaves such rows out of all that it asks about terms.
"""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ctxstream.lru import Lru
from ctxstream.model.passage import load_passage
from ctxstream.store.opensearch.analysed import Analysed
from ctxstream.store.opensearch.clauses import all_of, none_of, passages_in, term, within
from ctxstream.store.opensearch.cluster import PAGE_ROWS, Cluster, Json
from ctxstream.store.opensearch.records import ROW_NUMBER
from ctxstream.store.opensearch.rows import ONLY_SORT_VALUES, analyzer_tag
from ctxstream.store.opensearch.views import View

Take = Callable[[list[Analysed]], Awaitable[None]]

_BATCH_ROWS = PAGE_ROWS
_BATCHES_AT_ONCE = 4
"""OpenSearch gives a request one thread a shard."""
_SHARE_TO_JUDGE_BY = 0.1
"""After this share of its time, a search that cannot read the rest in time stops reading."""


def outdated(first_row_number: int = 0) -> Json:
    """Matches the passages whose terms are not known to be this analyzer's."""
    return all_of(
        within(ROW_NUMBER, gte=first_row_number),
        none_of(term("is_blank", True), term("tags", analyzer_tag())),
    )


def outdated_in(view: View, first_row_number: int = 0) -> Json:
    """Matches the session's committed passages, staged ones too, that have other terms."""
    lanes = [lane for document in view.documents for lane in document.lanes]
    return all_of(passages_in(lanes, [view.key] if view.key else []), outdated(first_row_number))


class _Read(NamedTuple):
    batches: list[Analysed]
    end: int
    """The row number at which to go on."""
    left: int
    """How many outdated passages follow."""


@dataclass(slots=True)
class _Kept:
    """A session's outdated passages up to a row number."""

    batches: list[Analysed] = field(default_factory=list)
    end: int = 0
    is_whole: bool = False
    size_bytes: int = 500
    growing: asyncio.Lock = field(default_factory=asyncio.Lock)


class OutdatedPassages:
    def __init__(self, cluster: Cluster, max_bytes: int) -> None:
        self._cluster = cluster
        self._max_bytes = max_bytes
        self._kept: Lru[str, _Kept] = Lru(max_bytes)
        """By session name. A later session of the same name has no outdated passage."""
        self.read_at = -math.inf
        """When a search last got batches to keep, with more to come."""

    def forget(self, session: str) -> None:
        self._kept.discard(session)

    def forget_all(self) -> None:
        self._kept.clear()

    async def read(self, view: View, take: Take, deadline: float) -> bool:
        """Give `take` the session's outdated passages. False if there is no time for them all."""
        if (kept := self._kept.get(view.session)) is None:
            self._kept.put(view.session, kept := _Kept(), kept.size_bytes)
        while self._may_grow(kept) and time.monotonic() < deadline:
            await self._grow(kept, view)
        batches, start, is_whole = list(kept.batches), kept.end, kept.is_whole
        if batches:
            await take(batches)
        return is_whole or await self._read_unkept(view, start, take, deadline)

    def _may_grow(self, kept: _Kept) -> bool:
        return not kept.is_whole and kept.size_bytes < self._max_bytes

    async def _grow(self, kept: _Kept, view: View) -> None:
        """By a few batches, unless another search adds some meanwhile."""
        end = kept.end
        async with kept.growing:
            if kept.end == end and not kept.is_whole:
                batches, kept.end, left = await self._read_some(view, end)
                kept.batches += batches
                kept.size_bytes += sum(batch.size_bytes for batch in batches)
                kept.is_whole = not left
                self._kept.put(view.session, kept, kept.size_bytes)
                if left:
                    self.read_at = time.monotonic()

    async def _read_unkept(self, view: View, start: int, take: Take, deadline: float) -> bool:
        began, count = time.monotonic(), 0
        while time.monotonic() < deadline:
            batches, start, left = await self._read_some(view, start)
            if batches:
                await take(batches)
            if not left:
                return True
            count += _BATCHES_AT_ONCE * _BATCH_ROWS
            spent_s, allowed_s = time.monotonic() - began, deadline - began
            may_judge = spent_s > _SHARE_TO_JUDGE_BY * allowed_s
            if may_judge and spent_s * (count + left) / count > 2 * allowed_s:
                break
        return False

    async def _read_some(self, view: View, start: int) -> _Read:
        """List the next row numbers, which is quick, and then read their rows concurrently."""
        body = {"query": outdated_in(view, start), "size": _BATCHES_AT_ONCE * _BATCH_ROWS}
        listed = await self._search(view, body | ONLY_SORT_VALUES | {"track_total_hits": True})
        numbers = [row["sort"][0] for row in listed["hits"]]
        slices = (numbers[n : n + _BATCH_ROWS] for n in range(0, len(numbers), _BATCH_ROWS))
        batches = await asyncio.gather(*(self._read_batch(view, some) for some in slices))
        end = numbers[-1] + 1 if numbers else start
        return _Read(list(filter(None, batches)), end, listed["total"]["value"] - len(numbers))

    async def _read_batch(self, view: View, numbers: list[int]) -> Analysed | None:
        """None if all have been reindexed or cleared since they were listed."""
        query = all_of(outdated_in(view, numbers[0]), within(ROW_NUMBER, lte=numbers[-1]))
        body = {"query": query, "size": _BATCH_ROWS, "_source": ["content", "details"]}
        rows = (await self._search(view, body))["hits"]
        return await asyncio.to_thread(_analysed, rows) if rows else None

    async def _search(self, view: View, body: Json) -> Json:
        cluster, body = self._cluster, body | {"sort": [ROW_NUMBER]}
        hits: Json = (await cluster.search(cluster.passages, [view.session], body))["hits"]
        return hits


def _analysed(rows: list[Json]) -> Analysed:
    sources = (row["_source"] for row in rows)
    passages = [load_passage(source["content"], source["details"]) for source in sources]
    return Analysed.of([row["sort"][0] for row in rows], passages)
