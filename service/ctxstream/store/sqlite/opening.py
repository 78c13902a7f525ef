"""Opening the database file: lock it, check it, migrate it and connect to it."""

import errno
import os
from contextlib import AsyncExitStack, closing
from pathlib import Path

import apsw

from ctxstream.errors import CannotStart, Damaged
from ctxstream.settings import Settings, StoreSettings
from ctxstream.store.migrations import require_known
from ctxstream.store.sqlite import about, maintenance, migrations, ownership, writes
from ctxstream.store.sqlite.connections import Connection, InlineReader, Readers, open_connection
from ctxstream.store.sqlite.database import DatabaseError, Db, scalar, wal_of
from ctxstream.store.sqlite.failures import CANNOT_WRITE, disk_failure
from ctxstream.store.sqlite.schema import APPLICATION_ID
from ctxstream.store.sqlite.store import Connections, SqliteStore

# `contentless_delete` needs 3.43, and before 3.51.3 a rare race could corrupt the WAL.
_OLDEST_SQLITE = (3, 51, 3)


def database_path(settings: Settings) -> Path:
    return Path(settings.store.db).expanduser().resolve()


async def open_file(settings: Settings, owner: str, is_scratch: bool = False) -> SqliteStore:
    _require_recent_sqlite()
    path, held = database_path(settings), AsyncExitStack()
    try:
        async with AsyncExitStack() as on_failure:
            on_failure.push_async_exit(held)
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            held.enter_context(ownership.own(path, owner))
            if not path.exists():
                path.touch(mode=0o600)  # SQLite gives its side files the same mode
            _require_writable(path)
            ownership.require_no_other_name_in_use(path)
            # Read-only, so that a file which is refused stays as it was.
            async with open_connection(path, read_only=True) as probe:
                await probe.run(_require_known_format, path)

            writer = await held.enter_async_context(open_connection(path, read_only=False))
            await _prepare(writer, path, settings.store)
            if is_scratch:
                await writer.run(_configure_scratch)
            records, listings, indexing, *searches = [  # `tune_process` counts on this order
                await held.enter_async_context(open_connection(path, read_only=True))
                for _ in range(settings.store.readers + 3)
            ]
            inline = held.enter_context(closing(InlineReader(path)))
            connections = Connections(
                writer, records, listings, indexing, Readers(searches), inline
            )
            store = SqliteStore(settings, path, connections, held, is_scratch)
            await store.find_backlog()
            on_failure.pop_all()
            return store
    except (OSError, DatabaseError, Damaged, *CANNOT_WRITE) as error:
        is_damaged = isinstance(error, Damaged) or "fts5 file format" in str(error)
        advice = f"it is damaged. Move it and any {path.name}-wal away, then restore a backup."
        message = f"Cannot open the database {path}: {advice if is_damaged else error}"
        raise CannotStart("bad_database", message) from None


def _require_recent_sqlite() -> None:
    """apsw's wheels bring their own SQLite, but a distribution's build uses the system's."""
    found = apsw.sqlite_lib_version()
    if tuple(map(int, found.split("."))) < _OLDEST_SQLITE:
        raise CannotStart(
            "old_sqlite",
            f"ctxstream needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later, and this apsw"
            f" has {found}. Run: pip install --force-reinstall apsw",
        )


def _require_writable(path: Path) -> None:
    """SQLite would open a file that it may not write as read-only, without an error."""
    for file in (path, wal_of(path), Path(f"{path}-shm")):
        if file.exists() and not os.access(file, os.W_OK):
            raise disk_failure(errno.EROFS)


def _require_known_format(db: Db, path: Path) -> None:
    if not scalar(db, "SELECT count(*) FROM sqlite_schema"):
        return
    if scalar(db, "PRAGMA application_id") != APPLICATION_ID:
        raise CannotStart("bad_database", f"{path} is another program's database. Change --db.")
    require_known(str(path), migrations.read_format(db), len(migrations.MIGRATIONS))


async def _prepare(writer: Connection, path: Path, settings: StoreSettings) -> None:
    """Every start writes, so a file that cannot be written fails here and not in a request."""
    await writer.run(_configure_writer, settings)
    if (await writer.run(migrations.read_format)).number:
        await _save_path(writer, path)  # first, since a killed migration leaves its WAL here
        await migrations.migrate(writer, path)
    else:  # a new file has no table for the path yet
        await migrations.migrate(writer, path)
        await _save_path(writer, path)
    await writer.write(_configure_index, settings)
    await writer.write(writes.interrupt_open_documents)


async def _save_path(writer: Connection, path: Path) -> None:
    """Tell a server that comes by another hard link where the WAL is. See ownership.py."""
    is_renamed = await writer.run(about.last_path) != path
    await writer.write(about.save_path, path)
    if is_renamed:  # that server reads only the main file, so the path must not stay in the WAL
        await writer.run(maintenance.truncate_wal)


def _configure_writer(db: Db, settings: StoreSettings) -> None:
    db.execute(f"PRAGMA page_size = {settings.page_bytes}")  # only a new file heeds this
    db.execute("PRAGMA journal_mode = WAL").fetchall()
    db.execute(f"PRAGMA synchronous = {'FULL' if settings.durability == 'power' else 'NORMAL'}")
    db.execute(f"PRAGMA fullfsync = {settings.durability == 'power'}")
    db.execute("PRAGMA cache_size = -8192")
    checkpoint_pages = max(settings.max_wal_bytes // 2 // scalar(db, "PRAGMA page_size"), 1)
    db.execute(f"PRAGMA wal_autocheckpoint = {checkpoint_pages}").fetchall()


def _configure_scratch(db: Db) -> None:
    """Leave all that is written in the WAL, since the file will be deleted."""
    db.execute("PRAGMA synchronous = OFF")
    db.execute("PRAGMA wal_autocheckpoint = 0").fetchall()
    db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)


def _configure_index(db: Db, settings: StoreSettings) -> None:
    for option in ("automerge", "crisismerge", "hashsize"):
        value = getattr(settings, option)
        if scalar(db, "SELECT v FROM terms_config WHERE k = ?", option) != value:
            db.execute("INSERT INTO terms (terms, rank) VALUES (?, ?)", (option, value))
