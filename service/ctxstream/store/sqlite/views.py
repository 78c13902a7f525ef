"""Views: a session's searchable passages as NumPy columns, cached and updated by each reader."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from threading import Lock
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from ctxstream.errors import TooLarge
from ctxstream.lru import Lru
from ctxstream.model.passage import PassageId, StoredPassage, load_passage
from ctxstream.store.sqlite.columns import COLUMNS
from ctxstream.store.sqlite.database import Db, as_json, scalar
from ctxstream.store.sqlite.schema import POSITION_BITS

Rows = NDArray[Any]
"""Indexes into a view."""
Columns = dict[str, NDArray[Any]]
_NAMES = COLUMNS.names or ()

_SMALL_BYTES = 8 * 1024
MAX_LARGE_BYTES = 16 * 2**20
_STATE = "SELECT id, epoch, next_position FROM sessions WHERE name = ?"
_NEW_RUNS = """FROM runs WHERE id >= ? AND id < ?
               AND EXISTS (SELECT 1 FROM documents WHERE version = runs.version)"""
_DETAILS = "SELECT details FROM passages WHERE id = ?"
_HIT_DETAILS = """SELECT json_remove(details, '$.syntax_tree', '$.annotations')
                  FROM passages WHERE id = ?"""


@dataclass(frozen=True, slots=True)
class View:
    """A row for each searchable passage, in the order that they were stored.

    A session's epoch changes whenever searchable passages are removed. Within an epoch rows are
    only added, so a row means the same passage in every view of that epoch. A passage's position
    is its number among all that the session ever stored, and its rowid is `first_id + position`.
    """

    session: str
    session_id: int
    epoch: int
    next_position: int = 0
    size: int = 0
    length: int = 0
    title_length: int = 0
    is_weighted: bool = False
    is_in_arrival_order: bool = True
    """A file of format 1 may have rows out of order, where uploads shared a commit."""
    _columns: Columns | None = None
    """The arrays may be longer than `size`: later views share them, and fill the rest."""

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size] if self._columns else np.empty(0, COLUMNS[column])

    @property
    def first_id(self) -> int:
        return self.session_id << POSITION_BITS

    def ids_of(self, rows: Rows) -> list[int]:
        """The rowids of the rows' passages."""
        ids: list[int] = (self["position"][rows].astype(np.int64) + self.first_id).tolist()
        return ids

    def locate(self, positions: NDArray[Any]) -> tuple[Rows, NDArray[np.bool_] | slice]:
        """The rows of the positions that are searchable, and a mask that picks those positions."""
        if self.size == self.next_position:
            return positions, slice(None)
        known = self["position"]
        rows = np.searchsorted(known, positions.astype(known.dtype))
        is_there = rows < self.size
        is_there[is_there] = known[rows[is_there]] == positions[is_there]
        return rows[is_there], is_there

    def rows_of(self, ids: Collection[int]) -> Rows:
        """The rows for these rowids, leaving out passages that are not searchable."""
        return self.locate(np.fromiter(ids, np.int64, len(ids)) - self.first_id)[0]

    def rows_named(self, ids: Iterable[PassageId]) -> Rows:
        wanted = set(ids)
        rows = np.flatnonzero(np.isin(self["place"], [each.place for each in wanted]))
        rows = rows[np.isin(self["version"][rows], [each.version for each in wanted])]
        return rows[[each in wanted for each in self.passage_ids(rows)]]

    def passage_ids(self, rows: Rows) -> list[PassageId]:
        return list(map(PassageId, *(self[name][rows].tolist() for name in PassageId._fields)))

    def fetch(
        self, db: Db, rows: Rows, as_hits: bool = False, max_large_bytes: int = MAX_LARGE_BYTES
    ) -> list[StoredPassage]:
        return list(self.read(db, rows, as_hits, max_large_bytes))

    def read(
        self, db: Db, rows: Rows, as_hits: bool = False, max_large_bytes: float = math.inf
    ) -> Iterator[StoredPassage]:
        """The rows' passages. Large details are read one by one, up to `max_large_bytes` in all.

        With `as_hits`, large details come without `syntax_tree` and `annotations`.
        """
        ids, rowids = self.passage_ids(rows), self.ids_of(rows)
        # All passages come as one JSON value, because each result row must wait for the GIL.
        found = scalar(
            db,
            f"""SELECT json_group_array(json_array(
                    name, content, iif(octet_length(details) < {_SMALL_BYTES}, details, NULL)))
                FROM json_each(?) AS wanted
                CROSS JOIN passages ON passages.id = wanted.value ->> 0
                CROSS JOIN documents ON documents.version = wanted.value ->> 1""",
            as_json(list(zip(rowids, (each.version for each in ids), strict=True))),
        )
        large_bytes = 0
        for each, rowid, arrived_us, (document, content, details) in zip(
            ids, rowids, self["arrived_us"][rows].tolist(), orjson.loads(found), strict=True
        ):
            if details is None:
                if large_bytes > max_large_bytes:
                    raise TooLarge(
                        "answer_too_large", "These passages' fields are too large. Ask for fewer."
                    )
                details = scalar(db, _HIT_DETAILS if as_hits else _DETAILS, rowid)
                large_bytes += len(details)
            passage = load_passage(content, details)
            yield StoredPassage(each, self.session, document, arrived_us, passage)

    def extended(self, db: Db, next_position: int) -> "View":
        """This view with the passages added that were stored since, up to `next_position`."""
        span = (self.first_id + self.next_position, self.first_id + next_position)
        size = self.size + scalar(db, f"SELECT coalesce(sum(size), 0) {_NEW_RUNS}", *span)
        columns = dict(self._columns or {})
        runs, filled = db.execute(f"SELECT columns {_NEW_RUNS} ORDER BY id", span), self.size
        while some := list(islice(runs, 64)):  # all at once would double a large session's memory
            rows = np.frombuffer(b"".join(blob for (blob,) in some), COLUMNS)
            for name in _NAMES:
                columns[name] = _continued(columns.get(name), filled, rows[name], size)
            filled += len(rows)
        if not columns:
            return replace(self, next_position=next_position)
        new = {name: column[self.size : size] for name, column in columns.items()}
        arrivals = columns["arrived_us"][max(self.size - 1, 0) : size]
        return View(
            *(self.session, self.session_id, self.epoch, next_position, size),
            self.length + int(new["length"].sum()),
            self.title_length + int(new["title_length"].sum()),
            self.is_weighted or bool((new["weight"] != 1).any()),
            self.is_in_arrival_order and bool((arrivals[1:] > arrivals[:-1]).all()),
            columns,
        )

    def as_of(self, next_position: int) -> "View":
        """This view cut back, for a reader whose snapshot is older than the cached one."""
        if self.next_position == next_position:
            return self
        size = int(np.searchsorted(self["position"], np.uint32(next_position)))
        return replace(
            self,
            next_position=next_position,
            size=size,
            length=self.length - int(self["length"][size:].sum()),
            title_length=self.title_length - int(self["title_length"][size:].sum()),
        )


class Views:
    def __init__(self, max_bytes: int) -> None:
        self._cache: Lru[int, View] = Lru(max_bytes)
        self._locks = [Lock() for _ in range(16)]

    def cached(self, db: Db, session: str) -> View | None:
        """The cached view, if it is up to date. Unlike `of`, this never loads rows or waits."""
        for session_id, *state in db.execute(_STATE, (session,)).fetchall():
            view = self._cache.get(session_id)
            if view and [view.epoch, view.next_position] == state:
                return view
        return None

    def of(self, db: Db, session: str) -> View | None:
        """The session's view as of the snapshot of `db`. None if there is no such session."""
        if not (found := db.execute(_STATE, (session,)).fetchall()):
            return None
        session_id, epoch, next_position = found[0]
        with self._locks[session_id % len(self._locks)]:
            view = self._cache.get(session_id)
            if view and view.epoch == epoch:
                if view.next_position >= next_position:
                    return view.as_of(next_position)
            else:
                self._cache.discard(session_id)
                view = View(session, session_id, epoch)
            view = view.extended(db, next_position)
            self._cache.put(session_id, view, 3000 + view.size * COLUMNS.itemsize)
            return view


def _continued(
    column: NDArray[Any] | None, filled: int, values: NDArray[Any], size: int
) -> NDArray[Any]:
    """The column with `values` from `filled` on, and room for `size` rows.

    A column whose values are all equal, as half of them usually are, is broadcast from one value
    and takes no memory.
    """
    column = np.broadcast_to(values[0], 1) if column is None else column
    is_constant = not column.flags.writeable
    if is_constant and (values == column[0]).all():
        return np.broadcast_to(column[0], size)
    if is_constant or size > len(column):
        old, column = column, np.empty(size + size // 4 + 16, column.dtype)
        column[:filled] = old[:filled]
    column[filled : filled + len(values)] = values
    return column
