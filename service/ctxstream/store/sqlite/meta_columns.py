"""Reading passages' `meta`, and a cache of one key's values so that filtering by it is quick."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from ctxstream.lru import Lru
from ctxstream.ranking.filters import HasMeta, meta_value_hash
from ctxstream.store.sqlite.columns import HAS_META
from ctxstream.store.sqlite.database import Db, as_json, scalar
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.views import SMALL_DETAILS_BYTES, Rows, View

_ROWS_A_STATEMENT = 1024
_FEW_ROWS = 256
"""No column is loaded for the sake of this many rows."""

_SMALL_METAS = f"""
    SELECT json_group_array(
        iif(octet_length(details) >= {SMALL_DETAILS_BYTES}, 0, details -> '$.meta'))
    FROM json_each(?) AS wanted LEFT JOIN passages ON passages.id = wanted.value"""


def metas(db: Db, view: View, rows: Rows) -> Iterator[dict[str, Any] | None]:
    """The `meta` of each row's passage."""
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        some = rows[start : start + _ROWS_A_STATEMENT]
        has_one = view["flags"][some] & HAS_META > 0
        ids = view.ids_of(some[has_one])
        found = zip(ids, orjson.loads(scalar(db, _SMALL_METAS, as_json(ids))), strict=True)
        for has in has_one.tolist():
            rowid, meta = next(found) if has else (0, None)
            if meta == 0:  # too large to come with the others
                sql = "SELECT details -> '$.meta' FROM passages WHERE id = ?"
                meta = orjson.loads(scalar(db, sql, rowid))
            yield meta


class _Column(NamedTuple):
    hashes: NDArray[np.uint64]
    """Of the key's value, for each of a view's first rows."""
    epoch: int
    """The hashes of the versions that were dropped up to this epoch may be wrong."""


class MetaColumns:
    def __init__(self, max_bytes: int) -> None:
        self._cache: Lru[tuple[int, str], _Column] = Lru(max_bytes)

    def admitted(self, db: Db, view: View, rows: Rows, rule: HasMeta, deadline: Deadline) -> Rows:
        for key, value in rule.values.items():
            known = self._cache.get((view.serial, key))
            hashes = known.hashes if known and known.epoch <= view.epoch else np.empty(0, np.uint64)
            if len(rows) <= _FEW_ROWS < view.size - len(hashes):
                return rows[list(map(rule.admits_meta, metas(db, view, rows)))]
            if len(hashes) < view.size:
                hashes = self._extended(db, view, key, hashes, deadline)
            rows = rows[hashes.take(rows) == np.uint64(meta_value_hash(value))]
        return rows

    def _extended(
        self, db: Db, view: View, key: str, hashes: NDArray[np.uint64], deadline: Deadline
    ) -> NDArray[np.uint64]:
        """A search that runs out of time leaves what it has read for the next."""
        parts = [hashes]
        try:
            for start in range(len(hashes), view.size, 8 * _ROWS_A_STATEMENT):
                deadline.check()
                rows = np.arange(start, min(start + 8 * _ROWS_A_STATEMENT, view.size))
                values = (meta.get(key) if meta else None for meta in metas(db, view, rows))
                parts.append(np.fromiter(map(meta_value_hash, values), np.uint64, len(rows)))
        finally:
            hashes = np.concatenate(parts)
            size_bytes = 300 + len(key) + hashes.nbytes
            self._cache.put((view.serial, key), _Column(hashes, view.epoch), size_bytes)
        return hashes
