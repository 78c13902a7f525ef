"""One process owns a database file, and the others can learn its URL."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ctxstream.errors import CannotStart


@contextmanager
def own(path: Path, url: str) -> Iterator[None]:
    """The operating system frees the lock when its process ends, however that happens."""
    lock = _lock(path)
    try:
        lock.acquire(timeout=0.2)  # long enough for an `owner_of` to let go
    except Timeout:
        raise CannotStart(
            "database_in_use",
            f"{path} is in use by the server at {_noted_owner(path)}. Use that one, or choose"
            " another --db.",
        ) from None
    try:
        _note(path).write_text(f"{url} (process {os.getpid()})")
        yield
    finally:
        _note(path).unlink(missing_ok=True)
        lock.release()


def owner_of(path: Path) -> str | None:
    """The URL of the server that has the file, if one does."""
    if not _note(path).exists():
        return None
    try:
        with _lock(path).acquire(timeout=0):
            return None
    except Timeout:
        return _noted_owner(path).partition(" ")[0]


def _lock(path: Path) -> FileLock:
    return FileLock(f"{path}.lock", mode=0o600)


def _note(path: Path) -> Path:
    return Path(f"{path}.owner")


def _noted_owner(path: Path) -> str:
    try:
        return _note(path).read_text()
    except OSError:
        return ""
