"""How many of each passage's entries have one word, for a count that need not analyse them all.

A passage with one occurrence has one such entry, and one with more is searched for the word. Either
holds only if no entry runs into the passage or out of it. All others are left uncounted.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import orjson
from numpy.typing import DTypeLike, NDArray

from ctxstream.lines.entries import Mask, Syntax
from ctxstream.lines.splitting import HEAD_CHARS, may_continue
from ctxstream.lines.word_count import count_word
from ctxstream.lru import Lru
from ctxstream.store.candidates import UNCOUNTED
from ctxstream.store.sqlite.database import Db, as_json
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.reading_order import ReadingOrder
from ctxstream.store.sqlite.views import Rows, View

COUNTED_FORMATS: Mapping[str | None, Syntax] = {"text": "text", "jsonl": "records"}
"""Their passages have no title or keywords, so the index counts what is in the text alone."""

_ROWS_A_STATEMENT = 512
_SLICES_AHEAD = 2
_EDGES = np.dtype([("line", np.int64), ("end_line", np.int64), ("may_continue", bool)])

_WANTED = "FROM json_each(?) AS wanted CROSS JOIN passages ON passages.id = wanted.value"
_READ_EDGES = f"""
    SELECT json_group_array(json_extract(details, '$.line', '$.end_line')),
           json_group_array(substr(content, 1, {HEAD_CHARS})) {_WANTED}"""
_READ_TEXTS = f"""
    SELECT cast(group_concat(content, char(10)) AS BLOB),
           group_concat(octet_length(content)) {_WANTED}"""


class EntryCounts:
    def __init__(self, max_bytes: int) -> None:
        self._edges: Lru[int, NDArray[Any]] = Lru(max_bytes // 2)
        self._counts: Lru[tuple[int, bytes], NDArray[np.int16]] = Lru(max_bytes // 2)

    def stand_alone(
        self, db: Db, view: View, order: ReadingOrder, rows: Rows, deadline: Deadline
    ) -> Mask:
        """Which of these rows of files certainly share no entry with their neighbours."""
        places = np.empty(view.size, np.int32)
        places[order.rows] = np.arange(len(order.rows))
        around = [order.rows.take(places[rows] + step, mode="clip") for step in (-1, 0, 1)]
        around[0], around[2] = (
            np.where(view["version"][each] == view["version"][rows], each, rows)
            for each in (around[0], around[2])
        )
        edges = self._edges_of(db, view, np.concatenate(around), deadline)

        def are_apart(above: Rows, below: Rows) -> Mask:
            is_next_line = edges["line"][below] > edges["end_line"][above]
            return np.asarray((above == below) | (is_next_line & ~edges["may_continue"][below]))

        return are_apart(around[0], rows) & are_apart(rows, around[2])

    def _edges_of(self, db: Db, view: View, rows: Rows, deadline: Deadline) -> NDArray[Any]:
        """A row for each of the view's, with at least these filled in."""
        edges = _row_for_each(self._edges, view.serial, view, _EDGES)
        for some in _slices(np.unique(rows[edges["line"][rows] == 0]), deadline):
            [(lines, heads)] = db.execute(_READ_EDGES, (as_json(view.ids_of(some)),)).fetchall()
            edges["may_continue"][some] = list(map(may_continue, orjson.loads(heads)))
            # `line` goes last, since other threads take it to mean that the row is filled in.
            edges["end_line"][some], edges["line"][some] = np.array(orjson.loads(lines)).T[::-1]
        return edges

    def count(
        self,
        db: Db,
        view: View,
        rows: Rows,
        occurrences: NDArray[Any],
        syntax: Syntax,
        word: bytes,
        deadline: Deadline,
    ) -> NDArray[np.int16]:
        """For rows that stand alone. `occurrences` has the index's count for each of the view's."""
        counts = _row_for_each(self._counts, (view.serial, word), view, np.int16)
        counts[rows[occurrences[rows] == 1]] = 1

        def count_in(some: Rows, text: bytes, sizes: str) -> None:
            spans = np.fromstring(sizes, np.intp, sep=",") + 1
            places, entries = count_word(text, np.cumsum(spans) - spans, syntax, word)
            counts[some] = np.where(places == occurrences[some], entries, UNCOUNTED)

        # Reading and counting take about as long, and neither holds the GIL for much of it.
        with ThreadPoolExecutor(1) as counter:
            counting: deque[Future[None]] = deque()
            for some in _slices(rows[counts[rows] == 0], deadline):
                [found] = db.execute(_READ_TEXTS, (as_json(view.ids_of(some)),)).fetchall()
                counting.append(counter.submit(count_in, some, found[0] + b"\n", found[1]))
                if len(counting) > _SLICES_AHEAD:
                    counting.popleft().result()
            for future in counting:
                future.result()
        return counts[rows]


def _row_for_each(
    cache: Lru[Any, NDArray[Any]], key: object, view: View, kind: DTypeLike
) -> NDArray[Any]:
    """A cached column for the view, in which zeros stand for what is not known yet."""
    column = cache.get(key)
    if column is None or len(column) < view.size:
        known = np.zeros(0, kind) if column is None else column
        column = np.append(known, np.zeros(view.size * 5 // 4 - len(known), kind))
        cache.put(key, column, 1000 + column.nbytes)
    return column


def _slices(rows: Rows, deadline: Deadline) -> Iterator[Rows]:
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        deadline.check()
        yield rows[start : start + _ROWS_A_STATEMENT]
