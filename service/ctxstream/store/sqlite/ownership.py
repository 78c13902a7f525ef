"""Only one server may use a database file, by whatever name. The others are told its URL.

A lock file beside the database keeps out servers that use the same name. Other names need a check
of their own, because SQLite finds the WAL by the file's name: through a hard link, or after a move,
a second server would miss the first one's commits, and the two would corrupt the file.
"""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import apsw
from filelock import FileLock, Timeout

from ctxstream.errors import CannotStart
from ctxstream.store.sqlite import about
from ctxstream.store.sqlite.database import Db, connect, scalar, wal_of


@contextmanager
def own(path: Path, url: str) -> Iterator[None]:
    """Lock the database for the server at `url`. The lock ends with the process, even on a kill."""
    lock = _lock(path)
    try:
        lock.acquire(timeout=0.2)  # `owner_of` in another process holds it briefly
    except Timeout:
        raise CannotStart(
            "database_in_use",
            f"{path} is in use by the server at {_read_owner(path)}. Use that one, or choose"
            " another --db.",
        ) from None
    try:
        _owner_file(path).write_text(f"{url} (process {os.getpid()})")
        yield
    finally:
        _owner_file(path).unlink(missing_ok=True)
        lock.release()


def owner_of(path: Path) -> str | None:
    """The URL of the server that has the file, if one does."""
    if not _owner_file(path).exists():
        return None
    try:
        with _lock(path).acquire(timeout=0):
            return None
    except Timeout:
        return _read_owner(path).partition(" ")[0]


def _lock(path: Path) -> FileLock:
    return FileLock(f"{path}.lock", mode=0o600)


def _owner_file(path: Path) -> Path:
    return Path(f"{path}.owner")


def _read_owner(path: Path) -> str:
    try:
        return _owner_file(path).read_text()
    except OSError:
        return ""


def require_no_other_name_in_use(path: Path) -> None:
    if (other := _linked_name(path)) and wal_of(other).exists():
        if url := owner_of(other):
            problem = f"which is in use by the server at {url}. Use that one"
        else:
            problem = f"whose last commits are still in {wal_of(other).name}. Use that name"
        raise CannotStart(
            "database_in_use", f"{path} is a hard link to {other}, {problem}, or another --db."
        )
    # A process that has the file open under this name, such as a backup tool, keeps a WAL here.
    if not wal_of(path).exists() and _is_open_elsewhere(path):
        raise CannotStart(
            "database_in_use",
            f"Another process has {path} open under another name: a hard link, a mount, or the"
            " name that it was moved from. Stop that process, or choose another --db.",
        )


def _linked_name(path: Path) -> Path | None:
    """The path that a server last opened the file by, if that is another hard link to it."""
    if path.stat().st_nlink == 1:
        return None
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    # `immutable` reads the file alone, and creates no WAL under this name.
    with suppress(apsw.Error, OSError), closing(Db(f"{path.as_uri()}?immutable=1", flags)) as db:
        other = about.last_path(db)
        return other if other and other != path and other.samefile(path) else None
    return None


def _is_open_elsewhere(path: Path) -> bool:
    """Every connection holds a shared lock on the file itself, whatever its name."""
    try:
        with closing(connect(path, read_only=False, busy_timeout_ms=0)) as db:
            scalar(db, "PRAGMA locking_mode = EXCLUSIVE")
            scalar(db, "PRAGMA user_version")
    except apsw.Error as error:  # any other error is reported when the store opens the file
        return isinstance(error, apsw.BusyError)
    return False
