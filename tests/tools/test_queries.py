"""Operators and misspelt words in the search and ingest tools."""

import pytest

from tests.agent_calls import length, over_http, stringified
from tests.api.test_query_options import ASKED, CORRECTED, TEXT, assert_both_applied
from tests.tools.test_forms import BUDGETS, OVER, forms


async def test_both_forms_lead_from_the_query_as_typed_to_the_options(connect):
    async with connect() as agent:
        _, receipt = await agent.call("ingest", content=TEXT, document="a.log", **ASKED)
        assert_both_applied(receipt["ranking"])
        for form in await forms(agent, "search", q=ASKED["q"]):
            assert f'did_you_mean: "{CORRECTED}"? Search with typos=true.' in form
            assert "operators_as_text" in form and "syntax=boolean" in form
        for form in await forms(agent, "search", **ASKED):
            assert f'Searched for "{CORRECTED}" instead.' in form
            assert "operators_as_text" not in form
        assert_both_applied((await agent.call("search", **ASKED))[1])
        assert "bad_query" in await agent.failure("search", q="(a", syntax="boolean")


async def test_ingest_keeps_the_options_for_fewer_hits_and_names_them_for_more(api):
    async with over_http(api) as agent:
        text, receipt = await agent.call("ingest", content=TEXT * 30, **ASKED, max_chars=2000)
    ranking = receipt["ranking"]
    assert len(ranking["hits"]) < 10 and ranking["matches"] == 30
    assert 'this q, syntax="boolean", typos=true, by="line" and cursor=' in text


async def test_a_change_of_a_node_refuses_the_options_without_a_query(api):
    async with over_http(api) as agent:
        given = {"content": "{}", "document": "d", "node": "1:1", "typos": True}
        assert "typos needs it" in await agent.failure("ingest", **given)


@pytest.mark.parametrize("options", [{}, {"typos": True}, {"typos": True, "by": "pattern"}])
async def test_a_long_suggestion_is_cut_to_fit(api, options):
    await api.put(TEXT, "a.log", "default")
    q = "conection " + "1234 " * 300
    async with over_http(api) as agent:
        for max_chars in BUDGETS:
            text, data = await agent.call("search", q=q, **options, max_chars=max_chars)
            assert length(text) <= max_chars
            assert (length(stringified(data)) > max_chars) == (OVER in data["notes"])
            assert max_chars < 900 or OVER not in data["notes"]
            assert data["did_you_mean"].startswith("connection 1234")
            assert max_chars < 300 or "did_you_mean: " in text


@pytest.mark.parametrize("typos", [False, True])
async def test_a_long_suggestion_names_its_changed_words(api, typos):
    await api.put(TEXT, "a.log", "default")
    q = "1234 " * 100 + "conection conection"
    said = 'Searched with "connection"' if typos else '"connection" in q?'
    async with over_http(api) as agent:
        for max_chars in (700, 1000, 6000):
            for form in await forms(agent, "search", q=q, typos=typos, max_chars=max_chars):
                assert f"did_you_mean: {said}" in form


async def test_a_corrected_cursor_fits_however_often_the_word_is_typed(api):
    await api.fill(["database"] * 30, session="default")
    async with over_http(api) as agent:
        text, data = await agent.call("search", q="databse " * 500, typos=True, max_chars=1500)
    assert data["next_cursor"] in text and length(stringified(data)) <= 1500


async def test_the_way_to_a_patterns_lines_names_the_options(api):
    await api.put(TEXT, "a.log", "default")
    async with over_http(api) as agent:
        for form in await forms(agent, "search", **ASKED | {"by": "pattern"}):
            assert 'same q and filters, syntax="boolean", typos=true, and by="line"' in form
