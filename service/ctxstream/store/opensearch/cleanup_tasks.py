"""Deleting garbage: the rows that no record counts.

A cleanup task is a row that is written before anything that may leave garbage, so that a crash
cannot lose track of that garbage. A task says only where to look, and when; the records decide what
is garbage. Any front end may run any task.
"""

from ctxstream.store.opensearch import records
from ctxstream.store.opensearch.clauses import all_of, any_of, term, within
from ctxstream.store.opensearch.cluster import Cluster, Json, action, rewrite
from ctxstream.store.opensearch.records import ROW_NUMBER, Lane

MAX_IN_FLIGHT_US = 3600 * 10**6
"""A write that has not reached the cluster after this long is assumed never to arrive."""

_TASKS_A_STEP = 100
_ROWS_A_STEP = 2000


def for_lane(
    cluster: Cluster, session: str, record_id: str, lane: Lane, now_us: int, wait_us: int
) -> bytes:
    """The bulk action that adds a task for a lane which is about to grow or be dropped."""
    task: Json = {"session": session, "of_record": record_id, "of_lane": (lane.version, lane.first)}
    task |= {"noted_us": now_us, "due_us": now_us + wait_us}
    return action("index", cluster.passages, f"lane.{lane.version:x}.{lane.first:x}", session, task)


def for_session(cluster: Cluster, session: str, key: str, now_us: int, wait_us: int) -> bytes:
    """The bulk action that adds a task for a session which is about to be deleted."""
    task = {"session": session, "of_session": key, "noted_us": now_us, "due_us": now_us + wait_us}
    return action("index", cluster.passages, f"session.{key}", session, task)


async def run_some(cluster: Cluster, now_us: int) -> bool:
    """Do one short step of the tasks that are due. False if none are."""
    cutoff_us = now_us - MAX_IN_FLIGHT_US  # no write from before this time can still arrive
    body = {"query": within("due_us", lte=now_us), "sort": ["due_us"], "size": _TASKS_A_STEP}
    body["seq_no_primary_term"] = True
    due = (await cluster.search(cluster.passages, None, body))["hits"]["hits"]
    if not due:
        return False
    tasks = [row["_source"] for row in due]
    sessions = await _garbage_of_sessions(cluster, [t for t in tasks if "of_session" in t])
    lanes = await _garbage_of_lanes(cluster, [t for t in tasks if "of_lane" in t], cutoff_us)
    tombstones = all_of(term("kind", "tombstone"), within("updated_us", lt=cutoff_us))
    if await _delete_some(cluster, cluster.records, any_of(tombstones, *sessions)):
        return True
    if await _delete_some(cluster, cluster.passages, any_of(*lanes, *sessions)):
        return True
    await cluster.bulk(rewrite(cluster.passages, row, _rescheduled(row, cutoff_us)) for row in due)
    return True


def _rescheduled(row: Json, cutoff_us: int) -> Json | None:
    """The task, set to run once more when no late write can arrive. None if this was that run."""
    task: Json = row["_source"]
    is_done = task["noted_us"] <= cutoff_us
    return None if is_done else task | {"due_us": task["noted_us"] + MAX_IN_FLIGHT_US}


async def _garbage_of_sessions(cluster: Cluster, tasks: list[Json]) -> list[Json]:
    """A query for the rows of each task's session, if that session really was deleted."""
    keys = await records.session_keys(cluster, (task["session"] for task in tasks))
    return [
        term("session_key", task["of_session"])
        for task in tasks
        if keys.get(task["session"]) != task["of_session"]
    ]


async def _garbage_of_lanes(cluster: Cluster, tasks: list[Json], cutoff_us: int) -> list[Json]:
    """A query for the rows in each task's lane that its record does not count, and never will."""
    rows = await cluster.get([(task["of_record"], task["session"]) for task in tasks])
    garbage = []
    for task, row in zip(tasks, rows, strict=True):
        version, first = task["of_lane"]
        lanes = records.lanes_of(row["_source"]) if row else []
        clauses = [term("version", version), term("lane", first)]
        # A lane that the record lacks is all garbage: it was dropped, or its first commit failed.
        if lane := next((lane for lane in lanes if lane.first == first), None):
            clauses += [within(ROW_NUMBER, gte=lane.end), within("written_us", lte=cutoff_us)]
        garbage.append(all_of(*clauses))
    return garbage


async def _delete_some(cluster: Cluster, index: str, query: Json) -> bool:
    """Delete rows that match. True if there may be more."""
    body = {"query": query, "size": _ROWS_A_STEP, "_source": False, "seq_no_primary_term": True}
    rows = (await cluster.search(index, None, body))["hits"]["hits"]
    statuses = await cluster.bulk(rewrite(index, row, None) for row in rows)
    return len(rows) == _ROWS_A_STEP or 409 in statuses  # reindexing may have rewritten a row
