"""Postings: which passages of a session have a feature, and how often.

They come from FTS5 up to the session's mark and from its tail after that, and are cached.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.lru import Lru
from ctxstream.ranking.counting import as_counts, occurrences
from ctxstream.store.protocol import prefix_too_broad
from ctxstream.store.sqlite.database import Db
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.index_reader import Found, IndexReader
from ctxstream.store.sqlite.tails import Tails
from ctxstream.store.sqlite.views import Rows, View
from ctxstream.text.query import Feature

# Up to this many new passages, analysing them again is cheaper than reading postings anew.
_CATCH_UP_PASSAGES = 64
_NO_LIMIT = -1


class Postings(NamedTuple):
    rows: Rows
    counts: NDArray[np.uint16]


class _Cached(NamedTuple):
    """The postings before a position, those of staged and dropped passages included."""

    postings: Postings
    end: int
    epoch: int
    """They may lack the versions that were dropped up to this epoch."""


_NOTHING = _Cached(Postings(np.empty(0, np.intp), np.empty(0, np.uint16)), 0, 0)


class PostingsCache:
    def __init__(self, tails: Tails, max_bytes: int, max_prefix_matches: int) -> None:
        self._tails = tails
        self._cache: Lru[tuple[int, Feature], _Cached] = Lru(max_bytes)
        self._max_prefix_matches = max_prefix_matches

    def cached(self, view: View, features: Sequence[Feature]) -> dict[Feature, Postings] | None:
        """What `of` would return, if all of it is cached and up to date; else None."""
        known = self._known(view, features)
        is_whole = all(each.end >= view.next_position for each in known.values())
        return _searchable(view, known) if is_whole else None

    def of(
        self, db: Db, view: View, features: Sequence[Feature], deadline: Deadline
    ) -> dict[Feature, Postings]:
        """The postings of those features that the session has."""
        known = self._known(view, features)
        starts = {f: each.end for f, each in known.items() if each.end < view.next_position}
        for feature, found in self._read(db, view, starts, deadline).items():
            positions, occurring = map(np.concatenate, zip(*found, strict=True))
            rows, which = view.locate(positions)
            old = known[feature].postings
            postings = Postings(
                np.concatenate([old.rows, rows]),
                np.concatenate([old.counts, as_counts(feature, occurring[which])]),
            )
            known[feature] = _Cached(postings, view.next_position, view.epoch)
            size_bytes = 700 + 50 * len(feature.terms) + 10 * len(postings.rows)
            self._cache.put((view.serial, feature), known[feature], size_bytes)
        return _searchable(view, known)

    def _known(self, view: View, features: Sequence[Feature]) -> dict[Feature, _Cached]:
        """In the query's order: floats summed in another order could round so as to break a tie."""
        known = {}
        for feature in features:
            if view.title_length or feature.field == "content":
                cached = self._cache.get((view.serial, feature))
                known[feature] = cached if cached and cached.epoch <= view.epoch else _NOTHING
        return known

    def _read(
        self, db: Db, view: View, starts: dict[Feature, int], deadline: Deadline
    ) -> dict[Feature, list[Found]]:
        """Each feature's occurrences from its start on, in parts."""
        found = {feature: [Found.none()] for feature in starts}
        index = IndexReader(db, view, list(starts), deadline)
        for feature, start in starts.items():
            if start < view.mark - (_CATCH_UP_PASSAGES if start else 0):
                most = self._max_prefix_matches + 1 if feature.may_be_too_broad else _NO_LIMIT
                found[feature].append(index.read(feature, start, most))
                if feature.may_be_too_broad:
                    self._refuse_if_broad(feature, found[feature][-1].times.sum())
                starts[feature] = view.mark
        if starts:
            self._read_tail(db, view, starts, deadline, found)
        for feature, parts in found.items():
            if feature.may_be_too_broad:  # a tail in memory still has dropped versions' passages
                self._refuse_if_broad(feature, sum(_searchable_times(view, p) for p in parts))
        return found

    def _refuse_if_broad(self, feature: Feature, times: int) -> None:
        if times > self._max_prefix_matches:
            raise prefix_too_broad(feature, self._max_prefix_matches)

    def _read_tail(
        self,
        db: Db,
        view: View,
        starts: dict[Feature, int],
        deadline: Deadline,
        found: dict[Feature, list[Found]],
    ) -> None:
        span = min(starts.values()), view.next_position
        for stretches in self._tails.read(db, view.session_id, view.epoch, *span, deadline):
            terms = [stretch.terms for stretch in stretches]
            positions = np.concatenate([stretch.positions for stretch in stretches])
            for feature, start in starts.items():
                if start < stretches[-1].end:
                    deadline.check()
                    which, times = occurrences(feature, terms)
                    some = Found(positions[which], times)
                    found[feature].append(some.between(start, view.next_position))


def _searchable_times(view: View, found: Found) -> int:
    rows, which = view.locate(found.positions)
    return int(found.times[which].sum(where=view["is_searchable"][rows]))


def _searchable(view: View, known: dict[Feature, _Cached]) -> dict[Feature, Postings]:
    """Only the view's searchable rows, and only the features that those have."""
    found = {}
    for feature, ((rows, counts), end, _) in known.items():
        which: Any = slice(rows.searchsorted(view.size) if end > view.next_position else None)
        rows, counts = rows[which], counts[which]
        if view.passages < view.size:
            which = view["is_searchable"].take(rows)
            rows, counts = (rows, counts) if which.all() else (rows[which], counts[which])
        if len(rows):
            found[feature] = Postings(rows, counts)
    return found
