"""A server that is killed, takes nothing for a while, or is behind a strict proxy."""

import asyncio
from contextlib import closing, suppress

import psutil
import pytest
from yarl import URL

from tests.api_calls import Api, eventually
from tests.figma_plugin.plugin import DOCUMENT, SECRET, SESSION, TOKENS, domains_for
from tests.figma_plugin.shop import frame, shop, text
from tests.listening import listening


@pytest.fixture
def server(spawn, tmp_path):
    settings = tmp_path / "settings.toml"
    token = f'[[auth.tokens]]\nname = "figma"\nsha256 = "{TOKENS[0]["sha256"]}"'
    settings.write_text(f'[server]\nallowed_origins = ["null"]\n{token}')
    return spawn("--config", str(settings))


@pytest.fixture
async def fussy_proxy(api):
    """The URL of a way to the server that cuts every PUT, as a proxy cuts one that is too large."""
    pumps = []

    async def pump(reader, writer):
        with suppress(ConnectionError), closing(writer):
            while (data := await reader.read(2**16)) and not data.startswith(b"PUT "):
                writer.write(data)

    async def connect(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", URL(api.url).port)
        pumps.extend(map(asyncio.create_task, [pump(reader, far_writer), pump(far_reader, writer)]))

    async with listening(connect) as url:
        yield url
    for task in pumps:
        task.cancel()
    await asyncio.gather(*pumps, return_exceptions=True)


async def test_a_change_that_a_proxy_cuts_goes_with_the_file(api, fussy_proxy, open_plugin):
    plugin = await open_plugin(api, domains=domains_for(fussy_proxy))
    await plugin.export(server=fussy_proxy)
    before = await plugin.settled()
    await plugin.edit(("set", "2:3", {"name": "Sum"}))
    assert (await plugin.require_same_as())["generation"] != before["generation"]


async def test_pieces_stay_in_the_sandbox_until_the_server_takes_more(server, http, open_plugin):
    file, outline = shop(), [{"path": "L1 1" * 25_000}]
    drawings = [frame(f"7:{n}", "Drawing", fillGeometry=outline) for n in range(100)]
    file["document"]["children"][1]["children"] += drawings
    plugin = await open_plugin(Api(server.url, http, SECRET), file)

    async def pieces():
        return (await plugin.state("calls")).count("readPiece")

    async def has_filled_the_window():
        await plugin.status.text_content()
        return await pieces() > 30

    await plugin.figma.call("hold", "0:2")
    await plugin.export()
    await eventually(pieces)
    psutil.Process(server.process.pid).suspend()
    await plugin.figma.call("release")
    await eventually(has_filled_the_window)
    for _ in range(50):  # each is a turn of both halves, in which another piece could pass
        assert await has_filled_the_window() and await pieces() < 40
    psutil.Process(server.process.pid).resume()
    await plugin.require_same_as()
    assert await pieces() > 75


async def test_nothing_is_lost_when_the_server_is_killed(server, http, open_plugin, expect):
    file = shop()
    story = [text(f"7:{n}", "Line", "it swims " * 1000) for n in range(50)]
    file["document"]["children"][0]["children"].append(frame("6:1", "Story", *story))
    plugin = await open_plugin(Api(server.url, http, SECRET), file)

    await plugin.figma.call("hold", "0:2")
    await plugin.export()
    await plugin.query.fill("euros")
    await expect(plugin.names).to_have_text(["Total"])
    generation = (await plugin.api.get(DOCUMENT, SESSION)).ok["generation"]
    server.kill()
    await plugin.figma.call("release")
    await plugin.edit(("set", "2:3", {"name": "Sum"}))
    await expect(plugin.summary).to_have_text("The server is out of reach.")
    server.start()
    assert (await plugin.require_same_as())["generation"] == generation
    await expect(plugin.names).to_have_text(["Sum"])

    server.kill()
    await plugin.edit(("set", "2:3", {"name": "Amount"}))
    await expect(plugin.status).to_contain_text("Waiting for the server")
    await plugin.edit(("move", "2:3", "4:1"), ("remove", "3:1"))
    server.start()
    assert (await plugin.require_same_as())["generation"] == generation
    await expect(plugin.names).to_have_text(["Amount"])
    await expect(plugin.status).to_have_text("Up to date")
