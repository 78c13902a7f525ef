"""Background work on the file, in steps short enough to run between two commits."""

from ctxstream.store.sqlite.database import Db, as_json, insert_rows, scalar

_ROWS_A_STEP = 2048
_DOCUMENTS_A_STEP = 256
_MERGE_PAGES_A_STEP = 64
_SPOOL_BYTES_A_STEP = 8 * 2**20


def clear_some_garbage(db: Db) -> bool:
    """Remove rows that deletes and replacements left behind. False once there are none."""
    # Do all in every step, or steady replacements would keep deleted sessions waiting for ever.
    return _clear_deleted_sessions(db) | _clear_dropped_versions(db) | _clear_spent_spool(db)


def merge_some(db: Db) -> bool:
    """Merge some of FTS5's index segments. False once none are worth merging."""
    before = db.total_changes()
    db.execute("INSERT INTO terms (terms, rank) VALUES ('merge', ?)", (_MERGE_PAGES_A_STEP,))
    return db.total_changes() - before > 1


def truncate_wal(db: Db) -> None:
    """Wait for the present readers, copy the WAL into the main file, and empty the WAL.

    SQLite's automatic checkpoints do not wait, so overlapping readers would let the WAL grow.
    """
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def _clear_dropped_versions(db: Db) -> bool:
    sql = "SELECT version FROM dropped_versions LIMIT ?"
    versions = db.execute(sql, (_DOCUMENTS_A_STEP,)).fetchall()
    budget = _ROWS_A_STEP
    for (version,) in versions:
        runs = db.execute(
            "SELECT id, size FROM runs WHERE version = ? ORDER BY id LIMIT ?", (version, budget)
        ).fetchall()
        for first, size in runs:
            span = (first, first + size - 1)
            for table in ("terms", "passages", "links", "runs"):
                db.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", span)
            budget -= size + 8  # each run also costs four statements
            if budget <= 0:
                return True
        db.execute(
            """DELETE FROM chunks WHERE version = ?1
               AND id IN (SELECT id FROM chunks WHERE version = ?1 LIMIT ?2)""",
            (version, 8 * _ROWS_A_STEP),
        )
        if db.changes() == 8 * _ROWS_A_STEP:
            return True
        db.execute("DELETE FROM dropped_versions WHERE version = ?", (version,))
    return bool(versions)


def _clear_spent_spool(db: Db) -> bool:
    if (version := scalar(db, "SELECT version FROM spent_spools LIMIT 1")) is None:
        return False
    last_id = scalar(
        db,
        """SELECT max(id) FROM (
               SELECT id, sum(size) OVER (ORDER BY id) - size AS bytes_before FROM (
                   SELECT id, length(data) AS size FROM pieces WHERE version = ?
                   ORDER BY id LIMIT ?))
           WHERE bytes_before < ?""",
        *(version, _ROWS_A_STEP, _SPOOL_BYTES_A_STEP),
    )
    if last_id is None:
        db.execute("DELETE FROM spent_spools WHERE version = ?", (version,))
    else:
        db.execute("DELETE FROM pieces WHERE version = ? AND id <= ?", (version, last_id))
    return True


def _clear_deleted_sessions(db: Db) -> bool:
    versions = db.execute(
        """DELETE FROM documents WHERE rowid IN (
               SELECT documents.rowid FROM sessions CROSS JOIN documents ON session = sessions.id
               WHERE sessions.name IS NULL LIMIT ?)
           RETURNING version, pending""",
        (_DOCUMENTS_A_STEP,),
    ).fetchall()
    keys = [(key,) for pair in versions for key in pair if key is not None]
    insert_rows(db, "INSERT INTO dropped_versions", keys)
    db.execute(
        """INSERT OR IGNORE INTO spent_spools SELECT value FROM json_each(?)
           WHERE EXISTS (SELECT 1 FROM pieces WHERE version = value)""",
        (as_json([key for (key,) in keys]),),
    )
    db.execute(
        """DELETE FROM sessions WHERE name IS NULL
           AND NOT EXISTS (SELECT 1 FROM documents WHERE session = sessions.id)"""
    )
    return bool(versions)
