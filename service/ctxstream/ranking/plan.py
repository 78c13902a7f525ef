"""What a search asks of a store, and what it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ctxstream.model.passage import Kind, Passage, PassageId, Role, StoredPassage
from ctxstream.ranking.bm25 import Bm25, Statistics
from ctxstream.text.query import Query


@dataclass(frozen=True, slots=True)
class Filter:
    """Narrows the hits, never the statistics. A passage must pass every part that is set."""

    documents: tuple[str, ...] = ()
    role: Role | None = None
    kind: Kind | None = None
    meta: Mapping[str, Any] = field(default_factory=dict)
    complete_only: bool = False
    ids: tuple[PassageId, ...] | None = None
    under: tuple[str, ...] = ()
    """Node ids and JSON pointers, of which any one will do."""
    descendants: bool = True
    """Whether a node id in `under` stands for its subtree, by the links within its version."""

    @property
    def is_local(self) -> bool:
        """Whether `admits` decides alone, with no look at other passages or at a state."""
        return not self.under and not self.complete_only and self.ids is None

    def admits(self, document: str, passage: Passage) -> bool:
        return (
            (not self.documents or document in self.documents)
            and self.role in (None, passage.role)
            and self.kind in (None, passage.kind)
            and has_meta(passage.meta, self.meta)
        )


def has_meta(meta: Mapping[str, Any] | None, wanted: Mapping[str, Any]) -> bool:
    """Equality as in JSON: 1 equals 1.0 but not true, and null equals absent."""
    for key, value in wanted.items():
        found = meta.get(key) if meta else None
        if found != value or isinstance(found, bool) != isinstance(value, bool):
            return False
    return True


def pointers_held(pointer: str, members: list[str] | None) -> list[str]:
    """The JSON values that a passage holds."""
    return [f"{pointer}/{member}" for member in members] if members else [pointer]


def overlaps(pointer: str, other: str) -> bool:
    """Whether one of two JSON values is, or is inside, the other."""
    return f"{pointer}/".startswith(f"{other}/") or other.startswith(f"{pointer}/")


def meta_order(value: object) -> tuple[int, float, str]:
    """Sorts `order=meta.KEY`: numbers ascending, then strings ascending, then all the rest."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return 0, value, ""
    return (1, 0, value) if isinstance(value, str) else (2, 0, "")


@dataclass(frozen=True, slots=True)
class Plan:
    sessions: tuple[str, ...]
    """Taken as one collection. A session that does not exist counts as empty."""
    query: Query | None
    """None matches every passage, with a score of 0."""
    limit: int
    offset: int = 0
    bm25: Bm25 = field(default_factory=Bm25)
    filter: Filter = field(default_factory=Filter)
    order: str = "score"
    """`score`, `newest` or `meta.KEY`. Ties go to the higher score, then the earlier arrival."""


class Scored(NamedTuple):
    score: float
    stored: StoredPassage


@dataclass(slots=True)
class Ranked:
    hits: list[Scored]
    matches: int
    statistics: Statistics
    complete: bool
    """Every document of the sessions is complete, among those that the filter names or keeps."""
    newest_us: int = 0
    """The latest arrival among the passages searched."""
    absent_sessions: tuple[str, ...] = ()
