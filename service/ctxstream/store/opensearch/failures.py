"""What the cluster's failures mean: try again, or which error to report."""

from typing import Any

from ctxstream.errors import CtxstreamError, DiskFull, TooLarge, Unavailable

_TEMPORARY_STATUSES = (408, 429, 502, 503, 504)
# A node that leaves in mid-request shows as a 500 or a 404 with one of these among its causes.
_TEMPORARY_CAUSES = (
    "already_closed_exception",
    "connect_transport_exception",
    "illegal_index_shard_state_exception",
    "no_shard_available_action_exception",
    "node_closed_exception",
    "node_disconnected_exception",
    "node_not_connected_exception",
    "rejected_execution_exception",
    "search_context_missing_exception",
    "shard_not_found_exception",
    "unavailable_shards_exception",
)


class TryAgain(Exception):
    """A failure that may be temporary. Its text quotes no request, so a client may see it."""


def failure(status: int, error: Any) -> TryAgain | CtxstreamError:
    """OpenSearch's reasons may quote a passage or a query, so only their types are passed on."""
    causes = _causes(error)
    kinds = " ".join(kind for kind, _ in causes)
    reasons = " ".join(reason for _, reason in causes)
    summary = f"status {status}" + (f", {causes[-1][0]}" if causes else "")
    if "cluster_block_exception" in kinds and "disk usage" in reasons:
        return _disks_full()
    if status in (401, 403):
        return Unavailable(
            "store_refused",
            f"OpenSearch refused access ({summary}). Check opensearch.username and"
            " opensearch.password, the user's rights, and any block on the indexes.",
        )
    if "maxClauseCount" in reasons or "too_many_clauses" in kinds or "nested_clauses" in kinds:
        return TooLarge(
            "query_too_long",
            "The query has more terms than OpenSearch allows. Keep its key words, or raise the"
            " cluster's indices.query.bool.max_clause_count.",
        )
    if status in _TEMPORARY_STATUSES or any(cause in kinds for cause in _TEMPORARY_CAUSES):
        return TryAgain(summary)
    return Unavailable("store_failed", f"OpenSearch failed ({summary}). See the cluster's log.")


def blocked(setting: str) -> CtxstreamError:
    """The error for an index that has this `index.blocks.*` setting."""
    if setting == "index.blocks.read_only_allow_delete":  # the cluster sets it when disks fill up
        return _disks_full()
    return Unavailable("store_refused", f"An index in OpenSearch has {setting} set. Lift it.")


def _disks_full() -> DiskFull:
    return DiskFull("disk_full", "The OpenSearch cluster's disks are full. Free or add space.")


def _causes(error: Any) -> list[tuple[str, str]]:
    """The type and reason of each exception in a reply, however it is nested."""
    if isinstance(error, list):
        return [cause for each in error for cause in _causes(each)]
    if not isinstance(error, dict):
        return []
    own = [(str(error["type"]), str(error.get("reason")))] if "type" in error else []
    return own + _causes(list(error.values()))
