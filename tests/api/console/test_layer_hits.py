"""Hits that are layers, a ranking's notes, and both after another client changes a node."""

import pytest

from tests.api.console.designs import LINK, NAME, SHOP, delete_node, layer, put_node, read, text


@pytest.fixture(autouse=True)
async def shop(api):
    await api.put(SHOP, NAME)


async def test_a_hit_reads_its_layer_with_all_below_it(api, console, expect):
    await console.open(api.url, q="checkout")
    await console.button("Read layer Checkout").click()
    await expect(console.selected).to_have_text("Checkout")
    assert await console.lines.all_inner_texts() == (await read(api, node="1:1")).split("\n")


async def test_only_layers_offer_that_and_only_hidden_ones_say_so(api, console, expect):
    await api.put("a whale", "a.txt")
    await console.open(api.url)
    for query, place, offer in [
        ("measure", "node 1:5", "Read layer hidden"),
        ("whale", "line 1", None),
        ("later", "node 2:2", "Read layer"),
        ("brand", "node 7:1", None),
    ]:
        await console.query.fill(query)
        await expect(console.hits.locator(".place")).to_have_text([place])
        await expect(console.hits.locator(".layer:visible")).to_have_text([offer] if offer else [])


async def test_a_search_within_a_layer_is_shown_kept_and_cleared(api, console, expect):
    places, chip = console.hits.locator(".place"), console.page.locator("#clear-within")
    await console.explore(api.url, NAME)
    await console.go_to("2-1")
    await expect(console.selected).to_have_text("Basket")
    await console.button("Search within").click()
    await expect(console.query).to_be_focused()
    await expect(places).to_have_count(2)
    await console.query.fill("pay")
    await expect(places).to_have_text(["node 2:2"])
    await console.page.reload()
    await expect(chip).to_have_text("Within Basket")
    await expect(places).to_have_text(["node 2:2"])
    await chip.click()
    await expect(places).to_have_count(2)
    await expect(chip).to_be_hidden()


async def test_leaving_a_document_leaves_its_layer(api, console, expect):
    await console.open(api.url, q="pay", document=NAME, under="2:1")
    await expect(console.hits).to_have_count(1)
    await console.page.get_by_text(f"Only in {NAME}").click()
    await expect(console.hits).to_have_count(2)
    await expect(console.page.locator("#clear-within")).to_be_hidden()


async def test_a_link_as_the_query_finds_its_layer_or_says_why_not(api, console, expect):
    await console.open(api.url, q=LINK.format("1-2"))
    await expect(console.hits.locator(".title")).to_have_text(["Screens › Checkout › Footer"])
    await console.query.fill(LINK.format("9-9"))
    await expect(console.notes).to_contain_text(["There is no node"])
    await expect(console.page.get_by_text("Try other words")).to_be_hidden()
    await console.query.fill("pay")
    await expect(console.notes).to_have_count(0)


async def test_an_unknown_document_is_not_taken_for_no_matches(api, console, expect):
    await console.open(api.url, q="pay", document="gone.json")
    await expect(console.notes).to_contain_text(["This session has no document of that name"])
    await expect(console.page.get_by_text("No passage matches")).to_be_hidden()


async def test_a_hit_that_keeps_its_id_through_a_change_shows_its_new_text(api, console, expect):
    async def passage_id():
        return (await api.search("icon"))["hits"][0]["passage_id"]

    before = await passage_id()
    await console.open(api.url, q="icon")
    await console.hits.first.click()
    current = console.dialog.locator("[aria-current]")
    await expect(current).to_contain_text("Icon")
    red = {"type": "SOLID", "color": {"r": 1, "g": 0, "b": 0, "a": 1}}
    await put_node(api, {"id": "1:7", "type": "VECTOR", "name": "Vector", "fills": [red]})
    assert await passage_id() == before
    await expect(current).to_contain_text("#ff0000")
    await console.button("Close").click()
    await expect(console.snippets).to_contain_text(["#ff0000"])


async def test_an_open_hit_follows_its_node_in_and_out_of_the_ranking(api, console, expect):
    await console.open(api.url, q="now")
    await console.hits.first.click()
    current = console.dialog.locator("[aria-current]")
    await expect(current).to_contain_text("Pay now")
    await put_node(api, layer("1:2", "Bar", text("1:3", "Action", "Order now"), visible=False))
    await expect(current).to_contain_text("Order now")
    await expect(current.locator("mark")).to_have_text(["now"])
    listed = console.page.locator("#hits > li")
    await expect(listed.locator(".title")).to_have_text(["Screens › Checkout › Bar › Action"])
    await expect(listed.locator(".badge")).to_have_text(["hidden"])
    await put_node(api, text("1:3", "Action", "Order soon"))
    await expect(current).to_contain_text("Order soon")
    await expect(listed).to_have_count(0)


async def test_a_layer_that_is_being_read_follows_a_change_and_a_deletion(api, console, expect):
    await console.open(api.url, q="footer")
    await console.button("Read layer Footer").click()
    await expect(console.lines.last).to_contain_text("Pay now")
    await put_node(api, text("1:3", "Label", "Order"))
    await expect(console.lines.last).to_contain_text("Order")
    await delete_node(api, "1:2")
    await expect(console.dialog).to_contain_text("has no node '1:2'")
    await expect(console.lines).to_have_count(0)
