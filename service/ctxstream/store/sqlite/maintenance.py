"""Background work on the file, in steps short enough to run between two commits."""

from ctxstream.store.sqlite.database import Db, insert_rows

_ROWS_A_STEP = 2048
_DOCUMENTS_A_STEP = 256
_MERGE_PAGES_A_STEP = 64


def clear_some_garbage(db: Db) -> bool:
    """Remove rows that deletes and replacements left behind. False once there are none."""
    # Do both in every step, or steady replacements would keep deleted sessions waiting for ever.
    return _clear_deleted_sessions(db) | _clear_dropped_versions(db)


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
        """DELETE FROM sessions WHERE name IS NULL
           AND NOT EXISTS (SELECT 1 FROM documents WHERE session = sessions.id)"""
    )
    return bool(versions)
