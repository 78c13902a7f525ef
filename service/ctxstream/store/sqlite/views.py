"""A view: a session's passages as NumPy columns."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from ctxstream.errors import TooLarge
from ctxstream.model.passage import PassageId, StoredPassage, load_passage
from ctxstream.store.sqlite.columns import COLUMNS, IS_UNLISTED
from ctxstream.store.sqlite.database import Db, as_json, scalar
from ctxstream.store.sqlite.schema import POSITION_BITS

Rows = NDArray[Any]
"""Indexes into a view."""
Columns = dict[str, NDArray[Any]]
_NAMES = COLUMNS.names or ()

SMALL_DETAILS_BYTES = 8 * 1024
MAX_LARGE_BYTES = 16 * 2**20
# All passages come as one row, because each result row must wait for the GIL. They are joined by
# a byte that UTF-8 never has.
_READ = f"""
    SELECT (SELECT json_group_array(json_array(version, name))
            FROM json_each(?) AS wanted CROSS JOIN documents ON version = wanted.value),
           cast(group_concat(content, x'ff') AS BLOB),
           cast(group_concat(iif(octet_length(details) < {SMALL_DETAILS_BYTES}, details, ''), x'ff')
                AS BLOB)
    FROM json_each(?) AS wanted CROSS JOIN passages ON passages.id = wanted.value"""
_DETAILS = "SELECT details FROM passages WHERE id = ?"
_HIT_DETAILS = """SELECT json_remove(details, '$.syntax_tree', '$.annotations')
                  FROM passages WHERE id = ?"""


def _no_columns() -> Columns:
    return {name: np.empty(0, COLUMNS[name]) for name in _NAMES} | {
        "is_searchable": np.empty(0, bool)
    }


@dataclass(frozen=True, slots=True)
class View:
    """A row for each passage, in the order that they were stored.

    Staged, dropped and unlisted passages have rows too, which the column `is_searchable` tells
    apart. So a row means the same passage in all views with one `serial`, and what is cached by row
    outlasts a replacement. A passage's position is its number among all that the session ever
    stored, and its rowid is `first_id + position`.
    """

    session: str
    session_id: int
    serial: int
    epoch: int
    next_position: int = 0
    mark: int = 0
    size: int = 0
    dropped: int = 0
    """How many rows will never be searchable again."""
    passages: int = 0
    """This and the two lengths count only the searchable rows."""
    length: int = 0
    title_length: int = 0
    is_weighted: bool = False
    is_in_arrival_order: bool = True
    """A file of format 1 may have rows out of order, where uploads shared a commit."""
    _columns: Columns = field(default_factory=_no_columns)
    """The arrays may be longer than `size`: later views share them, and fill the rest."""

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    @property
    def first_id(self) -> int:
        return self.session_id << POSITION_BITS

    def ids_of(self, rows: Rows) -> list[int]:
        """The rowids of the rows' passages."""
        ids: list[int] = (self["position"][rows].astype(np.int64) + self.first_id).tolist()
        return ids

    def locate(self, positions: NDArray[Any]) -> tuple[Rows, NDArray[np.bool_] | slice]:
        """The rows of the positions that have one, and a mask that picks those positions."""
        if self.size == self.next_position:
            return positions, slice(None)
        known = self["position"]
        rows = np.searchsorted(known, positions.astype(known.dtype))
        is_there = rows < self.size
        is_there[is_there] = known[rows[is_there]] == positions[is_there]
        return rows[is_there], is_there

    def all_rows_of(self, ids: Collection[int]) -> Rows:
        positions = np.fromiter(ids, np.int64, len(ids)) - self.first_id
        return self.locate(positions[positions < self.next_position])[0]

    def rows_of(self, ids: Collection[int]) -> Rows:
        """The rows for these rowids, leaving out passages that are not searchable."""
        rows = self.all_rows_of(ids)
        return np.asarray(rows[self["is_searchable"][rows]])

    def first_by_id(self, rows: Rows, limit: int, sign: int = 1) -> Rows:
        """Of one version's rows, those with the lowest ids, in order. -1 takes the highest."""
        if len(rows) > limit > 0:
            places = sign * self["place"][rows]
            rows = rows[places <= np.partition(places, limit - 1)[limit - 1]]
        return np.asarray(
            rows[np.lexsort((self["part"][rows], self["place"][rows]))[::sign][:limit]]
        )

    def divide_at(self, start: PassageId) -> tuple[Rows, Rows]:
        """The version's searchable rows before this id, and those from it on."""
        is_of_version = (self["version"] == start.version) & self["is_searchable"]
        places = self["place"]
        is_before = (places < start.place) | ((places == start.place) & (self["part"] < start.part))
        return np.flatnonzero(is_of_version & is_before), np.flatnonzero(is_of_version & ~is_before)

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
        if not ids:
            return
        versions = as_json(list({each.version for each in ids}))
        [(names, contents, small)] = db.execute(_READ, (versions, as_json(rowids))).fetchall()
        documents, large_bytes = dict(orjson.loads(names)), 0
        for each, rowid, arrived_us, content, details in zip(
            *(ids, rowids, self["arrived_us"][rows].tolist()),
            *(map(bytes.decode, _separated(contents)), _separated(small)),
            strict=True,
        ):
            if not details:
                if large_bytes > max_large_bytes:
                    raise TooLarge(
                        "answer_too_large", "These passages' fields are too large. Ask for fewer."
                    )
                details = scalar(db, _HIT_DETAILS if as_hits else _DETAILS, rowid)
                large_bytes += len(details)
            passage, document = load_passage(content, details), documents[each.version]
            yield StoredPassage(each, self.session, document, arrived_us, passage, rowid)

    def extended(
        self,
        next_position: int,
        count: int,
        parts: Iterable[tuple[NDArray[Any], NDArray[np.bool_]]],
    ) -> "View":
        """This view with `count` more rows. A part has `COLUMNS`, and which are searchable."""
        columns, filled, size = dict(self._columns), self.size, self.size + count
        for rows, is_searchable in parts:
            for name in columns:
                values = is_searchable if name == "is_searchable" else rows[name]
                columns[name] = _continued(columns[name], filled, values, size)
            filled += len(rows)
        arrivals = columns["arrived_us"][max(self.size - 1, 0) : size]
        view = replace(
            self,
            next_position=next_position,
            size=size,
            is_weighted=self.is_weighted or bool((columns["weight"][self.size : size] != 1).any()),
            is_in_arrival_order=self.is_in_arrival_order
            and bool((arrivals[1:] > arrivals[:-1]).all()),
            _columns=columns,
        )
        return view._counting(+1, slice(self.size, size))

    def as_of(self, next_position: int) -> "View":
        """This view cut back, for a reader whose snapshot is older than the cached one."""
        size = int(np.searchsorted(self["position"], np.uint32(next_position)))
        view = self._counting(-1, slice(size, self.size))
        return replace(view, next_position=next_position, size=size)

    def swapped(
        self, epoch: int, dropped: set[int], made_current: set[int], removed: set[int]
    ) -> "View":
        """This view at a later epoch. `Swap` in view_cache.py explains the sets."""
        hidden, shown = (self._rows_of_versions(keys) for keys in (dropped, made_current))
        shown = shown[self["flags"][shown] & IS_UNLISTED == 0]
        if removed:
            hidden = np.union1d(hidden, self.all_rows_of(removed))
            shown = np.setdiff1d(shown, hidden, assume_unique=True)
        changed = np.concatenate([hidden, shown])
        is_searchable = np.array(self._columns["is_searchable"])
        is_searchable[hidden], is_searchable[shown] = False, True
        view = replace(
            self._counting(-1, changed),
            epoch=epoch,
            dropped=self.dropped + len(hidden),
            _columns=self._columns | {"is_searchable": is_searchable},
        )
        return view._counting(+1, changed)

    def _rows_of_versions(self, keys: set[int]) -> Rows:
        if len(keys) == 1:
            return np.flatnonzero(self["version"] == next(iter(keys)))
        return np.flatnonzero(np.isin(self["version"], np.array(list(keys), np.int64)))

    def _counting(self, sign: int, rows: Rows | slice) -> "View":
        """This view with the searchable ones of these rows added to its totals, or taken off."""
        counted = self["is_searchable"][rows]
        length, title_length = (
            int(self[name][rows].sum(where=counted)) for name in ("length", "title_length")
        )
        return replace(
            self,
            passages=self.passages + sign * int(np.count_nonzero(counted)),
            length=self.length + sign * length,
            title_length=self.title_length + sign * title_length,
        )


def _separated(joined: bytes | None) -> list[bytes]:
    return (joined or b"").split(b"\xff")


def _continued(column: NDArray[Any], filled: int, values: NDArray[Any], size: int) -> NDArray[Any]:
    """The column with `values` from `filled` on, and room for `size` rows.

    A column whose values are all equal, as half of them usually are, is broadcast from one value
    and takes no memory.
    """
    column = column if filled else np.broadcast_to(values[0], 1)
    is_constant = not column.flags.writeable
    if is_constant and (values == column[0]).all():
        return np.broadcast_to(column[0], size)
    if is_constant or size > len(column):
        old, column = column, np.empty(size + size // 4 + 16, column.dtype)
        column[:filled] = old[:filled]
    column[filled : filled + len(values)] = values
    return column
