"""Counts matching entries by shape, and turns the counts into patterns in order."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.lines.entries import Indexes
from ctxstream.lines.found import EntryId
from ctxstream.lines.patterns.mining import Pattern, mine
from ctxstream.lines.patterns.shapes import Shapes
from ctxstream.lines.sieve import Matches
from ctxstream.lines.times.reading import NO_TIME
from ctxstream.model.passage import PassageId

_FIELDS = ("version", "place", "part", "offset", "arrived_us", "time_us")
_SPOT = np.dtype([(name, np.int64) for name in _FIELDS])
"""Where and when an entry is."""

Spots = NDArray[Any]


class Counted(NamedTuple):
    pattern: Pattern
    entries: int
    first: EntryId
    last: EntryId


class ShapeCounts:
    def __init__(self) -> None:
        self.shapes = Shapes()
        self._counts: NDArray[Any] = np.zeros(0, np.int64)
        self._firsts: Spots = np.zeros(0, _SPOT)
        self._lasts: Spots = np.zeros(0, _SPOT)

    @property
    def matches(self) -> int:
        return int(self._counts.sum())

    def add(self, matches: Matches) -> None:
        numbers = self.shapes.number(matches.entries)
        if (lack := len(self.shapes) - len(self._counts)) > 0:
            self._counts, self._firsts, self._lasts = (
                np.append(column, np.zeros(lack + len(column) // 2, column.dtype))
                for column in (self._counts, self._firsts, self._lasts)
            )
        rows = _possible_ends(numbers, matches)
        spots = _spots(matches.only(rows))
        shapes, firsts, lasts = _ends_of_groups(numbers[rows], spots, spots)
        is_new = self._counts[shapes] == 0
        is_first = is_new | _are_before(firsts, self._firsts[shapes])
        is_last = is_new | _are_before(self._lasts[shapes], lasts)
        self._firsts[shapes[is_first]] = firsts[is_first]
        self._lasts[shapes[is_last]] = lasts[is_last]
        self._counts += np.bincount(numbers, minlength=len(self._counts))

    def patterns(self) -> list[Pattern]:
        return mine(self.shapes, self._counts[: len(self.shapes)])

    def in_order(self, order: str, page: slice) -> tuple[list[Counted], int]:
        """A page of the patterns, and their number."""
        if not (patterns := self.patterns()):
            return [], 0
        shapes = np.array([shape for pattern in patterns for shape in pattern.shapes])
        owners = np.arange(len(patterns)).repeat([len(pattern.shapes) for pattern in patterns])
        counts = np.bincount(owners, self._counts[shapes]).astype(np.int64)
        _, firsts, lasts = _ends_of_groups(owners, self._firsts[shapes], self._lasts[shapes])
        arrival = firsts["offset"], firsts["arrived_us"]
        keys = {
            "rarest": (*arrival, counts),
            "oldest": arrival,
            "newest": (-lasts["offset"], -lasts["arrived_us"]),
            "time": (*arrival, firsts["time_us"]),
        }.get(order, (*arrival, -counts))
        return [
            Counted(patterns[row], int(counts[row]), _id(firsts[row]), _id(lasts[row]))
            for row in np.lexsort(keys)[page].tolist()
        ], len(patterns)


def _possible_ends(numbers: Indexes, matches: Matches) -> Indexes:
    """Fewer rows among which each shape's first and last are, if the batch is of one file."""
    if np.ptp(matches.versions) or (np.diff(matches.arrived_us) < 0).any():
        return np.arange(len(numbers))
    rows, size = np.arange(len(numbers)), numbers.max() + 1
    firsts, lasts = np.full(size, len(rows)), np.full(size, -1)
    np.minimum.at(firsts, numbers, rows)
    np.maximum.at(lasts, numbers, rows)
    return np.union1d(firsts[lasts >= 0], lasts[lasts >= 0])


def _spots(matches: Matches) -> Spots:
    spots = np.empty(len(matches.entries), _SPOT)
    columns = *matches.id_columns(), matches.arrived_us, matches.times_us
    for name, column in zip(_FIELDS, columns, strict=True):
        spots[name] = column
    return spots


def _are_before(some: Spots, others: Spots) -> NDArray[np.bool_]:
    """Within a document by arrival, and between two by time, if both entries have one."""
    is_timed = np.maximum(some["time_us"], others["time_us"]) != NO_TIME
    is_by_time = is_timed & (some["version"] != others["version"])
    is_tied = some["arrived_us"] == others["arrived_us"]
    by_arrival = np.where(
        is_tied, some["offset"] < others["offset"], some["arrived_us"] < others["arrived_us"]
    )
    return np.where(is_by_time, some["time_us"] < others["time_us"], by_arrival)


def _ends_of_groups(groups: Indexes, firsts: Spots, lasts: Spots) -> tuple[Indexes, Spots, Spots]:
    """The groups that occur, and each one's first and last spot, by `_are_before`."""
    present, firsts = _extremes(groups, firsts, +1)
    return present, firsts, _extremes(groups, lasts, -1)[1]


def _extremes(groups: Indexes, spots: Spots, sign: int) -> tuple[Indexes, Spots]:
    def leaders(by: list[Any], within: list[Any]) -> Indexes:
        rows = np.lexsort([*(sign * column for column in by), *within])
        return rows[np.any([np.diff(column[rows], prepend=-1) for column in within], axis=0)]

    rows = leaders([spots["offset"], spots["arrived_us"]], [spots["version"], groups])
    groups, spots = groups[rows], spots[rows]
    times = np.where(spots["time_us"] == NO_TIME, sign * NO_TIME, spots["time_us"])
    rows = leaders([spots["arrived_us"], times], [groups])
    return groups[rows], spots[rows]


def _id(spot: Any) -> EntryId:
    version, place, part, offset, *_ = spot.tolist()
    return EntryId(PassageId(version, place, part), offset)
