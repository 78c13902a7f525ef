"""A host shows its model the text or the structured result. Each is complete and bounded alone."""

import random
import re

import pytest

from ctxstream.tools.budget import clipped, data_chars
from tests.agent_calls import length, over_http, stringified
from tests.api_calls import chunk

OVER = "Over max_chars: this is the shortest form."
# Quotes and line ends grow in JSON, and an emoji is two characters in JavaScript.
FILLER = 'lorem "ipsum" 🙂 dolor\n缓存 sit amet ' * 20
BUDGETS = [100, *sorted(random.Random(7).sample(range(101, 2400), 16)), 6000, 1_000_000]


async def forms(agent, tool, **arguments):
    """What each kind of host shows, with the escapes of quotes undone as a model reads them."""
    text, data = await agent.call(tool, **arguments)
    return text, stringified(data).replace('\\"', '"')


async def test_each_form_fits_or_says_that_it_cannot_and_no_field_is_lost(api, connect):
    await api.fill([f"{FILLER}needle {n} {FILLER}" for n in range(12)], session="default")
    for n in range(8):
        await api.put("text", f"note-{n}", "default")
    found = await api.search("needle", session="default")
    middle = found["hits"][5]["passage_id"]
    calls = [  # each with the max_chars from which on its fields always fit
        ("search", {"q": "needle"}, 600),
        ("search", {"q": "needle", "related": "near", "snippet_chars": 8192}, 600),
        ("search", {"q": "absent " * 500}, 250),
        ("read", {"passage_id": middle, "before": 1, "after": 1}, 350),
        ("list", {}, 350),
        ("list", {"session": "default"}, 250),
        ("ingest", {"content": FILLER, "document": "a", "session": "other"}, 300),
        ("ingest", {"content": FILLER * 5, "document": "a", "session": "other", "q": "amet"}, 950),
    ]
    async with connect() as agent:
        for tool, arguments, enough in calls:
            _, whole = await agent.call(tool, **arguments, max_chars=1_000_000)
            for max_chars in [*BUDGETS, enough]:
                text, data = await agent.call(tool, **arguments, max_chars=max_chars)
                case = (tool, max_chars, data)
                assert 0 < length(text) <= max_chars, case
                is_over = length(stringified(data)) > max_chars
                assert is_over == (OVER in data.get("notes", ())), case
                assert not (is_over and max_chars >= enough), case
                assert_same_fields(data, whole)


def assert_same_fields(short, whole):
    """A list of results that is not empty must also keep at least one."""
    assert short.keys() - {"notes"} == whole.keys() - {"notes"}
    for key in ("hits", "sources", "passages", "sessions"):
        if isinstance(whole.get(key), list) and whole[key]:
            assert_same_fields(short[key][0], whole[key][0])
    for key in ("ranking", "location"):
        if whole.get(key):
            assert_same_fields(short[key], whole[key])


async def test_both_forms_give_every_hint(api, connect):
    async with connect() as agent:

        async def assert_told(expected, tool, **arguments):
            for form in await forms(agent, tool, **arguments):
                assert [each for each in expected if each not in form] == [], form

        await assert_told(["The first ingest makes one"], "list")
        await api.post([chunk(n, f"needle {n}") for n in range(3)], session="default")
        ranking = await api.search("needle", session="default", k=2)
        ids = [hit["passage_id"] for hit in ranking["hits"]]
        expected = [*ids, ranking["context_ref"], 'cursor="p2"', "read(passage_id)", "incomplete"]
        await assert_told(expected, "search", q="needle", k=2)
        await assert_told(["Try other words", "incomplete"], "search", q="absent")
        await assert_told(["needle 0", "incomplete"], "read", passage_id=ids[0])
        await assert_told(["incomplete"], "list", session="default")

        new = {"content": "needle", "document": "new"}
        expected = ['call search with this q and cursor="p1"', "context_ref", "incomplete"]
        await assert_told(expected, "ingest", **new, q="needle", k=1)
        await assert_told(['session="b")'], "ingest", **new, q="needle", session="b")
        await assert_told(["Try other words"], "ingest", **new, q="absent", session="b")
        await assert_told(['Deleted "new"'], "delete", document="new", session="b")
        await assert_told(["Add one with ingest"], "list", session="b")
        await assert_told(["Deleted session b and all"], "delete", session="b")


async def test_either_form_leads_to_all_the_documents_of_the_default_session(api):
    names = [f"note-{n:02}" for n in range(22)]
    for name in names:
        await api.put("text", name, "default")
    async with over_http(api) as agent:
        for form in await forms(agent, "list"):
            cursor = re.search(r'list\(session="default", cursor="(\w+)"', form)[1]
            rest, _ = await agent.call("list", session="default", cursor=cursor)
            assert re.findall(r"note-\d\d", form + rest) == names


@pytest.mark.parametrize("max_chars", [100, 250, 400, 600, 800])
async def test_a_hit_that_was_cut_keeps_its_id_and_names_the_budget_for_it(api, max_chars):
    await api.fill([f"{FILLER}needle {n} {FILLER}" for n in range(3)], session="default")
    arguments = {"q": "needle", "related": "near", "snippet_chars": 1000}
    first = (await api.search(**arguments, session="default"))["hits"][0]
    async with over_http(api) as agent:
        for form in await forms(agent, "search", **arguments, max_chars=max_chars):
            assert first["passage_id"] in form and 'cursor="p1"' in form
            needed = int(re.search(r"max_chars=(\d+)", form)[1])
            _, ranking = await agent.call("search", **arguments, max_chars=needed)
            assert ranking["hits"] == [first]


async def test_a_cut_snippet_keeps_its_match_and_its_line(api):
    lines = [f"line {n} is well" for n in range(1, 40)]
    lines[29] = "line 30 has the needle"
    await api.put("\n".join(lines), "a.log", "default")
    async with over_http(api) as agent:
        _, ranking = await agent.call("search", q="needle", snippet_chars=8192, max_chars=600)
    (hit,) = ranking["hits"]
    ((start, end),) = hit["highlights"]
    assert hit["snippet"][start:end] == "needle" and "line 1 " not in hit["snippet"]
    assert hit["snippet_line"] + hit["snippet"].count("\n", 0, start) == 30


async def test_the_text_is_not_cut_for_the_sake_of_the_data(api):
    content = "needle " + "hay " * 60 + "end"
    await api.fill([content], session="default")
    async with over_http(api) as agent:
        text, ranking = await agent.call("search", q="needle", max_chars=550)
        assert content in text and "Cut" not in text and "Cut" in ranking["notes"][0]
        passage_id = ranking["hits"][0]["passage_id"]
        text, reading = await agent.call("read", passage_id=passage_id, max_chars=350)
        assert text.endswith(content) and reading["truncated"]


async def test_large_meta_is_said_to_be_left_out_and_read_gives_it_in_both_forms(api):
    meta = {"trace": "x" * 3000 + "end"}
    await api.fill([{"content": "needle", "meta": meta}] * 2, session="default")
    async with over_http(api) as agent:
        _, ranking = await agent.call("search", q="needle")
        assert [hit["meta"] for hit in ranking["hits"]] == [{}, {}]
        assert "Large meta was left out; read gives it." in ranking["notes"]
        for form in await forms(agent, "read", passage_id=ranking["hits"][0]["passage_id"]):
            assert meta["trace"] in form


async def test_long_labels_do_not_overrun_the_budget(api):
    deep = {"k" * 9000: {"needle": "x " * 2000, "other": "y " * 2000}}
    labelled = {"content": "needle", "title": "t" * 4000, "file_path": "p" * 900}
    await api.fill([labelled], session="chunks")
    await api.put(stringified(deep), "deep.json", "json")
    async with over_http(api) as agent:
        for session in ("chunks", "json"):
            given = {"session": session, "max_chars": 1000}
            found = await agent.call("search", q="needle", **given)
            read = await agent.call("read", passage_id=found[1]["hits"][0]["passage_id"], **given)
            for text, data in (found, read):
                assert length(text) <= 1000 and length(stringified(data)) <= 1000
                assert "Cut" in data["notes"][0]


async def test_a_reading_too_large_for_any_budget_does_not_advise_one(api):
    await api.fill([f"part{n} " + "hay " * 2000 for n in range(131)], session="default")
    (hit,) = (await api.search("part65", session="default"))["hits"]
    async with over_http(api) as agent:
        for form in await forms(agent, "read", passage_id=hit["passage_id"], before=65, after=65):
            assert "Ask for fewer" in form and "max_chars=" not in form


async def test_an_error_fits_and_keeps_its_code_and_next_step(connect):
    async with connect() as agent:
        text = await agent.failure("search", q="a", session="s" * 128, max_chars=100)
        assert len(text) <= 100
        assert text.startswith("unknown_session") and text.endswith("list to see the sessions.")
        assert "equal to 100" in await agent.failure("search", q="a", max_chars=5)


@pytest.mark.parametrize(
    ("value", "in_javascript"),
    [
        (1e16, "10000000000000000"),
        (-1.5e20, "-150000000000000000000"),
        (1e21, "1e+21"),
        (1e-6, "0.000001"),
        (1e-7, "1e-7"),
        ('🙂缓"\n\x01', '"🙂缓\\"\\n\\u0001"'),
    ],
)
def test_data_is_never_counted_shorter_than_javascript_writes_it(value, in_javascript):
    assert 0 <= data_chars([value]) - length(f"[{in_javascript}]") <= 1


def test_clipping_does_not_split_an_emoji():
    assert [clipped("🙂🙂🙂", chars) for chars in (4, 5, 6)] == ["🙂…", "🙂🙂…", "🙂🙂🙂"]
