"""The exact ranking: read the records to learn which rows count, get statistics, then score."""

import asyncio
import time
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctxstream.errors import Unavailable
from ctxstream.model.document import Address
from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.model.replies import Note
from ctxstream.ranking.bm25 import Statistics
from ctxstream.ranking.filters import TreeFilter, all_admit
from ctxstream.ranking.plan import Plan, Ranked, Scored
from ctxstream.settings import Limits
from ctxstream.store.candidates import CANDIDATE, UNCOUNTED, Candidates, Seen, Wanted
from ctxstream.store.opensearch import queries, vocabulary
from ctxstream.store.opensearch.analysed import Counted
from ctxstream.store.opensearch.clauses import (
    all_of,
    any_of,
    none_of,
    numbered,
    passages_in,
    rows_in,
    with_scores,
    without_blanks,
)
from ctxstream.store.opensearch.cluster import PAGE_ROWS, Cluster, Json
from ctxstream.store.opensearch.filters import Narrowing, Undecided, all_pages, covered_documents
from ctxstream.store.opensearch.records import Lane
from ctxstream.store.opensearch.reindexing import Reindexing
from ctxstream.store.opensearch.rows import BY_ARRIVAL, ONLY_SORT_VALUES, WITHOUT_TERMS, passage_of
from ctxstream.store.opensearch.views import (
    View,
    Views,
    current_lanes,
    for_each_session,
    searchable_rows,
)
from ctxstream.store.protocol import prefix_too_broad, too_slow
from ctxstream.text.query import Feature, are_repetitive, in_both_fields

_WINDOW_ROWS = 10_000
"""OpenSearch's limit on `from + size`."""
_CATCHING_UP = "It is catching up: try again when the session's `unindexed` has fallen."
_INDEX_BEHIND: Note = {
    "code": "index_behind",
    "message": "Some passages may be missing, or match by mistake, because the index is far behind"
    f" after an upgrade. {_CATCHING_UP}",
}


@dataclass(frozen=True, slots=True)
class Searcher:
    cluster: Cluster
    views: Views
    shards: vocabulary.Shards
    reindexing: Reindexing
    limits: Limits

    async def rank(self, plan: Plan) -> Ranked:
        search, ranked = await self._begin(plan, self.limits.search_timeout_s)
        if search.has_rows:
            ranked.hits, ranked.matches = await search.page(ranked.statistics)
        if not search.outdated.is_whole:
            ranked.notes = [_INDEX_BEHIND]
        return ranked

    async def candidates(self, wanted: Wanted) -> Candidates:
        search, ranked = await self._begin(wanted.plan, self.limits.scan_timeout_s)
        if not search.outdated.is_whole:  # a watch by line would never come back to what it missed
            raise Unavailable(
                "search_timeout",
                "The search cannot end within limits.scan_timeout_s, because the index is far"
                f" behind after an upgrade. {_CATCHING_UP}",
            )
        found = Candidates(np.empty(0, CANDIDATE), {}, ranked)
        seen = wanted.unseen_at
        if seen is not None and search.views:
            lanes = frozenset(search.views[0].searchable)
            found.seen = Seen(frozenset(lane.version for lane in lanes), lanes)
        if search.has_rows:
            search.plan = wanted.plan_given(ranked.statistics)
            found.rows = await search.listing(ranked.statistics, (seen and seen.extent) or ())
            versions = set(found.rows["version"].tolist())
            for view in search.views:
                for key in versions.intersection(view.owners):
                    found.addresses[key] = Address(view.session, view.owners[key].name)
        return found

    async def term_frequencies(
        self, sessions: Sequence[str], terms: Collection[bytes]
    ) -> dict[bytes, int]:
        in_index = partial(
            vocabulary.term_frequencies, self.cluster, self.views, self.shards, sessions, terms
        )
        if not self.reindexing.is_running:
            return await in_index()
        plan = Plan(tuple(sessions), None, limit=0)
        search, _ = await self._open(plan, in_both_fields(terms), self.limits.search_timeout_s)
        found = await in_index()  # second, so that it has all that was reindexed meanwhile
        return await search.term_frequencies(found) if search.outdated else found

    async def _open(
        self, plan: Plan, features: Sequence[Feature], timeout_s: float
    ) -> tuple["_Search", tuple[str, ...]]:
        """A search that can ask about these features, and the sessions that do not exist."""
        deadline = time.monotonic() + timeout_s
        found = await for_each_session(self.views.of, plan.sessions)
        views, began = [view for view in found if view.key], time.monotonic()
        outdated = await self.reindexing.count_in_outdated(views, features, timeout_s)
        deadline += time.monotonic() - began  # that has its own time limit
        absent = tuple(view.session for view in found if not view.key)
        return _Search(self.cluster, views, plan, outdated, deadline), absent

    async def _begin(self, plan: Plan, timeout_s: float) -> tuple["_Search", Ranked]:
        """A search that is ready to run, and its answer without the hits."""
        features = plan.query.features if plan.query else []
        search, absent = await self._open(plan, features, timeout_s)
        ranked = Ranked(
            hits=[],
            matches=0,
            statistics=Statistics(),
            complete=all(document.is_complete for document in search.covered),
            absent_sessions=absent,
        )
        if search.has_rows:
            ranked.statistics, ranked.newest_us = await search.statistics()
            for feature, count in ranked.statistics.frequencies.items():
                if feature.may_be_too_broad and count > self.limits.max_prefix_matches:
                    raise prefix_too_broad(feature, self.limits.max_prefix_matches)
        return search, ranked


@dataclass
class _Search:
    cluster: Cluster
    views: list[View]
    plan: Plan
    outdated: Counted
    """The passages whose terms in the index are not to be used."""
    deadline: float

    def __post_init__(self) -> None:
        self._keys = [view.key for view in self.views if view.key]
        self.has_rows = any(view.searchable for view in self.views)
        self._with_unlisted = searchable_rows(self.views)
        self._searchable = without_blanks(self._with_unlisted)
        ranges = self.outdated.ranges()
        self._indexed = none_of(rows_in(ranges, self._keys)) if ranges else all_of()
        self.covered = covered_documents(self.views, self.plan.filters)

    async def statistics(self) -> tuple[Statistics, int]:
        """The statistics, and the time of the latest arrival.

        The totals have a request of their own, the same for every query, so the cluster caches it.
        """
        sums = {name: {"sum": {"field": name}} for name in ("content_length", "title_length")}
        body = {"query": self._searchable, "size": 0, "track_total_hits": True}
        body["aggs"] = {
            "indexed": {"filter": self._indexed, "aggs": sums},
            "newest_us": {"max": {"field": "arrived_us"}},
        }
        reply, frequencies = await asyncio.gather(self._ask(body), self._frequencies())
        totals = reply["aggregations"]
        length, title_length = (int(totals["indexed"][name]["value"]) for name in sums)
        statistics = Statistics(reply["hits"]["total"]["value"], length, title_length, frequencies)
        self.outdated.add_to(statistics)
        return statistics, int(totals["newest_us"]["value"] or 0)

    async def page(self, statistics: Statistics) -> tuple[list[Scored], int]:
        """The hits, and how many passages match."""
        query, undecided = await self._query(statistics)
        body = {"query": query, "sort": queries.sorting(self.plan.order)}
        if undecided:
            return await self._page_by_scan(body, undecided)
        return await self._page_by_offset(body)

    async def listing(self, statistics: Statistics, skipped: Collection[Lane]) -> NDArray[Any]:
        """A `CANDIDATE` for each passage that matches, other than those in these lanes."""
        query, undecided = await self._query(statistics, needs_scores=False)
        query = all_of(query, none_of(rows_in(skipped, self._keys))) if skipped else query
        body: Json = {"query": query, "sort": [*BY_ARRIVAL, *PassageId._fields]}
        body |= {"_source": WITHOUT_TERMS} if undecided else ONLY_SORT_VALUES
        parts = [np.empty(0, CANDIDATE)]
        async for rows in all_pages(self._ask, body, PAGE_ROWS if undecided else _WINDOW_ROWS):
            rows = await self._admitted(rows, undecided) if undecided else rows
            values = (row["sort"] for row in rows)
            parts.append(np.array([(*id, at, UNCOUNTED) for at, _, *id in values], CANDIDATE))
        return np.concatenate(parts)

    async def term_frequencies(self, in_index: Collection[bytes]) -> dict[bytes, int]:
        """Of the terms in `outdated` or `in_index`. The latter may be only in outdated rows."""
        features = in_both_fields(in_index)
        counts = await self._count(all_of(), map(queries.having, features))
        found: Counter[bytes] = Counter()
        for feature, count in [
            *zip(features, counts, strict=True),
            *self.outdated.frequencies().items(),
        ]:
            found[feature.terms[0]] += count
        return +found

    async def _query(
        self, statistics: Statistics, needs_scores: bool = True
    ) -> tuple[Json, list[Undecided]]:
        """The plan's query, and the filters that it leaves undecided."""
        plan, narrowing = self.plan, Narrowing(self._ask, self._with_unlisted)
        scope = self._searchable
        if len(self.covered) < sum(len(view.documents) for view in self.views):
            lanes = [lane for document in self.covered for lane in current_lanes(document)]
            scope = passages_in(lanes, self._keys)
        clauses, undecided = await narrowing.of(plan.filters)
        filters = [scope, *clauses]
        if not plan.query:
            return all_of(*filters), undecided
        if not self.outdated:
            return queries.scoring(plan.query, plan.bm25, statistics, filters), undecided
        # The cluster still filters, orders and pages the matches that were found here.
        numbers, scores = self.outdated.matches(plan.query, plan.bm25, statistics)
        either = any_of(
            queries.scoring(plan.query, plan.bm25, statistics, [self._indexed]),
            with_scores(numbers, scores) if needs_scores else numbered(numbers),
        )
        return {"bool": {"must": either, "filter": filters}}, undecided

    async def _page_by_offset(self, body: Json) -> tuple[list[Scored], int]:
        """For a query that matches exactly what the filters admit: the cluster counts and skips."""
        plan = self.plan
        body = body | {"track_total_hits": True}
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

    async def _page_by_scan(
        self, body: Json, undecided: list[Undecided]
    ) -> tuple[list[Scored], int]:
        """Read all candidates in order, count those that the filters admit, and keep the page."""
        page = range(self.plan.offset, self.plan.offset + self.plan.limit)
        hits, matches = [], 0
        async for rows in all_pages(self._ask, body | {"_source": WITHOUT_TERMS}):
            for row in await self._admitted(rows, undecided):
                if matches in page:
                    hits.append(self._scored(row))
                matches += 1
        return hits, matches

    async def _admitted(self, rows: list[Json], undecided: list[Undecided]) -> list[Json]:
        passages = list(map(self._stored, rows))
        needs_ancestors = any(isinstance(rule, TreeFilter) for rule in undecided)
        narrowing = Narrowing(self._ask, self._with_unlisted)
        nodes_at = await narrowing.ancestors_of(passages if needs_ancestors else [])
        admitted = []
        for row, stored in zip(rows, passages, strict=True):
            self._check_deadline()
            if all_admit(undecided, stored, nodes_at):
                admitted.append(row)
        return admitted

    async def _frequencies(self) -> dict[Feature, int]:
        features = await self._possible(self.plan.query.features if self.plan.query else [])
        if not features:
            return {}
        counts = await self._count(queries.having_any(features), map(queries.having, features))
        return {feature: count for feature, count in zip(features, counts, strict=True) if count}

    async def _possible(self, features: list[Feature]) -> list[Feature]:
        """Leave out repetitive phrases, which are slow to match, if no passage has their words."""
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
        body = {"query": all_of(self._searchable, self._indexed, among), "size": 0}
        body["aggs"] = {"each": {"filters": {"filters": filters}}}
        buckets = (await self._ask(body))["aggregations"]["each"]["buckets"]
        return [bucket["doc_count"] for bucket in buckets]

    def _stored(self, hit: Json) -> StoredPassage:
        source = hit["_source"]
        view = next(view for view in self.views if view.key == source["session_key"])
        return passage_of(source, view.session, view.owners[source["version"]].name)

    def _scored(self, hit: Json) -> Scored:
        stored = self._stored(hit)
        return Scored(hit["sort"][0 if self.plan.order.by == "score" else 1], stored)

    def _check_deadline(self) -> None:
        if time.monotonic() > self.deadline:
            raise too_slow()

    async def _ask(self, body: Json) -> Json:
        self._check_deadline()
        sessions = [view.session for view in self.views]
        return await self.cluster.search(self.cluster.passages, sessions, body)
