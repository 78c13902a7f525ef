"""Reading by place, changing a node, and a ranking's notes."""

import json

import pytest

from tests.agent_calls import length, over_http, over_stdio, stringified
from tests.api_calls import chunk, document_path
from tests.client.design import DESIGN, design, label, layer
from tests.shared import SHARED, needs_shared
from tests.tools.test_forms import OVER

WIDE = design(*(layer(f"1:{n}", f'"{n}" 🙂', label(f"2:{n}", "T", "🙂" * 9)) for n in range(60)))


async def pages(agent, max_chars, **arguments):
    """Each structured result, by the cursor that the text gives too."""
    found, cursor = [], None
    while cursor or not found:
        text, data = await agent.call("read", **arguments, max_chars=max_chars, cursor=cursor)
        assert length(text) <= max_chars
        assert (length(stringified(data)) > max_chars) == (OVER in data.get("notes", ()))
        assert max_chars < 500 or OVER not in data.get("notes", ())
        assert data.get("text", "").removesuffix("\n") in text
        if cursor := data["next_cursor"]:
            assert f'cursor="{cursor}"' in text
        found.append(data)
    return found


@pytest.mark.parametrize("max_chars", [100, 500, 2000])
async def test_lines_fit_both_forms_and_their_cursors_miss_nothing(api, max_chars):
    lines = [f'{n} "a" \\ ' + "🙂" * (n % 40) for n in range(1, 101)]
    await api.put("\n".join(lines), "a.log", "default")
    async with over_http(api) as agent:
        parts = await pages(agent, max_chars, document="a.log", lines="11-90")
    assert "".join(part["text"] for part in parts).split("\n") == lines[10:90]
    assert [part["truncated"] for part in parts] == [True] * (len(parts) - 1) + [False]


async def test_a_tree_and_its_outline_come_in_pages_that_miss_nothing(api, connect):
    await api.put(WIDE, "a.json", "default")
    whole = (await api.request("GET", document_path("a.json", "default") + "/outline")).ok
    async with connect() as agent:
        for max_chars in (100, 900):
            parts = await pages(agent, max_chars, document="a.json")
            assert [entry for part in parts for entry in part["entries"]] == whole["entries"]
        parts = await pages(agent, 900, document="a.json", node="0:1")
    ids = [line.split()[0] for part in parts for line in part["text"].splitlines()]
    assert sorted(each for each in ids if each != "in") == sorted(
        ["0:1", *(f"{kind}:{n}" for kind in (1, 2) for n in range(60))]
    )


async def test_a_document_alone_gives_its_outline_or_else_its_start(api):
    log = "".join(f"line {n}\n" for n in range(3000))
    await api.put(DESIGN, "a.json", "default")
    await api.put("# A\n## B\n### C\ntext\n", "b.md", "default")
    await api.put(log, "c.log", "default")
    async with over_http(api) as agent:
        assert (await agent.call("read", document="a.json"))[0].splitlines() == [
            "Outline:",
            '0:1 "Shop" +6 layers',
            '  1:1 "Checkout" +3 layers',
            '  2:1 "Basket" +1 layer',
            "An entry: read(document, node).",
        ]
        assert '    line 3 "C"' in (await agent.call("read", document="b.md", depth=3))[0]
        assert "Checkout" in (await agent.call("read", document="a.json", depth=2))[1]["text"]
        text, first = await agent.call("read", document="c.log")
        assert 15_000 < len(text) <= 20_000 and first["notes"][0].startswith("no_outline: ")
        _, rest = await agent.call("read", document="c.log", cursor=first["next_cursor"])
    assert (first["text"] + rest["text"]).splitlines() == log.splitlines()


async def test_a_read_says_what_is_missing(api):
    await api.post([chunk(0, "only the start")], session="default")
    await api.put("one line", "a.log", "default")
    async with over_http(api) as agent:
        for code, place in [
            ("incomplete", {"document": "doc"}),
            ("no_such_lines", {"document": "a.log", "lines": 9}),
        ]:
            text, reading = await agent.call("read", **place)
            assert reading["notes"][-1].startswith(f"{code}: ") and reading["notes"][-1] in text


@needs_shared
async def test_a_real_screen_comes_whole_in_one_call(api):
    await api.put((SHARED / "data/figma/figmagic.json").read_bytes(), "a.json", "default")
    path = document_path("a.json", "default") + "/read"
    whole = (await api.request("GET", path, node="3022:697", max_chars=1_000_000)).ok["text"]
    async with over_http(api) as agent:
        for max_chars in (None, 12_000):
            answer = await agent.call(
                "read", document="a.json", node="3022:697", max_chars=max_chars
            )
            assert answer == (whole, {"text": whole, "truncated": False, "next_cursor": None})


async def test_a_node_is_replaced_added_and_deleted(connect):
    title, badge = (
        json.dumps(label("1:2", "Title", "Buy")),
        json.dumps(label("1:9", "Badge", "New")),
    )
    async with connect() as agent:
        await agent.call("ingest", document="a.json", content=DESIGN)
        _, receipt = await agent.call(
            "ingest", document="a.json", node="1-2", content=title, q="buy"
        )
        assert receipt["ranking"]["hits"][0]["location"]["node_id"] == "1:2"
        await agent.call("ingest", document="a.json", node="1:9", parent_id="1:1", content=badge)
        text, deletion = await agent.call("delete", document="a.json", node="1:3")
        assert text.startswith('Deleted node "1:3"') and deletion["node"] == "1:3"
        text, _ = await agent.call("read", document="a.json", node="1:1")
    assert [line.split()[0] for line in text.splitlines()] == ["1:1", "1:2", "1:9"]


async def test_a_node_comes_from_a_file(api, tmp_path):
    await api.put(DESIGN, "a.json", "default")
    (tmp_path / "title.json").write_text(json.dumps(label("1:2", "Title", "Buy")))
    async with over_stdio(tmp_path, "--url", api.url) as agent:
        assert "needs document" in await agent.failure("ingest", node="1:2", path="title.json")
        await agent.call("ingest", document="a.json", node="1:2", path="title.json")
        assert '"Buy"' in (await agent.call("read", document="a.json", node="1:2"))[0]


async def test_wrong_combinations_are_named_and_change_nothing(api):
    await api.put(DESIGN, "a.json", "default")
    await api.put("text", "a.log", "default")
    node = {"document": "a.json", "node": "1:2", "content": json.dumps(label("1:2", "T", "Buy"))}
    mistakes = [
        ("read", {}, "passage_id of a hit, or a document"),
        ("read", {"passage_id": "a.1", "document": "a.json"}, "not both"),
        ("read", {"passage_id": "a.1", "depth": 0}, "depth needs document"),
        ("read", {"node": "1:1"}, "node needs document"),
        ("read", {"document": "a.json", "after": 1}, "are for passage_id"),
        ("read", {"document": "a.json", "node": "7:7"}, "read with document alone"),
        ("read", {"document": "a.json", "node": "1:1", "lines": "1"}, "only one of"),
        ("read", {"document": "a.log", "depth": 1}, "levels below a node"),
        ("read", {"document": "a.json", "cursor": "o."}, "cursor"),
        ("ingest", {"document": "a.json", "content": "{}", "parent_id": "1:1"}, "needs node"),
        ("ingest", node | {"append": True}, "Leave out append"),
        ("ingest", node | {"q": "long " * 2000}, "query_too_long"),
        ("delete", {"session": "default", "node": "1:1"}, "node needs document"),
    ]
    async with over_http(api) as agent:
        for tool, arguments, advice in mistakes:
            assert advice in await agent.failure(tool, **arguments)
        assert "Pay now" in (await agent.call("read", document="a.json", node="1:2"))[0]


@pytest.mark.parametrize("q", ["pay", "absent"])
async def test_a_rankings_notes_are_sentences_that_outlast_any_budget(api, q):
    await api.put(DESIGN, "a.json", "default")
    under = ["1:1", *(f"{n}:" + "7" * 100 for n in range(5))]
    async with over_http(api) as agent:
        for max_chars in (100, 300, 700, 6000):
            text, ranking = await agent.call("search", q=q, under=under, max_chars=max_chars)
            assert length(text) <= max_chars and "\nunknown_node: There is no" in text
            assert ranking["notes"][0].startswith("unknown_node: There is no node")
            assert all(isinstance(note, str) for note in ranking["notes"])
            assert max_chars < 700 or length(stringified(ranking)) <= max_chars


async def test_a_hit_says_that_it_is_hidden_and_how_to_read_its_node(api):
    await api.put(DESIGN, "a.json", "s")
    async with over_http(api) as agent:
        text, _ = await agent.call("search", q="sixteen", session="s")
        assert "node 1:4 hidden |" in text and 'read(document, node, session="s")' in text
        assert "hidden" not in (await agent.call("search", q="pay", session="s"))[0]
