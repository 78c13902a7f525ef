"""The migrations of the two indexes, and how one is run so that any front end can finish it.

To change the format, append a function to `MIGRATIONS`. A front end checks the format only when it
starts, so those of an older release must be stopped before an upgrade.
"""

from collections.abc import Awaitable, Callable

from ctxstream.errors import Unavailable
from ctxstream.settings import OpenSearchSettings
from ctxstream.store.migrations import StoredFormat, require_known, run_due
from ctxstream.store.opensearch import about
from ctxstream.store.opensearch.cluster import REPLICATION_TYPE, Cluster, Json

Migration = Callable[[Cluster, OpenSearchSettings], Awaitable[None]]
"""Does all the work of one format change, and must be safe to repeat.

There is no transaction and no lock. After an interruption it runs again from its start, and several
front ends may run it at once, a slow one even while the others already serve. So it selects the
rows that still have the old form, and changes each with `rewrite`, which is a compare-and-set.
"""

_KEY = {"type": "keyword", "doc_values": False}
_NAME = {"type": "keyword"}
_NUMBER = {"type": "long"}
_COLUMN = {"type": "long", "index": False}
_TERMS = {"type": "text", "analyzer": "spaces", "similarity": "count", "norms": False}

# A session row, a document's record or a tombstone. See records.py.
_RECORDS: Json = {
    "properties": {
        "kind": _NAME,
        "session": _NAME,
        "session_key": _NAME,
        "name": _NAME,
        "stamp": _COLUMN,
        "updated_us": _NUMBER,
        "open_since_us": _NUMBER,
        "passages": _COLUMN,
        "bytes": _COLUMN,
        "unfinished": _COLUMN,
    }
}

# A passage (rows.py) or a cleanup task (cleanup_tasks.py). No client's data becomes a field name.
_PASSAGES: Json = {
    "properties": {
        "lane": _NUMBER,
        "mark": _NUMBER,  # the row number
        "session_key": _KEY,
        "written_us": _COLUMN,
        "version": _NUMBER,
        "place": _NUMBER,
        "part": _NUMBER,
        "digest": _COLUMN,
        "is_blank": {"type": "boolean"},
        "arrived_us": _NUMBER,
        "weight": {"type": "double", "index": False},
        "content_length": _COLUMN,
        "title_length": _COLUMN,
        "content_terms": _TERMS,
        "title_terms": _TERMS,
        "tags": _KEY,
        "children_tag": {"type": "keyword", "index": False},
        "meta_order": {"type": "keyword", "index": False},
        "due_us": _NUMBER,
    },
}

# Terms arrive analysed, and a term query scores the bare count, which queries.py turns into BM25.
_PASSAGE_SETTINGS: Json = {
    "analysis": {
        "analyzer": {"spaces": {"tokenizer": "spaces"}},
        "tokenizer": {"spaces": {"type": "whitespace", "max_token_length": 8000}},
    },
    "similarity": {"count": {"type": "scripted", "script": {"source": "return doc.freq;"}}},
    "max_terms_count": 2**22,
}


async def _create_indexes(cluster: Cluster, settings: OpenSearchSettings) -> None:
    found = await about.read(cluster)
    if cluster.passages not in found:
        await _create_index(cluster, cluster.passages, _PASSAGES, _PASSAGE_SETTINGS, settings)
    if cluster.records not in found:
        await _create_index(cluster, cluster.records, _RECORDS, {}, settings)
    # Until its replicas have started, a new index would acknowledge with one copy.
    await cluster.request(
        "GET",
        f"/_cluster/health/{cluster.records},{cluster.passages}",
        wait_for_status="yellow",
        wait_for_no_initializing_shards="true",
        timeout="5s",
    )


async def _create_index(
    cluster: Cluster, alias: str, mappings: Json, extra_settings: Json, settings: OpenSearchSettings
) -> None:
    body: Json = {
        "aliases": {alias: {}},
        "mappings": {"dynamic": False, "_meta": about.of_new_index(), **mappings},
        "settings": {
            "number_of_shards": settings.shards,
            "auto_expand_replicas": f"0-{settings.replicas}",  # as many as the nodes can hold
            "refresh_interval": "30s",  # every write refreshes its own shard
            **extra_settings,
        },
    }
    # With document replication, a write is searchable on every copy once it is acknowledged.
    pinned = body | {"settings": body["settings"] | {REPLICATION_TYPE: "DOCUMENT"}}
    for wanted in (pinned, body):  # a cluster may allow only its own type
        try:
            await cluster.request("PUT", f"/{alias}-1", wanted)
            return
        except Unavailable as error:
            if alias in await about.read(cluster):  # another front end was first
                return
            if wanted is body or error.code != "store_failed":
                raise


async def _add_spool(cluster: Cluster, settings: OpenSearchSettings) -> None:
    """Records and passages gain fields in format 2. Those of format 1 load without them."""
    mapping = {"properties": {"spool_bytes": _NUMBER}}
    await cluster.request("PUT", f"/{cluster.records}/_mapping", mapping)


async def _allow_documents(cluster: Cluster, settings: OpenSearchSettings) -> None:
    """Format 3 has the same mappings, but fields such as `page` that format 2 could not load."""


MIGRATIONS: list[Migration] = [_create_indexes, _add_spool, _allow_documents]
"""Item n makes format n + 1 from format n. A released migration never changes."""


async def migrate(cluster: Cluster, settings: OpenSearchSettings) -> None:
    """Bring both indexes to the latest format."""

    async def run(migration: Migration, target: int) -> None:
        await _advance_format(cluster, StoredFormat(target - 1, is_migrating=True))
        await migration(cluster, settings)
        await _advance_format(cluster, StoredFormat(target))

    name = f"{cluster.records} and {cluster.passages}"
    await run_due(name, MIGRATIONS, lambda: _read_format(cluster), run)


async def _read_format(cluster: Cluster) -> StoredFormat:
    """The format of the index that is further behind. It is 0 if either is missing."""
    found = await _read_known(cluster)
    return min(each.format for each in found.values()) if len(found) == 2 else StoredFormat(0)


async def _advance_format(cluster: Cluster, reached: StoredFormat) -> None:
    """Store `reached` in each index that is not further already.

    `_meta` has no compare-and-set, so a slow front end can still overwrite a faster one's format.
    Among front ends of one release, that only makes a migration run again.
    """
    for alias, found in (await _read_known(cluster)).items():
        if found.format < reached:
            await about.write(cluster, alias, found._replace(format=reached))


async def _read_known(cluster: Cluster) -> dict[str, about.About]:
    found = await about.read(cluster)
    for alias, each in found.items():
        require_known(alias, each.format, len(MIGRATIONS))
    return found
