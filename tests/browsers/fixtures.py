"""Headless Chromium, which can reach nothing but this machine's loopback."""

import os
import shutil
from importlib.util import find_spec

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.api_calls import PATIENCE_S

CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser"]  # the quickest first
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture
def chromium():
    path = next(filter(None, map(shutil.which, CHROMIUMS)), None)
    if path and find_spec("playwright"):
        return path
    give_up = pytest.fail if os.environ.get("CTXSTREAM_TEST_BROWSER") == "1" else pytest.skip
    return give_up("no playwright; `make dev` installs it" if path else "no chromium on PATH")


@pytest.fixture
def expect(chromium):
    from playwright.async_api import expect

    expect.set_options(timeout=1000 * PATIENCE_S)
    return expect


@pytest.fixture
async def page(chromium):
    """A tab. An uncaught exception in it fails the test."""
    from playwright.async_api import async_playwright

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page = await browser.new_page()
        failures = []
        page.on("pageerror", lambda error: failures.append(error))
        yield page
        await browser.close()
    assert not failures


@pytest.fixture
async def site():
    """Another origin, with an empty page at every path. `paths` lists what it was asked for."""

    async def answer(request):
        server.paths.append(request.path)
        return web.Response(text="<!doctype html><body></body>", content_type="text/html")

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", answer)
    server = TestServer(app, host="127.0.0.1")
    server.paths = []
    async with server:
        server.origin = f"http://127.0.0.1:{server.port}"
        yield server


def pytest_configure(config):
    config.addinivalue_line("markers", "not_in(engine, reason): its driver cannot run the test")
