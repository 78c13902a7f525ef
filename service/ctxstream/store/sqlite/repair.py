"""Walking through the stored passages: to export them, to check the index, or to rebuild it."""

from collections import Counter
from collections.abc import Iterator

from ctxstream.model.document import Address, load_document
from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.model.replies import CheckReport
from ctxstream.store.sqlite import marks
from ctxstream.store.sqlite.columns import IS_REMOVED
from ctxstream.store.sqlite.database import DatabaseError, Db, scalar
from ctxstream.store.sqlite.runs import Run, runs_after
from ctxstream.store.sqlite.schema import POSITION_BITS

_MAX_PROBLEMS = 100
_MODULUS = 2**31 - 1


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
            if row["flags"] & IS_REMOVED:
                continue
            passage_id = PassageId(version, int(row["place"]), int(row["part"]))
            passages.append(
                StoredPassage(passage_id, session, name, int(row["arrived_us"]), passage)
            )
    return passages, after_id


def reindex_some(
    db: Db, after_id: int, version: int | None
) -> tuple[int, int, list[tuple[int, int]]]:
    """Analyse the next passages again, and index those again that lie before their mark.

    Returns their number, the next call's `after_id`, and each session's id with its new epoch.
    """
    runs = runs_after(db, after_id, version)
    analysed = marks.analysed(runs)
    indexed = [new for new, run in zip(analysed, runs, strict=True) if _is_indexed(db, run)]
    for run in indexed:
        db.execute(
            "DELETE FROM terms WHERE rowid BETWEEN ? AND ?", (run.id, run.id + len(run.rows) - 1)
        )
    marks.insert_terms(db, indexed)
    marks.save_lengths(db, analysed)
    sql = "UPDATE sessions SET epoch = epoch + 1 WHERE id = ? RETURNING id, epoch"
    session_ids = {run.id >> POSITION_BITS for run in runs}
    epochs = [row for each in session_ids for row in db.execute(sql, (each,)).fetchall()]
    return sum(map(_listed, runs)), runs[-1].id if runs else after_id, epochs


def _listed(run: Run) -> int:
    return sum(not passage.is_unlisted for passage in run.passages)


def _is_indexed(db: Db, run: Run) -> bool:
    """Whether the index should have the run. The indexer skips a version that is dropped."""
    sql = f"""SELECT iif(EXISTS (SELECT 1 FROM dropped_versions WHERE version = ?2),
                  EXISTS (SELECT 1 FROM terms_docsize WHERE id = ?1),
                  EXISTS (SELECT 1 FROM sessions WHERE id = ?1 >> {POSITION_BITS}
                          AND ?1 - (id << {POSITION_BITS}) < mark))"""
    return bool(scalar(db, sql, run.id, run.version))


def _awaits_recount(db: Db, run: Run) -> bool:
    sql = f"""SELECT NOT EXISTS (SELECT 1 FROM sessions WHERE id = ?1 >> {POSITION_BITS}
                                 AND ?1 - (id << {POSITION_BITS}) >= recount_end)"""
    return bool(scalar(db, sql, run.id))


def index_is_readable(db: Db) -> bool:
    try:
        return bool(scalar(db, "PRAGMA integrity_check(terms)") == "ok")
    except DatabaseError:
        return False


def drop_stray_terms(db: Db) -> None:
    """Remove the index entries that have no passage, or that lie past a mark."""
    db.execute(
        f"""DELETE FROM terms WHERE rowid IN (
                SELECT id FROM terms_docsize AS entry WHERE id NOT IN (SELECT id FROM passages)
                OR id >= (SELECT (id << {POSITION_BITS}) + mark FROM sessions
                          WHERE id = entry.id >> {POSITION_BITS}))"""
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
    expected = after_id = stored = 0
    while runs := runs_after(db, after_id):
        for run, analysed in zip(runs, marks.analysed(runs), strict=True):
            after_id = run.id
            counted[run.version] += _listed(run)
            stored += len(run.passages)
            is_indexed = _is_indexed(db, run)
            is_miscounted = analysed.columns and (is_indexed or not _awaits_recount(db, run))
            if is_miscounted or len(run.passages) != len(run.columns):
                yield f"The passages from row {run.id} are not the ones that were counted."
            for rowid, text in analysed.rows if is_indexed else ():
                expected += sum(map(hash, text.split())) * rowid
    found = 0
    for term, rowids in db.execute(
        f"SELECT CAST(term AS BLOB), sum(doc % {_MODULUS}) FROM occurrences GROUP BY term"
    ):
        found += hash(term) * rowids
    if (found - expected) % _MODULUS:
        yield "The index does not match the stored passages. Run `ctxstream rebuild`."
    if stray := scalar(db, "SELECT count(*) FROM passages") - stored:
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
