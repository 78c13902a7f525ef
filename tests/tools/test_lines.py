"""The search and ingest tools, by line and by pattern."""

import re

import pytest

from tests.agent_calls import length, over_http, stringified
from tests.cli.test_lines import ERRORS, LOG, RECORDS, log_line
from tests.tools.test_forms import BUDGETS, OVER, forms

WORDS = ["alpha", "beta", "gamma", "delta", "omega", "sigma", "kappa", "theta", "zeta", "iota"]
KINDS = [" ".join([word] * size) for word in WORDS for size in (2, 5, 90)]
MANY_KINDS = "".join(
    f'2024-05-01T10:00:{n:02}Z {kind} "🙂" {n}\n'
    for place, kind in enumerate(KINDS)
    for n in range(place + 1)
)


async def test_an_agent_goes_from_patterns_to_lines_to_the_text_round_one(api, connect):
    async with connect() as agent:
        await agent.call("ingest", content=LOG, document="a.log")
        for form in await forms(agent, "search", q="error", by="pattern"):
            pattern_id = re.search(r'by="line", pattern_id="(\w+)"', form)[1]
            text, ranking = await agent.call(
                "search", q="error", by="line", pattern_id=pattern_id, k=2
            )
            assert ranking["matches"] == 30
            assert f'"a.log"\n3:{log_line(3)}\n6:{log_line(6)}\n' in text
        lines = re.search(r'read\(document, lines="(\S+)"', text)[1]
        assert log_line(4) in (await agent.call("read", document="a.log", lines=lines))[0]
        text, _ = await agent.call("search", q="error", by="line", context_lines=2, k=2)
        assert re.findall(r"^(\d+[-:])", text, re.M) == "1- 2- 3: 4- 5- 6: 7- 8-".split()


async def test_filters_and_globs_need_no_query(api):
    await api.put(LOG, "web/a.log", "default")
    await api.put(RECORDS, "b.jsonl", "default")
    async with over_http(api) as agent:
        late = {"since": "2024-05-01T10:01:29Z", "document": ["web/*"], "order": "time"}
        assert await agent.snippets(None, by="line", **late) == [log_line(89), log_line(90)]
        assert len(await agent.snippets(None, by="line", where=["status>=500"])) == 2
        text, _ = await agent.call("search", q="error", by="line", document=["db/*"])
        assert "unknown_document" in text


async def test_ingest_answers_by_line_and_says_how_to_go_on(api, connect):
    async with connect() as agent:
        text, receipt = await agent.call(
            "ingest", content=LOG, document="a.log", q="error", by="line", max_chars=2000
        )
        first = [hit["snippet"] for hit in receipt["ranking"]["hits"]]
        cursor = re.search(r'by="line" and cursor="(\S+)"', text)[1]
        rest = await agent.snippets("error", by="line", cursor=cursor, k=99, max_chars=99_000)
        assert len(first) < 10 and first + rest == list(map(log_line, ERRORS))


@pytest.mark.parametrize("max_chars", [700, 2000, 6000])
@pytest.mark.parametrize(("by", "key"), [("line", "location"), ("pattern", "pattern_id")])
async def test_pages_lose_nothing(api, by, key, max_chars):
    await api.put(MANY_KINDS, "a.log", "default")
    query = {"by": by, **({"q": "alpha beta", "context_lines": 1} if by == "line" else {})}
    expected = (await api.search(session="default", k=1000, **query))["hits"]
    found, cursor = [], None
    async with over_http(api) as agent:
        while not found or cursor:
            _, page = await agent.call("search", **query, cursor=cursor, max_chars=max_chars)
            found, cursor = found + page["hits"], page["next_cursor"]
    assert [hit[key] for hit in found] == [hit[key] for hit in expected]


@pytest.mark.parametrize(
    ("tool", "arguments", "enough"),
    [
        ("search", {"by": "pattern", "histogram": True}, 800),
        ("search", {"by": "pattern", "order": "rarest"}, 800),
        ("search", {"q": "iota", "by": "line", "context_lines": 100, "histogram": True}, 800),
        ("ingest", {"q": "iota", "by": "pattern", "content": MANY_KINDS, "session": "b"}, 1200),
    ],
)
async def test_each_form_fits(api, tool, arguments, enough):
    await api.put(MANY_KINDS, "a.log", "default")
    async with over_http(api) as agent:
        for max_chars in [*BUDGETS, enough]:
            text, data = await agent.call(tool, **arguments, max_chars=max_chars)
            assert 0 < length(text) <= max_chars
            is_over = length(stringified(data)) > max_chars
            assert is_over == (OVER in data.get("notes", ())), (max_chars, data)
            assert not (is_over and max_chars >= enough), (max_chars, data)
            assert data.get("ranking", data)["hits"]


async def test_the_odd_line_is_shown_as_it_was_written(api):
    await api.put(MANY_KINDS, "a.log", "default")
    async with over_http(api) as agent:
        for form in await forms(agent, "search", by="pattern", order="rarest"):
            assert MANY_KINDS.partition("\n")[0] in form
