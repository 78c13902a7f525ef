"""The `about` table: what the file records about itself."""

import os
from pathlib import Path

from ctxstream.store.sqlite.database import Db, scalar
from ctxstream.text.analysis import ANALYZER_VERSION


def has_our_analyzer(db: Db) -> bool:
    """Whether this release's analyzer built the index. In format 1 it may be "unfinished"."""
    return _get(db, "analyzer") == ANALYZER_VERSION


def save_analyzer(db: Db) -> None:
    _set(db, "analyzer", ANALYZER_VERSION)


def last_path(db: Db) -> Path | None:
    """The path that a server last opened the file by."""
    saved = _get(db, "path")
    return Path(os.fsdecode(bytes.fromhex(saved))) if saved else None


def save_path(db: Db, path: Path) -> None:
    _set(db, "path", os.fsencode(path).hex())  # a path need not be valid text


def resume_point(db: Db) -> int:
    """Where the unfinished migration goes on."""
    return int(scalar(db, "SELECT value FROM about WHERE key = 'resume_point'"))


def save_resume_point(db: Db, point: int | None) -> None:
    if point is None:
        db.execute("DELETE FROM about WHERE key = 'resume_point'")
    else:
        _set(db, "resume_point", str(point))


def _get(db: Db, key: str) -> str | None:
    value: str | None = scalar(db, "SELECT value FROM about WHERE key = ?", key)
    return value


def _set(db: Db, key: str, value: str) -> None:
    db.execute("INSERT OR REPLACE INTO about VALUES (?, ?)", (key, value))
