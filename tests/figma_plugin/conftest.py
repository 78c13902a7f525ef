from contextlib import AsyncExitStack

import pytest

from tests.browsers.engines import find_program
from tests.figma_plugin.plugin import (
    BUILD,
    DOCUMENT,
    FOR_FIGMA,
    MANIFEST,
    SECRET,
    Plugin,
    domains_for,
    editor,
    running_figma,
)
from tests.figma_plugin.shop import shop


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The texts of the files that the manifest names."""
    folder = tmp_path_factory.mktemp("plugin")
    BUILD["build"](folder / "dist")
    return {key: (folder / MANIFEST[key]).read_text(encoding="utf-8") for key in ("main", "ui")}


@pytest.fixture
async def api(serve):
    return (await serve(**FOR_FIGMA)).with_token(SECRET)


@pytest.fixture
async def open_plugin(built, page):
    """`plugin = await open_plugin(api, file)`: its window, before anything is typed."""
    async with AsyncExitStack() as stack:

        async def open_plugin(api, file=None, domains=None, storage=None):
            figma = await stack.enter_async_context(running_figma(find_program("node")))
            file = (file or shop()) | {"name": DOCUMENT}
            await figma.call("run", built["main"], built["ui"], file, storage or {})
            domains = domains_for(api.url) if domains is None else domains
            await page.goto(await stack.enter_async_context(editor(figma, domains)))
            return Plugin(figma, page.frame_locator("iframe"), api)

        yield open_plugin


@pytest.fixture
async def plugin(open_plugin, api):
    """It has exported the shop."""
    plugin = await open_plugin(api)
    await plugin.export()
    await plugin.settled()
    return plugin
