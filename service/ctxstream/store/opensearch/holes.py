"""Removing single passages: the record lists their row numbers as holes in its lanes.

That makes a removal as atomic as any other commit. The rows stay until no late copy of the request
that wrote them can arrive. The document's next removal then clears them, and forgets their holes.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from ctxstream.clock import now_us
from ctxstream.store.opensearch.clauses import all_of, rows_in
from ctxstream.store.opensearch.cleanup_tasks import MAX_IN_FLIGHT_US
from ctxstream.store.opensearch.cluster import Cluster, Json, rewrite
from ctxstream.store.opensearch.records import ROW_NUMBER, Bookkeeping, Hole, Lane

_ROWS_A_COMMIT = 2000
_KEPT_WITH_A_DIGEST = (
    *("version", "place", "digest"),
    *("session_key", "record", "written_us", "lane", ROW_NUMBER),
)


def widened(holes: list[Hole], removed_rows: Collection[int], removed_us: int) -> list[Hole]:
    """The holes with these rows added. Adjacent ones of about the same age become one."""
    merged: list[Hole] = []
    for hole in sorted([*holes, *(Hole(row, row + 1, removed_us) for row in removed_rows)]):
        last = merged[-1] if merged else None
        if last and last.end == hole.first and _period(last) == _period(hole):
            merged[-1] = Hole(last.first, hole.end, max(last.removed_us, hole.removed_us))
        else:
            merged.append(hole)
    return merged


def _period(hole: Hole) -> int:
    """Holes of different periods stay apart, or one that keeps growing would never get old."""
    return hole.removed_us // MAX_IN_FLIGHT_US


def without_holes(lanes: Iterable[Lane], holes: Sequence[Hole]) -> Iterator[Lane]:
    for lane in lanes:
        first = lane.first
        for hole in holes:
            if lane.first <= hole.first < lane.end:
                if first < hole.first:
                    yield Lane(lane.version, first, hole.first - first)
                first = hole.end
        if first < lane.end:
            yield Lane(lane.version, first, lane.end - first)


async def clear_old(cluster: Cluster, session: str, bookkeeping: Bookkeeping) -> Bookkeeping:
    """Clear some rows of the old holes. Once all are cleared, the result lacks those holes."""
    cutoff_us = now_us() - MAX_IN_FLIGHT_US
    if not (old := [hole for hole in bookkeeping.holes if hole.removed_us < cutoff_us]):
        return bookkeeping
    ranges = [Lane(0, hole.first, hole.end - hole.first) for hole in old]
    is_passage = {"exists": {"field": "arrived_us"}}
    body = {
        "query": all_of(rows_in(ranges, [bookkeeping.session_key]), is_passage),
        "size": _ROWS_A_COMMIT,
        "_source": list(_KEPT_WITH_A_DIGEST),
        "seq_no_primary_term": True,
    }
    rows = (await cluster.search(cluster.passages, [session], body))["hits"]["hits"]
    statuses = await cluster.bulk(rewrite(cluster.passages, row, _what_stays(row)) for row in rows)
    if len(rows) == _ROWS_A_COMMIT or 409 in statuses:
        return bookkeeping
    young = [hole for hole in bookkeeping.holes if hole.removed_us >= cutoff_us]
    return replace(bookkeeping, holes=young)


def _what_stays(row: Json) -> Json | None:
    """A chunk's digest outlasts its passages."""
    source: Json = row["_source"]
    return source | {"is_blank": True} if "digest" in source else None
