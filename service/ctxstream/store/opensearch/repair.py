"""Checking the records against the stored passages, and indexing those passages again."""

from collections.abc import AsyncIterator

from ctxstream.model.document import Document, Version
from ctxstream.model.passage import load_passage
from ctxstream.model.replies import CheckReport
from ctxstream.store.opensearch import listings, records
from ctxstream.store.opensearch.clauses import passages_in, rows_in, term
from ctxstream.store.opensearch.cluster import PAGE_ROWS, Cluster, Json, rewrite
from ctxstream.store.opensearch.holes import without_holes
from ctxstream.store.opensearch.reading import VersionReader
from ctxstream.store.opensearch.rows import id_of, indexed
from ctxstream.text.analysis import analyze

_MAX_PROBLEMS = 100


async def all_sessions(cluster: Cluster) -> AsyncIterator[str]:
    body = {"query": term("kind", "session"), "sort": ["session"]}
    async for page in cluster.pages(cluster.records, None, body):
        for row in page:
            yield row["_source"]["session"]


async def reindex(reader: VersionReader) -> int:
    """Give all of a version's passages fresh terms. Returns how many it has."""
    count = 0
    async for rows in reader.rows():
        await renew_terms(reader.cluster, rows)
        count += len(rows)
    return count


async def renew_terms(cluster: Cluster, rows: list[Json]) -> int:
    """Rewrite rows with fresh terms, except those changed or deleted since. Returns how many."""
    sources = [row["_source"] for row in rows]
    passages = [load_passage(source["content"], source["details"]) for source in sources]
    statuses = await cluster.bulk(
        rewrite(cluster.passages, row, source | indexed(id_of(source), passage, terms))
        for row, source, passage, terms in zip(
            rows, sources, passages, analyze(passages), strict=True
        )
    )
    return statuses.count(200)


async def check(cluster: Cluster) -> CheckReport:
    problems: list[str] = []
    passages = 0
    async for session in all_sessions(cluster):
        after = ""
        while documents := await listings.list_documents(cluster, session, after, PAGE_ROWS):
            after = documents[-1].address.document
            for document in documents:
                passages += document.current.passages
                if len(problems) < _MAX_PROBLEMS:
                    problems += await _check_document(cluster, document)
    return {"ok": not problems, "passages": passages, "problems": problems[:_MAX_PROBLEMS]}


async def _check_document(cluster: Cluster, document: Document) -> list[str]:
    problems = []
    for version in document.versions:
        if found := await _check_version(cluster, document, version):
            now = (await records.read_documents(cluster, [document.address])).get(document.address)
            if now and now.version(version.key):  # or else it was dropped during the check
                problems += found
    return problems


async def _check_version(cluster: Cluster, document: Document, version: Version) -> list[str]:
    bookkeeping, (session, name) = records.bookkeeping_in(document), document.address
    lanes = [lane for lane in bookkeeping.lanes if lane.version == version.key]
    listed = passages_in(list(without_holes(lanes, bookkeeping.holes)), [bookkeeping.session_key])
    kinds = {"passages": listed, "chunks": {"exists": {"field": "digest"}}}
    body = {
        "query": rows_in(lanes, [bookkeeping.session_key]),
        "size": 0,
        "aggs": {kind: {"filter": query} for kind, query in kinds.items()},
    }
    stored = (await cluster.search(cluster.passages, [session], body))["aggregations"]
    return [
        f"{session}/{name} counts {counted} {kind} and has {stored[kind]['doc_count']}."
        for kind, counted in (("passages", version.passages), ("chunks", version.chunk_ids.count))
        if counted != stored[kind]["doc_count"]
    ]
