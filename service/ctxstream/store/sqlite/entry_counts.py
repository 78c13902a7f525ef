"""How many of each passage's entries have one word, for a count that need not analyse them all.

A passage with one occurrence has one such entry, and one with more is searched for the word. Either
holds only if no entry runs into the passage or out of it. All others are left uncounted.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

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
_EDGES = np.dtype([("line", np.int64), ("end_line", np.int64), ("may_continue", bool)])
"""A line of 0 stands for a row that has not been read yet."""

_WANTED = "FROM json_each(?) AS wanted CROSS JOIN passages ON passages.id = wanted.value"
_READ_EDGES = f"""
    SELECT json_group_array(json_extract(details, '$.line', '$.end_line')),
           json_group_array(substr(content, 1, {HEAD_CHARS})) {_WANTED}"""
_READ_TEXTS = f"""
    SELECT cast(group_concat(content, char(10)) AS BLOB),
           group_concat(octet_length(content)) {_WANTED}"""


class EntryCounts:
    def __init__(self, max_bytes: int) -> None:
        self._edges: Lru[int, NDArray[Any]] = Lru(max_bytes)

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
        edges = self._edges.get(view.serial)
        if edges is None or len(edges) < view.size:
            known = np.zeros(0, _EDGES) if edges is None else edges
            edges = np.append(known, np.zeros(view.size * 5 // 4 - len(known), _EDGES))
            self._edges.put(view.serial, edges, 1000 + edges.nbytes)
        for some in _slices(np.unique(rows[edges["line"][rows] == 0]), deadline):
            [(lines, heads)] = db.execute(_READ_EDGES, (as_json(view.ids_of(some)),)).fetchall()
            edges["may_continue"][some] = list(map(may_continue, orjson.loads(heads)))
            # `line` goes last, since other threads take it to mean that the row is filled in.
            edges["end_line"][some], edges["line"][some] = np.array(orjson.loads(lines)).T[::-1]
        return edges


def count_entries(
    db: Db,
    view: View,
    rows: Rows,
    occurrences: NDArray[Any],
    syntax: Syntax,
    word: bytes,
    deadline: Deadline,
) -> NDArray[np.int16]:
    """For rows that stand alone, given how often the index has the word's term in each."""
    counts = np.ones(len(rows), np.int16)
    for some in _slices(np.flatnonzero(occurrences > 1), deadline):
        [(text, sizes)] = db.execute(_READ_TEXTS, (as_json(view.ids_of(rows[some])),)).fetchall()
        spans = np.fromstring(sizes, np.intp, sep=",") + 1
        places, entries = count_word(text + b"\n", np.cumsum(spans) - spans, syntax, word)
        counts[some] = np.where(places == occurrences[some], entries, UNCOUNTED)
    return counts


def _slices(rows: Rows, deadline: Deadline) -> Iterator[Rows]:
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        deadline.check()
        yield rows[start : start + _ROWS_A_STATEMENT]
