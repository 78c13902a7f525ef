"""The only module that imports aiosqlite, and the only use of a private part of it.

aiosqlite gives a connection a thread of its own, but its public methods send that thread one
statement at a time. The store sends whole functions, which takes `Connection._execute`. So
pyproject.toml bounds the version, and test_aiosqlite_adapter.py fails if that method changes.
"""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import aiosqlite

from ctxstream.store.sqlite.database import Db


class ThreadedDb(NamedTuple):
    db: Db
    call: Callable[..., Awaitable[Any]]
    """`await call(function, *args, **kwargs)` runs the function on the connection's thread."""


@asynccontextmanager
async def on_own_thread(connect: Callable[[], Db]) -> AsyncIterator[ThreadedDb]:
    """Open a connection on a new thread. It is closed once the calls in its queue have run."""
    opened: list[Db] = []

    def connector() -> Any:  # aiosqlite expects a `sqlite3.Connection`, but only calls `close`
        opened.append(connect())
        return opened[0]

    async with aiosqlite.Connection(connector, iter_chunk_size=64) as connection:
        yield ThreadedDb(opened[0], connection._execute)
