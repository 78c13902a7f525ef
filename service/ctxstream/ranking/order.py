"""What each value of the `order` option means."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ctxstream.ranking.bm25 import Floats, Numbers, best_first


@dataclass(frozen=True, slots=True)
class Order:
    by: Literal["score", "newest", "meta"]
    meta_key: str = ""

    @classmethod
    def parse(cls, option: str) -> "Order":
        """From a value that `SearchOptions` has validated."""
        return _NAMED.get(option) or cls("meta", option.removeprefix("meta."))

    @property
    def reads_passages(self) -> bool:
        """Whether the order needs more than each passage's score and time of arrival."""
        return self.by not in ("score", "newest")

    def key(self, score: float, arrived_us: int, meta: Mapping[str, Any] | None) -> tuple[Any, ...]:
        """A hit's sort key, lowest first. Ties go to the higher score, then the earlier arrival."""
        if self.by == "score":
            return -score, arrived_us
        if self.by == "newest":
            return -arrived_us, -score
        return meta_order(meta.get(self.meta_key) if meta else None), -score, arrived_us

    def best(self, scores: Floats, arrivals: Numbers, limit: int) -> NDArray[np.intp]:
        """Indexes of the first `limit` hits by `key`, from arrays that are in order of arrival."""
        assert not self.reads_passages
        return best_first(arrivals if self.by == "newest" else scores, limit)


BY_SCORE = Order("score")
NEWEST_FIRST = Order("newest")
_NAMED = {"score": BY_SCORE, "newest": NEWEST_FIRST}


def meta_order(value: object) -> tuple[int, float, str]:
    """A meta value's sort key: numbers ascending, then strings ascending, then all the rest."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return 0, value, ""
    return (1, 0, value) if isinstance(value, str) else (2, 0, "")
