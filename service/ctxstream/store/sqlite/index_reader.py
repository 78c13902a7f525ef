"""Reading a feature's occurrences from FTS5."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.store.sqlite.columns import term_prefix
from ctxstream.store.sqlite.database import Db, scalar
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.views import View
from ctxstream.text.query import Feature, are_repetitive

_OFFSET_BITS = 24

_TERM = "SELECT group_concat(doc - ?1) FROM occurrences WHERE term = ?2"
_PHRASE = "SELECT group_concat(rowid - ?1) FROM terms WHERE terms MATCH ?2 AND rowid >= ?1 + ?3"
_PREFIX = """SELECT group_concat(doc - ?1) FROM
             (SELECT doc FROM occurrences WHERE term >= ?2 AND term < ?3 LIMIT ?4)"""


class Found(NamedTuple):
    """The ascending positions of the passages that have a feature, and how often each has it."""

    positions: NDArray[np.uint32]
    times: NDArray[Any]

    @classmethod
    def none(cls) -> "Found":
        return cls(np.empty(0, np.uint32), np.empty(0, np.uint32))

    @classmethod
    def of(cls, listed: NDArray[np.uint32]) -> "Found":
        """From ascending positions, each listed once for each occurrence."""
        is_edge = np.ones(len(listed) + 1, bool)
        is_edge[1:-1] = listed[1:] != listed[:-1]
        edges = np.flatnonzero(is_edge)
        return cls(listed[edges[:-1]], edges[1:] - edges[:-1])

    def between(self, start: int, end: int) -> "Found":
        which = slice(*self.positions.searchsorted(np.array([start, end], np.uint32)))
        return Found(self.positions[which], self.times[which])


class IndexReader:
    """Reads one query's features in one session.

    FTS5 reads a term's postings anew for each time that a phrase has it, so a thousand times "the"
    costs a thousand searches. Where phrases repeat their words, each distinct term's places are
    read once instead. A place is `position << _OFFSET_BITS | offset`: the passage's position, and
    the term's offset in it.
    """

    def __init__(self, db: Db, view: View, features: Sequence[Feature], deadline: Deadline) -> None:
        self._db, self._view, self._deadline = db, view, deadline
        self._is_repetitive = are_repetitive(features)
        self._places: dict[str, NDArray[np.int64]] = {}

    def read(self, feature: Feature, start: int, most_for_prefix: int) -> Found:
        """From the position `start` on. A prefix's occurrences are cut off at the given number."""
        self._deadline.check()
        prefix = term_prefix(self._view.session_id, feature.field)
        terms = [(prefix + term).decode() for term in feature.terms]
        if feature.is_prefix:
            listed = self._numbers(_PREFIX, terms[0], terms[0] + "\U0010ffff", most_for_prefix)
            found = Found.of(np.sort(listed))
            if len(listed) == most_for_prefix:
                return found  # whole, so that the caller sees that it is too many
        elif feature.is_term:
            since = (" AND doc >= ?1 + ?3", terms[0], start) if start else ("", terms[0])
            return Found.of(self._numbers(_TERM + since[0], *since[1:]))
        elif self._is_repetitive:
            found = Found.of(self._phrase_starts(terms))
        else:
            return Found.of(self._numbers(_PHRASE, f'"{" ".join(terms)}"', start))
        return found.between(start, self._view.mark)

    def _numbers(self, sql: str, *parameters: object, kind: Any = np.uint32) -> NDArray[Any]:
        listed = scalar(self._db, sql, self._view.first_id, *parameters)
        return np.fromstring(listed, kind, sep=",") if listed else np.empty(0, kind)

    def _phrase_starts(self, terms: list[str]) -> NDArray[np.uint32]:
        starts = self._places_of(terms[0])
        for step, term in enumerate(terms[1:], 1):
            if not len(starts):
                break
            self._deadline.check()
            starts = _common(starts + step, self._places_of(term)) - step
        return (starts >> _OFFSET_BITS).astype(np.uint32)

    def _places_of(self, term: str) -> NDArray[np.int64]:
        if term not in self._places:
            sql = f"""SELECT group_concat((doc - ?) << {_OFFSET_BITS} | offset)
                      FROM occurrences WHERE term = ?"""
            self._places[term] = self._numbers(sql, term, kind=np.int64)
        return self._places[term]


def _common(some: NDArray[np.int64], others: NDArray[np.int64]) -> NDArray[np.int64]:
    """The values that two ascending arrays share."""
    fewer, more = sorted((some, others), key=len)
    found: NDArray[np.int64] = fewer[more.take(more.searchsorted(fewer), mode="clip") == fewer]
    return found
