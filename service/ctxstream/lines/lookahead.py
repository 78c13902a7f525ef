"""The ids of the entries on a search's next pages, so that each need not scan everything again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctxstream.lines.found import EntryId
from ctxstream.lines.sieve import Matches
from ctxstream.lines.top import TopEntries
from ctxstream.model.passage import PassageId

MAX_ENTRIES = 100_000


class Lookahead:
    """Keeps the first `MAX_ENTRIES` after the cursor, in the order that `top` has."""

    def __init__(self, top: TopEntries) -> None:
        self._top = top
        self._parts: list[list[NDArray[Any]]] = []
        """Of each batch: the columns that sort its entries, then those of their ids."""
        self._count = 0

    def add(self, matches: Matches) -> None:
        columns, rows = self._top.after_cursor(matches)
        self._parts.append([column[rows] for column in (*columns, *matches.id_columns())])
        self._count += len(rows)
        if self._count > MAX_ENTRIES * 5 // 4:
            self._parts, self._count = [self._first()], MAX_ENTRIES

    def ids(self) -> NDArray[np.int64]:
        """A row for each entry, which `entry_ids` reads."""
        return np.column_stack(self._first()[-4:]) if self._parts else np.empty((0, 4), np.int64)

    def _first(self) -> list[NDArray[Any]]:
        columns = list(map(np.concatenate, zip(*self._parts, strict=True)))
        rows = np.lexsort(columns[:-4][::-1])[:MAX_ENTRIES]
        return [column[rows] for column in columns]


def entry_ids(rows: NDArray[np.int64]) -> list[EntryId]:
    return [EntryId(PassageId(*passage), offset) for *passage, offset in rows.tolist()]
