"""What a model is told, and how much of it."""

import re

import pytest

from tests.agent_calls import over_http, stringified
from tests.api_calls import chunk

FILLER = "lorem ipsum dolor sit amet " * 30


def size(data):
    return len(stringified(data))


@pytest.mark.parametrize("max_chars", [None, 400, 700, 1500, 20_000])
async def test_pages_fit_and_their_cursors_miss_nothing(api, max_chars):
    await api.fill([f"needle {n} {FILLER}" for n in range(40)], session="default")
    budget, seen, cursor = max_chars or 6000, [], None
    async with over_http(api) as agent:
        while True:
            text, ranking = await agent.call(
                "search", q="needle", k=1000, max_chars=max_chars, cursor=cursor
            )
            assert len(text) <= budget and size(ranking) <= max(budget, 600)
            seen += [hit["chunk_id"] for hit in ranking["hits"]]
            if not (cursor := ranking["next_cursor"]):
                break
            assert f'cursor="{cursor}"' in text and "max_chars" in text
    assert seen == list(range(40))


async def test_no_tool_overruns_any_budget(api):
    bulky = {"content": f"needle {FILLER * 9}", "title": "t" * 3000, "meta": {"m": "x" * 50_000}}
    await api.fill([bulky] * 5, "d" * 500, "default")
    found = await api.search("needle", session="default")
    calls = {
        "search": {"q": "needle", "related": "near"},
        "read": {"passage_id": found["hits"][2]["passage_id"], "before": 2, "after": 2},
        "list": {},
        "ingest": {"content": "needle", "document": "more", "q": "needle"},
    }
    async with over_http(api) as agent:
        for tool, arguments in calls.items():
            for max_chars in (100, 700, 6000):
                text, data = await agent.call(tool, **arguments, max_chars=max_chars)
                assert 0 < len(text) <= max_chars, tool
                assert size(data) <= max(max_chars, 2000), tool


async def test_a_reading_that_was_cut_names_the_budget_for_all_of_it(api):
    texts = [f"part{n} {FILLER * 9}end{n}" for n in range(3)]
    await api.fill(texts, session="default")
    (hit,) = (await api.search("part1", session="default"))["hits"]
    arguments = {"passage_id": hit["passage_id"], "before": 1, "after": 1}
    async with over_http(api) as agent:
        text, reading = await agent.call("read", **arguments)
        assert reading["truncated"] and "part1" in text and "end1" not in text
        assert "2 neighbours left out" in (await agent.call("read", **arguments, max_chars=9000))[0]
        needed = int(re.search(r"max_chars=(\d+)", text)[1])
        _, reading = await agent.call("read", **arguments, max_chars=needed)
    assert [each["content"] for each in reading["passages"]] == texts
    assert not reading["truncated"]


async def test_a_long_list_comes_in_pages(api):
    names = [f"note-{n:02}" for n in range(30)]
    for name in names:
        await api.put("text", name)
    seen, cursor = [], None
    async with over_http(api) as agent:
        while True:
            text, listing = await agent.call("list", session="s", max_chars=500, cursor=cursor)
            seen += [each["document"] for each in listing["documents"]]
            if not (cursor := listing["next_cursor"]):
                break
            assert text.endswith(f'cursor="{cursor}").')
    assert seen == names


async def test_an_incomplete_document_is_pointed_out(api):
    await api.post([chunk(0, "only the start")], session="default")
    async with over_http(api) as agent:
        text, ranking = await agent.call("search", q="start")
        texts = [
            text,
            (await agent.call("search", q="absent"))[0],
            (await agent.call("read", passage_id=ranking["hits"][0]["passage_id"]))[0],
            (await agent.call("list", session="default"))[0],
        ]
    assert all("incomplete" in text for text in texts)


async def test_hits_give_their_place(api):
    async with over_http(api) as agent:
        await agent.call("ingest", document="a.json", content='{"retry": {"policy": "backoff"}}')
        await agent.call("ingest", session="b", document="b.md", content="# Retry\n\nbackoff\n")
        text, _ = await agent.call("search", q="backoff", sessions=["default", "b"])
    assert "session default: a.json at " in text
    assert "session b: b.md lines 1-3 | Retry" in text


async def test_bad_arguments_are_named_and_change_nothing(api):
    await api.put("kept", session="default")
    mistakes = [
        ("search", {}, "q is missing"),
        ("search", {"query": "kept"}, "Unknown parameter: query"),
        ("search", {"q": "kept", "k": 0}, "k: "),
        ("search", {"q": "kept", "mode": "fast"}, "Valid modes"),
        ("search", {"q": "kept", "document": ["doc", "dog"]}, "no document 'dog'"),
        ("search", {"q": "kept", "session": "a", "sessions": ["b"]}, "not both"),
        ("ingest", {"document": "doc"}, "one of content and path"),
        ("ingest", {"content": "x", "append": True}, "needs document"),
        ("ingest", {"content": "x", "session": "a b"}, "cannot name a session"),
        ("read", {"passage_id": "nonsense"}, "search again"),
        ("list", {"session": "absent"}, "no session absent"),
        ("delete", {}, "Name a document"),
        ("delete", {"session": "default", "document": ""}, "document: "),
    ]
    async with over_http(api) as agent:
        for tool, arguments, advice in mistakes:
            assert advice in await agent.failure(tool, **arguments)
        assert await agent.snippets("kept") == ["kept"]


async def test_a_mode_comes_as_an_argument_or_a_header(api):
    await api.fill([f"needle {n}" for n in range(6)], session="default")
    async with over_http(api) as agent:
        assert len(await agent.snippets("needle", mode="query-relevant")) == 3
    async with over_http(api, headers={"X-MCP-Context-Mode": "query-relevant"}) as agent:
        assert len(await agent.snippets("needle")) == 3
        assert "disagree" in await agent.failure("search", q="needle", mode="static")
        await agent.call("list")
