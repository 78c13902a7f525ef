"""The BM25 score, the collection statistics behind it, and picking the highest scores."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctxstream.text.query import Feature, Query

Floats = NDArray[np.float64]
Numbers = NDArray[Any]

_GROUPS_A_HIT = 8
_OTHER_SPELLING_SHARE = 0.3
"""So low that many occurrences in a short passage score less than one as typed in a long one."""


@dataclass(slots=True)
class Statistics:
    """All that a score needs to know of the collection."""

    passages: int = 0
    length: int = 0
    """The total number of words in all passages' contents."""
    title_length: int = 0
    frequencies: dict[Feature, int] = field(default_factory=dict)
    """For each of a query's features, how many passages have it. Absent means none."""

    def idf(self, feature: Feature) -> float:
        return self._idf(self.frequencies.get(feature, 0))

    def _idf(self, having: int) -> float:
        return math.log(1 + (self.passages - having + 0.5) / (having + 0.5))

    def mean_length(self, feature: Feature) -> float:
        if feature.is_definition:
            return math.inf  # so that no length counts: among logs, every title is a long one
        total = self.title_length if feature.field == "title" else self.length
        return total / self.passages if total else 1.0

    def worth(self, query: Query) -> dict[Feature, float]:
        """Each scored feature's boost times its IDF: one occurrence's score at mean length."""
        worth = {}
        for feature, boost in query.scored.items():
            typed = query.typed_forms.get(feature)
            idf = self._instead_of(typed, feature) if typed else self.idf(feature)
            worth[feature] = boost * idf
        return worth

    def _instead_of(self, typed: Feature, other: Feature) -> float:
        """The IDF of another spelling. It yields to the typed one, however rare it is itself."""
        if not (having := self.frequencies.get(other, 0)):
            return 0.0
        in_title = Feature("title", typed.terms)
        as_typed = max(self.frequencies.get(typed, 0), self.frequencies.get(in_title, 0))
        return self._idf(max(having, as_typed)) * (_OTHER_SPELLING_SHARE if as_typed else 1)


@dataclass(frozen=True, slots=True)
class Bm25:
    k1: float = 1.2
    b: float = 0.75

    def scores(
        self, worth: float | Floats, counts: Numbers, lengths: Numbers, mean_length: float | Floats
    ) -> Floats:
        """One feature's score in each passage. Every count must be at least 1."""
        result: Floats = lengths * (self.k1 * self.b / mean_length)
        result += self.k1 * (1 - self.b)
        result += counts
        np.divide(counts, result, out=result)
        result *= worth * (self.k1 + 1)
        return result


def best_first(keys: Numbers, limit: int, above: float = -math.inf) -> NDArray[np.intp]:
    """Indexes of the `limit` highest keys over `above`. Of equal keys the earlier comes first."""
    floor = above
    if len(keys) >= _GROUPS_A_HIT * limit * 8:
        # To sort fewer keys, split them into groups. At least `limit` keys are as high as the
        # `limit`th highest group maximum, so no lower key can be among the best.
        groups = _GROUPS_A_HIT * limit
        maxima = keys[: len(keys) // groups * groups].reshape(groups, -1).max(axis=1)
        floor = np.partition(maxima, -limit)[-limit]
    contenders = np.flatnonzero(keys >= floor if floor > above else keys > above)
    return contenders[np.argsort(-keys[contenders], kind="stable")[:limit]]
