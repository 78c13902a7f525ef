"""Walking through the stored passages: to export them, to check the index, or to rebuild it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.model.document import Address, load_document
from ctxstream.model.passage import Passage, PassageId, StoredPassage, load_passage
from ctxstream.model.replies import CheckReport
from ctxstream.store.sqlite import about
from ctxstream.store.sqlite.columns import COLUMNS, MAX_RUN_PASSAGES, index_text, lengths
from ctxstream.store.sqlite.database import DatabaseError, Db, insert_rows, scalar
from ctxstream.store.sqlite.schema import POSITION_BITS
from ctxstream.store.sqlite.writes import INSERT_TERMS
from ctxstream.text.analysis import analyze

_MAX_PROBLEMS = 100
_MODULUS = 2**31 - 1


class Run(NamedTuple):
    """A row of `runs`, with its passages. See schema.py."""

    id: int
    version: int
    columns: NDArray[Any]
    passages: list[Passage]


def runs_after(db: Db, after_id: int, version: int | None = None) -> Iterator[Run]:
    """Some runs that follow `after_id`: about one full run's worth of passages."""
    of_version = "" if version is None else f"AND version = {version:d}"
    sql = f"SELECT id, version, columns FROM runs WHERE id > ? {of_version} ORDER BY id LIMIT 1"
    count = 0
    while count < MAX_RUN_PASSAGES and (found := db.execute(sql, (after_id,)).fetchall()):
        after_id, key, packed = found[0]
        columns = np.frombuffer(packed, COLUMNS)
        rows = db.execute(
            "SELECT content, details FROM passages WHERE id BETWEEN ? AND ? ORDER BY id",
            (after_id, after_id + len(columns) - 1),
        ).fetchall()
        count += len(columns)
        yield Run(after_id, key, columns, [load_passage(*row) for row in rows])


def export(db: Db, session: str, version: int, after_id: int) -> tuple[list[StoredPassage], int]:
    """The version's next passages, and the `after_id` for the next call."""
    name = scalar(
        db,
        """SELECT documents.name FROM sessions JOIN documents ON session = sessions.id
           WHERE sessions.name = ?1 AND (version = ?2 OR pending = ?2)""",
        *(session, version),
    )
    passages = []
    for run in runs_after(db, after_id, version) if name else ():
        after_id = run.id
        for row, passage in zip(run.columns, run.passages, strict=True):
            passage_id = PassageId(version, int(row["place"]), int(row["part"]))
            passages.append(
                StoredPassage(passage_id, session, name, int(row["arrived_us"]), passage)
            )
    return passages, after_id


def reindex_some(db: Db, after_id: int, version: int | None) -> tuple[int, int]:
    """Index the next passages again. Returns their number, and the next call's `after_id`."""
    rows = []
    for run in list(runs_after(db, after_id, version)):
        after_id, session_id = run.id, run.id >> POSITION_BITS
        terms = analyze(run.passages)
        rows += [(rowid, index_text(session_id, each)) for rowid, each in enumerate(terms, run.id)]
        columns = run.columns.copy()
        columns["length"], columns["title_length"] = lengths(terms)
        db.execute("UPDATE runs SET columns = ? WHERE id = ?", (columns.tobytes(), run.id))
        db.execute("UPDATE sessions SET epoch = epoch + 1 WHERE id = ?", (session_id,))
        db.execute("DELETE FROM terms WHERE rowid BETWEEN ? AND ?", (run.id, rows[-1][0]))
    insert_rows(db, INSERT_TERMS, rows)
    return len(rows), after_id


def index_is_readable(db: Db) -> bool:
    try:
        return bool(scalar(db, "PRAGMA integrity_check(terms)") == "ok")
    except DatabaseError:
        return False


def clear_index(db: Db) -> None:
    about.mark_index_unfinished(db)
    db.execute("INSERT INTO terms (terms) VALUES ('delete-all')")


def drop_stray_terms(db: Db) -> None:
    """Remove the index entries that have no passage."""
    db.execute(
        """DELETE FROM terms WHERE rowid IN
           (SELECT id FROM terms_docsize WHERE id NOT IN (SELECT id FROM passages))"""
    )


def check(db: Db) -> CheckReport:
    problems: list[str] = []
    counted: Counter[int] = Counter()
    try:
        rows = db.execute(f"PRAGMA integrity_check({_MAX_PROBLEMS})").fetchall()
        problems += [f"SQLite reports: {text}" for (text,) in rows if text != "ok"]
        problems += _check_index(db, counted)
        problems += _check_records(db, counted)
    except (DatabaseError, ValueError, TypeError) as error:
        problems.append(f"The file is damaged: {error}")
    passages = scalar(
        db,
        "SELECT coalesce(sum(passages), 0) FROM documents, sessions"
        " WHERE session = sessions.id AND sessions.name IS NOT NULL",
    )
    return {"ok": not problems, "passages": passages, "problems": problems[:_MAX_PROBLEMS]}


def _check_index(db: Db, counted: Counter[int]) -> Iterator[str]:
    """Compare a checksum of all (term, rowid) pairs in the index with one from the passages.

    It also adds each version's number of stored passages to `counted`.
    """
    expected = after_id = 0
    while runs := list(runs_after(db, after_id)):
        for run in runs:
            after_id = run.id
            counted[run.version] += len(run.passages)
            terms = analyze(run.passages)
            counted_lengths = [run.columns["length"], run.columns["title_length"]]
            if not np.array_equal(counted_lengths, lengths(terms)):
                yield f"The passages from row {run.id} are not the ones that were counted."
            for rowid, each in enumerate(terms, run.id):
                expected += (
                    sum(map(hash, index_text(run.id >> POSITION_BITS, each).split())) * rowid
                )
    found = 0
    for term, rowids in db.execute(
        f"SELECT CAST(term AS BLOB), sum(doc % {_MODULUS}) FROM occurrences GROUP BY term"
    ):
        found += hash(term) * rowids
    if (found - expected) % _MODULUS:
        yield "The index does not match the stored passages. Run `ctxstream rebuild`."
    if stray := scalar(db, "SELECT count(*) FROM passages") - counted.total():
        yield f"{stray} passages belong to no document."


def _check_records(db: Db, counted: Counter[int]) -> Iterator[str]:
    for session, name, record in db.execute(
        """SELECT coalesce(sessions.name, '(deleted)'), documents.name, record
           FROM documents JOIN sessions ON session = sessions.id"""
    ):
        for version in load_document(Address(session, name), record).versions:
            stored = counted.pop(version.key, 0)
            if stored != version.passages:
                yield f"{session}/{name} counts {version.passages} passages and has {stored}."
            chunks = scalar(db, "SELECT count(*) FROM chunks WHERE version = ?", version.key)
            if chunks != version.chunk_ids.count:
                yield f"{session}/{name} counts {version.chunk_ids.count} chunks and has {chunks}."
    dropped = {key for (key,) in db.execute("SELECT version FROM dropped_versions")}
    for key in counted.keys() - dropped:
        yield f"{counted[key]} passages belong to version {key:x}, which no document has."
