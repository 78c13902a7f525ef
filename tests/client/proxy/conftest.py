import os
from contextlib import ExitStack

import pytest

from ctxstream import Client
from ctxstream.client.proxy import uploads
from tests.cli.conftest import interruptible, shell  # noqa: F401 - fixtures
from tests.client.proxy.nginx import ANY_SIZE, documented, nginx_before


@pytest.fixture
def nginx(monkeypatch):
    """`url = nginx(api.url, lines)`: an nginx until the test ends."""
    if os.environ.get("CTXSTREAM_TEST_NGINX") != "1":
        pytest.skip("set CTXSTREAM_TEST_NGINX=1; it needs nginx and openssl")
    monkeypatch.delenv("CTXSTREAM_TOKEN", raising=False)
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(nginx_before(*arguments))


@pytest.fixture(params=["buffering", "documented"])
def lines(request):
    return ANY_SIZE if request.param == "buffering" else documented()


@pytest.fixture
async def client(nginx, api, lines):
    async with Client(nginx(api.url, lines)) as client:
        yield client


@pytest.fixture
def small_batches(monkeypatch):
    """So that a small source is treated as a large one."""
    monkeypatch.setattr(uploads, "MAX_BATCH_BYTES", 60_000)
