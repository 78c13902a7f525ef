"""Reading by place, outlines, and the notes that keep a miss from being silent."""

import json
import random
import re

import pytest

from tests.api_calls import chunk
from tests.designs import RandomLayers, box, file_of, node, solid, with_parents
from tests.shared import SHARED, needs_shared

LINK = "https://www.figma.com/design/AbC/Shop,-2?node-id={}&t=x-0"


def shop():
    title = node("4:11", "Title", "TEXT", characters="Pay\nnow", **box(327, 32, 124, 224))
    shape = node("I4:12;7:2", "Vector", "VECTOR", fills=[solid(1, 0, 0)], **box(8, 8, 130, 280))
    button = node("4:12", "Button", "INSTANCE", shape, componentId="7:1", **box(327, 48, 124, 272))
    redlines = node("4:20", "Redlines", "GROUP", node("4:21", "Ruler", "LINE"), visible=False)
    fields = {"fills": [solid(1, 1, 1)], "styles": {"fill": "5:1"}, **box(375, 812, 100, 200)}
    return file_of(
        node("4:10", "Checkout", "FRAME", title, button, redlines, **fields),
        components={"7:1": {"key": "a", "name": "Primary", "componentSetId": "7:0"}},
        componentSets={"7:0": {"key": "b", "name": "Button", "remote": False}},
        styles={"5:1": {"key": "c", "name": "Surface/Base", "styleType": "FILL"}},
    )


@pytest.fixture
async def design(api):
    await api.put(json.dumps(shop()), format="json")


def codes(reply):
    return [note["code"] for note in reply["notes"]]


def node_ids(ranking):
    return sorted(hit["location"]["node_id"] for hit in ranking["hits"])


@pytest.mark.parametrize(
    "name", ["4:10", "4-10", "4%3A10", LINK.format("4-10"), LINK.format("4%3A10")]
)
async def test_a_node_reads_as_a_tree_by_any_of_its_names(api, design, name):
    assert (await api.read(node=name)).ok == {
        "text": '4:10 frame "Checkout" 375×812; fill Surface/Base #ffffff\n'
        '  4:11 text "Title" at 24,24 327×32: "Pay\\nnow"\n'
        '  4:12 instance "Button" of Button/Primary at 24,72 327×48\n'
        '    I4:12;7:2 vector "Vector" at 6,8 8×8; fill #ff0000\n'
        '  4:20 group "Redlines" hidden; +1 layer',
        "truncated": False,
        "next_cursor": None,
        "notes": [],
    }
    assert node_ids(await api.search("now", under=name)) == ["4:11"]


async def test_a_folded_shape_is_read_in_its_parent_and_found_as_it(api, design):
    [text] = await api.parts(node=LINK.format("I4-12%3B7-2"))
    ranking = await api.search(under="I4:12;7:2")

    assert text.startswith('in 4:12 instance "Button":\n  I4:12;7:2 vector "Vector" at 6,8')
    assert (node_ids(ranking), ranking["notes"]) == (["4:12"], [])


async def test_a_style_is_read_by_the_id_of_its_hit(api, design):
    assert await api.parts(node="5:1") == ["Surface/Base (fill style)\nfill style 5:1"]


async def test_a_hidden_layer_opens_when_it_is_asked_for(api, design):
    assert await api.parts(node="4:20") == ['4:20 group "Redlines" hidden\n  4:21 line "Ruler"']
    assert await api.parts(node="4:21") == ['4:21 line "Ruler" hidden']


async def test_levels_go_before_siblings_and_each_cut_is_counted(api, design):
    first, rest = await api.parts(node="4:10", max_chars=230)

    assert first == (await api.read(node="4:10", depth=1)).ok["text"]
    assert "327×48; +1 layer\n" in first
    assert rest.startswith('in 4:12 instance "Button":\n  I4:12;7:2 vector')


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sort_keys", [False, True])
async def test_the_parts_of_a_tree_have_each_visible_layer_once(api, seed, sort_keys):
    layers = RandomLayers(random.Random(seed))
    top = node("9:9", "Top", "FRAME", *(layers.layer(3) for _ in range(12)))
    await api.put(json.dumps(top, sort_keys=sort_keys), format="figma")
    shown = {"9:9"}
    for each, parent in list(with_parents(top))[1:]:
        shown |= {each["id"]} if parent["id"] in shown and parent.get("visible", True) else set()

    for max_chars in (400, 2000, 10**6):
        parts = await api.parts(max_chars=max_chars)
        assert max(map(len, parts)) <= max_chars
        assert sorted(re.findall(r"(?m)^ *(\d+:\d+) [a-z]", "\n".join(parts))) == sorted(shown)


@pytest.mark.one_store
async def test_thousands_of_siblings_come_in_order(api):
    names = ["Vector 1", *(f"Row {n}" for n in range(1, 2100))]
    rows = [node(f"2:{n}", name, "VECTOR") for n, name in enumerate(names)]
    await api.put(json.dumps(node("1:1", "List", "FRAME", *rows)), format="figma")

    text = "\n".join(await api.parts(node="1:1", max_chars=30_000))
    entries = await api.outline(node="1:1", limit=900)

    assert re.findall(r'vector "(.*)"', text) == [entry["title"] for entry in entries] == names


@pytest.mark.parametrize("rows", [1, 400])
@pytest.mark.parametrize("sort_keys", [False, True])
async def test_a_hit_in_a_hidden_group_says_so_in_any_key_order(api, rows, sort_keys):
    notes = [node(f"3:{n}", "Note", "TEXT", characters=f"margin{n}x") for n in range(rows)]
    group = node("2:1", "Redlines", "GROUP", node("2:2", "Top", "FRAME", *notes), visible=False)
    label = node("2:3", "Label", "TEXT", characters="margin0x")
    await api.put(json.dumps(file_of(group, label), sort_keys=sort_keys), format="json")

    hits = {hit["title"]: hit for hit in (await api.search("margin0x"))["hits"]}

    assert hits["Note"]["hidden"] and "hidden" not in hits["Label"]
    assert hits["Note"]["snippet"] == "margin0x\ntext; in a hidden layer"


@needs_shared
async def test_a_real_screen_comes_whole_in_one_read(api):
    data = (SHARED / "data/figma/figmagic.json").read_bytes()
    await api.put(data, format="json")
    nodes = {each["id"]: each for each, _ in with_parents(json.loads(data)["document"])}

    [text] = await api.parts(node="3022:697", max_chars=12_000)

    lines = {line.split()[0]: line for line in text.splitlines()}
    for each, parent in list(with_parents(nodes["3022:697"]))[1:]:
        if " hidden" in lines.get(parent["id"], " hidden") or each.get("visible") is False:
            continue
        own, outer = each["absoluteBoundingBox"], parent["absoluteBoundingBox"]
        place = re.search(r" at (\S+),(\S+) ", lines[each["id"]]).groups()
        assert [*map(float, place)] == pytest.approx([own[k] - outer[k] for k in "xy"], abs=0.01)
        assert json.dumps(each.get("characters", ""))[1:-1] in lines[each["id"]]
    assert len(lines) == 56


async def test_a_designs_outline_has_its_pages_and_top_frames(api, design):
    assert await api.outline(limit=1) == [
        {"title": "Mobile", "depth": 1, "location": {"node_id": "0:1", "trail": []}, "layers": 6},
        {
            "title": "Checkout",
            "depth": 2,
            "location": {"node_id": "4:10", "trail": ["Mobile"]},
            "layers": 5,
        },
    ]
    below = await api.outline(node="4-10", depth=1)
    assert [(entry["title"], "hidden" in entry) for entry in below] == [
        *(("Title", False), ("Button", False), ("Redlines", True))
    ]


@pytest.mark.parametrize("name", ["a.md", "a.html"])
async def test_headings_make_an_outline(api, name):
    headings = [(1, "Guide"), (3, "Menu > Edit"), (3, "Menu > Edit"), (4, "Deep"), (1, "End")]
    form = {"a.md": "{marks} {text}\nwords\n", "a.html": "<h{n}>{text}</h{n}>\n<p>words</p>\n"}[
        name
    ]
    await api.put("".join(form.format(n=n, marks="#" * n, text=t) for n, t in headings), name)

    entries = await api.outline(name, limit=2)

    assert [(e["depth"], e["title"], e["location"]["line"]) for e in entries] == [
        *((1, "Guide", 1), (2, "Menu > Edit", 3), (2, "Menu > Edit", 5), (1, "End", 9))
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["a.log", "a.md"])
async def test_lines_are_exactly_the_files(api, seed, name):
    dice = random.Random(seed)
    kinds = ["", "", "# Title", "  indented", "ends in spaces  ", "word " * 1200, "数据" * 1500]
    lines = ["first", *dice.choices([*kinds, *["an ordinary line " * 5] * 30], k=400), "last"]
    await api.put(dice.choice(["\n", "\r\n"]).join(lines), name)

    assert "".join(await api.parts(name, max_chars=9000)) == "\n".join(lines)
    for _ in range(8):
        first = dice.randint(1, len(lines))
        last = first + dice.choice([0, 3, 40])
        parts = await api.parts(
            name, lines=f"{first}-{last}", max_chars=dice.choice([2500, 20_000])
        )
        assert "".join(parts) == "\n".join(lines[first - 1 : last])
    assert codes((await api.read(name, lines="500-")).ok) == ["no_such_lines"]


async def test_other_formats_give_the_rows_or_passages_on_those_lines(api):
    await api.put("name,city\nAda,Bern\nBo,Oslo\n", "a.csv")
    await api.put("<h1>One</h1>\n<p>first</p>\n<h1>Two</h1>\n<p>second</p>", "a.html")
    code = {"file_path": "a.py", "content": "x = 1\ny = 2"}
    await api.fill([code | {"line_number": 40}, code | {"line_number": 7, "content": "import os"}])

    assert await api.parts("a.csv", lines=3) == ["name: Bo; city: Oslo"]
    assert await api.parts("a.html", lines=4) == ["Two\nsecond"]
    assert await api.parts(lines="1-9") == ["[a.py]\nimport os"]
    assert await api.parts(max_chars=20) == ["[a.py]\nx = 1\ny = 2\n", "[a.py]\nimport os"]
    assert [entry["title"] for entry in await api.outline()] == ["a.py"]


@pytest.mark.parametrize("users", [2, 300])
async def test_json_is_read_by_pointer_and_outlined_by_key(api, users):
    rows = [{"name": f"u{n}, {{x}}: y", "tags": ["a", {"b/c": []}]} for n in range(users)]
    await api.put(json.dumps({"about": {"v": 1, "7": {}}, "users": rows, "end": None}), "a.json")

    async def read(pointer, **more):
        return "".join(await api.parts("a.json", node=pointer, **more))

    assert await read("/users/1/name") == "/users/1/name: u1, {x}: y"
    assert await read("/users/1/tags/1/b~1c") == "/users/1/tags/1/b~1c: []"
    assert await read("/users/1", depth=1) == "/users/1: {name: u1, {x}: y, tags: […]}"
    assert (await read("/users", max_chars=999)).count("name: ") == users
    assert await read("/users", depth=0) in ("/users: […]", "/users: …")
    for pointer in ("/user", "/users/1/age", "/users/999", "/end/0"):
        assert (await api.read("a.json", node=pointer)).error == (404, "no_such_node")
    assert [
        (e["depth"], e["location"]["pointer"]) for e in await api.outline("a.json", limit=2)
    ] == [*((1, "/about"), (2, "/about/v"), (2, "/about/7"), (1, "/users"), (1, "/end"))]
    below = await api.outline("a.json", node="/users", depth=1)
    assert [entry["location"]["pointer"] for entry in below] == ["/users/0/name", "/users/0/tags"]


async def test_what_follows_a_very_long_array_is_reached(api):
    rows = [{"text": f"row {n} " * 90} for n in range(400)]
    await api.put(json.dumps({"a": {"rows": rows, "count": 400}, "b": rows, "z": 1}), "a.json")

    entries = await api.outline("a.json")

    assert [entry["title"] for entry in entries] == ["a", "rows", "count", "b", "z"]
    assert await api.parts("a.json", depth=1) == ["/a: …\n/b: …\n/z: 1"]
    assert [entry["title"] for entry in await api.outline("a.json", node="/b")] == ["text"]


@pytest.mark.parametrize("long", ["A" * 3000, "img: a  word " * 900 + ".", "line\n\n" * 900 + "."])
async def test_a_long_string_reads_back_as_it_is(api, long):
    await api.put(json.dumps({"img": long, "z": 1}), "a.json")

    assert "".join(await api.parts("a.json", max_chars=1500)) == f"/img: {long}\n/z: 1"


async def test_a_cursor_knows_its_place(api):
    await api.put("".join(f"line {n}\n" for n in range(1, 99)), "a.log")
    cursor = (await api.read("a.log", lines="10-12", max_chars=10)).ok["next_cursor"]

    assert (await api.read("a.log", cursor=cursor)).ok["text"] == "line 11\nline 12"
    assert (await api.read("a.log", cursor=cursor, lines="1-")).error == (400, "bad_cursor")
    assert (await api.read("a.log", cursor=cursor + "x")).error == (400, "bad_cursor")


async def test_a_layers_neighbours_are_its_siblings_however_many(api):
    rows = [node(f"2:{n}", f"Row{n}x", "FRAME", node(f"3:{n}", "Kid", "FRAME")) for n in range(250)]
    await api.put(json.dumps(node("1:1", "List", "FRAME", *rows)), format="figma")

    async def near(node_id):
        [hit] = (await api.search(under=node_id, descendants=False, related="near"))["hits"]
        return [(each["relation"], each["location"]["node_id"]) for each in hit["related"]]

    assert await near("2:240") == [("parent", "1:1"), ("before", "2:239"), ("after", "2:241")]
    assert await near("3:7") == [("parent", "2:7")]


async def test_chunks_with_links_read_as_a_tree_even_in_a_cycle(api):
    links = [("top", "unsent"), ("kid", "top"), ("a", "b"), ("b", "a")]
    await api.fill([{"content": f"of {n}", "node_id": n, "parent_id": p} for n, p in links])

    assert await api.parts(node="top", depth=0) == ['top: "of top"; +1 layer']
    assert await api.parts(node="a") == ['a: "of a"\n  b: "of b"']
    assert [(e["depth"], e["location"]["node_id"]) for e in await api.outline()] == [
        *((1, "top"), (2, "kid"))
    ]
    assert (await api.search("zebra", under="unsent"))["notes"] == []


@pytest.mark.parametrize(
    ("document", "params", "error"),
    [
        ("none", {}, (404, "unknown_document")),
        ("doc", {"node": "9:9"}, (404, "no_such_node")),
        ("doc", {"lines": "1-2"}, (400, "bad_parameter")),
        ("doc", {"page": "1"}, (400, "bad_parameter")),
        ("doc", {"cursor": "p3"}, (400, "bad_cursor")),
        ("a.log", {"node": "1:2"}, (404, "no_such_node")),
        ("a.log", {"depth": 1}, (400, "bad_parameter")),
        ("a.log", {"lines": "5-2"}, (400, "bad_parameter")),
        ("a.log", {"lines": "0"}, (400, "bad_parameter")),
        ("a.log", {"lines": "1", "node": "1:2"}, (400, "bad_parameter")),
    ],
)
async def test_a_place_that_cannot_be_read_is_an_error(api, design, document, params, error):
    await api.put("a line", "a.log")

    assert (await api.read(document, **params)).error == error


async def test_an_unknown_name_is_noted_in_searches_and_watches(api, design):
    async def noted(**params):
        return codes(await api.search("zebra now", **params))

    assert await noted() == await noted(document="doc", under="4:20,4-11") == []
    assert await noted(document=["doc", "dock"]) == ["unknown_document"]
    assert await noted(under="4:11,9:9") == await noted(under="/nothing") == ["unknown_node"]
    ranking = await api.search("now", under="https://www.figma.com/design/AbC/Shop")
    assert "no node-id" in ranking["notes"][0]["message"]
    assert codes(await api.search(LINK.format("4-10"))) == ["link_as_text"]
    async with api.watch("walrus", document="later") as events:
        assert codes(await events.next("ranking")) == ["unknown_document"]
        await api.put("walrus", "later")
        assert codes(await events.next("ranking", final=True, matches=1)) == []


@pytest.mark.parametrize(
    ("children", "params", "is_cut"),
    [(50, {}, False), (51, {}, True), (9, {"max_chars": 60}, True)],
)
async def test_children_that_are_left_out_are_noted(api, children, params, is_cut):
    rows = [node(f"2:{n}", "Row", "FRAME") for n in range(children)]
    await api.put(json.dumps(node("1:1", "List", "FRAME", *rows)), format="figma")

    ranking = await api.search("list", k=1, related="tree", **params)

    assert codes(ranking) == ["children_cut"] * is_cut


async def test_a_frame_that_is_still_uploading_is_searched_and_read(api):
    rows = [node(f"2:{n}", "Row", "TEXT", characters=f"item{n}x", **box(9, 9)) for n in range(900)]
    data = json.dumps(file_of(node("1:1", "Cart", "FRAME", node("1:2", "List", "FRAME", *rows))))
    await api.post([chunk(0, data[:50_000])], format="json")

    reply = (await api.read(node="1:1", max_chars=120)).ok
    unknown = await api.search("item1x", under="2:899")

    assert node_ids(await api.search("item1x", under="1:1")) == ["2:1"]
    assert re.fullmatch(r'1:1 frame "Cart"\n  1:2 frame "List"; \+\d+ layers', reply["text"])
    assert codes(reply) == ["incomplete"]
    assert '  2:1 text "Row" 9×9' in (await api.read(node="1:2")).ok["text"]
    assert "yet to come" in unknown["notes"][0]["message"]
