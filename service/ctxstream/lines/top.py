"""The first entries in a search's order, after a cursor's, in memory that is bounded by `k`."""

import heapq
import math
from contextlib import suppress
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from ctxstream.lines.entries import Indexes
from ctxstream.lines.fields.values import values_of
from ctxstream.lines.found import Found, found_in
from ctxstream.lines.matching import EntryQuery
from ctxstream.lines.sieve import Matches
from ctxstream.ranking.order import Order

_MAX_ORDERED_CHARS = 256
_INTEGER_LIMIT = 2**63
"""A cursor holds a larger number as a float."""

Key = tuple[Any, int, int, int]


class Bookmark(NamedTuple):
    """All that decides an entry's place in an order. A cursor holds that of a page's last hit."""

    value: Any
    """Its time, or its field's value. By score, its weight and the numbers of its features: scores
    shift as a log grows, and the entries that tie with this one must go on doing so."""
    arrived_us: int
    version: int
    offset: int


class TopEntries:
    def __init__(
        self, order: str, k: int, query: EntryQuery | None, after: Bookmark | None = None
    ) -> None:
        self.matches = 0
        self.remaining = 0
        """How many of the matches come after the cursor."""
        self.has_met_field = False
        """Whether any match had the field of an order by `meta.KEY`."""
        self._order = "oldest" if order == "score" and query is None else order
        self._by_field = Order.parse(order) if "meta." in order else None
        self._k = k
        self._query = query
        self._after = self._key_of(after) if after else None
        self._best: list[tuple[Key, Bookmark, Found]] = []

    @property
    def page(self) -> list[tuple[Bookmark, Found]]:
        return [(bookmark, found) for _, bookmark, found in self._best]

    def add(self, matches: Matches) -> None:
        self.matches += len(matches.entries)
        if self._by_field:
            rows, bookmarks = self._first_by_field(matches, self._by_field.meta_key)
            first = matches.only(rows)
        else:
            first = matches.only(self._first_by_columns(matches))
            bookmarks = self._bookmarks(first)
        keys = map(self._key_of, bookmarks)
        new = zip(keys, bookmarks, found_in(first), strict=True)
        self._best = sorted([*self._best, *new], key=itemgetter(0))[: self._k]

    def _key_of(self, bookmark: Bookmark) -> Key:
        value, arrived_us, version, offset = bookmark
        if self._order == "newest":
            return 0, -arrived_us, -version, -offset
        if self._by_field:
            value = self._by_field.key(0, 0, {self._by_field.meta_key: value})
        elif self._order == "score" and self._query:
            weight, *columns = value
            value = -self._query.score_of(columns) * weight
        else:
            value = int(value)
        return value, arrived_us, version, offset

    def after_cursor(self, matches: Matches) -> tuple[list[Any], Indexes]:
        """`_key_of` as columns, unless the order is by a field, and the rows after the cursor."""
        first = {"score": -matches.scores, "time": matches.times_us}.get(self._order)
        sign = -1 if self._order == "newest" else 1
        ties = matches.arrived_us, matches.versions, matches.entries.offsets
        columns: list[Any] = [np.zeros_like(matches.versions) if first is None else first]
        columns += (sign * column for column in ties)
        rows = np.arange(len(matches.entries))
        return columns, rows[_are_after(columns, self._after)] if self._after else rows

    def _first_by_columns(self, matches: Matches) -> Indexes:
        """The rows that belong on the page so far."""
        columns, rows = self.after_cursor(matches)
        self.remaining += len(rows)
        if len(self._best) == self._k:
            rows = rows[~_are_after([column[rows] for column in columns], self._best[-1][0])]
        return np.sort(rows[np.lexsort([column[rows] for column in columns[::-1]])[: self._k]])

    def _first_by_field(self, matches: Matches, key: str) -> tuple[Indexes, list[Bookmark]]:
        fields = values_of(matches.entries, key, matches.given)
        self.has_met_field |= any(value is not None for value in fields)
        bookmarks = self._bookmarks(matches, fields)
        keyed = [(self._key_of(bookmark), row) for row, bookmark in enumerate(bookmarks)]
        keyed = [each for each in keyed if self._after is None or each[0] > self._after]
        self.remaining += len(keyed)
        rows = sorted(row for _, row in heapq.nsmallest(self._k, keyed))
        return np.array(rows, np.intp), [bookmarks[row] for row in rows]

    def _bookmarks(self, matches: Matches, fields: list[object] | None = None) -> list[Bookmark]:
        entries = matches.entries
        values: list[Any] = [0] * len(entries)
        if fields is not None:
            values = list(map(_sortable, fields))
        elif self._order == "time":
            values = matches.times_us.tolist()
        elif self._order == "score":
            values = [
                [entries.passages[owner].passage.weight, *np.flatnonzero(row).tolist()]
                for owner, row in zip(entries.owners.tolist(), matches.presence, strict=True)
            ]
        columns = matches.arrived_us, matches.versions, entries.offsets
        return list(map(Bookmark, values, *(column.tolist() for column in columns)))


def _are_after(columns: list[Any], key: Key) -> Any:
    """Compare rows with a key, as tuples compare."""
    is_after = np.zeros(len(columns[0]), bool)
    for column, value in zip(columns[::-1], key[::-1], strict=True):
        is_after = (column > value) | ((column == value) & is_after)
    return is_after


def _sortable(value: object) -> object:
    """A field's value as a number if it reads as one, and short enough for a cursor."""
    if isinstance(value, int) and abs(value) >= _INTEGER_LIMIT:
        value = str(value)
    if not isinstance(value, str):
        return value if isinstance(value, int | float) else None
    value = value[:_MAX_ORDERED_CHARS]
    with suppress(ValueError):
        if math.isfinite(number := float(value)):
            return int(value) if value.isdecimal() and number < _INTEGER_LIMIT else number
    return value
