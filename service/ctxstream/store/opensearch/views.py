"""Views: cached summaries of sessions' records, each brought up to date by one small search."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

from ctxstream.lru import Lru
from ctxstream.store.opensearch.clauses import rows_in, term, within
from ctxstream.store.opensearch.cluster import PAGE_ROWS, Cluster, Json
from ctxstream.store.opensearch.holes import without_holes
from ctxstream.store.opensearch.records import Lane, holes_of, lanes_of

T = TypeVar("T")

CHECKSUM = {"checksum": {"sum": {"field": "stamp"}}}
"""The aggregation for the sum of a session's stamps, which changes whenever a record does."""
SESSIONS_AT_ONCE = 8
"""How many sessions of one search may each have a request under way."""


class Summary(NamedTuple):
    """What a search needs of a record, a tombstone or a session row."""

    kind: str
    session_key: str
    stamp: int
    name: str = ""
    current: int | None = None
    is_complete: bool = False
    lanes: tuple[Lane, ...] = ()
    """Cut at their holes, so that they hold only rows that count."""
    write_ids: tuple[str, ...] = ()
    updated_us: int = 0


@dataclass(frozen=True)
class View:
    """A session's rows in the records index, at one moment."""

    session: str
    rows: dict[str, Summary] = field(default_factory=dict)
    """By row id. It includes those of a deleted session of this name, until they are cleared."""
    seq_no: int = -1
    """The highest `_seq_no` seen. A session's rows share a shard, and so one sequence."""

    @cached_property
    def checksum(self) -> int:
        return sum(row.stamp for row in self.rows.values())

    @cached_property
    def key(self) -> str | None:
        """The session key, or None if there is no such session."""
        return next((row.session_key for row in self.rows.values() if row.kind == "session"), None)

    @cached_property
    def documents(self) -> list[Summary]:
        return [r for r in self.rows.values() if r.kind == "document" and r.session_key == self.key]

    @cached_property
    def owners(self) -> dict[int, Summary]:
        """The document of each version, current or staged, that has any rows."""
        return {lane.version: document for document in self.documents for lane in document.lanes}

    @cached_property
    def searchable(self) -> list[Lane]:
        return [lane for document in self.documents for lane in current_lanes(document)]

    @cached_property
    def searchable_rows(self) -> Json:
        return rows_in(self.searchable, [self.key] if self.key else [])

    def extended(self, hits: list[Json]) -> "View":
        changed = {hit["_id"]: _summary(hit["_source"]) for hit in hits}
        return View(self.session, self.rows | changed, hits[-1]["sort"][0]) if hits else self


def searchable_rows(views: Sequence[View]) -> Json:
    """Matches the rows that count. One session's clause is kept, as many lanes make it costly."""
    if len(views) == 1:
        return views[0].searchable_rows
    lanes = [lane for view in views for lane in view.searchable]
    return rows_in(lanes, [view.key for view in views if view.key])


def current_lanes(document: Summary) -> Iterator[Lane]:
    return (lane for lane in document.lanes if lane.version == document.current)


def _summary(source: Json) -> Summary:
    common = source["kind"], source["session_key"], source["stamp"]
    if source["kind"] == "session":
        return Summary(*common)
    return Summary(
        *common,
        name=source["name"],
        current=source.get("current"),
        is_complete=not source.get("unfinished"),
        lanes=tuple(without_holes(lanes_of(source), holes_of(source))),
        write_ids=tuple(source["writes"]),
        updated_us=source["updated_us"],
    )


class Views:
    def __init__(self, cluster: Cluster, max_bytes: int) -> None:
        self._cluster = cluster
        self._cache: Lru[str, View] = Lru(max_bytes)

    async def of(self, session: str) -> View:
        """A view with every commit that any front end acknowledged before this call."""
        cached = self._cache.get(session)
        view, checksum = await self._catch_up(cached or View(session))
        if cached and view.checksum != checksum:  # rows were deleted, or appeared out of order
            view, _ = await self._catch_up(View(session))
        if view is not cached:
            sizes = (700 + 200 * len(r.lanes) + 70 * len(r.write_ids) for r in view.rows.values())
            self._cache.put(session, view, 1000 + sum(sizes))
        return view

    async def _catch_up(self, view: View) -> tuple[View, int]:
        """The view with the rows changed since it was made, and the cluster's checksum."""
        while True:
            body = {
                "query": term("session", view.session),
                "aggs": CHECKSUM,
                "post_filter": within("_seq_no", gt=view.seq_no),
                "sort": ["_seq_no"],
                "size": PAGE_ROWS,
                "_source": {"excludes": ["record"]},
            }
            reply = await self._cluster.search(self._cluster.records, [view.session], body)
            view = view.extended(reply["hits"]["hits"])
            if len(reply["hits"]["hits"]) < PAGE_ROWS:
                return view, int(reply["aggregations"]["checksum"]["value"])


async def for_each_session(ask: Callable[[str], Awaitable[T]], sessions: Sequence[str]) -> list[T]:
    """The answers in the sessions' order, with a few requests under way at a time."""
    found: list[T] = []
    for start in range(0, len(sessions), SESSIONS_AT_ONCE):
        found += await asyncio.gather(*map(ask, sessions[start : start + SESSIONS_AT_ONCE]))
    return found
