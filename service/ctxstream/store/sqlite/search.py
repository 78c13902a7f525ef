"""The exact ranking: postings from FTS5 and the tail, scores from NumPy, on one snapshot."""

import heapq
from collections.abc import Iterable
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from ctxstream.errors import TooLarge
from ctxstream.ranking.bm25 import Floats, Statistics, best_first
from ctxstream.ranking.matching import Mask, meeting
from ctxstream.ranking.plan import Plan, Ranked, Scored
from ctxstream.settings import Settings
from ctxstream.store.candidates import Wanted
from ctxstream.store.sqlite import filters
from ctxstream.store.sqlite.database import Db
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.meta_columns import MetaColumns, metas
from ctxstream.store.sqlite.postings import Postings, PostingsCache
from ctxstream.store.sqlite.tails import Tails
from ctxstream.store.sqlite.view_cache import ViewCache
from ctxstream.store.sqlite.views import MAX_LARGE_BYTES, Rows, View
from ctxstream.text.query import AllOf, Feature, Group, Query, leaves_of

# A search within all these limits takes a millisecond or two, and may run on the event loop.
_QUICK_HITS, _QUICK_FEATURES, _QUICK_ROWS = 20, 64, 300_000
_QUICK_OPERANDS = 8


class _Candidate(NamedTuple):
    sort_key: tuple[Any, ...]
    score: float
    view: int
    row: int


class Matching(NamedTuple):
    """All rows of a view that match a plan."""

    view: View
    postings: dict[Feature, Postings]
    rows: Rows


class Searcher:
    """Ranks passages. Its methods run on several threads, which share its caches."""

    def __init__(self, settings: Settings, views: ViewCache, tails: Tails) -> None:
        cache_bytes, limits = settings.store.cache_bytes, settings.limits
        self._views = views
        self._postings = PostingsCache(tails, cache_bytes // 2, limits.max_prefix_matches)
        self._meta = MetaColumns(cache_bytes // 4)

    def rank(self, db: Db, plan: Plan, deadline: Deadline) -> Ranked:
        views, postings, absent = self._read_postings(db, plan, deadline)
        ranked = _rank(db, plan, views, postings, self._meta, deadline)
        ranked.absent_sessions = absent
        return ranked

    def all_matching(
        self, db: Db, wanted: Wanted, deadline: Deadline
    ) -> tuple[Ranked, list[Matching]]:
        """An answer without hits, and each session's candidates."""
        views, postings, absent = self._read_postings(db, wanted.plan, deadline)
        statistics = _statistics(views, postings)
        plan, found = wanted.plan_given(statistics), []
        for view, its_postings in zip(views, postings, strict=True):
            scores = _score(view, plan, its_postings, statistics, deadline)
            rows = _admitted(db, view, plan, scores, self._meta, deadline)
            found.append(Matching(view, its_postings, rows))
        is_complete = all(filters.is_complete(db, view, plan.filters) for view in views)
        return Ranked([], 0, statistics, is_complete, absent_sessions=absent), found

    def _read_postings(
        self, db: Db, plan: Plan, deadline: Deadline
    ) -> tuple[list[View], list[dict[Feature, Postings]], tuple[str, ...]]:
        """The sessions' views, their postings, and the sessions that do not exist."""
        found = {session: self._views.of(db, session, deadline) for session in plan.sessions}
        views = [view for view in found.values() if view]
        features = plan.query.features if plan.query else []
        postings = [self._postings.of(db, view, features, deadline) for view in views]
        return views, postings, tuple(session for session, view in found.items() if not view)

    def rank_if_quick(self, db: Db, plan: Plan) -> Ranked | None:
        """Rank a small, fully cached search, for which a thread would cost as much; else None.

        This runs on the event loop, so a search that might be slow must return None.
        """
        if plan.order.by != "score" or plan.offset + plan.limit > _QUICK_HITS:
            return None
        if (cached := self._cached_postings(db, plan)) is None:
            return None
        try:
            return _rank(
                db, plan, [cached[0]], [cached[1]], self._meta, Deadline(), max_large_bytes=-1
            )
        except TooLarge:
            return None

    def has_few_cached_matches(self, db: Db, plan: Plan, most: int) -> bool:
        """Whether `all_matching` would be quick enough for the event loop."""
        cached = self._cached_postings(db, plan)
        return cached is not None and sum(len(each.rows) for each in cached[1].values()) <= most

    def _cached_postings(self, db: Db, plan: Plan) -> tuple[View, dict[Feature, Postings]] | None:
        """For a small search of one session with no filters, if they are all in memory."""
        if plan.filters or len(plan.sessions) != 1 or not plan.query:
            return None
        if plan.query.is_boolean and not _is_simple(plan.query):
            return None
        features = plan.query.features
        view = self._views.cached(db, plan.sessions[0])
        if view is None or len(features) > _QUICK_FEATURES:
            return None
        postings = self._postings.cached(view, features)
        if (
            postings is None
            or view.size + sum(len(p.rows) for p in postings.values()) > _QUICK_ROWS
        ):
            return None
        return view, postings


def _is_simple(query: Query) -> bool:
    """Each operand takes a pass over all rows, and with a negation they may all match."""
    return not query.negated and len(list(leaves_of(query.required))) <= _QUICK_OPERANDS


def _rank(
    db: Db,
    plan: Plan,
    views: list[View],
    postings: list[dict[Feature, Postings]],
    meta: MetaColumns,
    deadline: Deadline,
    max_large_bytes: int = MAX_LARGE_BYTES,
) -> Ranked:
    statistics = _statistics(views, postings)
    matches = 0
    best: list[_Candidate] = []
    for index, view in enumerate(views):
        scores = _score(view, plan, postings[index], statistics, deadline)
        count, rows = _matches(db, view, plan, scores, meta, deadline)
        matches += count
        best += _best(db, view, index, rows, scores[rows], plan)
    page = sorted(best)[plan.offset : plan.offset + plan.limit]

    stored = {}
    for index in {candidate.view for candidate in page}:
        rows = np.array([candidate.row for candidate in page if candidate.view == index])
        stored[index] = iter(views[index].fetch(db, rows, True, max_large_bytes))
    return Ranked(
        hits=[Scored(candidate.score, next(stored[candidate.view])) for candidate in page],
        matches=matches,
        statistics=statistics,
        complete=all(filters.is_complete(db, view, plan.filters) for view in views),
        newest_us=max((int(view["arrived_us"][-1]) for view in views if view.size), default=0),
    )


def _statistics(views: list[View], postings: list[dict[Feature, Postings]]) -> Statistics:
    statistics = Statistics()
    for view, features in zip(views, postings, strict=True):
        statistics.passages += view.passages
        statistics.length += view.length
        statistics.title_length += view.title_length
        for feature, each in features.items():
            statistics.frequencies[feature] = statistics.frequencies.get(feature, 0) + len(
                each.rows
            )
    return statistics


def _score(
    view: View, plan: Plan, postings: dict[Feature, Postings], stats: Statistics, deadline: Deadline
) -> Floats:
    """A score for every row. With a query, those that do not match get `_no_match`."""
    scores, query = np.zeros(view.size), plan.query
    if query is None:
        return scores

    def rows_with(features: Iterable[Feature]) -> list[Rows]:
        return [postings[feature].rows for feature in features if feature in postings]

    def having_any(group: Group) -> Mask:
        deadline.check()
        has_one = np.zeros(view.size, bool)
        for rows in rows_with(group):
            has_one[rows] = True
        return has_one

    worths = stats.worth(query)
    for feature, (rows, counts) in postings.items():
        deadline.check()
        if worth := worths.get(feature):
            lengths = view["title_length" if feature.field == "title" else "length"].take(rows)
            mean_length = stats.mean_length(feature)
            np.add.at(scores, rows, plan.bm25.scores(worth, counts, lengths, mean_length))
    if view.is_weighted:
        scores *= view["weight"]
    if query.is_boolean:
        is_match = meeting(query.requirement, having_any) & view["is_searchable"]
        np.copyto(scores, _no_match(query), where=~is_match)
        return scores
    # A score already tells which rows have a scored feature, so the rest needs fewer passes.
    if query.required:
        scores *= meeting(AllOf(tuple(query.required)), having_any)
    for rows in rows_with(query.excluded):
        scores[rows] = 0
    return scores


def _no_match(query: Query) -> float:
    """Every match scores more than this. One of a boolean query may score 0."""
    return -1.0 if query.is_boolean else 0.0


def _matches(
    db: Db, view: View, plan: Plan, scores: Floats, meta: MetaColumns, deadline: Deadline
) -> tuple[int, Rows]:
    """The number of matching rows, and those of them that may be on the page, by arrival."""
    is_in_order = view.is_in_arrival_order
    if plan.query and plan.order.by == "score" and not plan.filters and is_in_order:
        floor = _no_match(plan.query)
        best = best_first(scores, plan.offset + plan.limit, above=floor)
        return int(np.count_nonzero(scores > floor)), np.sort(best)
    rows = _admitted(db, view, plan, scores, meta, deadline)
    return len(rows), rows if is_in_order else rows[np.argsort(view["arrived_us"][rows])]


def _admitted(
    db: Db, view: View, plan: Plan, scores: Floats, meta: MetaColumns, deadline: Deadline
) -> Rows:
    rows = np.flatnonzero(scores > _no_match(plan.query) if plan.query else view["is_searchable"])
    return filters.admitted(db, view, rows, plan.filters, meta, deadline)


def _best(
    db: Db, view: View, index: int, rows: Rows, scores: Floats, plan: Plan
) -> list[_Candidate]:
    """The first `offset + limit` of these rows in the plan's order. `index` is the view's."""
    order, limit = plan.order, plan.offset + plan.limit
    if len(rows) > limit and not order.reads_passages:
        kept = order.best(scores, view["arrived_us"][rows], limit)
        rows, scores = rows[kept], scores[kept]
    found = metas(db, view, rows) if order.reads_passages else repeat(None, len(rows))
    candidates = (
        _Candidate(order.key(score, arrived_us, meta), score, index, row)
        for meta, score, arrived_us, row in zip(
            found, scores.tolist(), view["arrived_us"][rows].tolist(), rows.tolist(), strict=True
        )
    )
    return heapq.nsmallest(limit, candidates)
