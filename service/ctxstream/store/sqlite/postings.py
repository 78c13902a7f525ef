"""Postings: which passages of a session have a feature, and how often. Read from FTS5, cached."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.lru import Lru
from ctxstream.ranking.counting import count_features
from ctxstream.store.protocol import prefix_too_broad
from ctxstream.store.sqlite.columns import term_prefix
from ctxstream.store.sqlite.database import Db, scalar
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.views import Rows, View
from ctxstream.text.analysis import analyze
from ctxstream.text.query import Feature, are_repetitive

# Up to this many new passages, analysing them again is cheaper than reading postings anew.
_CATCH_UP_PASSAGES = 32
_OFFSET_BITS = 24


class Postings(NamedTuple):
    rows: Rows
    counts: NDArray[np.uint16]
    view_size: int
    """The size of the view when these were read. Later rows are not covered."""

    def within(self, size: int) -> "Postings":
        if size == self.view_size:
            return self
        kept = np.searchsorted(self.rows, size)
        return Postings(self.rows[:kept], self.counts[:kept], size)

    def followed_by(self, later: "Postings") -> "Postings":
        rows, counts = np.append(self.rows, later.rows), np.append(self.counts, later.counts)
        return Postings(rows, counts, later.view_size)


class PostingsCache:
    def __init__(self, max_bytes: int, max_prefix_matches: int) -> None:
        self._cache: Lru[tuple[int, int, Feature], Postings] = Lru(max_bytes)
        self._max_prefix_matches = max_prefix_matches

    def cached(self, view: View, features: Sequence[Feature]) -> dict[Feature, Postings] | None:
        """What `of` would return, if all of it is cached and up to date; else None."""
        found = {}
        for feature in _possible(view, features):
            cached = self._cache.get((view.session_id, view.epoch, feature))
            if cached is None or cached.view_size != view.size:
                return None
            if len(cached.rows):
                found[feature] = cached
        return found

    def of(
        self, db: Db, view: View, features: Sequence[Feature], deadline: Deadline
    ) -> dict[Feature, Postings]:
        """The postings of those features that the session has."""
        found: dict[Feature, Postings] = {}
        behind: dict[Feature, Postings] = {}
        finder = _PhraseFinder(db, view, deadline) if are_repetitive(features) else None
        for feature in _possible(view, features):
            cached = self._cache.get((view.session_id, view.epoch, feature))
            if cached and cached.view_size >= view.size:
                found[feature] = cached.within(view.size)
            elif cached and view.size - cached.view_size <= _CATCH_UP_PASSAGES:
                behind[feature] = cached
            elif finder and len(feature.terms) > 1 and not feature.is_prefix:
                postings = _located(view, finder.positions_with(feature))
                found[feature] = self._keep(view, feature, postings)
            else:
                deadline.check()
                found[feature] = self._keep(view, feature, self._read(db, view, feature, cached))
        for feature, postings in _caught_up(db, view, behind).items():
            found[feature] = self._keep(view, feature, postings)
        # In the query's order: floats summed in another order could round so as to break a tie.
        return {f: found[f] for f in features if f in found and len(found[f].rows)}

    def _keep(self, view: View, feature: Feature, postings: Postings) -> Postings:
        size_bytes = 700 + 50 * len(feature.terms) + postings.rows.nbytes + postings.counts.nbytes
        self._cache.put((view.session_id, view.epoch, feature), postings, size_bytes)
        return postings

    def _read(self, db: Db, view: View, feature: Feature, known: Postings | None) -> Postings:
        """Read postings from FTS5. For a term or phrase, only rows after the `known` ones."""
        prefix = term_prefix(view.session_id, feature.field)
        terms = " ".join((prefix + term).decode() for term in feature.terms)
        if feature.is_prefix:
            return _located(view, self._with_prefix(db, view, feature, terms))
        if feature.is_term:
            sql, rowid = "SELECT group_concat(doc - ?) FROM occurrences WHERE term = ?", "doc"
        else:
            sql, rowid = "SELECT group_concat(rowid - ?) FROM terms WHERE terms MATCH ?", "rowid"
            terms = f'"{terms}"'
        since = view.ids_of(np.array([known.view_size])) if known else []
        sql += f" AND {rowid} >= ?" if known else ""
        found = _located(view, _numbers(scalar(db, sql, view.first_id, terms, *since)))
        return known.followed_by(found) if known else found

    def _with_prefix(self, db: Db, view: View, feature: Feature, start: str) -> NDArray[Any]:
        sql = """SELECT group_concat(doc - ?1) FROM
                 (SELECT doc FROM occurrences WHERE term >= ?2 AND term < ?3 LIMIT ?4)"""
        limit = self._max_prefix_matches
        found = _numbers(scalar(db, sql, view.first_id, start, start + "\U0010ffff", limit + 1))
        if len(found) > limit:
            raise prefix_too_broad(feature, limit)
        return np.flatnonzero(np.bincount(found))


def _possible(view: View, features: Sequence[Feature]) -> list[Feature]:
    """Without the title features, if no passage of the session has a title."""
    return [feature for feature in features if view.title_length or feature.field == "content"]


def _numbers(listed: str | None) -> NDArray[Any]:
    return np.fromstring(listed, np.uint32, sep=",") if listed else np.empty(0, np.uint32)


def _located(view: View, positions: NDArray[Any]) -> Postings:
    """Postings from ascending passage positions, each listed once for each occurrence."""
    is_edge = np.ones(len(positions) + 1, bool)
    is_edge[1:-1] = positions[1:] != positions[:-1]
    edges = np.flatnonzero(is_edge)
    rows, which = view.locate(positions[edges[:-1]].astype(np.intp))
    return Postings(rows, (edges[1:] - edges[:-1])[which].astype(np.uint16), view.size)


def _caught_up(db: Db, view: View, behind: dict[Feature, Postings]) -> dict[Feature, Postings]:
    """Extend cached postings over the view's newest rows, by analysing those passages again."""
    if not behind:
        return {}
    rows = np.arange(min(postings.view_size for postings in behind.values()), view.size)
    new = (view.fetch(db, rows[n : n + 1], as_hits=True)[0] for n in range(len(rows)))
    counts = count_features(list(behind), analyze(stored.passage for stored in new))
    result = {}
    for (feature, old), column in zip(behind.items(), counts.T, strict=True):
        is_new = (column > 0) & (rows >= old.view_size)
        added = Postings(rows[is_new], column[is_new].astype(np.uint16), view.size)
        result[feature] = old.followed_by(added)
    return result


class _PhraseFinder:
    """Finds one query's phrases in one session, where they repeat their words.

    FTS5 reads a term's postings anew for each time that a phrase has it, so a thousand times "the"
    costs a thousand searches. Here each distinct term's occurrences are read once. An occurrence is
    `position << _OFFSET_BITS | offset`: the passage's position, and the term's offset in it.
    """

    def __init__(self, db: Db, view: View, deadline: Deadline) -> None:
        self._db, self._view, self._deadline = db, view, deadline
        self._occurrences: dict[bytes, NDArray[np.int64]] = {}

    def positions_with(self, phrase: Feature) -> NDArray[Any]:
        prefix = term_prefix(self._view.session_id, phrase.field)
        starts = self._occurrences_of(prefix + phrase.terms[0])
        for step, term in enumerate(phrase.terms[1:], 1):
            if not len(starts):
                break
            self._deadline.check()
            starts = _common(starts + step, self._occurrences_of(prefix + term)) - step
        return np.unique(starts >> _OFFSET_BITS)

    def _occurrences_of(self, term: bytes) -> NDArray[np.int64]:
        if term not in self._occurrences:
            sql = f"""SELECT group_concat((doc - ?) << {_OFFSET_BITS} | offset)
                      FROM occurrences WHERE term = ?"""
            listed = scalar(self._db, sql, self._view.first_id, term.decode())
            occurrences = (
                np.fromstring(listed, np.int64, sep=",") if listed else np.empty(0, np.int64)
            )
            self._occurrences[term] = occurrences
        return self._occurrences[term]


def _common(some: NDArray[np.int64], others: NDArray[np.int64]) -> NDArray[np.int64]:
    """The values that two ascending arrays share."""
    fewer, more = sorted((some, others), key=len)
    found: NDArray[np.int64] = fewer[more.take(more.searchsorted(fewer), mode="clip") == fewer]
    return found
