"""The rolling top-K: a ranking that is updated from new passages alone, in bounded memory."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

import numpy as np
from numpy.typing import NDArray

from ctxstream.model.passage import StoredPassage
from ctxstream.ranking.bm25 import Floats
from ctxstream.ranking.counting import Counts, count_features
from ctxstream.ranking.filters import DocumentState, PassageFilter, covers
from ctxstream.ranking.plan import Plan, Ranked, Scored
from ctxstream.text.analysis import Terms, analyze
from ctxstream.text.query import Feature


def pool_size(k: int) -> int:
    """How many candidates to keep for `k` hits. The spare ones may rise as statistics shift."""
    return k + min(max(3 * k, 30), 300)


def can_roll(plan: Plan) -> bool:
    """Whether a `Pool` can follow the plan: new passages alone tell how its answer changes."""
    return (
        plan.query is not None
        and not plan.order.reads_passages
        and all(isinstance(rule, PassageFilter) for rule in plan.filters)
    )


def row_locator(lengths: Iterable[int]) -> Callable[[int], tuple[int, int]]:
    """For concatenated lists: a function from a row of the whole to (which list, index in it)."""
    firsts = list(accumulate(lengths, initial=0))

    def locate(row: int) -> tuple[int, int]:
        which = bisect_right(firsts, row) - 1
        return which, row - firsts[which]

    return locate


@dataclass(frozen=True, slots=True)
class Arrivals:
    """A commit's passages with their feature counts, shared by all the queries on a session."""

    stored: Callable[[int], StoredPassage]
    """Gives a row's passage. It is built on demand, since few rows ever become hits."""
    columns: dict[Feature, int]
    """Each feature's column in `counts`."""
    counts: Counts
    sizes: Floats
    """A row for each passage: its length, its title's length and its weight."""

    @classmethod
    def count(
        cls,
        stored: Callable[[int], StoredPassage],
        terms: Sequence[Terms],
        weights: Sequence[float],
        features: Sequence[Feature],
    ) -> "Arrivals":
        lengths = [each.length for each in terms], [each.title_length for each in terms]
        sizes = np.array([*lengths, weights], np.float64).T
        columns = {feature: column for column, feature in enumerate(features)}
        return cls(stored, columns, count_features(features, terms), sizes)

    @classmethod
    def of(cls, passages: Sequence[StoredPassage], features: Sequence[Feature]) -> "Arrivals":
        """Like `count`, for passages that have yet to be analysed."""
        terms = analyze(stored.passage for stored in passages)
        weights = [stored.passage.weight for stored in passages]
        return cls.count(passages.__getitem__, terms, weights, features)

    @classmethod
    def join(cls, parts: Sequence["Arrivals"], features: Sequence[Feature]) -> "Arrivals":
        """Concatenate several commits, keeping only the columns of these features."""
        locate = row_locator(len(part.counts) for part in parts)

        def stored(row: int) -> StoredPassage:
            which, index = locate(row)
            return parts[which].stored(index)

        columns = {feature: column for column, feature in enumerate(features)}
        counts = [part.counts[:, [part.columns[feature] for feature in features]] for part in parts]
        sizes = [part.sizes for part in parts]
        return cls(stored, columns, np.concatenate(counts), np.concatenate(sizes))

    def __iter__(self) -> Iterator[StoredPassage]:
        return map(self.stored, range(len(self.counts)))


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
        seeds = Arrivals.of(self._passages, self.features)
        self._counts, self._sizes = seeds.counts, seeds.sizes
        self._scores = self._score()

    def add(self, *commits: Arrivals) -> None:
        """Take in new passages. Commits that the exact ranking already included are skipped."""
        # A document that gets passages is unfinished, or about to be finalized and ranked anew.
        names = groupby(stored.document for commit in commits for stored in commit)
        self._is_complete = self._is_complete and not any(
            covers(self._filters, DocumentState(name, is_complete=False)) for name, _ in names
        )
        unseen = [c for c in commits if c.stored(len(c.counts) - 1).arrived_us > self._newest_us]
        if not unseen:
            return
        arrivals = Arrivals.join(unseen, self.features)
        counts = arrivals.counts
        self._update_statistics(counts, arrivals.sizes)
        rows = np.flatnonzero(self._matching(counts))
        for rule in self._filters:
            rows = rows[[rule.admits(arrivals.stored(row)) for row in rows.tolist()]]
        self.matches += len(rows)
        self._counts = np.concatenate([self._counts, counts[rows]])
        self._sizes = np.concatenate([self._sizes, arrivals.sizes[rows]])
        scores, old = self._score(), self._passages
        kept = np.sort(self._best(scores, self._plan.limit))
        self._counts, self._sizes = self._counts[kept], self._sizes[kept]
        self._scores = scores[kept]
        self._passages = [
            old[row] if row < len(old) else arrivals.stored(int(rows[row - len(old)]))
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

    def _matching(self, counts: Counts) -> NDArray[np.bool_]:
        def has_any(features: Sequence[Feature]) -> NDArray[np.bool_]:
            return np.asarray(counts[:, list(map(self.features.index, features))].any(axis=1))

        matching = has_any(list(self._query.scored)) & ~has_any(self._query.excluded)
        for group in self._query.required:
            matching &= has_any(group)
        return matching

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
