from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
import pytest
from hypothesis import settings

from ctxstream.api.server import running
from ctxstream.settings import load_settings
from tests.api_calls import Api
from tests.process import ServerProcess

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def db(tmp_path):
    """The `--db` of the servers that `serving`, `serve` and `api` start."""
    return str(tmp_path / "ctxstream.db")


@pytest.fixture
async def http():
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        yield session


@pytest.fixture
def serving(db, http):
    """`async with serving(stream={...}) as api`: a server on the test's loop, on a real socket."""

    @asynccontextmanager
    async def serving(**sections):
        defaults = {"server": {"port": 0, "drain_timeout_s": 0.2}, "store": {"db": db}}
        flags = {
            name: defaults.get(name, {}) | sections.get(name, {}) for name in defaults | sections
        }
        async with running(load_settings(None, flags, environ={})) as server:
            api = Api(server.url, http)
            api.server = server
            yield api

    return serving


@pytest.fixture
async def serve(serving):
    """`api = await serve(limits={...})`: the same, until the test ends."""
    async with AsyncExitStack() as stack:
        yield lambda **sections: stack.enter_async_context(serving(**sections))


@pytest.fixture
async def api(serve):
    return await serve()


@pytest.fixture
def spawn(tmp_path):
    """`server = spawn(stream={...})`: a server in a process of its own."""
    servers = []

    def spawn(*arguments, **sections):
        servers.append(ServerProcess(tmp_path, *arguments, **sections).start())
        return servers[-1]

    yield spawn
    for server in servers:
        server.kill()
