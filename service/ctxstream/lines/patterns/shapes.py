"""Shapes: entries with what obviously varies masked. A long log has few, so they are mined."""

from collections import Counter

import numpy as np

from ctxstream.lines.entries import Entries, Indexes
from ctxstream.lines.patterns.masking import WORD

try:
    from ctxstream.text.compiled import extension

    ShapeTable = extension.ShapeTable
except (ImportError, AttributeError):  # not built, or built from an older source
    from ctxstream.lines.patterns.masking import ShapeTable

MAX_SHAPES = 16_000
MAX_WORDS = 128
_MEAN_SHAPE_BYTES = 64
"""Longer shapes reach the bound sooner."""

_COARSE_WORDS = (MAX_WORDS, 8, 2)
"""How many words a shape keeps, at each step past the bound. Each step has an eighth more room."""
_UNBOUNDED = 2**24
_COMMON_USES = 8
"""A word is rare unless this many shapes had it when the bound was reached."""


class Shapes:
    """Numbers the distinct shapes of one search, from 0. For one thread at a time.

    Once `max_shapes` are known, an entry with yet another shape has its rare words masked too.
    If that still makes too many, only its first words count, and in the end none.
    """

    def __init__(self, max_shapes: int = MAX_SHAPES) -> None:
        self.is_coarse = False
        self._max_shapes = max_shapes
        self._table = ShapeTable()

    def __len__(self) -> int:
        return len(self._table)

    def row(self, number: int) -> tuple[bytes, list[bytes | None]]:
        """A shape and its first values, with None for those that have varied."""
        return self._table.row(number)

    def number(self, entries: Entries) -> Indexes:
        """Each entry's shape number. New shapes get the next numbers."""
        spans = np.column_stack((entries.starts, entries.ends)).astype(np.int64)

        def numbered(which: Indexes | slice, words: int, is_coarse: bool, room: int) -> Indexes:
            found = self._table.number(
                entries.text,
                spans[which].tobytes(),
                words,
                is_coarse,
                room,
                room * _MEAN_SHAPE_BYTES,
            )
            return np.frombuffer(found, np.int64).astype(np.intp)

        room = self._max_shapes
        numbers = numbered(slice(None), MAX_WORDS, False, room)
        for words in (*_COARSE_WORDS, 0):
            if not len(left := np.flatnonzero(numbers < 0)):
                break
            self._become_coarse()
            room = room + self._max_shapes // 8 if words else _UNBOUNDED
            numbers[left] = numbered(left, words, True, room)
        return numbers

    def _become_coarse(self) -> None:
        if not self.is_coarse:
            self.is_coarse = True
            uses: Counter[bytes] = Counter()
            for number in range(len(self)):
                uses.update(set(WORD.findall(self.row(number)[0])))
            self._table.set_vocabulary(
                word for word, count in uses.items() if count >= _COMMON_USES
            )
