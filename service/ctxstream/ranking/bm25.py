"""The score."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctxstream.text.query import Feature, Query

Floats = NDArray[np.float64]
Numbers = NDArray[Any]

_GROUPS_A_PLACE = 8


@dataclass(slots=True)
class Statistics:
    """All that a score needs to know of the collection."""

    passages: int = 0
    length: int = 0
    """The words in all contents."""
    title_length: int = 0
    frequencies: dict[Feature, int] = field(default_factory=dict)
    """For each of a query's features, the passages that have it. Absent means none."""

    def idf(self, feature: Feature) -> float:
        having = self.frequencies.get(feature, 0)
        return math.log(1 + (self.passages - having + 0.5) / (having + 0.5))

    def mean_length(self, feature: Feature) -> float:
        total = self.title_length if feature.field == "title" else self.length
        return total / self.passages if total else 1.0

    def worth(self, query: Query) -> dict[Feature, float]:
        """What one occurrence of each scored feature is worth in a passage of mean length."""
        return {feature: boost * self.idf(feature) for feature, boost in query.scored.items()}


@dataclass(frozen=True, slots=True)
class Bm25:
    k1: float = 1.2
    b: float = 0.75

    def scores(
        self, worth: float | Floats, counts: Numbers, lengths: Numbers, mean_length: float | Floats
    ) -> Floats:
        """What passages get for a feature that each has at least once."""
        result: Floats = lengths * (self.k1 * self.b / mean_length)
        result += self.k1 * (1 - self.b)
        result += counts
        np.divide(counts, result, out=result)
        result *= worth * (self.k1 + 1)
        return result


def best_first(keys: Numbers, limit: int, above: float = -math.inf) -> NDArray[np.intp]:
    """Indexes of the `limit` highest keys over `above`. Of equal keys the earlier comes first."""
    floor = above
    if len(keys) >= _GROUPS_A_PLACE * limit * 8:
        # Each group has a key as high as its maximum, so `limit` keys reach the `limit`th of those.
        groups = _GROUPS_A_PLACE * limit
        maxima = keys[: len(keys) // groups * groups].reshape(groups, -1).max(axis=1)
        floor = np.partition(maxima, -limit)[-limit]
    contenders = np.flatnonzero(keys >= floor if floor > above else keys > above)
    return contenders[np.argsort(-keys[contenders], kind="stable")[:limit]]
