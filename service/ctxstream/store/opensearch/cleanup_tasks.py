"""Notes for the upkeep. Each is written before whatever may leave garbage behind.

A note says only where to look, and when. The records decide what is garbage.
"""

from ctxstream.store.opensearch.cluster import Cluster, Json, action
from ctxstream.store.opensearch.records import Lane

SETTLE_US = 3600 * 10**6
"""After this long, a commit that has not happened never will, and nothing is still on its way."""


def lane_note(
    cluster: Cluster, session: str, record_id: str, lane: Lane, now_us: int, wait_us: int
) -> bytes:
    note: Json = {"session": session, "of_record": record_id, "of_lane": (lane.version, lane.first)}
    note |= {"noted_us": now_us, "due_us": now_us + wait_us}
    return action("index", cluster.passages, f"lane.{lane.version:x}.{lane.first:x}", session, note)


def session_note(cluster: Cluster, session: str, key: str, now_us: int, wait_us: int) -> bytes:
    note = {"session": session, "of_session": key, "noted_us": now_us, "due_us": now_us + wait_us}
    return action("index", cluster.passages, f"session.{key}", session, note)
