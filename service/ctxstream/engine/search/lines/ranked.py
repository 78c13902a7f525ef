"""What a search by line or by pattern has found, before it is presented."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ctxstream.engine.search.cursors import LineCursor
from ctxstream.lines.found import Found
from ctxstream.lines.histogram import TimeCounts
from ctxstream.lines.tally import Counted
from ctxstream.ranking.plan import Ranked
from ctxstream.store.candidates import Candidates, Seen


class PatternHit(NamedTuple):
    counted: Counted
    last: Found


class EntryHit(NamedTuple):
    found: Found
    """Of a pattern, its first entry."""
    cursor: LineCursor | str
    """Of the page that would follow this hit."""
    pattern: PatternHit | None = None


@dataclass(slots=True)
class RankedEntries(Ranked):
    """Its hits are in `entries`, and `matches` counts entries."""

    by: Literal["line", "pattern"] = "line"
    entries: list[EntryHit] = field(default_factory=list)
    has_more: bool = False
    patterns: int = 0
    times: TimeCounts | None = None
    new_hits: int | None = None
    seen: Seen = field(default_factory=Seen)
    """What the session held, if the ranking is to be followed."""

    @classmethod
    def empty(cls, candidates: Candidates, has_histogram: bool) -> "RankedEntries":
        ranked = candidates.ranked
        return cls(
            *([], 0, ranked.statistics, ranked.complete),
            absent_sessions=ranked.absent_sessions,
            times=TimeCounts() if has_histogram else None,
            seen=candidates.seen,
        )

    @property
    def identity(self) -> list[Hashable]:
        return [
            (found.id, found.end_line, pattern and pattern.counted.entries)
            for found, _, pattern in self.entries
        ]
