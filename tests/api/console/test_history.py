"""Back and Forward go through searches, passages and outlines."""

import pytest

from tests.api.console.designs import NAME, SHOP
from tests.api.console.logs import line


@pytest.fixture
def back(page):
    return lambda steps=1: page.evaluate("steps => history.go(-steps)", steps)


async def test_back_gives_the_previous_search_filter_and_session(api, console, expect, back):
    await api.put("a whale", "a.txt")
    await api.put("a squid", "b.txt")
    await api.put("their squid", "a.txt", "t")
    await console.open(api.url)
    for query in ("whale", "squid"):
        await console.query.fill(query)
        await expect(console.snippets).to_have_text([f"a {query}"])
    await console.documents.last.locator(".choose").click()
    await console.sessions.last.locator(".choose").click()
    await expect(console.snippets).to_have_text(["their squid"])

    await back()
    await expect(console.chips).to_have_text(["Only in b.txt"])
    await expect(console.snippets).to_have_text(["a squid"])
    await back()
    await expect(console.chips).to_have_count(0)
    await back()
    await expect(console.query).to_have_value("whale")
    await expect(console.snippets).to_have_text(["a whale"])
    await back(-1)
    await expect(console.snippets).to_have_text(["a squid"])


async def test_a_query_typed_letter_by_letter_is_one_step(api, console, expect, back):
    await api.put("a whale")
    await console.page.add_init_script("performance.now = () => 0")
    await console.open(api.url, q="squid")
    await expect(console.query).to_have_value("squid")
    for typed in ("w", "wha", "whale"):
        await console.query.fill(typed)
        await expect(console.page).to_have_title(f"{typed} · s · ctxstream")
    await back()
    await expect(console.query).to_have_value("squid")


async def test_back_closes_a_passage_and_opens_the_one_before(api, console, expect, back):
    await api.put("whale whale", "a.txt")
    await api.put("a grey whale", "b.txt")
    await console.open(api.url, q="whale")
    await console.hits.first.click()
    await console.button("Close").click()
    await console.hits.last.click()
    await expect(console.dialog).to_contain_text("a grey whale")
    await back()
    await expect(console.dialog).to_be_hidden()
    await expect(console.hits).to_have_count(2)
    await back()
    await expect(console.dialog.locator("mark")).to_have_text(["whale", "whale"])


async def test_an_open_line_survives_a_reload(api, console, expect):
    await api.put(line(0, "disk full") * 3, "app.log")
    await console.open(api.url, q="disk")
    await console.entries.nth(1).click()
    await console.page.reload()
    await expect(console.dialog.locator(".chosen")).to_have_attribute("data-line", "2")


async def test_back_from_a_search_within_a_layer_reads_that_layer(api, console, expect, back):
    await api.put(SHOP, NAME)
    await console.explore(api.url, NAME)
    await console.go_to("2:1")
    await console.button("Search within").click()
    await expect(console.hits).to_have_count(2)
    await back()
    await expect(console.selected).to_have_text("Basket")
    await back()
    await expect(console.dialog).to_be_hidden()
    await expect(console.chips).to_have_count(0)
