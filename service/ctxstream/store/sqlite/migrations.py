"""The migrations of the database file, and how one is run so that it survives a kill.

To change the format, append a function to `MIGRATIONS` and describe the result in schema.py.
"""

from collections.abc import Callable
from pathlib import Path

from ctxstream.store.migrations import StoredFormat, run_due
from ctxstream.store.sqlite import about
from ctxstream.store.sqlite.connections import Connection
from ctxstream.store.sqlite.database import Db, scalar
from ctxstream.store.sqlite.schema import APPLICATION_ID

Migration = Callable[[Db, int | None], int | None]
"""Does a bounded part of the work, and returns a resume point, such as the last rowid that it did.

It is called with None first, then with its last resume point, until it returns None. Each call is
one transaction, which also saves the resume point, so a kill neither skips nor repeats a part.
"""

_FORMAT_1 = [
    "CREATE TABLE about (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TABLE sessions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, next_position INTEGER NOT NULL,
        epoch INTEGER NOT NULL, updated_us INTEGER NOT NULL)""",
    """CREATE TABLE documents (
        session INTEGER NOT NULL, name TEXT NOT NULL, version INTEGER NOT NULL, pending INTEGER,
        is_complete INTEGER NOT NULL, open_since_us INTEGER, passages INTEGER NOT NULL,
        bytes INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (session, name))""",
    "CREATE INDEX documents_by_version ON documents (version)",
    "CREATE INDEX unfinished_documents ON documents (session) WHERE NOT is_complete",
    "CREATE INDEX open_documents ON documents (open_since_us) WHERE open_since_us IS NOT NULL",
    """CREATE TABLE chunks (
        version INTEGER NOT NULL, id INTEGER NOT NULL, digest INTEGER NOT NULL,
        PRIMARY KEY (version, id)) WITHOUT ROWID""",
    "CREATE TABLE passages (id INTEGER PRIMARY KEY, details TEXT NOT NULL, content TEXT NOT NULL)",
    """CREATE TABLE runs (
        id INTEGER PRIMARY KEY, version INTEGER NOT NULL, size INTEGER NOT NULL,
        columns BLOB NOT NULL)""",
    "CREATE INDEX runs_by_version ON runs (version)",
    """CREATE TABLE links (
        id INTEGER PRIMARY KEY, version INTEGER NOT NULL, link TEXT, parent_link TEXT,
        node_id TEXT)""",
    "CREATE INDEX links_by_link ON links (version, link)",
    "CREATE INDEX links_by_parent ON links (version, parent_link)",
    "CREATE INDEX links_by_node ON links (version, node_id)",
    "CREATE TABLE dropped_versions (version INTEGER PRIMARY KEY)",
    # Terms arrive analysed, so the tokenizer must split at spaces and nowhere else.
    r"""CREATE VIRTUAL TABLE terms USING fts5(
        text, content='', contentless_delete=1, tokenize="ascii tokenchars '._-/:@=+#\'''")""",
    "CREATE VIRTUAL TABLE occurrences USING fts5vocab(terms, instance)",
]


def _create_tables(db: Db, resume_point: int | None) -> None:
    for statement in _FORMAT_1:
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    about.save_analyzer(db)


def _add_marks(db: Db, resume_point: int | None) -> None:
    """In format 1, every commit indexed its passages."""
    db.execute("ALTER TABLE sessions ADD COLUMN mark INTEGER NOT NULL DEFAULT 0")
    db.execute("ALTER TABLE sessions ADD COLUMN recount_end INTEGER NOT NULL DEFAULT 0")
    db.execute("UPDATE sessions SET mark = next_position")


def _add_spool(db: Db, resume_point: int | None) -> None:
    """Records and passages gain fields in format 3 too. Those of format 2 load without them."""
    db.execute(
        """CREATE TABLE pieces (
            version INTEGER NOT NULL, id INTEGER NOT NULL, is_text INTEGER NOT NULL,
            data BLOB NOT NULL, PRIMARY KEY (version, id))"""
    )
    db.execute("CREATE TABLE spent_spools (version INTEGER PRIMARY KEY)")
    db.execute("ALTER TABLE documents ADD COLUMN spool_bytes INTEGER NOT NULL DEFAULT 0")
    db.execute("CREATE INDEX spooling ON documents (session, spool_bytes) WHERE spool_bytes > 0")


def _allow_documents(db: Db, resume_point: int | None) -> None:
    """Format 4 has the same tables, but fields such as `page` that format 3 could not load."""


MIGRATIONS: list[Migration] = [_create_tables, _add_marks, _add_spool, _allow_documents]
"""Item n makes format n + 1 from format n. A released migration never changes."""


def read_format(db: Db) -> StoredFormat:
    return StoredFormat.decode(scalar(db, "PRAGMA user_version"))


async def migrate(writer: Connection, path: Path) -> None:
    """Bring the file to the latest format. A new file has format 0."""

    async def run(migration: Migration, target: int) -> None:
        while await writer.write(_run_part, migration, target):
            pass

    await run_due(str(path), MIGRATIONS, lambda: writer.run(read_format), run)


def _run_part(db: Db, migration: Migration, target: int) -> bool:
    """Make the migration's next call, and save how far it got. True if more calls are due."""
    resume_point = migration(db, about.resume_point(db) if read_format(db).is_migrating else None)
    about.save_resume_point(db, resume_point)
    reached = (
        StoredFormat(target)
        if resume_point is None
        else StoredFormat(target - 1, is_migrating=True)
    )
    db.execute(f"PRAGMA user_version = {reached.encode()}")
    return reached.is_migrating
