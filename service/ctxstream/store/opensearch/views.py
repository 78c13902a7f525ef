"""Which rows a session's records count, kept in step with the cluster by one small search."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ctxstream.lru import Lru
from ctxstream.store.opensearch.clauses import term, within
from ctxstream.store.opensearch.cluster import PAGE_ROWS, Cluster, Json
from ctxstream.store.opensearch.records import Lane, lanes_of

STAMPS = {"stamps": {"sum": {"field": "stamp"}}}
"""Over a session's rows: a number that changes whenever one of them does."""


class Summary(NamedTuple):
    """What a search needs of a record, a tombstone or a head."""

    kind: str
    session_key: str
    stamp: int
    name: str = ""
    current: int | None = None
    is_complete: bool = False
    lanes: tuple[Lane, ...] = ()
    writes: tuple[str, ...] = ()
    updated_us: int = 0


@dataclass(frozen=True)
class View:
    session: str
    rows: dict[str, Summary] = field(default_factory=dict)
    """By id. Those of a deleted session of the same name are among them, until they are cleared."""
    seq_no: int = -1
    """Of the latest row seen. A session's rows share a shard, and so one count."""

    @cached_property
    def stamps(self) -> int:
        return sum(row.stamp for row in self.rows.values())

    @cached_property
    def key(self) -> str | None:
        """None if there is no such session."""
        return next((row.session_key for row in self.rows.values() if row.kind == "session"), None)

    @cached_property
    def documents(self) -> list[Summary]:
        return [r for r in self.rows.values() if r.kind == "document" and r.session_key == self.key]

    @cached_property
    def owners(self) -> dict[int, Summary]:
        """By version, staged or not, its document. A version with no rows is left out."""
        return {lane.version: document for document in self.documents for lane in document.lanes}

    @cached_property
    def searchable(self) -> list[Lane]:
        return [lane for document in self.documents for lane in current_lanes(document)]

    def extended(self, hits: list[Json]) -> "View":
        changed = {hit["_id"]: _summary(hit["_source"]) for hit in hits}
        return View(self.session, self.rows | changed, hits[-1]["sort"][0]) if hits else self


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
        lanes=tuple(lanes_of(source)),
        writes=tuple(source["writes"]),
        updated_us=source["updated_us"],
    )


class Views:
    def __init__(self, cluster: Cluster, max_bytes: int) -> None:
        self._cluster = cluster
        self._cache: Lru[str, View] = Lru(max_bytes)

    async def of(self, session: str) -> View:
        """It takes in every commit that was acknowledged before the call, by any front end."""
        cached = self._cache.get(session)
        view, stamps = await self._catch_up(cached or View(session))
        if cached and view.stamps != stamps:  # rows were removed, or came to light out of order
            view, _ = await self._catch_up(View(session))
        if view is not cached:
            sizes = (700 + 200 * len(r.lanes) + 70 * len(r.writes) for r in view.rows.values())
            self._cache.put(session, view, 1000 + sum(sizes))
        return view

    async def _catch_up(self, view: View) -> tuple[View, int]:
        while True:
            body = {
                "query": term("session", view.session),
                "aggs": STAMPS,
                "post_filter": within("_seq_no", gt=view.seq_no),
                "sort": ["_seq_no"],
                "size": PAGE_ROWS,
                "_source": {"excludes": ["record"]},
            }
            reply = await self._cluster.search(self._cluster.records, [view.session], body)
            view = view.extended(reply["hits"]["hits"])
            if len(reply["hits"]["hits"]) < PAGE_ROWS:
                return view, int(reply["aggregations"]["stamps"]["value"])
