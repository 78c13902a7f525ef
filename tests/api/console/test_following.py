"""The follow view."""

import pytest

from tests.api.console.logs import line, places, requests
from tests.api.console.relay import relaying
from tests.api_calls import Api

KEPT_ROWS = 1000


@pytest.fixture
def rows(page):
    return page.get_by_role("group", name="Followed lines").locator("li")


async def append(api, text):
    assert (await api.put(text, "app.log", append=True)).ok


async def test_matching_lines_come_once_each_with_the_newest_in_view(api, console, expect, rows):
    await append(api, requests([1, 2]) + line(3, "disk full"))
    await console.open(api.url, q="served")
    await console.button("Follow").click()
    await expect(rows.locator(".number")).to_have_text(places([1, 2]))
    await append(api, requests(range(4, 254)))
    await append(api, line(254, "disk full") + requests([255]))
    await expect(rows.locator(".number")).to_have_text(places([1, 2, *range(4, 254), 255]))
    await expect(rows.last).to_be_in_viewport()

    await console.query.fill("disk")
    await expect(rows.locator(".number")).to_have_text(places([3, 254]))
    await console.button("Follow").click()
    await expect(console.entries).to_have_count(2)
    await expect(rows).to_have_count(0)


async def test_following_can_begin_before_the_log_and_keeps_equal_lines(api, console, expect, rows):
    await console.open(api.url, follow="true")
    await expect(console.page.get_by_text("Nothing to search yet")).to_be_visible()
    for expected in ([1, 2], [1, 2, 3, 4]):
        await append(api, line(0, "ping") * 2)
        await expect(rows.locator(".number")).to_have_text(places(expected))


async def test_a_stack_trace_that_comes_later_joins_its_line(api, console, expect, rows):
    await append(api, line(1, "ERROR failed"))
    await console.open(api.url, follow="true")
    await expect(rows).to_have_count(1)
    await append(api, "\tat shop.Cart.pay(Cart.java)\n" + line(2, "INFO on again"))
    await expect(rows).to_contain_text(["Cart.pay", "on again"])
    await expect(rows).to_have_count(2)


async def test_the_rows_hold_still_while_the_user_has_scrolled_up(api, console, expect, rows):
    await append(api, requests(range(1, 61)))
    await console.open(api.url, follow="true")
    await expect(rows.last).to_be_in_viewport()
    await rows.last.hover()
    await console.page.mouse.wheel(0, -10_000)
    await expect(rows.first).to_be_in_viewport()
    await append(api, requests(range(61, 71)))
    back = console.button("Back to the newest: more have come")
    await expect(back).to_be_visible()
    await expect(rows.first).to_be_in_viewport()

    await back.click()
    await append(api, requests([71]))
    await expect(rows.locator(".number")).to_have_text(places(range(1, 72)))
    await expect(rows.last).to_be_in_viewport()
    await expect(console.page.locator("#to-newest")).to_be_hidden()


async def test_of_a_flood_only_the_newest_rows_are_kept(api, console, expect, rows):
    await append(api, requests([1]))
    await console.open(api.url, follow="true")
    await expect(rows).to_have_count(1)
    await append(api, requests(range(2, 5001)))
    await expect(rows.last.locator(".number")).to_have_text(":5000")
    await expect(rows).to_have_count(KEPT_ROWS)
    assert await rows.locator(".number").all_inner_texts() == places(range(5001 - KEPT_ROWS, 5001))


async def test_a_burst_that_is_too_long_to_replay_is_skipped(api, console, expect, rows):
    await append(api, requests([1]))
    async with relaying(api.url) as relay:
        await console.open(relay.url, follow="true")
        await expect(rows).to_have_count(1)
        anew = relay.hold(b'"op":"watch"')
        await append(api, requests(range(2, 15_001)))
        await anew.reached()
        anew.release()
        await expect(rows.last.locator(".number")).to_have_text(":15000")
        shown = await rows.locator(".number").all_inner_texts()
    assert shown == places(range(15_001 - len(shown), 15_001))


@pytest.mark.parametrize("missed", [2, 300])
async def test_a_reconnect_repeats_and_misses_nothing(spawn, http, console, expect, rows, missed):
    server = spawn()
    api = Api(server.url, http)
    await append(api, requests(range(1, 6)))
    async with relaying(server.url) as relay:
        await console.open(relay.url, follow="true")
        await expect(rows).to_have_count(5)
        reconnecting = relay.hold(b"/ws ")
        server.kill()
        await expect(console.state).to_have_text("reconnecting")
        server.start()
        await append(api, requests(range(6, 6 + missed)))
        reconnecting.release()
        await expect(console.state).to_have_text("live")
        await append(api, requests([6 + missed]))
        await expect(rows.locator(".number")).to_have_text(places(range(1, 7 + missed)))
