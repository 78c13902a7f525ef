"""After any edits, the stored design reads as a fresh export does."""

import gzip
from random import Random

import orjson
import pytest

from tests.designs import node
from tests.figma_plugin.plugin import DOCUMENT, FOR_FIGMA, SECRET, SESSION
from tests.figma_plugin.shop import TEAL, RandomEdits, frame, shop, text
from tests.shared import SHARED, needs_shared

slow = pytest.mark.not_in("firefox", reason="it is slow, and a small design covers the browser")


def note(node_id):
    return text(node_id, "Note", "Gift wrap")


EDITS = {
    "create last": [("create", note("7:1"), "2:2")],
    "create first": [("create", note("7:5"), "2:2", 0)],
    "create on a page": [("create", note("7:6"), "0:1", 1)],
    "delete": [("remove", "7:5")],
    "move to another frame": [("move", "7:1", "3:1")],
    "move to an earlier page": [("move", "4:1", "0:1")],
    "move to a later page": [("move", "4:1", "0:2")],
    "reorder": [("move", "2:4", "2:2", 0)],
    "reorder a page's layers": [("move", "3:1", "0:1", 0)],
    "group": [("create", frame("7:2", "Both"), "2:1"), ("move", "2:2", "7:2")],
    "swap a layer and its parent": [("move", "2:2", "2:1"), ("move", "7:2", "2:2")],
    "move onto a page": [("move", "7:2", "0:2")],
    "create many": [("create", note(f"6:{n}"), "0:2") for n in range(30)],
    "move many": [("move", f"6:{n}", "3:1") for n in range(30)],
    "rename a parent": [("set", "2:1", {"name": "Till"})],
    "recolour": [("set", "2:3", {"fills": [TEAL]})],
    "override in an instance": [("set", "I2:5;5:2", {"characters": "Order"})],
    "change a component": [("set", "5:2", {"characters": "Buy"})],
    "add to a component": [("create", note("7:7"), "5:1")],
    "take from a component": [("remove", "7:7")],
    "describe a component": [("describe", "5:1", "Ends the purchase")],
    "rename a set of components": [("set", "5:0", {"name": "Actions"})],
    "delete a component's last instance": [("remove", "3:3")],
    "use that component again": [
        ("create", node("7:3", "A", "INSTANCE", componentId="8:1"), "4:1")
    ],
    "change a style": [("restyle", "9:1", "Brand/Sea", [TEAL])],
    "change the style of a word": [("restyle", "9:3", "Emphasis", [TEAL])],
    "rename a style": [("restyle", "9:2", "Brand/Pond", None)],
    "delete a style": [("removeStyle", "9:2")],
    "rename a page": [("set", "0:2", {"name": "Laptop"})],
    "change a page": [("set", "0:2", {"flowStartingPoints": [{"nodeId": "4:1", "name": "Buy"}]})],
    "add a page": [("create", node("0:4", "Drafts", "CANVAS", frame("7:4", "Idea")), "0:0")],
    "delete a page": [("remove", "0:2")],
}


def real_file(name):
    data = (SHARED / "data" / "figma" / name).read_bytes()
    file = orjson.loads(gzip.decompress(data) if name.endswith(".gz") else data)
    if "document" in file:
        return {key: file[key] for key in ("document", "components", "componentSets", "styles")}
    tables = next(iter(file["nodes"].values())) if "nodes" in file else {"document": file}
    page = node("0:1", "Page", "CANVAS", tables["document"])
    return {key: tables.get(key, {}) for key in ("components", "styles")} | {
        "document": node("0:0", "Document", "DOCUMENT", page)
    }


async def edit_at_random(plugin, edits, count):
    for _ in range(count):
        await plugin.edit(edits.next(await plugin.figma.call("file")))


async def test_each_kind_of_edit_is_a_node_change(plugin):
    generation = (await plugin.require_same_as(shop()))["generation"]
    for kind, edits in EDITS.items():
        await plugin.edit(*edits)
        assert (await plugin.require_same_as())["generation"] == generation, kind


async def require_same_after_bursts(plugin, seed, counts):
    await plugin.export()
    generation = (await plugin.require_same_as())["generation"]
    edits = RandomEdits(Random(seed))
    for count in counts:
        await edit_at_random(plugin, edits, count)
        assert (await plugin.require_same_as())["generation"] == generation


@pytest.mark.parametrize("seed", [1, 2])
async def test_random_edits_give_what_a_fresh_export_does(open_plugin, api, seed):
    await require_same_after_bursts(await open_plugin(api), seed, (1, 1, 2, 3, 8, 25, 25))


@slow
@needs_shared
@pytest.mark.parametrize(
    "name", ["figmagic.json", "govuk-footer.subtree.json", "nodes-endpoint.json"]
)
async def test_random_edits_of_a_real_file_give_what_a_fresh_export_does(open_plugin, api, name):
    await require_same_after_bursts(await open_plugin(api, real_file(name)), name, (2, 25))


async def test_random_edits_that_come_while_others_are_sent(plugin):
    dice = Random(6)
    edits = RandomEdits(dice)
    for _ in range(12):
        await edit_at_random(plugin, edits, 4)
        later = edits.next(await plugin.figma.call("file"))
        await plugin.figma.call("ambush", dice.randrange(1, 6), later)
        await plugin.settled()
        await plugin.figma.call("spring")
        await plugin.require_same_as()


@slow
@needs_shared
@pytest.mark.parametrize("name", ["figmagic.json", "radix-icons.json.gz"])
async def test_an_export_is_indexed_as_the_rest_apis_is(open_plugin, api, name):
    file = real_file(name)
    plugin = await open_plugin(api, file)
    await plugin.export()
    layers = orjson.dumps(file["document"]).decode()
    used = {key: style for key, style in file["styles"].items() if f'"{key}"' in layers}
    await plugin.require_same_as(file | {"styles": used})


@pytest.mark.parametrize(
    "edits",
    [
        [("set", "2:3", {"characters": "43 euros"}), ("remove", "3:2")],
        [("set", "5:2", {"characters": "Buy"})],
        [("remove", "5:2")],
        [("move", "2:2", "0:2")],
        [("move", "4:2", "2:2")],
        [("remove", "0:2")],
    ],
    ids=["sent page", "component", "component's layer", "to unsent", "from unsent", "unsent page"],
)
async def test_edits_during_the_export_are_not_lost(open_plugin, api, edits):
    plugin = await open_plugin(api)
    await plugin.figma.call("ambush", 2, *edits)  # once the first page is out
    await plugin.export()
    await plugin.require_same_as()
    assert not await plugin.state("ambushed")


async def test_a_move_that_an_export_shows_before_its_event_comes(plugin):
    await plugin.figma.call("ambush", 1, ("move", "2:3", "3:1"))
    await plugin.edit(("set", "3:2", {"name": "Reply"}))
    await plugin.require_same_as()
    assert not await plugin.state("ambushed")


async def test_no_piece_ends_in_half_an_emoji(plugin):
    whales = "🐋" * 70_000
    await plugin.edit(("set", "3:2", {"characters": f"{whales} {whales}"}))
    await plugin.settled()
    assert "".join(await plugin.api.parts(DOCUMENT, SESSION, node="3:2")).count("🐋") == 140_000


async def test_a_burst_is_one_export_of_one_frame_and_one_change(plugin):
    async with plugin.api.watch("euros", SESSION) as events:
        await events.next("ranking")
        await plugin.edit(*(("set", "2:3", {"characters": f"{n} euros"}) for n in range(200)))
        assert "199 euros" in (await events.next("ranking"))["hits"][0]["snippet"]
    await plugin.require_same_as()
    assert await plugin.state("exportedIds") == ["0:1", "0:2", "0:3", "2:1"]


async def test_reordered_pages_are_uploaded_again(plugin):
    before = await plugin.settled()
    await plugin.edit(("move", "0:3", "0:0", 0))
    assert (await plugin.require_same_as())["generation"] != before["generation"]


async def test_a_node_past_the_servers_limit_is_uploaded_with_the_file(serve, open_plugin):
    api = await serve(**FOR_FIGMA, limits={"max_chunk_bytes": 400_000})
    plugin = await open_plugin(api.with_token(SECRET))
    await plugin.export()
    before = await plugin.settled()
    story = [text(f"7:{n}", "Line", "word " * 1000) for n in range(100)]
    await plugin.edit(("create", frame("6:1", "Story", *story), "0:1"))
    after = await plugin.require_same_as()
    assert after["generation"] != before["generation"]
    await plugin.edit(("set", "7:50", {"characters": "short"}))
    assert (await plugin.require_same_as())["generation"] == after["generation"]


@slow
async def test_a_node_with_too_many_layers_is_uploaded_with_the_file(plugin):
    dots = [{"id": f"7:{n}", "name": "Vector", "type": "VECTOR"} for n in range(20_000)]
    await plugin.edit(("create", frame("6:1", "Map", *dots), "0:1"))
    await plugin.settled()
    entries = await plugin.api.outline(DOCUMENT, SESSION)
    assert [entry["layers"] for entry in entries if entry["title"] == "Map"] == [20_000]


async def test_a_change_below_a_node_that_the_server_has_lost_brings_an_upload(plugin):
    assert (await plugin.api.delete_node("3:1", DOCUMENT, SESSION)).status == 204
    await plugin.edit(("set", "3:2", {"name": "Reply"}))
    await plugin.require_same_as()
