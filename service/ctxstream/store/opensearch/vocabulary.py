"""How many passages have each of many terms, of which few occur."""

from collections import Counter
from collections.abc import Collection, Sequence

from ctxstream.errors import Unavailable
from ctxstream.lru import Lru
from ctxstream.settings import MiB
from ctxstream.store.opensearch.clauses import all_of, without_blanks
from ctxstream.store.opensearch.cluster import Cluster, Json
from ctxstream.store.opensearch.failures import TryAgain, failure
from ctxstream.store.opensearch.queries import having, having_any
from ctxstream.store.opensearch.views import (
    SESSIONS_AT_ONCE,
    Views,
    for_each_session,
    searchable_rows,
)
from ctxstream.text.query import Feature, Field

_FIELDS: dict[str, Field] = {"content_terms": "content", "title_terms": "title"}


class Shards:
    """Which shard of the passages index has each session. Its name alone decides that."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._numbers: Lru[str, int] = Lru(MiB)

    async def one_session_of_each(self, sessions: Sequence[str]) -> list[str]:
        """As few of these sessions as route a request to all of their shards."""
        if len(sessions) < 2:
            return list(sessions)
        numbers = await for_each_session(self._number_of, sessions)
        return list(dict(zip(numbers, sessions, strict=True)).values())

    async def _number_of(self, session: str) -> int:
        if (number := self._numbers.get(session)) is None:
            path = f"/{self._cluster.passages}/_search_shards"
            reply = await self._cluster.request("GET", path, routing=session)
            number = reply["shards"][0][0]["shard"]
            self._numbers.put(session, number, 250 + len(session))
        return number


async def term_frequencies(
    cluster: Cluster,
    views: Views,
    shards: Shards,
    sessions: Sequence[str],
    terms: Collection[bytes],
) -> dict[bytes, int]:
    found = [
        view for view in await for_each_session(views.of, sessions) if view.key and view.searchable
    ]
    sessions = [view.session for view in found]
    routes = await shards.one_session_of_each(sessions)
    if not (features := sorted(await _in_shards(cluster, routes, terms))):
        return {}
    searchable = without_blanks(searchable_rows(found))
    body: Json = {"query": all_of(searchable, having_any(features)), "size": 0}
    body["aggs"] = {"each": {"filters": {"filters": list(map(having, features))}}}
    reply = await cluster.search(cluster.passages, sessions, body)
    counts: Counter[bytes] = Counter()
    for feature, bucket in zip(features, reply["aggregations"]["each"]["buckets"], strict=True):
        counts[feature.terms[0]] += bucket["doc_count"]
    return +counts


async def _in_shards(
    cluster: Cluster, sessions: Sequence[str], terms: Collection[bytes]
) -> set[Feature]:
    """Those of the terms that any row in these sessions' shards has, whether it counts or not.

    The term vectors of a made-up row tell that for thousands of terms at once, where a search
    would need a clause for each.
    """
    wanted = {
        "doc": dict.fromkeys(_FIELDS, b" ".join(terms).decode()),
        "fields": list(_FIELDS),
        "term_statistics": True,
        **dict.fromkeys(("positions", "offsets", "payloads", "field_statistics"), False),
    }
    # Only a term that occurs has a `doc_freq`. The API's `min_doc_freq` would let all through.
    params = {"filter_path": "docs.error,docs.term_vectors.*.terms.*.doc_freq"}
    params["preference"] = "_primary_first"
    found: set[Feature] = set()
    for start in range(0, len(sessions), SESSIONS_AT_ONCE):
        docs = [wanted | {"routing": each} for each in sessions[start : start + SESSIONS_AT_ONCE]]
        path = f"/{cluster.passages}/_mtermvectors"
        reply = await cluster.request("POST", path, {"docs": docs}, **params)
        for row in reply.get("docs", ()):
            if "error" in row:
                raise _as_error(failure(500, row["error"]))
            for name, vectors in row["term_vectors"].items():
                found.update(Feature(_FIELDS[name], (term.encode(),)) for term in vectors["terms"])
    return found


def _as_error(cause: Exception) -> Exception:
    if isinstance(cause, TryAgain):
        message = f"A shard of OpenSearch is not available ({cause}). Try again shortly."
        return Unavailable("store_unavailable", message)
    return cause
