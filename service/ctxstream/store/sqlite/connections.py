"""How the event loop runs a function on a connection: on which thread, in which transaction."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import apsw

from ctxstream.store.sqlite.aiosqlite_adapter import ThreadedDb, on_own_thread
from ctxstream.store.sqlite.database import DatabaseError, Db, connect
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.failures import sqlite_failure

P = ParamSpec("P")
T = TypeVar("T")

_READING, _WRITING = "BEGIN", "BEGIN IMMEDIATE"


class Connection:
    """A connection with a thread of its own, on which it runs whole functions.

    That is one thread hop for any number of statements, and a cancelled caller cannot leave a
    transaction half done.
    """

    def __init__(self, threaded: ThreadedDb) -> None:
        self._db, self._call = threaded

    async def run(
        self, work: Callable[Concatenate[Db, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work` without beginning a transaction."""
        try:
            result: T = await self._call(work, self._db, *args, **kwargs)
        except DatabaseError as error:
            if failure := sqlite_failure(error, self._db.system_errno):
                raise failure from error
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
    def stopping_at(self, deadline: Deadline) -> Iterator[None]:
        """Stop the work at the deadline, or as soon as its caller is cancelled."""
        timer = asyncio.get_running_loop().call_later(deadline.seconds, self._db.interrupt)
        try:
            yield
        except asyncio.CancelledError:
            deadline.expire()
            self._db.interrupt()
            raise
        finally:
            timer.cancel()

    def interrupt(self) -> None:
        """Make the statement that is running, if any, fail."""
        self._db.interrupt()


@asynccontextmanager
async def open_connection(path: Path, *, read_only: bool) -> AsyncIterator[Connection]:
    async with on_own_thread(lambda: connect(path, read_only=read_only)) as threaded:
        yield Connection(threaded)


class InlineReader:
    """Reads on the event loop's own thread, for work that is known to be short."""

    def __init__(self, path: Path) -> None:
        self._db = connect(path, read_only=True, busy_timeout_ms=0)

    def read(self, work: Callable[[Db], T | None]) -> T | None:
        """The result of `work`, or None if SQLite fails or would have to wait for a lock."""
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
        # A read is rolled back: its COMMIT would fail once it has met a damaged page, and the
        # report of a check would be lost.
        if begin == _WRITING:
            db.execute("COMMIT")
    finally:
        while db.in_transaction:
            with suppress(apsw.InterruptError):  # an interrupt meant for `work` may come late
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
