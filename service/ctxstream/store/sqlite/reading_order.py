"""A view's searchable rows in the order of their ids, to find many passages by id at once."""

from collections.abc import Collection
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.lru import Lru
from ctxstream.model.passage import PassageId
from ctxstream.store.sqlite.views import Rows, View

_ID = np.dtype([("version", ">u8"), ("place", ">u8"), ("part", ">u4")])
"""Big-endian, so that ids compare as their bytes do."""
_ID_BYTES = f"S{_ID.itemsize}"


class ReadingOrder(NamedTuple):
    state: tuple[int, int]
    """The view's epoch and size."""
    rows: Rows
    ids: NDArray[np.bytes_]

    @classmethod
    def of(cls, view: View) -> "ReadingOrder":
        rows = np.flatnonzero(view["is_searchable"]).astype(np.uint32)
        rows = rows[np.lexsort([view[name][rows] for name in PassageId._fields[::-1]])]
        ids = _packed([view[name][rows] for name in PassageId._fields])
        return cls((view.epoch, view.size), rows, ids)

    def rows_of(self, ids: Collection[PassageId]) -> Rows:
        """Of those that are there, in order."""
        if not (ids and len(self.rows)):
            return self.rows[:0]
        wanted = _packed(list(np.fromiter(chain.from_iterable(ids), np.int64).reshape(-1, 3).T))
        found = self.ids.searchsorted(wanted)
        return self.rows.take(np.unique(found[self.ids.take(found, mode="clip") == wanted]))


def _packed(columns: list[NDArray[Any]]) -> NDArray[np.bytes_]:
    ids = np.empty(len(columns[0]), _ID)
    for name, column in zip(PassageId._fields, columns, strict=True):
        ids[name] = column
    return ids.view(_ID_BYTES)


class ReadingOrders:
    def __init__(self, max_bytes: int) -> None:
        self._cache: Lru[int, ReadingOrder] = Lru(max_bytes)

    def cached(self, view: View) -> ReadingOrder | None:
        order = self._cache.get(view.serial)
        return order if order and order.state == (view.epoch, view.size) else None

    def of(self, view: View) -> ReadingOrder:
        if (order := self.cached(view)) is None:
            order = ReadingOrder.of(view)
            self._cache.put(view.serial, order, 1000 + order.rows.nbytes + order.ids.nbytes)
        return order
