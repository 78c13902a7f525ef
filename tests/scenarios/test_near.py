"""`related=near` gives the text on both sides of a match, with no gap in it."""

import re

import pytest

from tests.agent_calls import over_http

LINES = [f"row{n} says nothing of note at all" for n in range(1, 121)]
TEXTS = {
    "a.txt": "\n".join(LINES),
    "a.py": "".join(
        f"def f{n}(row{n}):\n" if n % 20 == 1 else f"    print(row{n}, 'nothing of note')\n"
        for n in range(1, 121)
    ),
}


def rows_in(text):
    return [int(number) for number in re.findall(r"row(\d+)", text)]


def in_order(hit):
    """The hit's texts in reading order, each with the number of its first line."""
    sides = {
        each["relation"]: [(each["content"], each["location"]["line"])] for each in hit["related"]
    }
    own = hit["snippet"], hit["snippet_line"]
    return [*sides.get("before", []), own, *sides.get("after", [])]


def assert_surrounds(hit, row, reach):
    rows = [each for text, _ in in_order(hit) for each in rows_in(text)]
    assert rows == list(range(rows[0], rows[-1] + 1))
    assert rows[0] <= max(row - reach, 1) and rows[-1] >= min(row + reach, 120)
    for text, line in in_order(hit):
        for number, each in enumerate(text.split("\n"), line):
            assert rows_in(each) in ([], [number])


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(("max_chars", "reach"), [(None, 10), (1500, 5), (400, 1)])
async def test_the_lines_round_any_match_are_given(api, name, max_chars, reach):
    await api.store(TEXTS[name], name)
    budget = {"max_chars": max_chars} if max_chars else {}
    passages = [hit["location"] for hit in await api.all_hits("nothing")]
    edges = {each[edge] for each in passages for edge in ("line", "end_line")}
    for row in sorted(edges.union(range(2, 121, 9))):
        [hit] = (await api.search(f"row{row}", related="near", **budget))["hits"]
        assert_surrounds(hit, row, reach)
        [(start, end)] = hit["highlights"]
        assert hit["snippet"][start:end] == f"row{row}"
        sizes = [len(each["title"] + each["content"]) for each in hit["related"]]
        assert len(hit["title"] + hit["snippet"]) + sum(sizes) <= (max_chars or 10**6)


async def test_neighbours_that_fit_are_whole_passages(api):
    await api.store(TEXTS["a.txt"])
    [hit] = (await api.search("row55", mode="partial"))["hits"]
    path = f"/v1/sessions/s/passages/{hit['passage_id']}"
    before, own, after = (await api.request("GET", path, before=1, after=1)).ok["passages"]
    assert hit["related"] == [before | {"relation": "before"}, after | {"relation": "after"}]
    assert hit["snippet"] == own["content"]


async def test_a_snippet_of_a_given_length_has_the_match_in_its_middle(api):
    await api.store(TEXTS["a.txt"])
    [hit] = (await api.search("row55", related="near", snippet_chars=200))["hits"]
    assert len(hit["snippet"]) <= 200 and {53, 54, 55, 56} <= set(rows_in(hit["snippet"]))
    assert [each["relation"] for each in hit["related"]] == ["before", "after"]


async def test_near_does_not_change_which_hits_fit(api):
    await api.store(TEXTS["a.txt"])
    for max_chars in (5, 100, 700, 1000):
        plain = await api.search("nothing", max_chars=max_chars)
        near = await api.search("nothing", max_chars=max_chars, related="near")
        assert near["context_ref"] == plain["context_ref"]


@pytest.mark.one_store
@pytest.mark.parametrize("max_chars", [6000, 2500, 1500])
async def test_an_agents_budget_goes_to_the_nearest_lines(api, max_chars):
    await api.store(TEXTS["a.txt"], session="default")
    [hit] = (await api.search("row55", "default"))["hits"]
    async with over_http(api) as agent:
        for row in (1, hit["location"]["line"], 55, hit["location"]["end_line"]):
            asked = {"q": f"row{row}", "related": "near", "max_chars": max_chars}
            text, ranking = await agent.call("search", **asked)
            assert {max(row - 2, 1), row, row + 2} <= set(rows_in(text))
            assert len(text) <= max_chars
            assert_surrounds(ranking["hits"][0], row, 1)
