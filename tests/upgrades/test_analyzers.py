"""What an earlier analyzer indexed is searched as if it were new, before it is indexed again."""

import asyncio
import gzip
import json
from pathlib import Path

import pytest

from ctxstream.store.opensearch import repair
from ctxstream.store.sqlite.indexer import Indexer
from tests.api_calls import eventually, ids
from tests.upgrades.analyzer_sample import FILLERS, QUERIES, TEXTS_AND_QUERIES, restore_cluster
from tests.upgrades.sample import FOLDER

PASSAGES = len(TEXTS_AND_QUERIES) + FILLERS


@pytest.fixture(params=["sqlite", "opensearch"])
def db(request, tmp_path):
    is_file = request.param == "sqlite"
    return str(tmp_path / "ctxstream.db") if is_file else request.getfixturevalue("cluster_db")


@pytest.fixture
async def found_by_release(db):
    """Puts the release's data in place, and gives the chunks that it found for each query."""
    saved = json.loads(gzip.decompress((FOLDER / "analyzer-1.json.gz").read_bytes()))
    if db.startswith("opensearch:"):
        await restore_cluster(db, saved["cluster"])
    else:
        Path(db).write_bytes(gzip.decompress((FOLDER / "analyzer-1.db.gz").read_bytes()))
    return saved["found"]


@pytest.fixture
def may_catch_up(monkeypatch):
    """Neither store indexes anything again until this event is set."""
    allowed = asyncio.Event()
    renew_terms, index_what_is_due = repair.renew_terms, Indexer.index_what_is_due

    async def renew_when_allowed(cluster, rows):
        await allowed.wait()
        return await renew_terms(cluster, rows)

    async def index_if_allowed(self, is_idle):
        await asyncio.sleep(0.01)  # the writer calls it again at once, and commits in between
        return allowed.is_set() and await index_what_is_due(self, is_idle)

    monkeypatch.setattr(repair, "renew_terms", renew_when_allowed)
    monkeypatch.setattr(Indexer, "index_what_is_due", index_if_allowed)
    return allowed


async def unindexed(api, session="s"):
    return (await api.request("GET", f"/v1/sessions/{session}")).ok["unindexed"]


async def answers(api):
    searches = [(q, "s", {}) for q in [*QUERIES, "quiet", "throtled"]]
    searches += [(q, "small", {"by": "line"}) for q in QUERIES]
    searches += [("NOT (email OR 订单)", "s", {"syntax": "boolean", "order": "oldest"})]
    searches += [("email 90417", "small", {"by": "pattern"})]
    return [await api.search(q, session, **options) for q, session, options in searches]


def with_close_scores(value):
    if isinstance(value, dict):
        return {key: with_close_scores(each) for key, each in value.items() if key != "next_cursor"}
    if isinstance(value, list):
        return list(map(with_close_scores, value))
    return pytest.approx(value, rel=1e-5) if isinstance(value, float) else value


async def test_answers_are_the_same_before_during_and_after_catching_up(
    found_by_release, may_catch_up, serve
):
    api = await serve()

    before = await answers(api)
    assert await unindexed(api) == PASSAGES
    may_catch_up.set()
    during = await answers(api)

    async def has_caught_up():
        return not (await unindexed(api) or await unindexed(api, "small"))

    await eventually(has_caught_up)
    after = await answers(api)

    for rankings in zip(before, during, after, strict=True):
        first, *others = [{k: v for k, v in r.items() if k != "next_cursor"} for r in rankings]
        assert others == [with_close_scores(first)] * 2
        assert first["final"]
    by_passage, by_line = before[: len(QUERIES)], before[len(QUERIES) + 2 :]
    for (q, chunk_id), ranking, lines in zip(QUERIES.items(), by_passage, by_line, strict=False):
        assert ids(ranking)[0] == chunk_id == lines["hits"][0]["location"]["line"] - 1, q
        assert set(found_by_release[q]) <= set(ids(ranking)), q
    assert sum(not found for found in found_by_release.values()) >= 10
    assert before[len(QUERIES) + 1]["did_you_mean"] == "throttled"
    assert await api.problems() == []


@pytest.mark.parametrize("options", [{}, {"by": "line", "order": "newest"}])
async def test_a_watch_has_the_old_passages_and_the_new(
    found_by_release, may_catch_up, serve, options
):
    api = await serve()

    async with api.watch("订单", **options) as events:
        assert ids(await events.next("ranking")) == [QUERIES["订单"]]
        await api.fill(["新的订单"], "new")
        final = await events.next("ranking", final=True, matches=2)

    assert {hit["document"] for hit in final["hits"]} == {"doc", "new"}
    assert await unindexed(api) >= PASSAGES
