"""Passages that the front end has analysed itself, and their part in a search. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.model.passage import Passage
from ctxstream.ranking.bm25 import Bm25, Floats, Statistics
from ctxstream.ranking.counting import Searchable, as_counts, occurrences
from ctxstream.ranking.matching import Mask, meeting
from ctxstream.store.opensearch.records import Lane
from ctxstream.text.analysis import analyze
from ctxstream.text.query import Feature, Group, Query

_ROW = np.dtype(
    [("number", np.int64), ("content", np.int32), ("title", np.int32), ("weight", np.float64)]
)
"""A passage's row number, the lengths of its two fields, and its weight."""
_HIGHEST_SCORE = 3e38


class Analysed(NamedTuple):
    rows: NDArray[np.void]
    """Of `_ROW`."""
    terms: Searchable

    @classmethod
    def of(cls, numbers: Sequence[int], passages: Sequence[Passage]) -> "Analysed":
        terms = analyze(passages)
        rows = [
            (number, each.length, each.title_length, passage.weight)
            for number, each, passage in zip(numbers, terms, passages, strict=True)
        ]
        return cls(np.array(rows, _ROW), Searchable(terms))

    @property
    def size_bytes(self) -> int:
        return self.rows.nbytes + self.terms.size_bytes


class Counted:
    """How often each of a query's features occurs in some analysed passages. It keeps no terms."""

    def __init__(self) -> None:
        self.is_whole = True
        """False if some passages that needed it could not be read in time."""
        self._rows = np.empty(0, _ROW)
        self._postings: dict[Feature, list[tuple[NDArray[np.intp], NDArray[np.uint16]]]] = (
            defaultdict(list)
        )
        """In parts: indexes of `_rows`, and the counts there."""

    def __len__(self) -> int:
        return len(self._rows)

    def add(
        self, batches: Sequence[Analysed], lanes: Collection[Lane], features: Iterable[Feature]
    ) -> None:
        """Count the features in those passages of the batches that lie in the lanes."""
        rows = np.concatenate([batch.rows for batch in batches])
        bounds = np.array(sorted(b for lane in lanes for b in (lane.first, lane.end)), np.int64)
        is_inside = bounds.searchsorted(rows["number"], "right") % 2 == 1
        indexes = len(self._rows) + np.cumsum(is_inside) - 1
        self._rows = np.concatenate([self._rows, rows[is_inside]])
        terms = [batch.terms for batch in batches]
        for feature in features:
            which, times = occurrences(feature, terms)
            if (is_kept := is_inside[which]).any():
                found = indexes[which[is_kept]], as_counts(feature, times[is_kept])
                self._postings[feature].append(found)

    def ranges(self) -> list[Lane]:
        """The passages' row numbers, as few ranges. Their `version` means nothing."""
        numbers = np.sort(self._rows["number"])
        starts = np.flatnonzero(np.diff(numbers, prepend=-2) > 1)
        sizes = np.diff(starts, append=len(numbers))
        return [
            Lane(0, *pair) for pair in zip(numbers[starts].tolist(), sizes.tolist(), strict=True)
        ]

    def add_to(self, statistics: Statistics) -> None:
        """Add their lengths and frequencies. The cluster has counted the passages themselves."""
        statistics.length += int(self._rows["content"].sum())
        statistics.title_length += int(self._rows["title"].sum())
        statistics.frequencies = dict(Counter(statistics.frequencies) + self.frequencies())

    def frequencies(self) -> Counter[Feature]:
        postings = self._postings.items()
        return Counter({f: sum(len(which) for which, _ in parts) for f, parts in postings})

    def matches(
        self, query: Query, bm25: Bm25, statistics: Statistics
    ) -> tuple[list[int], list[float]]:
        """The row numbers of the passages that match, ascending, and their scores."""
        which = np.flatnonzero(meeting(query.requirement, self._having_any))
        which = which[np.argsort(self._rows["number"][which])]
        scores = self._scores(query, bm25, statistics)
        return self._rows["number"][which].tolist(), scores[which].tolist()

    def _having_any(self, group: Group) -> Mask:
        mask = np.zeros(len(self), bool)
        for feature in group:
            for which, _ in self._postings.get(feature, ()):
                mask[which] = True
        return mask

    def _scores(self, query: Query, bm25: Bm25, statistics: Statistics) -> Floats:
        """Rounded to 32 bits where the cluster rounds, so that equal passages tie across both."""
        scores = np.zeros(len(self))
        for feature, worth in statistics.worth(query).items():
            lengths, mean_length = self._rows[feature.field], statistics.mean_length(feature)
            for which, counts in self._postings.get(feature, ()):
                shares = bm25.scores(worth, counts, lengths[which], mean_length)
                scores[which] += shares.astype(np.float32)
        weighted: Floats = scores.astype(np.float32) * self._rows["weight"]
        return np.minimum(weighted, _HIGHEST_SCORE)
