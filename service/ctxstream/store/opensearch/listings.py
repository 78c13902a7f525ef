"""Lists of documents and sessions."""

from collections.abc import Collection

from ctxstream.model.document import Document
from ctxstream.model.replies import SessionTotals
from ctxstream.store.opensearch.clauses import all_of, any_of, term, within
from ctxstream.store.opensearch.cluster import Cluster, Json
from ctxstream.store.opensearch.records import bookkeeping_in, document_of, session_keys

_MAX_LISTED = 256
_MAX_PAGE_ROWS = 2000
_IS_DOCUMENT, _IS_SESSION = term("kind", "document"), term("kind", "session")


async def list_documents(cluster: Cluster, session: str, after: str, limit: int) -> list[Document]:
    if (key := (await session_keys(cluster, [session])).get(session)) is None:
        return []
    query = all_of(_IS_DOCUMENT, term("session_key", key), within("name", gt=after))
    return await _documents(cluster, [session], query, "name", limit)


async def open_documents(cluster: Cluster, before_us: int) -> list[Document]:
    query = within("open_since_us", lt=before_us)
    found = await _documents(cluster, None, query, "open_since_us", _MAX_LISTED)
    keys = await session_keys(cluster, (document.address.session for document in found))
    return [d for d in found if keys.get(d.address.session) == bookkeeping_in(d).session_key]


async def list_sessions(
    cluster: Cluster, after: str, limit: int, patterns: Collection[str]
) -> list[SessionTotals]:
    matching = any_of(*({"wildcard": {"session": pattern}} for pattern in patterns))
    keys = await _find_session_keys(cluster, all_of(within("session", gt=after), matching), limit)
    return await totals(cluster, keys)


async def idle_sessions(cluster: Cluster, before_us: int) -> list[str]:
    return list(await _find_session_keys(cluster, within("updated_us", lt=before_us), _MAX_LISTED))


async def spool_bytes(cluster: Cluster) -> int:
    """The records of a deleted session count until they are cleared, as its pieces take room."""
    body = {"size": 0, "query": within("spool_bytes", gt=0)}
    body["aggs"] = {"all": {"sum": {"field": "spool_bytes"}}}
    return int((await cluster.search(cluster.records, None, body))["aggregations"]["all"]["value"])


async def totals(cluster: Cluster, keys: dict[str, str]) -> list[SessionTotals]:
    """`keys` has the session key of each session, by name."""
    if not keys:
        return []
    sums = {name: {"sum": {"field": name}} for name in ("passages", "bytes", "unfinished")}
    body = {
        "size": 0,
        "query": all_of(_IS_DOCUMENT, {"terms": {"session_key": list(keys.values())}}),
        "aggs": {"each": {"terms": {"field": "session", "size": len(keys)}, "aggs": sums}},
    }
    buckets = (await cluster.search(cluster.records, keys, body))["aggregations"]["each"]["buckets"]
    found = {bucket["key"]: bucket for bucket in buckets}
    empty = {"doc_count": 0} | {name: {"value": 0} for name in sums}
    return [_totals(session, found.get(session, empty)) for session in keys]


def _totals(session: str, bucket: Json) -> SessionTotals:
    return SessionTotals(
        session=session,
        documents=bucket["doc_count"],
        passages=int(bucket["passages"]["value"]),
        bytes=int(bucket["bytes"]["value"]),
        complete=not bucket["unfinished"]["value"],
    )


async def _find_session_keys(cluster: Cluster, query: Json, limit: int) -> dict[str, str]:
    body = {"query": all_of(_IS_SESSION, query), "sort": ["session"]}
    return {
        row["_source"]["session"]: row["_source"]["session_key"]
        async for page in cluster.pages(cluster.records, None, body, limit)
        for row in page
    }


async def _documents(
    cluster: Cluster, sessions: list[str] | None, query: Json, order: str, limit: int
) -> list[Document]:
    body = {"query": query, "sort": [order], "seq_no_primary_term": True, "size": _MAX_PAGE_ROWS}
    pages = cluster.pages(cluster.records, sessions, body, limit)
    return [document async for page in pages for document in map(document_of, page) if document]
