"""Sets of chunk ids, kept as ranges."""

from bisect import bisect_right
from collections.abc import Iterable
from operator import itemgetter


class IdRanges:
    """A set of integers whose memory grows with the number of gaps, not of members."""

    __slots__ = ("_ranges",)

    def __init__(self, ranges: Iterable[Iterable[int]] = ()) -> None:
        self._ranges = [list(pair) for pair in ranges]

    def __contains__(self, value: int) -> bool:
        if not self._ranges or value > self._ranges[-1][1]:
            return False
        index = self._first_above(value)
        return index > 0 and value <= self._ranges[index - 1][1]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IdRanges) and self._ranges == other._ranges

    def __repr__(self) -> str:
        return f"IdRanges({self._ranges})"

    @property
    def ranges(self) -> list[list[int]]:
        """`[low, high]` pairs: inclusive, ascending, and with a gap between each two."""
        return self._ranges

    @property
    def count(self) -> int:
        return sum(high - low + 1 for low, high in self._ranges)

    @property
    def highest(self) -> int | None:
        return self._ranges[-1][1] if self._ranges else None

    def copy(self) -> "IdRanges":
        return IdRanges(self._ranges)

    def add(self, value: int) -> None:
        """Add a value that is not in the set."""
        ranges = self._ranges
        if ranges and value == ranges[-1][1] + 1:
            ranges[-1][1] = value
            return
        index = self._first_above(value)
        low = high = value
        start = stop = index
        if index > 0 and ranges[index - 1][1] == value - 1:
            low, start = ranges[index - 1][0], index - 1
        if index < len(ranges) and ranges[index][0] == value + 1:
            high, stop = ranges[index][1], index + 1
        ranges[start:stop] = [[low, high]]

    def extended_to(self, value: int) -> "IdRanges":
        """A copy that also has all from the highest member up to `value`."""
        return IdRanges([*self._ranges[:-1], (self._ranges[-1][0], value)])

    def lowest_absent(self, first: int) -> int:
        starts_at_first = self._ranges and self._ranges[0][0] == first
        return self._ranges[0][1] + 1 if starts_at_first else first

    def gaps(self, first: int, last: int | None = None) -> list[list[int]]:
        """The absent ranges from `first` to `last`, which is by default the highest value."""
        gaps = []
        for low, high in self._ranges:
            if low > first:
                gaps.append([first, low - 1])
            first = high + 1
        if last is not None and first <= last:
            gaps.append([first, last])
        return gaps

    def _first_above(self, value: int) -> int:
        return bisect_right(self._ranges, value, key=itemgetter(0))
