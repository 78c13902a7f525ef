"""Clearing the rows that no record counts, a short step at a time. Any front end may."""

from ctxstream.store.opensearch import records
from ctxstream.store.opensearch.clauses import all_of, any_of, term, within
from ctxstream.store.opensearch.cleanup_tasks import SETTLE_US
from ctxstream.store.opensearch.cluster import Cluster, Json, rewrite

_NOTES_A_STEP = 100
_ROWS_A_STEP = 2000


async def clear_some_garbage(cluster: Cluster, now_us: int) -> bool:
    """Follow up the notes that are due. False once there are none."""
    settled_us = now_us - SETTLE_US
    body = {"query": within("due_us", lte=now_us), "sort": ["due_us"], "size": _NOTES_A_STEP}
    body["seq_no_primary_term"] = True
    due = (await cluster.search(cluster.passages, None, body))["hits"]["hits"]
    if not due:
        return False
    notes = [row["_source"] for row in due]
    sessions = await _deleted_sessions(cluster, [n for n in notes if "of_session" in n])
    lanes = await _uncounted(cluster, [n for n in notes if "of_lane" in n], settled_us)
    tombstones = all_of(term("kind", "tombstone"), within("updated_us", lt=settled_us))
    if await _delete_some(cluster, cluster.records, any_of(tombstones, *sessions)):
        return True
    if await _delete_some(cluster, cluster.passages, any_of(*lanes, *sessions)):
        return True
    await cluster.bulk(rewrite(cluster.passages, row, _next(row, settled_us)) for row in due)
    return True


def _next(row: Json, settled_us: int) -> Json | None:
    """A note is followed up a last time once nothing can be on its way any more."""
    note: Json = row["_source"]
    is_settled = note["noted_us"] <= settled_us
    return None if is_settled else note | {"due_us": note["noted_us"] + SETTLE_US}


async def _deleted_sessions(cluster: Cluster, notes: list[Json]) -> list[Json]:
    keys = await records.session_keys(cluster, (note["session"] for note in notes))
    return [
        term("session_key", note["of_session"])
        for note in notes
        if keys.get(note["session"]) != note["of_session"]
    ]


async def _uncounted(cluster: Cluster, notes: list[Json], settled_us: int) -> list[Json]:
    rows = await cluster.get([(note["of_record"], note["session"]) for note in notes])
    garbage = []
    for note, row in zip(notes, rows, strict=True):
        version, first = note["of_lane"]
        lanes = records.lanes_of(row["_source"]) if row else []
        clauses = [term("version", version), term("lane", first)]
        # A lane that the record lacks was dropped, or its first commit is long overdue.
        if lane := next((lane for lane in lanes if lane.first == first), None):
            clauses += [within("mark", gte=lane.end), within("written_us", lte=settled_us)]
        garbage.append(all_of(*clauses))
    return garbage


async def _delete_some(cluster: Cluster, index: str, query: Json) -> bool:
    """True if there may be more."""
    body = {"query": query, "size": _ROWS_A_STEP, "_source": False, "seq_no_primary_term": True}
    rows = (await cluster.search(index, None, body))["hits"]["hits"]
    await cluster.bulk(rewrite(index, row, None) for row in rows)
    return len(rows) == _ROWS_A_STEP
