"""The plain SQLite connection, and helpers for running statements on it."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import apsw
import orjson

DatabaseError = apsw.Error

_MAX_ROWS_A_STATEMENT = 512  # apsw keeps a statement prepared only if its SQL is under 16 KiB
_BUSY_TIMEOUT_MS = 2000


class Db(apsw.Connection):
    if TYPE_CHECKING:  # only the SQL knows the types of a row's values

        def execute(self, sql: str, parameters: Sequence[object] = ()) -> Any: ...  # type: ignore[override]


def wal_of(path: Path) -> Path:
    """The write-ahead log (WAL) of the database file at `path`."""
    return Path(f"{path}-wal")


def connect(path: Path, *, read_only: bool, busy_timeout_ms: int = _BUSY_TIMEOUT_MS) -> Db:
    flags = apsw.SQLITE_OPEN_READONLY if read_only else apsw.SQLITE_OPEN_READWRITE
    db = Db(path.as_uri(), flags | apsw.SQLITE_OPEN_URI, statementcachesize=128)
    db.set_busy_timeout(busy_timeout_ms)
    # Or SQLite plans for the values bound, and so compiles a statement with `LIMIT ?` at every use.
    db.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
    return db


def as_json(value: object) -> str:
    return orjson.dumps(value).decode()


def scalar(db: Db, sql: str, *parameters: object) -> Any:
    """The first column of the first row, or None."""
    rows = db.execute(sql, parameters).fetchall()
    return rows[0][0] if rows else None


def insert_rows(db: Db, insert: str, rows: Sequence[tuple[Any, ...]], ending: str = "") -> None:
    """Run `INSERT INTO table(columns)` for many rows in few statements, each with `ending`.

    `executemany` takes the GIL back for every row, so it cannot overlap with analysis, and passing
    the rows through `json_each` is five times slower. Row counts are padded to a power of two, so
    that a dozen prepared statements serve every batch.
    """
    for start in range(0, len(rows), _MAX_ROWS_A_STATEMENT):
        some = rows[start : start + _MAX_ROWS_A_STATEMENT]
        width, height = len(some[0]), 1 << (len(some) - 1).bit_length()
        padding = [0] * (width * (height - len(some)))
        values = [*chain.from_iterable(some), *padding, len(some)]
        db.execute(_insert_statement(insert, width, height, ending), values)


@cache
def _insert_statement(insert: str, width: int, height: int, ending: str) -> str:
    row = f"({','.join('?' * width)})"
    return f"{insert} SELECT * FROM (VALUES {','.join([row] * height)}) LIMIT ? {ending}"
