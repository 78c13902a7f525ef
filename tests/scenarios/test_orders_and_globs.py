"""`order=oldest`, `order=-meta.KEY`, and globs in `document`, in searches by passage."""

import pytest

from ctxstream.engine.search import notes
from tests.api_calls import chunk, ids

NAMES = ["app.log", "logs/db.log", "logs/old/db.log.1", "a?[b].txt", "Notes.LOG"]


def documents(ranking):
    return sorted(hit["document"] for hit in ranking["hits"])


def codes(ranking):
    return [note["code"] for note in ranking.get("notes", [])]


async def all_pages(api, q, **params):
    pages = [await api.search(q, k=2, **params)]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(await api.search(q, k=2, cursor=cursor, **params))
    return [chunk_id for page in pages for chunk_id in ids(page)]


async def fill_each(api, names):
    for name in names:
        await api.fill(["walrus"], name)


@pytest.mark.parametrize("q", ["walrus", None])
async def test_oldest_is_by_arrival_and_not_by_place_or_score(api, q):
    for chunk_id, text in [(3, "a walrus on the ice"), (0, "walrus"), (2, "walrus walrus")]:
        await api.post([chunk(chunk_id, text)])

    assert await all_pages(api, q, order="oldest") == [3, 0, 2]


@pytest.mark.parametrize("q", ["walrus", None])
async def test_descending_has_numbers_then_strings_then_the_rest(api, q):
    values = [None, "a", 9, "é", -1.5, "ab", True, 10, "", 9, 2**63, 2**63 + 1]
    await api.fill([{"content": "walrus", "meta": {"v": value}} for value in values])

    assert await all_pages(api, q, order="-meta.v") == [11, 10, 7, 2, 9, 4, 3, 5, 1, 8, 0, 6]


@pytest.mark.parametrize("order", ["oldest", "-meta.v"])
async def test_an_order_leaves_the_scores_as_they_are(api, order):
    await api.fill([{"content": "walrus " * n, "meta": {"v": n}} for n in (2, 1, 3)])

    def scores(ranking):
        return {hit["chunk_id"]: hit["score"] for hit in ranking["hits"]}

    assert scores(await api.search("walrus", order=order)) == scores(await api.search("walrus"))


@pytest.mark.parametrize(("order", "expected"), [("oldest", [0, 1]), ("-meta.v", [2, 0])])
async def test_a_watch_keeps_the_order(api, order, expected):
    async with api.watch("walrus", order=order, k=2) as events:
        await events.next("ranking")
        for n, value in enumerate([5, 1, 7]):
            await api.post([chunk(n, "walrus " * (n + 1), meta={"v": value})])

        assert (await events.next("ranking", lambda e: ids(e) == expected))["final"] is False


async def test_a_glob_selects_documents(api):
    await fill_each(api, NAMES)

    for given, expected in [
        ("*", NAMES),
        ("*.log", ["app.log", "logs/db.log"]),
        ("logs/*", ["logs/db.log", "logs/old/db.log.1"]),
        ("a?[*", ["a?[b].txt"]),
        (["*.1", "app.log", "*.LOG"], ["logs/old/db.log.1", "app.log", "Notes.LOG"]),
    ]:
        ranking = await api.search("walrus", document=given)
        assert (documents(ranking), codes(ranking)) == (sorted(expected), []), given


async def test_a_name_with_a_star_is_no_glob_while_a_document_has_it(api):
    await fill_each(api, ["a*", "ab"])
    assert documents(await api.search("walrus", document="a*")) == ["a*"]

    await api.delete("a*")
    assert documents(await api.search("walrus", document="a*")) == ["ab"]


@pytest.mark.parametrize("listed", [1000, 2])
async def test_only_a_glob_that_matches_no_document_gets_a_note(api, monkeypatch, listed):
    monkeypatch.setattr(notes, "_MAX_DOCUMENTS", listed)
    await fill_each(api, NAMES)

    assert codes(await api.search("seal", document="*.1")) == []
    (note,) = (await api.search("walrus", document=["*.csv", "*.1"], k=1))["notes"]
    assert note["code"] == "unknown_document"
    assert "'*.csv'" in note["message"] and "*.1" not in note["message"]


async def test_a_search_is_complete_when_the_documents_of_its_glob_are(api):
    await api.fill(["walrus"], "a.log")
    await api.post([chunk(0, "walrus")], "b.txt")

    assert (await api.search("walrus", document="*.log"))["complete"] is True
    assert (await api.search("walrus", document="*.txt"))["complete"] is False


async def test_a_node_is_looked_for_in_the_documents_of_a_glob(api):
    await api.fill([{"content": "walrus", "node_id": "n"}], "a.log")
    await api.fill([{"content": "walrus", "node_id": "m"}], "b.txt")

    assert codes(await api.search("seal", document="*.log", under="n")) == []
    assert codes(await api.search("seal", document="*.log", under="m")) == ["unknown_node"]


async def test_a_watch_with_a_glob_sees_later_documents(api):
    async with api.watch("walrus", document="*.log") as events:
        assert (await events.next("ranking"))["hits"] == []

        await api.post([chunk(0, "walrus")], "a.log")
        assert codes(await events.next("ranking", lambda e: documents(e) == ["a.log"])) == []
        await api.post([chunk(0, "walrus")], "b.txt")
        await api.post([chunk(0, "walrus")], "c.log")
        await events.next("ranking", lambda e: documents(e) == ["a.log", "c.log"])
        await api.post([chunk(0, "walrus")], "*.log")
        await events.next("ranking", lambda e: documents(e) == ["*.log"])


async def test_too_many_globs_are_refused(api):
    await api.fill(["walrus"])
    globs = [f"{n}*" for n in range(101)]

    reply = await api.request("GET", "/v1/sessions/s/search", q="walrus", document=globs)

    assert reply.error == (400, "bad_parameter")
