"""What the store needs of aiosqlite's private `Connection._execute`.

If these fail after an upgrade of aiosqlite, change store/sqlite/aiosqlite_adapter.py to match.
"""

import asyncio
import threading

import aiosqlite
import apsw
import pytest

from ctxstream.store.sqlite.aiosqlite_adapter import on_own_thread
from ctxstream.store.sqlite.database import Db, scalar
from tests.api_calls import PATIENCE_S


def in_memory():
    return Db(":memory:")


def test_aiosqlite_still_has_the_private_method():
    assert hasattr(aiosqlite.Connection, "_execute"), (
        f"aiosqlite {aiosqlite.__version__} has no Connection._execute: see aiosqlite_adapter.py"
    )


async def test_a_call_runs_on_the_thread_that_connected_and_gives_its_result_or_error():
    threads = []

    def connect():
        threads.append(threading.current_thread())
        return in_memory()

    async with on_own_thread(connect) as (db, call):
        assert await call(threading.current_thread) is threads[0]
        assert await call(scalar, db, sql="SELECT 7") == 7
        with pytest.raises(apsw.SQLError):
            await call(scalar, db, "nonsense")

    threads[0].join(PATIENCE_S)
    assert not threads[0].is_alive()
    with pytest.raises(apsw.ConnectionClosedError):
        scalar(db, "SELECT 7")


async def test_calls_run_in_order_and_to_their_end_though_their_callers_are_cancelled():
    may_go_on, results = threading.Event(), []

    def work(db, n):
        may_go_on.wait(PATIENCE_S)
        results.append(scalar(db, "SELECT ?", n))

    async with on_own_thread(in_memory) as (db, call):
        callers = [asyncio.ensure_future(call(work, db, n)) for n in range(3)]
        await asyncio.sleep(0)
        for caller in callers:
            caller.cancel()
        await asyncio.wait(callers)
        may_go_on.set()

    assert results == [0, 1, 2]
