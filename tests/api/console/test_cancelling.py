"""Cancel keeps the earlier version, or else the card says what has happened."""

import asyncio
import re

import pytest

from tests.api.console.pages import HOLD, relay
from tests.api_calls import PATIENCE_S, chunk

NEW = f"new whale\n{HOLD}the rest\n"
WITHDRAWAL = re.compile(r"/pending")


@pytest.fixture
async def api(serve):
    """An upload that the relay holds stays open, however slow the test is."""
    return await serve(stream={"idle_timeout_s": 600})


@pytest.fixture
async def release(api, console):
    """Opens the console behind a relay, which holds an upload from `HOLD` on until this is set."""
    async with relay(api.url, HOLD.encode()) as (url, release):
        await console.open(url)
        yield release


@pytest.fixture
async def cut(api, console):
    """The same, but the rest of the upload is lost."""
    async with relay(api.url, HOLD.encode(), cuts=True) as (url, cut):
        await console.open(url)
        yield cut


@pytest.fixture
def send(console, expect):
    """Uploads a.txt until the browser has sent it all, and has seen its version on the server."""

    async def has_new_version(response, before):
        receipt = await response.json()
        return (receipt["pending"] or receipt)["generation"] != before

    async def send(replacing=None):
        looks = asyncio.Queue()
        console.page.on("response", looks.put_nowait)
        await console.pick("a.txt", NEW)
        if replacing:
            await console.button("Replace it").click()
        await expect(console.uploads).to_contain_text(["indexing the rest"])
        async with asyncio.timeout(PATIENCE_S):
            while look := await looks.get():
                is_receipt = look.ok and look.url.endswith("/documents/a.txt")
                if is_receipt and await has_new_version(
                    look, replacing and replacing["generation"]
                ):
                    return

    return send


async def test_cancel_keeps_the_old_version_though_every_byte_was_sent(
    api, console, expect, release, send
):
    old = (await api.put("old whale", "a.txt")).ok
    await send(replacing=old)
    await console.button("Cancel a.txt").click()
    await expect(console.uploads).to_contain_text(["Cancelled. The earlier version stays"])
    release.set()
    await api.until_metric("uploads", 0)
    assert await api.snippets("whale") == ["old whale"]
    assert (await api.get("a.txt")).ok == old
    await console.button("Dismiss a.txt").click()
    await expect(console.uploads).to_have_count(0)


async def test_a_cancel_that_the_upload_overtakes_says_so(api, console, expect, release, send):
    async def overtake(route):
        release.set()
        await api.until("a.txt", pending=None)
        await route.continue_()

    await send(replacing=(await api.put("old whale", "a.txt")).ok)
    await console.page.route(WITHDRAWAL, overtake)
    await console.button("Cancel a.txt").click()
    await expect(console.uploads).to_contain_text(["Too late to cancel: the file has replaced"])
    receipt = (await api.get("a.txt")).ok
    assert (receipt["bytes"], receipt["pending"]) == (len(NEW), None)


async def test_cancel_spares_the_upload_that_has_superseded_it(api, console, expect, release, send):
    async def supersede(route):
        await api.post([chunk(0, "their whale")], "a.txt", replace=True)
        await route.continue_()

    await send(replacing=(await api.put("old whale", "a.txt")).ok)
    await console.page.route("**/documents/a.txt", supersede, times=1)
    await console.button("Cancel a.txt").click()
    await expect(console.uploads).to_contain_text(["Another upload or a deletion"])
    await api.post([chunk(1, "", is_last=True)], "a.txt")
    assert await api.snippets("whale") == ["their whale"]


async def test_a_cancel_that_cannot_reach_the_server_is_not_claimed(
    api, console, expect, release, send
):
    await send(replacing=(await api.put("old whale", "a.txt")).ok)
    await console.page.route("**/documents/a.txt*", lambda route: route.abort())
    await console.button("Cancel a.txt").click()
    await expect(console.uploads).to_contain_text(["has not confirmed the cancel"])


async def test_a_first_upload_that_arrives_whole_is_not_called_cancelled(
    api, console, expect, release, send
):
    await send()
    await console.button("Cancel a.txt").click()
    await expect(console.uploads).to_contain_text(["cancelling"])
    release.set()
    await expect(console.uploads).to_contain_text(["Too late to cancel: the whole file is in"])
    assert (await api.get("a.txt")).ok["state"] == "complete"


async def test_a_cancelled_first_upload_says_what_it_left(api, console, expect, cut, send):
    await send()
    await console.button("Cancel a.txt").click()
    cut.set()
    await expect(console.uploads).to_contain_text(["What had arrived stays as a partial document"])
    await expect(console.documents.locator(".badge")).to_have_text(["partial"])


async def test_cancel_says_that_an_unfinished_version_is_gone(api, console, expect, cut, send):
    await send(replacing=(await api.post([chunk(0, "old whale")], "a.txt")).ok)
    await console.button("Cancel a.txt").click()
    cut.set()
    await expect(console.uploads).to_contain_text(["in place of the earlier, unfinished version"])
    assert await api.snippets("whale") == ["new whale"]


async def test_a_retry_replaces_what_a_dropped_connection_left(api, console, expect, cut, send):
    await send()
    cut.set()
    await console.button("Try again").click()
    await expect(console.uploads).to_have_count(0)
    assert (await api.get("a.txt")).ok["state"] == "complete"


async def test_a_file_that_is_cancelled_while_it_waits_is_never_sent(
    api, console, expect, release, send
):
    await send()
    await console.pick("b.txt", "squid")
    await console.pick("c.txt", "squid")
    await console.button("Cancel b.txt").click()
    release.set()
    await expect(console.uploads).to_have_count(0)
    assert [(await api.get(name)).status for name in ("b.txt", "c.txt")] == [404, 200]
