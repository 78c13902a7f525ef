"""Reading stored passages in bulk, a run at a time."""

from collections.abc import Generator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.model.passage import Passage, load_passage
from ctxstream.store.sqlite.columns import COLUMNS, MAX_RUN_PASSAGES
from ctxstream.store.sqlite.database import Db, scalar

IS_KEPT = "NOT EXISTS (SELECT 1 FROM dropped_versions WHERE version = runs.version)"
"""A condition on `runs`: its version is current or staged."""


class Run(NamedTuple):
    """A row of `runs`, with its passages. See schema.py."""

    id: int
    version: int
    columns: NDArray[Any]
    passages: list[Passage]

    @property
    def end_id(self) -> int:
        return self.id + len(self.columns)


def runs_after(db: Db, after_id: int, version: int | None = None) -> list[Run]:
    """Some runs that follow `after_id`: about one full run's worth of passages."""
    of_version = "" if version is None else f"AND version = {version:d}"
    runs, count = [], 0
    with closing(_runs(db, f"id > ? {of_version}", after_id)) as found:
        for run in found:
            runs.append(run)
            if (count := count + len(run.columns)) >= MAX_RUN_PASSAGES:
                break
    return runs


def kept_runs(db: Db, first_id: int, end_id: int, min_bytes: int) -> list[Run]:
    """The first runs in this range whose versions are not dropped, until they have `min_bytes`."""
    runs = []
    with closing(_runs(db, f"id >= ? AND id < ? AND {IS_KEPT}", first_id, end_id)) as found:
        for run in found:
            runs.append(run)
            if (min_bytes := min_bytes - text_bytes(run.passages)) <= 0:
                break
    return runs


def run_start(db: Db, rowid: int) -> int:
    """The id of the run that has this passage. If none does, the passage's own."""
    sql = "SELECT iif(id + size > ?1, id, ?1) FROM runs WHERE id <= ?1 ORDER BY id DESC LIMIT 1"
    return int(scalar(db, sql, rowid) or rowid)


def text_bytes(passages: list[Passage]) -> int:
    """About how much there is to index, with something for each passage however short."""
    return sum([len(each.content) + len(each.keywords) + 64 for each in passages])


def _runs(db: Db, where: str, *parameters: int) -> Generator[Run, None, None]:
    sql = f"SELECT id, version, columns FROM runs WHERE {where} ORDER BY id"
    with closing(db.execute(sql, parameters)) as found:
        for first_id, version, packed in found:
            columns = np.frombuffer(packed, COLUMNS)
            rows = db.execute(
                "SELECT content, details FROM passages WHERE id BETWEEN ? AND ? ORDER BY id",
                (first_id, first_id + len(columns) - 1),
            ).fetchall()
            yield Run(first_id, version, columns, [load_passage(*row) for row in rows])
