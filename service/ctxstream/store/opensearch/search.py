"""The exact ranking: the records say which rows count, then statistics, then scores."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass

from ctxstream.ranking.bm25 import Statistics
from ctxstream.ranking.plan import Filter, Plan, Ranked, Scored
from ctxstream.settings import Limits
from ctxstream.store.opensearch import filter_hashes, queries
from ctxstream.store.opensearch.clauses import all_of, passages_in
from ctxstream.store.opensearch.cluster import Cluster, Json
from ctxstream.store.opensearch.rows import WITHOUT_TERMS, passage_of
from ctxstream.store.opensearch.views import Summary, View, Views, current_lanes
from ctxstream.store.protocol import prefix_too_broad, too_slow
from ctxstream.text.query import Feature, are_repetitive

_WINDOW_ROWS = 10_000
"""The most hits that OpenSearch goes through for one request."""
_SESSIONS_AT_ONCE = 8


async def rank(cluster: Cluster, views: Views, limits: Limits, plan: Plan) -> Ranked:
    deadline = time.monotonic() + limits.search_timeout_s
    found: list[View] = []
    for start in range(0, len(plan.sessions), _SESSIONS_AT_ONCE):
        found += await asyncio.gather(
            *map(views.of, plan.sessions[start : start + _SESSIONS_AT_ONCE])
        )
    search = _Search(cluster, [view for view in found if view.key], plan, deadline)
    ranked = Ranked(
        hits=[],
        matches=0,
        statistics=Statistics(),
        complete=all(document.is_complete for document in search.chosen_documents()),
        absent_sessions=tuple(view.session for view in found if not view.key),
    )
    if any(view.searchable for view in search.views):
        ranked.statistics, ranked.newest_us = await search.statistics()
        for feature, count in ranked.statistics.frequencies.items():
            if feature.is_prefix and count > limits.max_prefix_matches:
                raise prefix_too_broad(feature, limits.max_prefix_matches)
        ranked.hits, ranked.matches = await search.page(ranked.statistics)
    return ranked


@dataclass
class _Search:
    cluster: Cluster
    views: list[View]
    plan: Plan
    deadline: float

    def __post_init__(self) -> None:
        self._keys = [view.key for view in self.views if view.key]
        lanes = [lane for view in self.views for lane in view.searchable]
        self._searchable = passages_in(lanes, self._keys)

    def chosen_documents(self) -> list[Summary]:
        names, complete_only = set(self.plan.filter.documents), self.plan.filter.complete_only
        return [
            document
            for view in self.views
            for document in view.documents
            if (not names or document.name in names) and (document.is_complete or not complete_only)
        ]

    async def statistics(self) -> tuple[Statistics, int]:
        """With the latest arrival. Totals are asked for apart, so that the cluster caches them."""
        sums = {name: {"sum": {"field": name}} for name in ("content_length", "title_length")}
        body = {"query": self._searchable, "size": 0, "track_total_hits": True}
        body["aggs"] = sums | {"newest_us": {"max": {"field": "arrived_us"}}}
        reply, frequencies = await asyncio.gather(self._ask(body), self._frequencies())
        totals = {name: int(each["value"] or 0) for name, each in reply["aggregations"].items()}
        passages = reply["hits"]["total"]["value"]
        lengths = totals["content_length"], totals["title_length"]
        return Statistics(passages, *lengths, frequencies), totals["newest_us"]

    async def page(self, statistics: Statistics) -> tuple[list[Scored], int]:
        """The hits, and how many passages match."""
        plan, filters = self.plan, await self._filters(self.plan.filter)
        if plan.query:
            query = queries.scoring(plan.query, plan.bm25, statistics, filters)
        else:
            query = all_of(*filters)
        body = {"query": query, "sort": queries.sorting(plan.order), "track_total_hits": True}
        offset = plan.offset
        is_deep = offset + plan.limit > _WINDOW_ROWS
        while is_deep and offset:
            size = min(offset, _WINDOW_ROWS)
            skipped = (await self._ask(body | {"size": size, "_source": False}))["hits"]
            if skipped["total"]["value"] <= plan.offset or not skipped["hits"]:
                return [], skipped["total"]["value"]
            body["search_after"] = skipped["hits"][-1]["sort"]
            offset -= size
        body |= {"from": offset, "size": plan.limit, "_source": WITHOUT_TERMS}
        found = (await self._ask(body))["hits"]
        return [self._scored(hit) for hit in found["hits"]], found["total"]["value"]

    async def _frequencies(self) -> dict[Feature, int]:
        features = await self._possible(self.plan.query.features if self.plan.query else [])
        if not features:
            return {}
        counts = await self._count(queries.having_any(features), map(queries.having, features))
        return {feature: count for feature, count in zip(features, counts, strict=True) if count}

    async def _possible(self, features: list[Feature]) -> list[Feature]:
        """Without the repetitive phrases that no passage has enough words for."""
        if not are_repetitive(features):
            return features
        phrases = [f for f in features if len(set(f.terms)) < len(f.terms) and not f.is_prefix]
        counts = await self._count(all_of(), map(queries.having_words_of, phrases))
        absent = {phrase for phrase, count in zip(phrases, counts, strict=True) if not count}
        return [feature for feature in features if feature not in absent]

    async def _count(self, among: Json, clauses: Iterable[Json]) -> list[int]:
        """How many passages each clause matches."""
        if not (filters := list(clauses)):
            return []
        body = {"query": all_of(self._searchable, among), "size": 0}
        body["aggs"] = {"each": {"filters": {"filters": filters}}}
        buckets = (await self._ask(body))["aggregations"]["each"]["buckets"]
        return [bucket["doc_count"] for bucket in buckets]

    async def _filters(self, wanted: Filter) -> list[Json]:
        scope = self._searchable
        if wanted.documents or wanted.complete_only:
            lanes = [lane for each in self.chosen_documents() for lane in current_lanes(each)]
            scope = passages_in(lanes, self._keys)
        filters = [scope, *queries.passing(wanted)]
        if wanted.under:
            filters.append(queries.tagged(await self._tags_under(wanted)))
        return filters

    async def _tags_under(self, wanted: Filter) -> set[str]:
        found = {filter_hashes.tag("node_id", name) for name in wanted.under}
        if wanted.descendants:
            # Children are looked up by name too, since an exporter need not have sent their parent.
            found |= {filter_hashes.tag("parent_link", name) for name in wanted.under}
            level = found
            while level := await self._children_tags(level) - found:
                found |= level
        for pointer in wanted.under:
            if pointer.startswith("/"):
                found.update(filter_hashes.pointer_tags(pointer))
        return found

    async def _children_tags(self, level: set[str]) -> set[str]:
        """The tags that the children of these nodes have."""
        found: set[str] = set()
        each: Json = {
            "size": _WINDOW_ROWS,
            "sources": [{"tag": {"terms": {"field": "children_tag"}}}],
        }
        query = all_of(self._searchable, queries.tagged(level))
        while True:
            body = {"query": query, "size": 0, "aggs": {"each": {"composite": each}}}
            buckets = (await self._ask(body))["aggregations"]["each"]["buckets"]
            found.update(bucket["key"]["tag"] for bucket in buckets)
            if len(buckets) < _WINDOW_ROWS:
                return found
            each["after"] = buckets[-1]["key"]

    def _scored(self, hit: Json) -> Scored:
        source = hit["_source"]
        view = next(view for view in self.views if view.key == source["session_key"])
        stored = passage_of(source, view.session, view.owners[source["version"]].name)
        return Scored(hit["sort"][0 if self.plan.order == "score" else 1], stored)

    async def _ask(self, body: Json) -> Json:
        if time.monotonic() > self.deadline:
            raise too_slow()
        sessions = [view.session for view in self.views]
        return await self.cluster.search(self.cluster.passages, sessions, body)
