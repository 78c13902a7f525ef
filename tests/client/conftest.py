import pytest

from ctxstream import BlockingClient, Client
from tests.process import ServerProcess


@pytest.fixture(autouse=True)
def no_ambient_server(monkeypatch):
    monkeypatch.delenv("CTXSTREAM_URL", raising=False)
    monkeypatch.delenv("CTXSTREAM_TOKEN", raising=False)


@pytest.fixture
async def client(api):
    async with Client(api.url) as client:
        yield client


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    server = ServerProcess(tmp_path_factory.mktemp("server")).start()
    yield server
    server.kill()


@pytest.fixture
def server(shared_server):
    """An empty server in another process, for tests that block or that run their own loops."""
    yield shared_server
    with BlockingClient(shared_server.url) as client:
        for each in client.list_sessions()["sessions"]:
            client.delete_session(each["session"])
