"""The server that `ctxstream mcp` starts when there is none."""

import asyncio
import socket
from contextlib import suppress

import pytest

from ctxstream.api.process import handover
from ctxstream.settings import load_settings
from ctxstream.store.opening import owner_of
from tests.agent_calls import over_stdio
from tests.api_calls import Api, eventually
from tests.process import ServerProcess


class Database:
    def __init__(self, path):
        self.environment = {"CTXSTREAM_STORE__DB": str(path)}
        self.settings = load_settings(environ=self.environment)

    @property
    def owner(self):
        return owner_of(self.settings)

    async def until_free(self):
        async def is_free():
            return self.owner is None

        await eventually(is_free)


@pytest.fixture
def database(db):
    database = Database(db)
    yield database
    with handover.taking_over(database.settings):
        pass


async def test_agents_started_at_once_share_a_server_and_any_may_exit(database, tmp_path):
    stored, first_has_left = asyncio.Barrier(2), asyncio.Event()

    async def first():
        async with over_stdio(tmp_path, **database.environment) as agent:
            await agent.call("ingest", content="note one")
            await stored.wait()
            assert set(await agent.snippets("note")) == {"note one", "note two"}
        first_has_left.set()

    async def second():
        async with over_stdio(tmp_path, era="legacy", **database.environment) as agent:
            await agent.call("ingest", content="note two")
            owner = database.owner
            await stored.wait()
            await first_has_left.wait()
            assert set(await agent.snippets("note")) == {"note one", "note two"}
        assert database.owner == owner

    await asyncio.gather(first(), second())


async def test_it_stops_when_unused_and_comes_back_when_needed(tmp_path):
    async with over_stdio(tmp_path, CTXSTREAM_SERVER__BACKGROUND_IDLE_S="1") as agent:
        await agent.call("ingest", content="still here", document="note")
        (path,) = tmp_path.rglob("ctxstream.db")
        await Database(path).until_free()
        assert await agent.snippets("still") == ["still here"]
    await Database(path).until_free()


async def test_serve_takes_over_and_the_agent_follows(database, tmp_path, spawn, http):
    async with over_stdio(tmp_path, **database.environment) as agent:
        await agent.call("ingest", content="note before")
        starting = asyncio.create_task(asyncio.to_thread(spawn))
        while not starting.done():  # no call fails during the change
            assert await agent.snippets("note") == ["note before"]
        server = starting.result()
        assert database.owner == server.url
        await agent.call("ingest", content="note after")
        found = await Api(server.url, http).snippets("note", session="default")
        assert set(found) == {"note before", "note after"}

        server.kill()
        assert set(await agent.snippets("note")) == set(found)


def free_fixed_port():
    """One that the system gives to no connection, so it stays free between two servers."""
    for port in range(20_000, 30_000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


async def test_it_gives_up_its_port_and_the_agent_keeps_its_database(tmp_path, monkeypatch, http):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    server = ServerProcess(tmp_path, db=tmp_path / "other.db")
    server.port = free_fixed_port()
    size_bytes = (tmp_path / "big.log").write_text("".join(f"line {n}\n" for n in range(10**6)))
    environment = {
        "CTXSTREAM_SERVER__PORT": str(server.port),
        "CTXSTREAM_SERVER__DRAIN_TIMEOUT_S": "0.01",
    }
    try:
        async with over_stdio(tmp_path, **environment) as agent:
            await agent.call("list")
            ingesting = asyncio.create_task(agent.call("ingest", path="big.log"))
            await asyncio.to_thread(server.start)
            _, receipt = await ingesting
            assert (receipt["state"], receipt["bytes"]) == ("complete", size_bytes)
            assert await agent.snippets("999999")
            assert (await Api(server.url, http).request("GET", "/v1/sessions")).ok["sessions"] == []
    finally:
        with handover.taking_over(load_settings(None, {"server": {"port": 0}}, environ={})):
            server.kill()


async def test_a_running_server_is_used_unless_another_database_is_named(api, tmp_path):
    await api.put("from the user", session="default")
    port = {"CTXSTREAM_SERVER__PORT": api.url.rpartition(":")[2]}
    async with over_stdio(tmp_path, **port) as agent:
        assert await agent.snippets("user") == ["from the user"]

    other = Database(tmp_path / "other.db")
    try:
        async with over_stdio(tmp_path, **port, **other.environment) as agent:
            assert (await agent.call("list"))[1]["sessions"] == []
            assert other.owner not in (None, api.url)
    finally:
        with handover.taking_over(other.settings):
            pass


async def test_a_server_that_cannot_start_says_why(database, db, tmp_path):
    (tmp_path / "ctxstream.db").write_text("This is no database. " * 100)
    async with over_stdio(tmp_path, **database.environment) as agent:
        assert db in await agent.failure("list")
