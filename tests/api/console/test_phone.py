"""At a phone's width, what the user has caused is in view."""

import pytest

from tests.api.console.relay import relaying
from tests.formats.archives.building import PNG

PHONE = {"width": 375, "height": 667}
LINE_COUNT = """node => {
  const range = document.createRange();
  range.selectNodeContents(node);
  return range.getClientRects().length;
}"""


@pytest.fixture(autouse=True)
async def phone(api, page):
    await api.fill([f"whale {n}" for n in range(120)], "many")
    await page.set_viewport_size(PHONE)


async def test_choosing_a_document_or_a_session_shows_its_results(api, console, expect):
    await api.fill([f"their whale {n}" for n in range(20)], session="t")
    await console.open(api.url, q="whale")
    await expect(console.hits).to_have_count(10)
    await console.documents.locator(".choose").click()
    await expect(console.summary).to_contain_text("narrowed")
    await expect(console.hits.first).to_be_in_viewport(ratio=1)
    await console.sessions.last.locator(".choose").click()
    await expect(console.snippets.first).to_contain_text("their whale")
    await expect(console.hits.first).to_be_in_viewport(ratio=1)


async def test_a_refused_delete_is_in_view(api, console, expect):
    async with relaying(api.url) as relay:
        relay.hold(b"DELETE ").cut()
        await console.open(relay.url, q="whale")
        await expect(console.hits).to_have_count(10)
        await console.button("Delete document many").click()
        await console.button("Delete").click()
        await expect(console.page.get_by_text("many was not deleted")).to_be_in_viewport(ratio=1)


async def test_a_refused_upload_is_in_view(api, console, expect):
    await console.open(api.url, q="whale")
    await expect(console.hits).to_have_count(10)
    await console.documents.scroll_into_view_if_needed()
    await console.pick("a.png", PNG)
    await expect(console.uploads.get_by_text("This is an image")).to_be_in_viewport(ratio=1)


async def test_cards_do_not_keep_the_results_out_of_view(api, console, expect):
    await console.open(api.url)
    for n in range(4):
        await console.pick(f"{n}.png", PNG)
    await expect(console.uploads.get_by_text("This is an image")).to_have_count(4)
    await console.query.fill("whale")
    await console.query.press("Enter")
    await expect(console.hits.first).to_be_in_viewport(ratio=1)


async def test_a_rank_of_three_digits_is_on_one_line_and_clear_of_its_hit(api, console, expect):
    await console.open(api.url, q="whale", k=100)
    await expect(console.hits).to_have_count(100)
    rank = console.hits.last.locator(".rank")
    assert await rank.evaluate(LINE_COUNT) == 1
    assert await rank.evaluate("node => node.scrollWidth <= node.clientWidth")
