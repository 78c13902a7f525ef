"""What each value of the `order` option means."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ctxstream.ranking.bm25 import Floats, Numbers, best_first


@dataclass(frozen=True, slots=True)
class Order:
    by: Literal["score", "newest", "oldest", "meta"]
    meta_key: str = ""
    is_descending: bool = False
    """Of a meta value."""

    @classmethod
    def parse(cls, option: str) -> "Order":
        """From a value that `SearchOptions` has validated."""
        return _NAMED.get(option) or cls("meta", option.partition(".")[2], option.startswith("-"))

    @property
    def reads_passages(self) -> bool:
        """Whether the order needs more than each passage's score and time of arrival."""
        return self.by == "meta"

    def key(self, score: float, arrived_us: int, meta: Mapping[str, Any] | None) -> tuple[Any, ...]:
        """A hit's sort key, lowest first. Ties go to the higher score, then the earlier arrival."""
        if self.by == "score":
            return -score, arrived_us
        if self.by == "newest":
            return -arrived_us, -score
        if self.by == "oldest":
            return arrived_us, -score
        value = meta.get(self.meta_key) if meta else None
        return _descending(value) if self.is_descending else meta_order(value), -score, arrived_us

    def best(self, scores: Floats, arrivals: Numbers, limit: int) -> NDArray[np.intp]:
        """Indexes of the first `limit` hits by `key`, from arrays that are in order of arrival."""
        assert not self.reads_passages
        if self.by == "oldest":
            return np.arange(min(limit, len(arrivals)))
        return best_first(arrivals if self.by == "newest" else scores, limit)


BY_SCORE = Order("score")
NEWEST_FIRST = Order("newest")
OLDEST_FIRST = Order("oldest")
_NAMED = {"score": BY_SCORE, "newest": NEWEST_FIRST, "oldest": OLDEST_FIRST}
_REVERSED_BYTES = bytes(max(254 - byte, 0) for byte in range(256))
"""It turns the order of UTF-8's bytes around, and leaves 255 free to end a text."""


def meta_order(value: object) -> tuple[int, float, str]:
    """A meta value's sort key: numbers ascending, then strings ascending, then all the rest."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return 0, value, ""
    return (1, 0, value) if isinstance(value, str) else (2, 0, "")


def _descending(value: object) -> tuple[int, float, bytes]:
    """Numbers descending, then strings descending, then all the rest."""
    rank, number, text = meta_order(value)
    return rank, -number, text.encode(errors="surrogatepass").translate(_REVERSED_BYTES) + b"\xff"
