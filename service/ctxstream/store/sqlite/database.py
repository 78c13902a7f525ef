"""Connections to the file, and what their failures mean."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

import aiosqlite
import orjson

from ctxstream.errors import CannotStart, Damaged, DiskFull
from ctxstream.store.protocol import too_slow

if TYPE_CHECKING:
    import sqlite3
else:
    try:
        import pysqlite3 as sqlite3
    except ImportError:  # it has no wheel for Linux on Arm
        import sqlite3

Db = sqlite3.Connection
DatabaseError = sqlite3.DatabaseError
P = ParamSpec("P")
T = TypeVar("T")

# `contentless_delete` needs 3.43, and before 3.51.3 a rare race could corrupt the WAL.
_OLDEST_SQLITE = (3, 51, 3)
_MAX_ROWS_A_STATEMENT = 2048
_BUSY_TIMEOUT_S = 2.0
_SQLITE_CORRUPT = 11
_READING, _WRITING = "BEGIN", "BEGIN IMMEDIATE"


def require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise CannotStart(
            "old_sqlite",
            f"ctxstream needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later, and this Python"
            f" has {sqlite3.sqlite_version}. Install pysqlite3, or a Python with a newer one.",
        )


class Connection(aiosqlite.Connection):
    """Runs a whole function on the connection's thread.

    That is one thread hop for any number of statements, and a cancelled caller cannot leave a
    transaction half done.
    """

    def __init__(self, path: Path, *, read_only: bool) -> None:
        uri = f"{path.as_uri()}?mode={'ro' if read_only else 'rw'}"
        super().__init__(
            lambda: sqlite3.connect(uri, _BUSY_TIMEOUT_S, isolation_level=None, uri=True), 64
        )

    async def __aenter__(self) -> Self:
        await self
        return self

    async def run(
        self, work: Callable[Concatenate[Db, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        try:
            result: T = await self._execute(work, self._conn, *args, **kwargs)  # type: ignore[no-untyped-call]
        except DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF == _SQLITE_CORRUPT:
                raise Damaged(
                    "database_damaged",
                    "The database file is damaged. Run `ctxstream rebuild`, and if that fails too,"
                    " restore a backup.",
                ) from error
            if "disk is full" in str(error):
                raise DiskFull(
                    "disk_full", "The database's disk is full. Free some space, then try again."
                ) from error
            if "interrupted" in str(error):
                raise too_slow() from error
            raise
        return result

    async def read(
        self, work: Callable[Concatenate[Db, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work` on one snapshot."""
        return await self.run(_transaction, _READING, lambda db: work(db, *args, **kwargs))

    async def write(
        self, work: Callable[Concatenate[Db, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work` in one transaction."""
        return await self.run(_transaction, _WRITING, lambda db: work(db, *args, **kwargs))

    @contextmanager
    def time_limit(self, seconds: float) -> Iterator[None]:
        timer = asyncio.get_running_loop().call_later(seconds, self._conn.interrupt)
        try:
            yield
        finally:
            timer.cancel()


class InlineReader:
    """Reads on the event loop's own thread, for work that is known to be short."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(f"{path.as_uri()}?mode=ro", 0, isolation_level=None, uri=True)

    def read(self, work: Callable[[Db], T | None]) -> T | None:
        """None if it would have to wait for a lock, or fails."""
        try:
            return _transaction(self._db, _READING, work)
        except DatabaseError:
            return None

    def close(self) -> None:
        self._db.close()


def _transaction(db: Db, begin: str, work: Callable[[Db], T]) -> T:
    try:
        db.execute(begin)
        result = work(db)
        if begin == _WRITING:  # a reader's would fail once it has seen damage, and lose its report
            db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")
    return result


class Readers:
    """Read-only connections, each lent to one caller at a time."""

    def __init__(self, connections: Sequence[Connection]) -> None:
        self._free: asyncio.LifoQueue[Connection] = asyncio.LifoQueue()
        for connection in connections:
            self._free.put_nowait(connection)

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[Connection]:
        connection = await self._free.get()
        try:
            yield connection
        finally:
            self._free.put_nowait(connection)

    async def read(
        self, work: Callable[Concatenate[Db, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        async with self.borrow() as connection:
            return await connection.read(work, *args, **kwargs)


def as_json(value: object) -> str:
    return orjson.dumps(value).decode()


def scalar(db: Db, sql: str, *parameters: object) -> Any:
    """The first column of the first row, or None."""
    rows = db.execute(sql, parameters).fetchall()
    return rows[0][0] if rows else None


def insert_rows(db: Db, insert: str, rows: Sequence[tuple[Any, ...]]) -> None:
    """Run `INSERT INTO table(columns)` for many rows in few statements.

    `executemany` takes the GIL back for every row, so it cannot overlap with analysis. Row counts
    are padded to a power of two, so that a dozen prepared statements serve every batch.
    """
    for start in range(0, len(rows), _MAX_ROWS_A_STATEMENT):
        some = rows[start : start + _MAX_ROWS_A_STATEMENT]
        width, height = len(some[0]), 1 << (len(some) - 1).bit_length()
        padding = [0] * (width * (height - len(some)))
        values = [*chain.from_iterable(some), *padding, len(some)]
        db.execute(_insert_statement(insert, width, height), values)


@cache
def _insert_statement(insert: str, width: int, height: int) -> str:
    row = f"({','.join('?' * width)})"
    return f"{insert} SELECT * FROM (VALUES {','.join([row] * height)}) LIMIT ?"
