"""Finds where JSON arrays and objects end without parsing them, by pairing brackets in NumPy."""

from bisect import bisect_left

import numpy as np

_WINDOW_BYTES = 128 * 1024

Span = tuple[int, bool]
"""Where a value ends, and whether its nesting is within the limit."""


class Brackets:
    """The brackets of `data` that are outside strings, found a window at a time.

    Escaped quotes in `data` must have been masked. No value over `max_bytes` is looked for.
    """

    def __init__(self, data: bytes, max_bytes: int) -> None:
        self._codes = np.frombuffer(data, np.uint8)
        self._max_bytes = max_bytes
        self._window_end = 0
        self._places: list[int] = []
        self._depths = b""
        """The depth after each bracket, modulo 256: bytes are searched much faster than a list."""

    def span(self, start: int, max_depth: int) -> Span | None:
        """The span of the value that opens at `start`, or None if it is cut off or too long.

        `start` must not be less than in the last call, and `max_depth` must be under 255.
        """
        stop = start + self._max_bytes
        if stop > self._window_end:
            self._find_from(start)
        first = bisect_left(self._places, start)
        outside = self._depths[first] - 1
        last = self._depths.find(outside % 256, first)
        if last < 0 or self._places[last] >= stop:
            return None
        # A value that is 256 levels deep seems to end early, but is too deep in any case.
        too_deep = (outside + max_depth + 1) % 256
        return self._places[last] + 1, too_deep not in self._depths[first:last]

    def _find_from(self, start: int) -> None:
        self._window_end = start + _WINDOW_BYTES
        codes = self._codes[start : self._window_end]
        curly = codes | 0x20  # turns [ and ] into { and }
        marks = np.flatnonzero((curly == ord("{")) | (curly == ord("}")) | (codes == ord('"')))
        brackets = np.flatnonzero(codes.take(marks) != ord('"'))
        quotes_before = brackets - np.arange(len(brackets))
        places = marks[brackets[quotes_before & 1 == 0]]
        self._places = (places + start).tolist()
        steps = np.where(curly[places] == ord("{"), 1, -1)
        self._depths = steps.cumsum().astype(np.uint8).tobytes()
