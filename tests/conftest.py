from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
import pytest
from hypothesis import settings

from ctxstream.api.process.server import running
from ctxstream.settings import load_settings
from tests.api_calls import Api
from tests.cluster import CLUSTER, delete_rows, scratch_indexes
from tests.process import ServerProcess

pytest_plugins = ["tests.browsers.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_generate_tests(metafunc):
    """With a cluster at hand, the suites that know nothing of a store run on both."""
    path = metafunc.definition.path
    is_for_both = path.parent.name == "scenarios" or path.match("store/test_protocol.py")
    is_for_both &= not metafunc.definition.get_closest_marker("one_store")
    if CLUSTER and is_for_both and "db" in metafunc.fixturenames:
        metafunc.parametrize("db", ["sqlite", "opensearch"], indirect=True)


@pytest.fixture
def db(request, tmp_path):
    """The `--db` of the servers that `serving`, `serve` and `api` start."""
    if getattr(request, "param", "sqlite") == "opensearch":
        url = request.getfixturevalue("reused_cluster_db")
        delete_rows(url)
        return url
    return str(tmp_path / "ctxstream.db")


@pytest.fixture(scope="session")
def reused_cluster_db():
    """Emptying indexes takes far less time than making them."""
    with scratch_indexes(CLUSTER) as url:
        yield url


@pytest.fixture
def cluster_db():
    """The URL of indexes of the test's own."""
    if not CLUSTER:
        pytest.skip("set CTXSTREAM_TEST_OPENSEARCH=HOST:PORT; see docs/scaling.md")
    with scratch_indexes(CLUSTER) as url:
        yield url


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
        defaults["opensearch"] = {"shards": 1}
        flags = {
            name: defaults.get(name, {}) | sections.get(name, {}) for name in defaults | sections
        }
        async with running(load_settings(None, flags, environ={})) as server:
            api = Api(server.url, http)
            api.server, api.engine = server, server.service._engine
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
