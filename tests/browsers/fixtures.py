"""Fixtures for every test folder. A test that takes `page` runs in Chromium and in Firefox."""

import socket

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.api_calls import PATIENCE_S
from tests.browsers.engines import (
    chosen_engines,
    chromium_options,
    firefox_options,
    need_library,
)
from tests.browsers.gaps import accept_clipboard_permissions, watch_for_exceptions
from tests.browsers.process import BrowserProcess

PLAYWRIGHT_ENGINES = ["chromium", "firefox"]
# The driver checks where a click begins, and not where it ends. On a busy machine a notice can
# appear between the two, move the button, and so lose the click.
KEEP_PRESSES_ON_BUTTONS = """addEventListener("pointerdown", ({ target, pointerId, isTrusted }) => {
  if (isTrusted && target.closest?.("button, a, summary")) target.setPointerCapture(pointerId);
}, true)"""


def pytest_configure(config):
    config.addinivalue_line("markers", "not_in(engine, reason): its driver cannot run the test")
    chosen_engines()  # a misspelt name stops the run


def pytest_generate_tests(metafunc):
    if "browser_name" not in metafunc.fixturenames:
        return
    markers = metafunc.definition.iter_markers("not_in")
    skips = dict(skip_in(*marker.args, **marker.kwargs) for marker in markers)
    names = [name for name in chosen_engines() if name in PLAYWRIGHT_ENGINES]
    metafunc.parametrize(
        "browser_name", [pytest.param(name, marks=skips.get(name, ())) for name in names]
    )


def skip_in(engine, reason):
    assert engine in PLAYWRIGHT_ENGINES, f"not_in takes one of {PLAYWRIGHT_ENGINES}, not {engine!r}"
    return engine, pytest.mark.skip(reason=f"not in {engine}: {reason}")


@pytest.fixture(scope="session")
def closed_port():
    """A port of loopback that refuses connections, and that nobody else can take."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture(scope="session")
def browser_endpoint(closed_port):
    """One process for each engine, started on first use and again after a crash."""
    need_library("playwright")
    processes = {}

    def browser_endpoint(name):
        if name not in processes or not processes[name].is_running():
            options = chromium_options() if name == "chromium" else firefox_options(closed_port)
            processes[name] = BrowserProcess(name, options)
        return processes[name].endpoint

    yield browser_endpoint
    for process in processes.values():
        process.stop()


@pytest.fixture
def expect():
    need_library("playwright")
    from playwright.async_api import expect

    expect.set_options(timeout=1000 * PATIENCE_S)
    return expect


@pytest.fixture
async def page(browser_name, browser_endpoint):
    """A tab in a context of its own. An uncaught exception in it fails the test."""
    from playwright.async_api import async_playwright

    endpoint = browser_endpoint(browser_name)
    async with async_playwright() as playwright:
        browser = await playwright[browser_name].connect(endpoint)
        context = await browser.new_context()
        if browser_name == "firefox":
            accept_clipboard_permissions(context)
        await context.add_init_script(KEEP_PRESSES_ON_BUTTONS)
        page = await context.new_page()
        exceptions = watch_for_exceptions(page)
        yield page
        await context.close()
        await browser.close()
    assert not exceptions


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
