"""Moving a session's mark: forward by indexing its tail, or back to make the index anew."""

from itertools import islice
from typing import NamedTuple

import orjson

from ctxstream.store.sqlite import about
from ctxstream.store.sqlite.columns import index_text, recounted
from ctxstream.store.sqlite.database import Db, insert_rows, scalar
from ctxstream.store.sqlite.runs import IS_KEPT, Run, kept_runs
from ctxstream.store.sqlite.schema import POSITION_BITS
from ctxstream.text.analysis import analyze


class IndexedRun(NamedTuple):
    """What the index and the `runs` table should hold for a run."""

    id: int
    rows: list[tuple[int, bytes]]
    columns: bytes | None
    """None if the stored ones are right."""
    columns_as_read: bytes


class Step(NamedTuple):
    """All that is needed to move a mark from `start` to `end`."""

    session_id: int
    epoch: int
    start: int
    end: int
    runs: list[IndexedRun]
    is_last: bool
    """Whether it takes in all that the session had when it was read."""


def prepare_step(db: Db, session_id: int, start: int | None, size_bytes: int) -> Step:
    """Read and analyse the next runs, by default from the mark."""
    sql = "SELECT mark, next_position, epoch FROM sessions WHERE id = ? AND name IS NOT NULL"
    mark, last, epoch = next(iter(db.execute(sql, (session_id,)).fetchall()), (0, 0, 0))
    start, first_id = mark if start is None else start, session_id << POSITION_BITS
    runs = kept_runs(db, first_id + start, first_id + last, size_bytes)
    end = runs[-1].end_id - first_id if runs else max(start, last)
    return Step(session_id, epoch, start, end, analysed(runs), end >= last)


def analysed(runs: list[Run]) -> list[IndexedRun]:
    all_terms, result = iter(analyze(passage for run in runs for passage in run.passages)), []
    for run in runs:
        terms, session_id = list(islice(all_terms, len(run.passages))), run.id >> POSITION_BITS
        rows = [(rowid, index_text(session_id, each)) for rowid, each in enumerate(terms, run.id)]
        columns = recounted(run.columns, terms)
        result.append(IndexedRun(run.id, rows, columns, run.columns.tobytes()))
    return result


def take_step(db: Db, step: Step) -> tuple[int, int]:
    """Returns the mark, and the positions past it. A step that is out of date does nothing."""
    session_id, epoch, start, end, runs, _ = step
    sql = "UPDATE sessions SET mark = ? WHERE id = ? AND mark = ? RETURNING epoch"
    epoch_now = scalar(db, sql, end, session_id, start)
    if runs and epoch_now not in (None, epoch):
        runs = _with_removals_since(db, runs)
    if runs and epoch_now is not None:  # some may have been cleared since they were read
        sql = "SELECT json_group_array(id) FROM runs WHERE id BETWEEN ? AND ?"
        stored = set(orjson.loads(scalar(db, sql, runs[0].id, runs[-1].id)))
        save_lengths(db, runs)
        insert_terms(db, [run for run in runs if run.id in stored])
    sql = "SELECT mark, next_position - mark FROM sessions WHERE id = ? AND name IS NOT NULL"
    return next(iter(db.execute(sql, (session_id,)).fetchall()), (1 << POSITION_BITS, 0))


def _with_removals_since(db: Db, runs: list[IndexedRun]) -> list[IndexedRun]:
    """Analyse again those runs that have lost passages since they were read."""
    sql = "SELECT id, columns FROM runs WHERE id BETWEEN ? AND ?"
    stored = dict(db.execute(sql, (runs[0].id, runs[-1].id)).fetchall())
    current: list[IndexedRun] = []
    for run in runs:
        is_same = stored.get(run.id) == run.columns_as_read
        current += [run] if is_same else analysed(kept_runs(db, run.id, run.id + 1, 1))
    return current


def insert_terms(db: Db, runs: list[IndexedRun]) -> None:
    insert_rows(db, "INSERT INTO terms (rowid, text)", [row for run in runs for row in run.rows])


def save_lengths(db: Db, runs: list[IndexedRun]) -> None:
    for run in runs:
        if run.columns:
            db.execute("UPDATE runs SET columns = ? WHERE id = ?", (run.columns, run.id))


def move_all_back(db: Db) -> list[tuple[int, int]]:
    """Empty the index, so that every passage is in a tail. Returns the sessions' ids and epochs."""
    db.execute("INSERT INTO terms (terms) VALUES ('delete-all')")
    about.save_analyzer(db)
    sql = """UPDATE sessions SET mark = 0, recount_end = next_position, epoch = epoch + 1
             RETURNING id, epoch"""
    return list(db.execute(sql))


def ends_of_tails(db: Db) -> list[tuple[int, int]]:
    """The id and the next position of each session that has a tail."""
    sql = "SELECT id, next_position FROM sessions WHERE mark < next_position AND name IS NOT NULL"
    return list(db.execute(sql))


def sessions_behind(db: Db) -> list[tuple[int, int, int]]:
    """For each: its id, the positions past its mark, and their share of its bytes."""
    behind: list[tuple[int, int, int]] = db.execute(
        """SELECT id, next_position - mark, (
               SELECT CAST(total(bytes) * (next_position - mark) / next_position AS INTEGER)
               FROM documents WHERE session = sessions.id)
           FROM sessions WHERE mark < next_position AND name IS NOT NULL"""
    ).fetchall()
    return behind


def unindexed(db: Db, session: str | None) -> int:
    """The current and staged passages past the mark, in one session or in all."""
    sql = f"""SELECT coalesce(sum(size), 0) FROM sessions CROSS JOIN runs
              ON runs.id >= (sessions.id << {POSITION_BITS}) + mark
              AND runs.id < (sessions.id << {POSITION_BITS}) + next_position
              WHERE mark < next_position AND {IS_KEPT} AND name"""
    count: int = scalar(db, f"{sql} = ?", session) if session else scalar(db, f"{sql} NOT NULL")
    return count
