import pytest

from ctxstream import Client


@pytest.fixture(autouse=True)
def no_ambient_server(monkeypatch):
    monkeypatch.delenv("CTXSTREAM_URL", raising=False)
    monkeypatch.delenv("CTXSTREAM_TOKEN", raising=False)


@pytest.fixture
async def client(api):
    async with Client(api.url) as client:
        yield client
