"""Changing one node leaves a document as a new upload of the changed file would make it."""

import asyncio
import copy
import gzip
import json
import random

import pytest

from tests.api_calls import chunk, numbered
from tests.designs import RandomLayers, box, file_of, node, solid, with_parents

QUERIES = ["card title", "vector union group", "pay price", "#800000 #400000", "hidden"]


def shop():
    title = node("1:2", "Title", "TEXT", characters="Pay now", **box(80, 20))
    icon = node("1:3", "Bell", "FRAME", node("1:4", "Vector", "VECTOR", fills=[solid(1, 0, 0)]))
    return file_of(node("1:1", "Checkout", "FRAME", title, icon), node("2:1", "Home", "FRAME"))


@pytest.fixture
async def design(api):
    return (await api.put(json.dumps(shop()), format="figma")).ok


async def all_that_shows(api, session, **read):
    """Hits are sorted, since equal scores go by arrival."""

    def shown(hit):
        related = [(each["relation"], each["location"], each["content"]) for each in hit["related"]]
        return json.dumps([hit["location"], hit["snippet"], hit.get("hidden"), related])

    rankings = [await api.search(q, session, k=1000, related="tree") for q in QUERIES]
    if not read:  # a design; for chunks, what is near may go by their ids
        rankings.append(await api.search(QUERIES[0], session, k=1000, related="near"))
    hits = [{shown(hit): hit["score"] for hit in ranking["hits"]} for ranking in rankings]
    return {
        "text": await api.parts(session=session, **read),
        "outline": await api.outline(session=session, depth=9),
        "totals": [(ranking["passages"], ranking["matches"]) for ranking in rankings],
        "hits": hits,
    }


def assert_same(found, expected):
    assert found == expected | {"hits": [pytest.approx(h, rel=1e-4) for h in expected["hits"]]}


async def passage_ids(api):
    ids = {}
    for hit in (await api.search(order="newest", k=1000))["hits"]:
        ids.setdefault(hit["location"].get("node_id"), set()).add(hit["passage_id"])
    return ids


async def change_a_layer(api, top, dice, layers):
    """Make one random change to the document and to `top`. Returns the ids that it names."""
    everything = list(with_parents(top))
    old, parent = dice.choice(everything[2:] or everything[1:])
    below = [each["id"] for each, _ in with_parents(old)]
    target = dice.choice([each for each, _ in everything[1:] if each["id"] not in below] or [old])
    kind = dice.choice(["replace", "edit", "add", "move", "delete"]) if target != old else "add"
    new = copy.deepcopy(old) if kind in ("edit", "move") else layers.layer()
    if kind == "add":
        target["children"].append(new)
        assert (await api.put_node(new["id"], new, parent_id=target["id"])).status == 200
        return []
    index = parent["children"].index(old)
    del parent["children"][index]
    if kind == "delete":
        assert (await api.delete_node(old["id"])).status == 204
        return below
    new["id"] = old["id"]
    if kind == "edit":
        dice.shuffle(new["children"])
        new["children"] += new["children"][0].pop("children") if new["children"] else []
        for child in new["children"]:
            child.setdefault("children", [])
        new |= dice.choice([{"name": "Group 9"}, {"visible": False}, {"visible": True}, {}])
    target = target if kind == "move" else parent
    target["children"].insert(index if target is parent else len(target["children"]), new)
    assert (await api.put_node(new["id"], new, parent_id=target["id"])).status == 200
    return below


@pytest.mark.parametrize("seed", [1, 2, 38, 44])
async def test_changed_layers_read_and_rank_as_a_new_upload(api, seed):
    dice = random.Random(seed)
    layers = RandomLayers(dice)
    file = file_of(*(layers.layer(3) for _ in range(5)))
    generation = (await api.put(json.dumps(file), format="json")).ok["generation"]

    for step in range(16):
        before = await passage_ids(api)
        named = await change_a_layer(api, file["document"], dice, layers)
        after = await passage_ids(api)
        others = (before.keys() & after.keys()).difference(named)
        assert {each: after[each] for each in others} == {each: before[each] for each in others}
        if step % 4 == 3:
            await api.put(json.dumps(file), session="fresh", format="json")
            assert_same(await all_that_shows(api, "s"), await all_that_shows(api, "fresh"))

    receipt = (await api.get()).ok
    assert (receipt["state"], receipt["generation"]) == ("complete", generation)
    assert await api.problems() == []


@pytest.mark.parametrize("seed", range(2))
async def test_changed_chunks_read_and_rank_as_a_new_upload(api, seed):
    dice, words = random.Random(seed), "card title pay price hidden".split()

    def text():
        return " ".join(dice.choices(words, k=dice.choice([3, 3, 3, 2000])))

    def subtree(name):
        return {name}.union(*(subtree(n) for n, c in nodes.items() if c["parent_id"] == name))

    nodes = {"n0": {"content": "root", "parent_id": None}}
    for number in range(1, 9):
        nodes[f"n{number}"] = {"content": text(), "parent_id": dice.choice(list(nodes))}
    await api.fill([{"node_id": name, **fields} for name, fields in nodes.items()])

    for number in range(9, 25):
        name = dice.choice([f"n{number}", *list(nodes)[1:]])
        parent = dice.choice(sorted(nodes.keys() - subtree(name)))
        if name in nodes and dice.random() < 0.2:
            assert (await api.delete_node(name)).status == 204
            nodes = {n: fields for n, fields in nodes.items() if n not in subtree(name)}
            continue
        if name in nodes and nodes[name]["parent_id"] != parent:
            del nodes[name]
        nodes[name] = {"content": text(), "title": f"T{number}", "parent_id": parent}
        assert (
            await api.put_node(name, nodes[name] | {"parent_id": None}, parent_id=parent)
        ).status == 200

    await api.fill([{"node_id": name, **fields} for name, fields in nodes.items()], session="new")
    found, expected = [await all_that_shows(api, each, node="n0") for each in ("s", "new")]
    assert_same(found, expected)
    assert await api.problems() == []


async def test_a_watch_follows_a_change_and_the_old_text_is_gone(api, design):
    [old] = (await api.search("pay"))["hits"]
    async with api.watch("pay") as events:
        await events.next("ranking")

        await api.put_node("1-2", node("1:2", "Title", "TEXT", characters="Pay later"))
        [hit] = (await events.next("ranking", final=True))["hits"]
        await api.delete_node("https://www.figma.com/design/k/Shop?node-id=1-1&t=x")

        assert hit["snippet"] == "Pay later\ntext"
        assert (await events.next("ranking", final=True))["hits"] == []
    reply = await api.request("GET", f"/v1/sessions/s/passages/{old['passage_id']}")
    assert reply.error == (404, "unknown_passage")


async def test_a_repeat_changes_nothing(api, design):
    badge = node("3:1", "Badge", "FRAME", node("3:2", "Count", "TEXT", characters="3"))
    first = (await api.put_node("3:1", badge, parent_id="1:1")).ok
    assert (await api.delete_node("1:3")).status == 204
    ids, text = await passage_ids(api), await api.parts()

    assert (
        await api.put_node("3:1", badge, parent_id="1:1", generation=first["generation"])
    ).status == 200
    assert (await api.delete_node("1:3")).status == 204

    assert (await passage_ids(api), await api.parts()) == (ids, text)
    assert (await api.delete_node("9:9")).error == (404, "no_such_node")


async def test_changes_at_once_all_land(api, design):
    rows = [node(f"4:{n}", f"Row {n}", "FRAME") for n in range(8)]

    await asyncio.gather(*(api.put_node(row["id"], row, parent_id="2:1") for row in rows))

    assert [entry["layers"] for entry in await api.outline()] == [13, 3, 8]


@pytest.mark.parametrize(
    ("node_id", "body", "params", "error"),
    [
        ("1:1", node("1:1", "A", "FRAME"), {"parent_id": "1:3"}, (409, "own_ancestor")),
        ("1:1", node("1:1", "A", "FRAME"), {"parent_id": "1:1"}, (409, "own_ancestor")),
        ("1:3", node("1:3", "A", "FRAME", node("1:1", "B", "FRAME")), {}, (409, "own_ancestor")),
        ("2:1", node("2:1", "A", "FRAME", node("1:2", "B", "TEXT")), {}, (409, "duplicate_node")),
        ("7:7", node("7:7", "A", "FRAME"), {}, (400, "parent_required")),
        ("7:7", node("7:7", "A", "FRAME"), {"parent_id": "8:8"}, (404, "no_such_node")),
        ("1:1", node("1:2", "A", "FRAME"), {}, (422, "bad_node")),
        ("1:1", {"content": "text"}, {}, (422, "bad_node")),
        ("1:1", b'{"id": "1:1", "name"', {}, (422, "bad_document")),
        ("1:1", b"\xff{}", {}, (422, "bad_encoding")),
        ("1:1", node("1:1", "A" * 9000, "FRAME"), {}, (413, "node_too_large")),
        ("1:1", node("1:1", "A", "FRAME"), {"generation": "1"}, (409, "stale_generation")),
        ("1:1", node("1:1", "A", "FRAME"), {"mode": "narrow"}, (400, "bad_mode")),
    ],
)
async def test_a_refused_change_leaves_the_design_alone(serve, node_id, body, params, error):
    api = await serve(limits={"max_chunk_bytes": 8000})
    await api.put(json.dumps(shop()), format="figma")
    before = (await api.get()).ok, await api.parts()

    reply = await api.put_node(node_id, body, **params)

    assert reply.error == error and "format=text" not in reply.body["error"]["message"]
    assert ((await api.get()).ok, await api.parts()) == before


async def test_a_change_may_not_be_too_wide_or_too_deep(api, design):
    wide = node("2:1", "Home", "FRAME", *(node(f"5:{n}", "A", "FRAME") for n in range(20_000)))
    assert (await api.put_node("2:1", wide)).error == (413, "node_too_large")

    replies, parent = [], "2:1"
    for start in (0, 90, 180):
        chain = node(f"6:{start + 89}", "A", "FRAME")
        for number in reversed(range(start, start + 89)):
            chain = node(f"6:{number}", "A", "FRAME", chain)
        replies.append((await api.put_node(chain["id"], chain, parent_id=parent)).status)
        parent = f"6:{start + 89}"
    assert replies == [200, 200, 413]


async def test_only_a_complete_tree_takes_changes(api, design):
    home = node("2:1", "Start", "FRAME")
    await api.post([chunk(0, "{")], replace=True, format="figma")
    await api.post([chunk(0, "open", node_id="2:1")], "open")
    await api.put("text", "a.txt")

    assert (await api.put_node("2:1", home)).error == (409, "unfinished_upload")
    assert (await api.delete_node("2:1", "open")).error == (409, "unfinished_upload")
    assert (await api.put_node("2:1", home, "a.txt")).error == (409, "kind_mismatch")
    assert (await api.put_node("2:1", home, "none")).error == (404, "unknown_document")
    assert (await api.put_node("2:1", home, generation=design["generation"])).ok["pending"]
    assert (await api.request("DELETE", "/v1/sessions/s/documents/doc/pending")).status == 204
    assert (await api.search("home"))["hits"] == []


async def test_a_plugins_export_brings_the_names_of_its_styles(api, design):
    home = node("2:1", "Home", "FRAME", fills=[solid(1, 1, 1)], styles={"fill": "5:1"})
    for name in ("Paper", "Surface"):
        styles = {"5:1": {"key": "k", "name": name, "styleType": "FILL"}}
        body = gzip.compress(json.dumps({"document": home, "styles": styles}).encode("utf-16"))

        assert (await api.put_node("2:1", body, headers={"Content-Encoding": "gzip"})).status == 200

        assert await api.parts(node="2:1") == [f'2:1 frame "Home"; fill {name} #ffffff']
    assert (await api.search("paper"))["matches"] == 0


async def test_chunks_keep_their_children_their_digests_and_no_cycle(api):
    chunks = [{"content": "top", "node_id": "a"}, {"content": "leaf", "node_id": "b"}]
    chunks[1]["parent_id"] = "a"
    await api.fill(chunks)

    assert (await api.put_node("a", {"content": "summit", "meta": {"n": 1}})).status == 200

    assert await api.parts(node="a") == ['a: "summit"\n  b: "leaf"']
    assert await api.snippets("summit top", meta={"n": 1}) == ["summit"]
    assert (await api.post(numbered(chunks))).ok["duplicates"] == 2
    assert (await api.put_node("a", {"content": "x"}, parent_id="b")).error[1] == "own_ancestor"
    assert (await api.put_node("a", chunk(0, "x"))).error == (422, "bad_chunk")


async def test_a_change_makes_a_reads_cursor_stale(api, design):
    cursor = (await api.read(max_chars=40)).ok["next_cursor"]

    await api.delete_node("2:1")

    assert (await api.read(cursor=cursor)).error == (409, "stale_cursor")
