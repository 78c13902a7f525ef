"""The rolling top-K: a ranking that is updated from new passages alone, in bounded memory."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, groupby

import numpy as np
from numpy.typing import NDArray

from ctxstream.model.passage import StoredPassage
from ctxstream.ranking.bm25 import Floats
from ctxstream.ranking.counting import Counts, Searchable, count_features
from ctxstream.ranking.filters import DocumentState, Filter, InDocuments, PassageFilter, covers
from ctxstream.ranking.matching import Mask, meeting
from ctxstream.ranking.plan import Plan, Ranked, Scored
from ctxstream.text.analysis import Terms, analyze
from ctxstream.text.query import Group, are_repetitive


def pool_size(k: int) -> int:
    """How many candidates to keep for `k` hits. The spare ones may rise as statistics shift."""
    return k + min(max(3 * k, 30), 300)


def can_roll(plan: Plan) -> bool:
    """Whether a `Pool` can follow the plan: new passages alone tell how its answer changes."""
    return (
        plan.query is not None
        and not are_repetitive(plan.query.features)  # which may take long to count
        and not plan.order.reads_passages
        and all(map(_is_decided_by_passage, plan.filters))
    )


def _is_decided_by_passage(rule: Filter) -> bool:
    if isinstance(rule, InDocuments):
        return not rule.possible_globs  # whose meaning depends on which documents there are
    return isinstance(rule, PassageFilter)


def row_locator(lengths: Iterable[int]) -> Callable[[int], tuple[int, int]]:
    """For concatenated lists: a function from a row of the whole to (which list, index in it)."""
    firsts = list(accumulate(lengths, initial=0))

    def locate(row: int) -> tuple[int, int]:
        which = bisect_right(firsts, row) - 1
        return which, row - firsts[which]

    return locate


class Arrivals:
    """A commit's passages, shared by all the queries on a session.

    What counting needs is made when a query first asks for it, and so not at all if none does.
    """

    def __init__(
        self,
        stored: Callable[[int], StoredPassage],
        terms: Sequence[Terms],
        weights: Sequence[float],
    ) -> None:
        self.stored = stored
        """Gives a row's passage. It is built on demand, since few rows ever become hits."""
        self._terms = terms
        self._weights = weights

    @classmethod
    def of(cls, passages: Sequence[StoredPassage]) -> "Arrivals":
        """For passages that have yet to be analysed."""
        terms = analyze(stored.passage for stored in passages)
        return cls(passages.__getitem__, terms, [stored.passage.weight for stored in passages])

    @cached_property
    def searchable(self) -> Searchable:
        return Searchable(self._terms)

    @cached_property
    def sizes(self) -> Floats:
        """A row for each passage: its length, its title's length and its weight."""
        lengths = [t.length for t in self._terms], [t.title_length for t in self._terms]
        return np.array([*lengths, self._weights], np.float64).T

    def __len__(self) -> int:
        return len(self._terms)

    def __iter__(self) -> Iterator[StoredPassage]:
        return map(self.stored, range(len(self)))


class Pool:
    """The best few candidates for one query, with their feature counts.

    It keeps counts and not scores: every commit shifts term rarity and the mean length, so old
    scores are on another scale.
    """

    def __init__(self, plan: Plan, exact: Ranked) -> None:
        """Start from an exact ranking of `plan.limit` candidates."""
        assert plan.query is not None and can_roll(plan)
        self.features = plan.query.features
        self.statistics = replace(exact.statistics, frequencies=dict(exact.statistics.frequencies))
        self.matches = exact.matches
        self._is_complete = exact.complete
        self._plan, self._query = plan, plan.query
        self._filters = [rule for rule in plan.filters if isinstance(rule, PassageFilter)]
        self._newest_us = exact.newest_us
        self._in_title = np.array([feature.field == "title" for feature in self.features], np.intp)

        self._passages = sorted((hit.stored for hit in exact.hits), key=lambda s: s.arrived_us)
        seeds = Arrivals.of(self._passages)
        self._counts, self._sizes = count_features(self.features, [seeds.searchable]), seeds.sizes
        self._scores = self._score()

    def add(self, *commits: Arrivals) -> None:
        """Take in new passages. Commits that the exact ranking already included are skipped."""
        # A document that gets passages is unfinished, or about to be finalized and ranked anew.
        names = groupby(stored.document for commit in commits for stored in commit)
        self._is_complete = self._is_complete and not any(
            covers(self._filters, DocumentState(name, is_complete=False)) for name, _ in names
        )
        unseen = [c for c in commits if c.stored(len(c) - 1).arrived_us > self._newest_us]
        if not unseen:
            return
        locate = row_locator(map(len, unseen))

        def stored(row: int) -> StoredPassage:
            which, index = locate(row)
            return unseen[which].stored(index)

        counts = count_features(self.features, [commit.searchable for commit in unseen])
        sizes = np.concatenate([commit.sizes for commit in unseen])
        self._update_statistics(counts, sizes)
        rows = np.flatnonzero(self._matching(counts))
        for rule in self._filters:
            rows = rows[[rule.admits(stored(row)) for row in rows.tolist()]]
        self.matches += len(rows)
        self._counts = np.concatenate([self._counts, counts[rows]])
        self._sizes = np.concatenate([self._sizes, sizes[rows]])
        scores, old = self._score(), self._passages
        kept = np.sort(self._best(scores, self._plan.limit))
        self._counts, self._sizes = self._counts[kept], self._sizes[kept]
        self._scores = scores[kept]
        self._passages = [
            old[row] if row < len(old) else stored(int(rows[row - len(old)]))
            for row in kept.tolist()
        ]

    def ranked(self, k: int) -> Ranked:
        return Ranked(self.top(k), self.matches, self.statistics, self._is_complete)

    def top(self, k: int) -> list[Scored]:
        best = self._best(self._scores, k).tolist()
        return [Scored(float(self._scores[row]), self._passages[row]) for row in best]

    def _update_statistics(self, counts: Counts, sizes: Floats) -> None:
        statistics = self.statistics
        length, title_length, _ = sizes.sum(axis=0)
        statistics.passages += len(counts)
        statistics.length += int(length)
        statistics.title_length += int(title_length)
        for feature, having in zip(self.features, (counts > 0).sum(axis=0).tolist(), strict=True):
            statistics.frequencies[feature] = statistics.frequencies.get(feature, 0) + having

    def _matching(self, counts: Counts) -> Mask:
        def having_any(group: Group) -> Mask:
            return np.asarray(counts[:, list(map(self.features.index, group))].any(axis=1))

        return meeting(self._query.requirement, having_any)

    def _score(self) -> Floats:
        worth = self.statistics.worth(self._query)
        worths = np.array([worth.get(feature, 0.0) for feature in self.features])
        means = np.array([self.statistics.mean_length(feature) for feature in self.features])
        lengths = self._sizes[:, self._in_title]
        each = self._plan.bm25.scores(worths, np.maximum(self._counts, 1), lengths, means)
        scores: Floats = (each * (self._counts > 0)).sum(axis=1) * self._sizes[:, 2]
        return scores

    def _best(self, scores: Floats, limit: int) -> NDArray[np.intp]:
        # The candidates are kept in order of arrival, so an index can stand for a time.
        return self._plan.order.best(scores, np.arange(len(scores)), limit)
