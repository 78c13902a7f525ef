"""A document's outline, and reading the place that is chosen in it."""

import re

import orjson
import pytest

from ctxstream.engine.access.grants import digest_of
from tests.api.console.designs import (
    LINK,
    NAME,
    SHOP,
    delete_node,
    design,
    layer,
    put_node,
    read,
    text,
)
from tests.api.console.pages import FILLER, SECRET, TOKENS
from tests.api_calls import chunk
from tests.shared import SHARED, needs_shared

ROWS = [text(f"3:{n}", f"Row {n}", f"entry {n} " + "filler " * 20) for n in range(450)]
LONG = design(layer("1:1", "List", *ROWS))


async def test_a_design_opens_by_keyboard_one_level_at_a_time(api, console, expect):
    page, keys, asked = console.page, console.page.keyboard, []
    page.on("request", lambda request: "/outline?" in request.url and asked.append(request.url))
    await api.put(SHOP, NAME)
    await console.open(api.url)
    await console.tab_to(console.button(f"Outline of {NAME}"))
    await keys.press("Enter")
    await expect(console.branch("Screens")).to_be_focused()
    await expect(console.branches).to_have_text(["Screens 10 layers", "Drafts"])
    await expect(console.branch("Screens")).to_have_attribute("aria-expanded", "false")
    assert await console.branch("Drafts").get_attribute("aria-expanded") is None
    assert len(asked) == 1

    for parent in ("Screens", "Checkout"):
        await keys.press("ArrowRight")
        await expect(console.branch(parent)).to_have_attribute("aria-expanded", "true")
        await keys.press("ArrowRight")
    await keys.press("ArrowDown")
    await expect(console.branch("Redlines")).to_have_text("Redlines hidden 1 layer")
    await keys.press("Enter")
    await expect(console.branch("Remark")).to_have_text("Remark hidden")
    await expect(console.branch("Remark")).to_have_attribute("aria-level", "4")
    await expect(console.selected).to_have_text("Redlines")
    await expect(console.lines).to_contain_text(['1:4 frame "Redlines"', "measure twice"])

    for key in ("ArrowLeft", "ArrowLeft", "ArrowLeft"):
        await keys.press(key)
    await expect(console.branch_names).to_have_text(["Screens", "Checkout", "Basket", "Drafts"])
    for key, name in [("End", "Drafts"), ("ArrowUp", "Basket"), ("Home", "Screens")]:
        await keys.press(key)
        await expect(console.branch(name)).to_be_focused()
    await keys.press("Tab")
    await expect(console.button("Copy")).to_be_focused()
    await keys.press("Escape")
    await expect(console.button(f"Outline of {NAME}")).to_be_focused()


async def test_a_layer_is_shown_and_copied_with_its_indentation(api, console, expect):
    await api.put(SHOP, NAME)
    await console.explore(api.url, NAME)
    await console.branch("Screens").click()
    await console.branch("Checkout").click()
    wanted = await read(api, node="1:1")
    await expect(console.lines.first).to_contain_text('1:1 frame "Checkout"')
    assert "\n    1:3 text" in wanted
    assert await console.lines.all_inner_texts() == wanted.split("\n")
    assert await console.copied() == wanted


async def test_text_is_copied_where_a_page_has_no_clipboard(api, console, expect):
    await api.put("one\n  two", "a.log")
    await console.page.add_init_script(
        "window.real = navigator.clipboard; delete Navigator.prototype.clipboard"
    )
    await console.page.context.grant_permissions(["clipboard-read"])
    await console.explore(api.url, "a.log")
    await console.button("Copy").click()
    await expect(console.page.get_by_text("Copied")).to_be_visible()
    assert (await console.page.evaluate("real.readText()")).rstrip() == "one\n  two"


async def test_a_long_level_and_a_long_read_go_on_to_their_ends(api, console, expect):
    await api.put(LONG, NAME)
    await console.explore(api.url, NAME)
    await console.branch("Screens").click()
    await console.branch("List").click()
    for first in ("Row 200", "Row 400"):
        await console.branch("Show more").click()
        await expect(console.branch(first)).to_be_focused()
    names = ["Screens", "List", *(row["name"] for row in ROWS), "Drafts"]
    assert await console.branch_names.all_text_contents() == names

    await console.button("Read more").click()
    await expect(console.button("Read more")).to_be_hidden()
    ids = re.findall(r"^ *(3:\d+) text", await console.copied(), re.M)
    assert ids == [row["id"] for row in ROWS]


async def test_a_change_between_two_parts_starts_the_read_and_the_outline_again(
    api, console, expect
):
    await api.put(LONG, NAME)
    await console.explore(api.url, NAME)
    await console.branch("Screens").click()
    await console.branch("List").click()
    await expect(console.branch("Show more")).to_be_attached()
    await expect(console.lines.nth(1)).to_contain_text("entry 0")
    await put_node(api, text("3:0", "Row 0", "rewritten"))

    await console.button("Read more").click()
    await expect(console.dialog).to_contain_text("has changed, so this starts again")
    await expect(console.lines.nth(1)).to_contain_text("rewritten")
    await console.branch("Show more").click()
    await expect(console.dialog).to_contain_text("has changed, so its outline starts again")
    await expect(console.branch_names).to_have_text(["Screens", "Drafts"])


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.md", "preface\n\n## Ship\n\nhull\n\n#### Mast\n\ntall\n\n## Crew\n\nfew\n"),
        (
            "a.html",
            "<p>preface</p>\n<h2>Ship</h2>\n<p>hull</p>\n<h4>Mast</h4>\n<p>tall</p>\n"
            "<h2>Crew</h2>\n<p>few</p>",
        ),
    ],
    ids=["markdown", "html"],
)
async def test_headings_nest_and_are_read_from_there_on(api, console, expect, name, source):
    await api.put(source, name)
    await console.explore(api.url, name)
    await expect(console.branch_names).to_have_text(["Ship", "Crew"])
    await expect(console.lines.first).to_have_text("preface")
    await console.branch("Ship").locator(".twisty").click()
    await expect(console.branch_names).to_have_text(["Ship", "Mast", "Crew"])
    await console.branch("Mast").click()
    await expect(console.lines.first).to_contain_text("Mast")
    await expect(console.lines.last).to_have_text("few")
    await expect(console.button("Search within")).to_be_hidden()


async def test_headings_go_on_past_a_page_of_the_outline(api, console, expect):
    sections = "".join(f"## Part {n}\n\ntext\n\n" for n in range(1100))
    await api.put(f"# First\n\n{sections}# Last\n\nthe end\n", "a.md")
    await console.explore(api.url, "a.md")
    await expect(console.branch_names).to_have_text(["First", "Last"])
    await console.branch("First").click()
    for first in range(200, 1100, 200):
        await console.branches.last.press("ArrowUp")
        await console.page.keyboard.press("Enter")
        await expect(console.page.locator(":focus")).to_have_text(f"Part {first}")
    names = ["First", *(f"Part {n}" for n in range(1100)), "Last"]
    assert await console.branch_names.all_text_contents() == names


async def test_json_opens_by_its_keys(api, console, expect):
    await api.put(orjson.dumps({"year": 1851, "ships": {"a/b": {"crew": 30}}}), "a.json")
    await console.explore(api.url, "a.json")
    await expect(console.branch("ships")).to_have_attribute("aria-expanded", "false")
    assert await console.branch("year").get_attribute("aria-expanded") is None
    await console.go_to("/ships/a~1b/crew")
    await expect(console.selected).to_have_text("crew")
    await expect(console.branch_names).to_have_text(["year", "ships", "a/b", "crew"])
    await expect(console.lines).to_have_text(["/ships/a~1b/crew: 30"])


async def test_a_log_opens_at_its_start_and_reads_to_its_end(api, console, expect):
    await api.put(FILLER, "a.log")
    await console.explore(api.url, "a.log")
    await expect(console.lines.first).to_have_text(FILLER.partition("\n")[0])
    await expect(console.page.get_by_role("tree")).to_be_hidden()
    await console.button("Read more").click()
    await expect(console.button("Read more")).to_be_hidden()
    assert (await console.copied()).splitlines() == FILLER.splitlines()


async def test_unfinished_chunks_have_a_tree_and_a_note_and_stay_text(api, console, expect):
    markup = "<b>bold</b><img src=x>"
    nodes = [
        chunk(0, "top", node_id="a", title="Top"),
        chunk(1, markup, node_id="b", parent_id="a", title=markup),
    ]
    await api.post(nodes)
    await console.explore(api.url, "doc")
    await expect(console.branch_names).to_have_text(["Top", markup])
    await console.branch(markup).click()
    await expect(console.lines).to_contain_text([markup])
    notes = console.page.get_by_role("list", name="Notes on the text")
    await expect(notes).to_have_text(
        "The document is unfinished, so this is only what has arrived."
    )
    assert await console.dialog.locator("b, img").count() == 0


async def test_a_link_or_an_id_goes_to_its_layer_and_an_unknown_one_says_why(api, console, expect):
    await api.put(SHOP, NAME)
    await console.explore(api.url, NAME)
    for given, name, node_id in [
        (LINK.format("1-3"), "Label", "1:3"),
        (" 2%3A2 ", "Hint", "2:2"),
        ("1-8", "Vector", "1:8"),
        ("1:5", "Remark", "1:5"),
    ]:
        await console.go_to(given)
        await expect(console.selected).to_have_text(name)
        await expect(console.dialog.get_by_role("heading", level=3)).to_have_text(name)
        await expect(console.lines.last).to_contain_text(node_id)

    problem = console.page.locator("#go-to-problem")
    await console.go_to("9:9")
    await expect(problem).to_contain_text("has no node '9:9'")
    await console.go_to("https://www.figma.com/design/AbC123/Shop")
    await expect(problem).to_contain_text("Copy link to selection")
    await expect(console.lines).to_contain_text(["measure twice"])


async def test_going_to_a_layer_turns_the_pages_of_its_level(api, console, expect):
    await api.put(LONG, NAME)
    await console.explore(api.url, NAME)
    await console.go_to("3:440")
    await expect(console.selected).to_have_text("Row 440")
    await expect(console.selected).to_be_in_viewport()


async def test_a_layer_that_was_deleted_says_so(api, console, expect):
    await api.put(SHOP, NAME)
    await console.explore(api.url, NAME)
    await console.branch("Screens").click()
    await expect(console.branch("Basket")).to_be_visible()
    await delete_node(api, "2:1")
    await console.branch("Basket").click()
    await expect(console.page.locator("#excerpt-problem")).to_contain_text("has no node '2:1'")
    await expect(console.branch("Basket")).to_have_count(0)


async def test_a_read_only_token_is_enough_on_a_phone(serve, console, expect):
    reader = {**TOKENS[0], "rights": ["read"]}
    writer = {"name": "writer", "sha256": digest_of("writer")}
    api = (await serve(auth={"tokens": [reader, writer]})).with_token("writer")
    deep = text("5:0", "Leaf " + "x" * 200, "y" * 500)
    for level in range(1, 30):
        deep = layer(f"5:{level}", f"Level {level}", deep)
    await api.put(design(deep), NAME)
    page = console.page
    await page.set_viewport_size({"width": 375, "height": 667})
    await console.open(api.url)
    await page.get_by_label("Token", exact=True).fill(SECRET)
    await console.button("Use token").click()
    await console.button(f"Outline of {NAME}").click()
    await console.go_to("5:0")
    await expect(console.selected).to_contain_text("Leaf")
    for part in (console.selected, console.lines.first, console.button("Search within")):
        await expect(part).to_be_in_viewport()
    assert await console.dialog.evaluate("node => node.scrollWidth") <= 375
    await console.button("Search within").click()
    await expect(console.hits).to_have_count(1)
    assert await page.evaluate("document.documentElement.scrollWidth") <= 375


@needs_shared
async def test_a_link_to_a_real_screen_shows_it_whole(api, console, expect):
    await api.put((SHARED / "data/figma/figmagic.json").read_bytes(), NAME)
    await console.explore(api.url, NAME)
    await console.go_to(LINK.format("3022-697"))
    await expect(console.selected).to_have_text("iPhone 11 Pro / X")
    assert await console.copied() == await read(api, node="3022:697")
