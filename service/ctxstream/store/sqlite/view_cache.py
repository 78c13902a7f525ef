"""Loading a session's view, and bringing a cached one up to a reader's snapshot."""

import itertools
from contextlib import closing
from dataclasses import replace
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.lru import Lru
from ctxstream.settings import MiB
from ctxstream.store.sqlite.columns import COLUMNS, IS_UNLISTED
from ctxstream.store.sqlite.database import Db, scalar
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.runs import IS_KEPT
from ctxstream.store.sqlite.tails import Tails
from ctxstream.store.sqlite.views import View

_STATE = "SELECT id, epoch, next_position, mark, recount_end FROM sessions WHERE name = ?"
_NEW_RUNS = f"FROM runs WHERE id >= ? AND id < ? AND {IS_KEPT}"
_IS_CURRENT = "EXISTS (SELECT 1 FROM documents WHERE version = runs.version)"

_MAX_EPOCHS_BEHIND = 4096
_FREE_DROPPED_ROWS = 1024


class Swap(NamedTuple):
    """What began an epoch of a session."""

    dropped: set[int]
    """The keys of versions, as in `made_current`."""
    made_current: set[int]
    removed: set[int]
    """The rowids of passages that node changes took out."""


class _State(NamedTuple):
    id: int
    epoch: int
    next_position: int
    mark: int
    recount_end: int


class ViewCache:
    def __init__(self, tails: Tails, max_bytes: int) -> None:
        self._tails = tails
        self._cache: Lru[int, View] = Lru(max_bytes)
        self._swaps: Lru[tuple[int, int], Swap] = Lru(2 * MiB)
        self._locks = [Lock() for _ in range(16)]
        self._serials = itertools.count()

    def note_swap(self, session_id: int, epoch: int, swap: Swap | None) -> None:
        """Call it before the epoch is visible. With None, views of the epoch are loaded anew."""
        if swap is None:
            self._swaps.discard((session_id, epoch))
        else:
            self._swaps.put((session_id, epoch), swap, 600 + 100 * sum(map(len, swap)))

    def cached(self, db: Db, session: str) -> View | None:
        """The cached view, if it has the present rows. Unlike `of`, this never loads or waits."""
        for session_id, epoch, next_position, mark, _ in db.execute(_STATE, (session,)).fetchall():
            view = self._cache.get(session_id)
            if view and (view.epoch, view.next_position) == (epoch, next_position):
                return view if view.mark == mark else replace(view, mark=mark)
        return None

    def of(self, db: Db, session: str, deadline: Deadline) -> View | None:
        """The session's view as of the snapshot of `db`. None if there is no such session."""
        if not (found := db.execute(_STATE, (session,)).fetchall()):
            return None
        state = _State(*found[0])
        with self._locks[state.id % len(self._locks)]:
            cached = self._cache.get(state.id)
            is_outdated = cached is not None and cached.epoch > state.epoch
            view = self._swapped(cached, state.epoch) if cached and not is_outdated else None
            if view is None:
                cached = None  # its memory may go before the new one's is taken
                if not is_outdated:
                    self._cache.discard(state.id)
                view = View(session, state.id, next(self._serials), state.epoch)
            if view.next_position > state.next_position:
                return replace(view.as_of(state.next_position), mark=state.mark)
            view = replace(self._extended(db, view, state, deadline), mark=state.mark)
            if not is_outdated:
                self._cache.put(state.id, view, 3000 + view.size * COLUMNS.itemsize)
            return view

    def for_reading(self, db: Db, session: str, deadline: Deadline) -> View | None:
        """As `of`, but the lengths may be an earlier analyzer's, which saves a scan of the tail."""
        for state in map(_State._make, db.execute(_STATE, (session,)).fetchall()):
            if state.mark < state.recount_end and self._cache.get(state.id) is None:
                empty = View(session, state.id, next(self._serials), state.epoch)
                return self._extended(db, empty, state._replace(recount_end=0), deadline)
        return self.of(db, session, deadline)

    def _swapped(self, view: View, epoch: int) -> View | None:
        """The view at a later epoch, with the same rows. None if it is better loaded anew."""
        if view.epoch == epoch:
            return view
        if epoch - view.epoch > _MAX_EPOCHS_BEHIND:
            return None
        dropped: set[int] = set()
        made_current: set[int] = set()
        removed: set[int] = set()
        for each in range(view.epoch + 1, epoch + 1):
            if (swap := self._swaps.get((view.session_id, each))) is None:
                return None
            dropped |= swap.dropped
            made_current |= swap.made_current
            removed |= swap.removed
        view = view.swapped(epoch, dropped, made_current - dropped, removed)
        return view if view.dropped <= view.size // 4 + _FREE_DROPPED_ROWS else None

    def _extended(self, db: Db, view: View, state: _State, deadline: Deadline) -> View:
        """The view with the passages that were stored since."""
        if view.next_position == state.next_position:
            return view
        span = (view.first_id + view.next_position, view.first_id + state.next_position)
        count = scalar(db, f"SELECT coalesce(sum(size), 0) {_NEW_RUNS}", *span)
        runs = db.execute(f"SELECT columns, size, {_IS_CURRENT} {_NEW_RUNS} ORDER BY id", span)

        def some_rows() -> tuple[NDArray[Any], NDArray[np.bool_]] | None:
            if not (some := list(itertools.islice(runs, 64))):  # all would double the memory
                return None
            packed, sizes, are_current = zip(*some, strict=True)
            rows = np.frombuffer(bytearray().join(packed), COLUMNS)
            self._recount(db, state, rows, deadline)
            is_listed = rows["flags"] & IS_UNLISTED == 0
            return rows, np.array(are_current, bool).repeat(sizes) & is_listed

        with closing(runs):
            return view.extended(state.next_position, count, iter(some_rows, None))

    def _recount(self, db: Db, state: _State, rows: NDArray[Any], deadline: Deadline) -> None:
        """Correct those lengths that an earlier analyzer stored."""
        positions = rows["position"]
        start = max(int(positions[0]), state.mark)
        end = min(int(positions[-1]) + 1, state.recount_end)
        if start < end:
            for stretches in self._tails.read(db, state.id, state.epoch, start, end, deadline):
                for stretch in stretches:
                    _, here, there = np.intersect1d(positions, stretch.positions, True, True)
                    rows["length"][here], rows["title_length"][here] = stretch.lengths[:, there]
