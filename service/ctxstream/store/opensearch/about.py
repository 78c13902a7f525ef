"""What each index records about itself in its mapping's `_meta`: its format and its analyzer."""

from typing import NamedTuple

from ctxstream.errors import CannotStart
from ctxstream.store.migrations import StoredFormat
from ctxstream.store.opensearch.cluster import Cluster, Json
from ctxstream.text.analysis import ANALYZER_VERSION


class About(NamedTuple):
    format: StoredFormat
    analyzer: str
    """The version of the analyzer that made the terms. Only the passages index keeps it current."""


def of_new_index() -> Json:
    return _as_meta(About(StoredFormat(1), ANALYZER_VERSION))


async def read(cluster: Cluster) -> dict[str, About]:
    """By alias, for each index that exists. Another program's index is refused."""
    found = {}
    for alias in (cluster.passages, cluster.records):
        reply = await cluster.request("GET", f"/{alias}/_mapping", ignore_unavailable="true")
        for index in reply.values():
            if (meta := index["mappings"].get("_meta", {}).get("ctxstream")) is None:
                raise CannotStart(
                    "bad_database", f"{alias} is another program's index. Change the URL's prefix."
                )
            found[alias] = About(StoredFormat.decode(meta["format"]), meta.get("analyzer", ""))
    return found


async def write(cluster: Cluster, alias: str, about: About) -> None:
    await cluster.request("PUT", f"/{alias}/_mapping", {"_meta": _as_meta(about)})


async def index_is_current(cluster: Cluster) -> bool:
    """Whether every passage has the terms that this release's analyzer gives it."""
    return (await read(cluster))[cluster.passages].analyzer == ANALYZER_VERSION


async def save_index_current(cluster: Cluster) -> None:
    await _save_analyzer(cluster, ANALYZER_VERSION)


async def save_index_unfinished(cluster: Cluster) -> None:
    """No analyzer has this version, so any release that starts next finishes the reindexing."""
    await _save_analyzer(cluster, "unfinished")


async def _save_analyzer(cluster: Cluster, version: str) -> None:
    found = (await read(cluster))[cluster.passages]
    await write(cluster, cluster.passages, found._replace(analyzer=version))


def _as_meta(about: About) -> Json:
    return {"ctxstream": {"format": about.format.encode(), "analyzer": about.analyzer}}
