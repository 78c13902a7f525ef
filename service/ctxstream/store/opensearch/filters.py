"""A plan's filters as clauses that narrow down the candidates.

What a filter means is in ranking/filters.py. A filter that has no exact clause here is left
undecided, and search.py calls its `admits` on each candidate.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ctxstream.model.passage import StoredPassage, load_passage
from ctxstream.ranking.filters import (
    DecidedByDocument,
    DocumentState,
    Filter,
    HasId,
    HasKind,
    HasMeta,
    HasRole,
    InDocuments,
    Node,
    NodeLookup,
    PassageFilter,
    TreeFilter,
    Under,
)
from ctxstream.store.opensearch import filter_hashes
from ctxstream.store.opensearch.clauses import all_of, any_of, none_of, term
from ctxstream.store.opensearch.cluster import PAGE_ROWS, Json
from ctxstream.store.opensearch.filter_hashes import tag
from ctxstream.store.opensearch.queries import tagged
from ctxstream.store.opensearch.records import ROW_NUMBER
from ctxstream.store.opensearch.views import Summary, View

Ask = Callable[[Json], Awaitable[Json]]
"""Sends a search to the passages index, unless the search's time is up."""
Undecided = PassageFilter | TreeFilter

_BUCKETS_A_REQUEST = 10_000
_TERMS_A_CLAUSE = 2**16


class Narrowed(NamedTuple):
    clauses: list[Json]
    """Together they match every passage that the filter admits."""
    is_exact: bool
    """Whether they match no other."""


def covered_documents(views: Iterable[View], filters: Sequence[Filter]) -> list[Summary]:
    """The documents that the search covers, by their cached records."""
    documents = [document for view in views for document in view.documents]
    rules = [rule for rule in filters if isinstance(rule, DecidedByDocument)]
    for rule in rules:
        if isinstance(rule, InDocuments):
            documents = [d for d in documents if rule.admits_name(d.name)]
        else:
            documents = [d for d in documents if rule.admits(DocumentState(d.name, d.is_complete))]
    return documents


@dataclass(frozen=True, slots=True)
class Narrowing:
    ask: Ask
    searchable: Json
    """Matches all searchable passages of the sessions, and the unlisted ones between them."""

    async def of(self, filters: Iterable[Filter]) -> tuple[list[Json], list[Undecided]]:
        """Clauses for the filters, and those filters that the clauses leave undecided."""
        clauses: list[Json] = []
        undecided: list[Undecided] = []
        for rule in filters:
            if not isinstance(rule, DecidedByDocument):
                narrowed = await self._narrow(rule)
                clauses += narrowed.clauses
                if not narrowed.is_exact:
                    undecided.append(rule)
        return clauses, undecided

    async def _narrow(self, rule: PassageFilter | TreeFilter) -> Narrowed:
        match rule:
            case HasRole(role):
                return Narrowed([term("tags", tag("role", role))], True)
            case HasKind(kind):
                return Narrowed([term("tags", tag("kind", kind))], True)
            case HasId(ids):
                tags = list(map(filter_hashes.id_tag, ids))
                starts = range(0, len(tags), _TERMS_A_CLAUSE)
                return Narrowed(
                    [any_of(*(tagged(tags[n : n + starts.step]) for n in starts))], True
                )
            case HasMeta(values):
                return Narrowed([_having_meta(*pair) for pair in values.items()], True)
            case Under() if not any(map(filter_hashes.is_too_deep, rule.pointers)):
                return Narrowed([tagged(await self._tags_under(rule))], True)
        return Narrowed([], False)

    async def _tags_under(self, rule: Under) -> set[str]:
        found = {tag("node_id", name) for name in rule.names}
        if rule.descendants:
            found |= {tag("parent_link", name) for name in rule.names}
            level = found
            while level := await self._children_tags(level) - found:
                found |= level
        found.update(map(filter_hashes.id_tag, rule.passages))
        for pointer in rule.pointers:
            found.update(filter_hashes.pointer_tags(pointer))
        return found

    async def _children_tags(self, level: set[str]) -> set[str]:
        """Tags that match the children of the nodes that have one of the tags in `level`."""
        found: set[str] = set()
        each: Json = {
            "size": _BUCKETS_A_REQUEST,
            "sources": [{"tag": {"terms": {"field": "children_tag"}}}],
        }
        query = all_of(self.searchable, tagged(level))
        while True:
            body = {"query": query, "size": 0, "aggs": {"each": {"composite": each}}}
            buckets = (await self.ask(body))["aggregations"]["each"]["buckets"]
            found.update(bucket["key"]["tag"] for bucket in buckets)
            if len(buckets) < _BUCKETS_A_REQUEST:
                return found
            each["after"] = buckets[-1]["key"]

    async def ancestors_of(self, passages: Iterable[StoredPassage]) -> NodeLookup:
        """Fetch all ancestors of the passages, a level at a time, for a `TreeFilter` to look up."""
        nodes: dict[tuple[int, str | None], set[Node]] = defaultdict(set)
        level = {(stored.id.version, stored.passage.parent_link) for stored in passages}
        while level := {key for key in level if key[1] is not None and key not in nodes}:
            nodes.update({key: set() for key in level})
            tags = tagged(tag("link", link, version) for version, link in level)
            body = {"query": all_of(self.searchable, tags), "sort": [ROW_NUMBER]}
            level = set()
            async for rows in all_pages(self.ask, body | {"_source": ["version", "details"]}):
                for source in (row["_source"] for row in rows):
                    version, found = source["version"], load_passage("", source["details"])
                    nodes[version, found.link].add(
                        Node(found.node_id, found.link, found.parent_link)
                    )
                    level.add((version, found.parent_link))
        return lambda version, link: nodes[version, link]


def _having_meta(key: str, value: Any) -> Json:
    if value is None:
        return none_of(term("tags", tag("key", key)))
    return term("tags", filter_hashes.meta_tag(key, value))


async def all_pages(ask: Ask, body: Json, size: int = PAGE_ROWS) -> AsyncIterator[list[Json]]:
    """Every hit of a search whose `sort` leaves no ties, a page at a time."""
    body = body | {"size": size, "track_total_hits": False}
    while rows := (await ask(body))["hits"]["hits"]:
        yield rows
        if len(rows) < size:
            return
        body["search_after"] = rows[-1]["sort"]
