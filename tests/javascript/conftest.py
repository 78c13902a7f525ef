import shutil
from functools import partial

import pytest

from tests.api_calls import Api
from tests.javascript.relay import relay_to
from tests.javascript.running import give_up, run_in_node
from tests.programs import run


@pytest.fixture(scope="session")
def node_22():
    version = run("node", "--version", text=True) if shutil.which("node") else "v0"
    if int(version.removeprefix("v").split(".")[0]) < 22:
        give_up("no Node 22 or later on PATH")


@pytest.fixture
def js(node_22, api):
    """`await js(body, **values)` runs a script in Node, with a `client` of the `api` server."""
    return partial(run_in_node, url=api.url)


@pytest.fixture
async def relay(api):
    async with relay_to(api.url) as relay:
        yield relay


@pytest.fixture
def process(spawn, http):
    """A server that can be killed. `process.api` speaks to it."""
    server = spawn()
    server.api = Api(server.url, http)
    return server
