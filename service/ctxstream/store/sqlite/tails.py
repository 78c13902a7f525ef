"""A session's tail, the passages past its mark, as searches read it.

Each commit leaves its passages' terms in memory, while there is room, until the index has them.
Any other passage of a tail is read and analysed again by the search that needs it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.ranking.counting import Searchable
from ctxstream.settings import MiB
from ctxstream.store.sqlite.columns import lengths
from ctxstream.store.sqlite.database import Db
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.failures import damaged
from ctxstream.store.sqlite.runs import kept_runs, run_start
from ctxstream.store.sqlite.schema import POSITION_BITS
from ctxstream.text.analysis import Terms, analyze

_STRETCH_BYTES = MiB // 2
_STRETCHES_AT_ONCE = 64

# A search that had to read more passages than this, or to search more stretches, was slowed by it.
_CHEAP_PASSAGES, _CHEAP_STRETCHES = 1024, 2048

_START, _END = attrgetter("start"), attrgetter("end")


class Stretch(NamedTuple):
    """The passages of a session from one position up to another, analysed."""

    start: int
    end: int
    epoch: int
    """It may lack the versions that were dropped up to this epoch."""
    positions: NDArray[np.uint32]
    lengths: NDArray[np.uint16]
    terms: Searchable

    @classmethod
    def of(
        cls, start: int, end: int, epoch: int, positions: NDArray[Any], terms: Sequence[Terms]
    ) -> "Stretch":
        return cls(start, end, epoch, positions, lengths(terms), Searchable(terms))

    @property
    def size_bytes(self) -> int:
        return 600 + 8 * len(self.positions) + self.terms.size_bytes


class Tails:
    """The stretches that are in memory. The writer and the readers share it."""

    def __init__(self, max_bytes: int) -> None:
        self.slow_sessions: set[int] = set()
        """Those whose tail has slowed a search. The indexer takes them out."""
        self._max_bytes = self._free_bytes = max_bytes
        self._by_session: dict[int, list[Stretch]] = {}
        """In order, and with no overlap."""
        self._lock = Lock()

    @property
    def is_nearly_full(self) -> bool:
        """Whether the next few commits might find no room."""
        return self._free_bytes < self._max_bytes // 32

    def add_commit(self, session_id: int, start: int, terms: Sequence[Terms]) -> None:
        """Call it before the commit is visible. It replaces what a failed commit left."""
        with self._lock:
            stretches = self._by_session.get(session_id, [])
            self._drop(session_id, slice(bisect_right(stretches, start, key=_END), None))
        for some in _slices(terms):
            if self._free_bytes > 0:
                positions = np.arange(start, start + len(some), dtype=np.uint32)
                self._keep(session_id, Stretch.of(start, start + len(some), 0, positions, some))
            start += len(some)

    def forget_before(self, session_id: int, mark: int) -> None:
        with self._lock:
            stretches = self._by_session.get(session_id, [])
            self._drop(session_id, slice(bisect_right(stretches, mark, key=_END)))

    def clear(self) -> None:
        with self._lock:
            self._by_session, self._free_bytes = {}, self._max_bytes

    def read(
        self, db: Db, session_id: int, epoch: int, start: int, end: int, deadline: Deadline
    ) -> Iterator[list[Stretch]]:
        """Stretches that cover these positions, some at a time. They may reach beyond them."""
        with self._lock:
            stretches = self._by_session.get(session_id, [])
            first, stop = (
                bisect_right(stretches, start, key=_END),
                bisect_left(stretches, end, key=_START),
            )
            held = [each for each in stretches[first:stop] if each.epoch <= epoch]
        if (
            len(held) > _CHEAP_STRETCHES
            or end - start - sum(s.end - s.start for s in held) > _CHEAP_PASSAGES
        ):
            self.slow_sessions.add(session_id)
        ready: list[Stretch] = []
        for stretch in [*held, None]:
            gap_end = stretch.start if stretch else end
            while start < gap_end:
                deadline.check(is_catching_up=True)
                ready.append(_read_stretch(db, session_id, epoch, start, gap_end))
                self._keep(session_id, ready[-1])
                start = ready[-1].end
                yield ready
                ready = []
            if stretch:
                ready.append(stretch)
                start = stretch.end
            if ready and (stretch is None or len(ready) == _STRETCHES_AT_ONCE):
                yield ready
                ready = []

    def _keep(self, session_id: int, stretch: Stretch) -> None:
        """Nothing makes way for it: each search reads a whole tail, so that would gain nothing."""
        with self._lock:
            if self._free_bytes > 0:
                stretches = self._by_session.setdefault(session_id, [])
                index = bisect_right(stretches, stretch.start, key=_END)
                if index == len(stretches) or stretches[index].start >= stretch.end:
                    stretches.insert(index, stretch)
                    self._free_bytes -= stretch.size_bytes

    def _drop(self, session_id: int, which: slice) -> None:
        stretches = self._by_session.get(session_id, [])
        self._free_bytes += sum(each.size_bytes for each in stretches[which])
        del stretches[which]
        if not stretches:
            self._by_session.pop(session_id, None)


def _slices(terms: Sequence[Terms]) -> list[Sequence[Terms]]:
    """Small enough that the table of a slice's terms stays in the processor's cache."""
    ends = np.cumsum([len(each.content) for each in terms])
    cuts = np.unique(ends // _STRETCH_BYTES, return_index=True)[1].tolist()
    return [terms[first:stop] for first, stop in pairwise([*cuts, len(terms)])]


def _read_stretch(db: Db, session_id: int, epoch: int, start: int, end: int) -> Stretch:
    """Some of the passages from `start` on. `start` and `end` may be inside a run."""
    first_id = session_id << POSITION_BITS
    runs = kept_runs(db, run_start(db, first_id + start), first_id + end, _STRETCH_BYTES)
    positions = np.concatenate([np.empty(0, np.uint32), *(r.columns["position"] for r in runs)])
    passages = [passage for run in runs for passage in run.passages]
    if len(passages) != len(positions):
        raise damaged()
    end = min(runs[-1].end_id - first_id, end) if runs else end
    which = slice(*positions.searchsorted(np.array([start, end], np.uint32)))
    return Stretch.of(start, end, epoch, positions[which], analyze(passages[which]))
