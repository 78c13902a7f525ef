"""What a scan asks a store first: a list of the passages that it must read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.lines.needed_words import needed_by_entries
from ctxstream.model.document import Address
from ctxstream.model.passage import PassageId
from ctxstream.ranking.bm25 import Statistics
from ctxstream.ranking.plan import Plan, Ranked
from ctxstream.text.query import Query

CANDIDATE = np.dtype(
    [
        ("version", np.int64),
        ("place", np.int64),
        ("part", np.int64),
        ("arrived_us", np.int64),
        ("entries", np.int16),
    ],
    align=True,
)
"""A passage's id and arrival, and how many of its entries have `Wanted.word`, or `UNCOUNTED`."""
UNCOUNTED = -1


def candidate_ids(rows: NDArray[Any]) -> Iterator[PassageId]:
    return map(PassageId, *(rows[name].tolist() for name in PassageId._fields))


class Seen(NamedTuple):
    """What a session held at one moment. Two are equal only if it held no more at the other."""

    versions: frozenset[int] = frozenset()
    """The keys of the current ones."""
    extent: Any = None
    """How far they reached, in the store's own terms."""


@dataclass(frozen=True, slots=True)
class Wanted:
    plan: Plan
    """Its order, limit and offset do not count."""
    by_entry: bool = False
    """Whether the query is for entries. Each match then has a part in one of the candidates."""
    word: bytes | None = None
    """The query's `plain_word`, if a count is all that is needed of most passages."""
    unseen_at: Seen | None = None
    """For a plan with one session: leave out what it held then, and give the next `Seen`."""

    def plan_given(self, statistics: Statistics) -> Plan:
        """The plan that the candidates match."""
        query = self.plan.query
        if query is None or not self.by_entry:
            return self.plan
        is_later_look = bool(self.unseen_at and self.unseen_at.versions)
        needed = needed_by_entries(query, statistics, is_later_look)
        if needed is None:
            return replace(self.plan, query=None)
        scored = dict.fromkeys(needed, 1.0)
        return replace(self.plan, query=Query(query.text, query.title_weight, scored))


@dataclass(slots=True)
class Candidates:
    rows: NDArray[Any]
    """Of `CANDIDATE`, in order of arrival."""
    addresses: dict[int, Address]
    """The document of each of their versions."""
    ranked: Ranked
    """The rest of the store's answer. It has no hits."""
    seen: Seen = Seen()  # noqa: RUF009
