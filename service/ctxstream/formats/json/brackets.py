"""Finds where JSON arrays and objects end without parsing them, by pairing brackets in NumPy."""

from bisect import bisect_left

import numpy as np


class Brackets:
    """The brackets of `data[start:stop]` that are outside strings.

    `start` must be outside a string, and escaped quotes in `data` must have been masked.
    """

    def __init__(self, data: bytes, start: int, stop: int) -> None:
        self.stop = stop
        codes = np.frombuffer(data, np.uint8)[start:stop]
        curly = codes | 0x20  # turns [ and ] into { and }
        marks = np.flatnonzero((curly == ord("{")) | (curly == ord("}")) | (codes == ord('"')))
        brackets = np.flatnonzero(codes.take(marks) != ord('"'))
        quotes_before = brackets - np.arange(len(brackets))
        places = marks[brackets[quotes_before & 1 == 0]]
        self._places: list[int] = (places + start).tolist()
        self._depths: list[int] = np.where(curly[places] == ord("{"), 1, -1).cumsum().tolist()

    def span(self, start: int, stop: int) -> tuple[int, int] | None:
        """The end and depth of the value that opens at `start`, if it closes before `stop`."""
        first = bisect_left(self._places, start)
        outside = self._depths[first] - 1
        try:
            last = self._depths.index(outside, first, bisect_left(self._places, stop))
        except ValueError:
            return None
        return self._places[last] + 1, max(self._depths[first:last]) - outside
