"""What a search asks of a store (`Plan`), and what the store answers (`Ranked`)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ctxstream.model.passage import StoredPassage
from ctxstream.model.replies import Note
from ctxstream.ranking.bm25 import Bm25, Statistics
from ctxstream.ranking.filters import Filter
from ctxstream.ranking.order import BY_SCORE, Order
from ctxstream.text.query import Query


@dataclass(frozen=True, slots=True)
class Plan:
    sessions: tuple[str, ...]
    """Searched as one collection. A session that does not exist counts as empty."""
    query: Query | None
    """None matches every passage, with a score of 0."""
    limit: int
    offset: int = 0
    bm25: Bm25 = field(default_factory=Bm25)
    filters: tuple[Filter, ...] = ()
    """A hit must be admitted by all of them."""
    order: Order = BY_SCORE


class Scored(NamedTuple):
    score: float
    stored: StoredPassage


@dataclass(slots=True)
class Ranked:
    hits: list[Scored]
    matches: int
    """How many passages match the query and the filters, on all pages together."""
    statistics: Statistics
    complete: bool
    """Whether every document that the search covers is complete. See `filters.covers`."""
    newest_us: int = 0
    """The latest arrival among the passages searched."""
    absent_sessions: tuple[str, ...] = ()
    notes: Sequence[Note] = ()
    did_you_mean: str | None = None
    """The engine adds it to the store's answer."""

    @property
    def is_exact(self) -> bool:
        """False if the store had to use terms that an earlier analyzer made."""
        return all(note["code"] != "index_behind" for note in self.notes)

    @property
    def identity(self) -> list[Hashable]:
        """It differs between two rankings whose hits a client would see as different."""
        return [hit.stored.id for hit in self.hits]
