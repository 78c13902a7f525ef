"""Cancel keeps the earlier version, or else the card says what has happened."""

import pytest

from tests.api.console.relay import PIECE_BYTES, piece, relaying
from tests.api_calls import chunk

NEW = "new whale\nthe rest\n"
LONG = NEW + ("." * 63 + "\n") * (PIECE_BYTES * 40 // 64)
"""More than the client sends ahead of the server's acks."""


@pytest.fixture
async def api(serve):
    """An upload that the relay holds stays open, however slow the test is."""
    return await serve(stream={"idle_timeout_s": 600})


@pytest.fixture
async def relay(api, console):
    async with relaying(api.url) as relay:
        await console.open(relay.url)
        yield relay


@pytest.fixture
def send(api, console, relay):
    """Uploads a.txt until the server has its first piece, and gives the hold on the rest."""

    async def send(data=NEW, replacing=False):
        rest = relay.hold(piece(1))
        await console.pick("a.txt", data)
        if replacing:
            await console.button("Replace it").click()
        await console.page.wait_for_function("() => document.querySelector('progress').value > 0")
        return rest

    return send


async def test_cancel_keeps_the_old_version_though_every_byte_was_sent(api, console, expect, send):
    old = (await api.put("old whale", "a.txt")).ok
    rest = await send(replacing=True)
    await console.button("Cancel a.txt").click()
    await expect(console.uploads).to_contain_text(["Cancelled. The earlier version stays"])
    rest.release()
    await api.until_metric("uploads", 0)
    assert await api.snippets("whale") == ["old whale"]
    assert (await api.get("a.txt")).ok == old
    await console.button("Dismiss a.txt").click()
    await expect(console.uploads).to_have_count(0)


async def test_a_cancel_that_the_upload_overtakes_says_so(api, console, expect, relay, send):
    await api.put("old whale", "a.txt")
    rest, withdrawal = await send(replacing=True), relay.hold(b"/pending")
    await console.button("Cancel a.txt").click()
    await withdrawal.reached()
    rest.release()
    await api.until("a.txt", pending=None)
    withdrawal.release()
    await expect(console.uploads).to_contain_text(["Too late to cancel: the file has replaced"])
    assert await api.snippets("whale") == [NEW.strip()]


async def test_cancel_spares_the_upload_that_has_superseded_it(api, console, expect, relay, send):
    await api.put("old whale", "a.txt")
    rest, withdrawal = await send(replacing=True), relay.hold(b"/pending")
    await console.button("Cancel a.txt").click()
    await withdrawal.reached()
    await api.post([chunk(0, "their whale")], "a.txt", replace=True)
    withdrawal.release()
    rest.release()
    await expect(console.uploads).to_contain_text(["Another upload or a deletion"])
    await api.post([chunk(1, "", is_last=True)], "a.txt")
    assert await api.snippets("whale") == ["their whale"]


async def test_a_cancel_that_cannot_reach_the_server_is_not_claimed(
    api, console, expect, relay, send
):
    await api.put("old whale", "a.txt")
    await send(replacing=True)
    relay.hold(b"/pending").cut()
    await console.button("Cancel a.txt").click()
    await expect(console.uploads).to_contain_text(["has not confirmed the cancel"])


async def test_a_first_upload_that_arrives_whole_is_not_called_cancelled(
    api, console, expect, send
):
    rest = await send()
    await console.button("Cancel a.txt").click()
    await expect(console.uploads).to_contain_text(["cancelling"])
    rest.release()
    await expect(console.uploads).to_contain_text(["Too late to cancel: the whole file is in"])
    assert (await api.get("a.txt")).ok["state"] == "complete"


async def test_a_cancelled_first_upload_says_what_it_left_and_makes_way(api, console, expect, send):
    rest = await send(LONG)
    await console.pick("b.txt", "squid")
    await console.button("Cancel a.txt").click()
    rest.release()
    await expect(console.uploads).to_contain_text(["What had arrived stays as a partial document"])
    await api.until("b.txt", state="complete")
    assert 0 < (await api.get("a.txt")).ok["bytes"] < len(LONG)


async def test_cancel_says_that_an_unfinished_version_is_gone(api, console, expect, send):
    await api.post([chunk(0, "old whale")], "a.txt")
    rest = await send(LONG, replacing=True)
    await console.button("Cancel a.txt").click()
    rest.release()
    await expect(console.uploads).to_contain_text(["in place of the earlier, unfinished version"])
    assert (
        (await api.search("+new +whale"))["matches"] == (await api.search("whale"))["matches"] == 1
    )


async def test_an_upload_goes_on_by_itself_after_a_dropped_connection(api, console, expect, send):
    rest = await send()
    rest.cut()
    await api.until("a.txt", state="partial")
    rest.release()
    await expect(console.uploads).to_have_count(0)
    assert await api.parts("a.txt") == [NEW.strip()]


async def test_a_file_that_is_cancelled_while_it_waits_is_never_sent(api, console, expect, send):
    rest = await send()
    await console.pick("b.txt", "squid")
    await console.pick("c.txt", "squid")
    await console.button("Cancel b.txt").click()
    rest.release()
    await expect(console.uploads).to_have_count(0)
    assert [(await api.get(name)).status for name in ("b.txt", "c.txt")] == [404, 200]
