"""Searches are exact while rows still have another analyzer's terms, or say that they are not."""

import asyncio
import itertools
from types import SimpleNamespace

import pytest

from ctxstream.errors import Unavailable
from ctxstream.model.passage import Passage
from ctxstream.ranking.plan import Plan
from ctxstream.store.candidates import Wanted
from ctxstream.store.opensearch import outdated, reindexing, repair
from ctxstream.text.query_parsing import parse_query
from tests.api_calls import chunk, eventually
from tests.store.opensearch.test_agreement import OPTIONS, QUERIES, comparable, fill
from tests.store.opensearch.test_reindexing import analyzer, earlier_release, edit_passages
from tests.stores import add, delete, found, opened, rank

WALRUSES = [f"walrus {n}" for n in range(7)]


@pytest.fixture
def steps(monkeypatch):
    """Holds back the reindexing: each `release()` lets it take one step."""
    allowed, renew_terms = asyncio.Semaphore(0), repair.renew_terms

    async def when_allowed(cluster, rows):
        await allowed.acquire()
        return await renew_terms(cluster, rows)

    monkeypatch.setattr(repair, "renew_terms", when_allowed)
    # From a random row, the first step could be a short one.
    monkeypatch.setattr(reindexing, "records", SimpleNamespace(random_row_number=lambda: 0))
    return allowed


async def until_left(store, count):
    async def probe():
        return await store.unindexed() == count

    await eventually(probe)


@pytest.mark.parametrize("cache_bytes", [2**20, 1])
async def test_every_query_and_option_ranks_as_it_will_after_the_reindexing(
    serving, db, steps, monkeypatch, cache_bytes
):
    monkeypatch.setattr(reindexing, "_ROWS_A_STEP", 20)
    monkeypatch.setattr(outdated, "_BATCH_ROWS", 8)
    settings = {"stream": {"idle_timeout_s": 600}, "store": {"cache_bytes": cache_bytes}}
    with analyzer("earlier"):
        async with serving(**settings) as earlier:
            await fill(earlier)
    edit_passages(
        db,
        "ctx._source.content_terms = ' disk timeout'; ctx._source.content_length = 2;"
        " ctx._source.title_terms = ' foo'; ctx._source.title_length = 1",
    )
    searches = [{"q": q} for q in QUERIES[:-1]]
    searches += [{"q": 'disk error* "foo bar"', **options} for options in OPTIONS]
    searches += [{"q": "disk -run", "by": by} for by in ("line", "pattern")]
    searches += [{"q": q, "syntax": "boolean"} for q in ("NOT disk", "(foo OR run) AND NOT full")]
    if cache_bytes == 1:
        searches = searches[::4]

    async def rankings():
        bodies = ({"sessions": ["s"], **search} for search in searches)
        return [(await api.request("POST", "/v1/search", json=body)).ok for body in bodies]

    async with serving(**settings) as api:
        store = api.engine.store
        left = await store.unindexed()
        steps.release()
        await until_left(store, left - 20)
        assert (await api.post([chunk(30, "disk errors foo bar")], "b")).ok
        during = await rankings()
        for _ in range(left):
            steps.release()
        await until_left(store, 0)
        store._reindexing._outdated.forget_all()
        after = await rankings()

    for search, ranking, expected in zip(searches, during, after, strict=True):
        close = comparable(expected, lambda score: pytest.approx(score, rel=1e-5))
        assert comparable(ranking, float) == close, search
    assert sum(bool(ranking["hits"]) for ranking in during) > 0.7 * len(searches)


@pytest.fixture
async def written(db):
    async with earlier_release(db) as earlier:
        await add(earlier, WALRUSES)


async def test_equal_passages_keep_their_order_as_they_are_reindexed(db, steps, monkeypatch):
    monkeypatch.setattr(reindexing, "_ROWS_A_STEP", 3)
    twins = [Passage("a walrus and a seal, a seal", weight=0.3)] * 9
    async with earlier_release(db) as earlier:
        await add(earlier, [*twins, "seal on the ice"])
    async with opened(db) as ours:
        for left in (10, 7, 4, 1):
            await until_left(ours, left)
            ours._reindexing._outdated.forget_all()
            hits = (await rank(ours, "+walrus seal")).hits
            assert [hit.stored.id.place for hit in hits] == list(range(9))
            assert len({hit.score for hit in hits}) == 1
            steps.release()


async def test_passages_are_read_once_for_all_searches(written, db, steps):
    async with opened(db) as ours:
        await add(ours, ["walrus new"])
        read_batch, reads = ours._reindexing._outdated._read_batch, []

        async def counting(*arguments):
            reads.append(arguments)
            return await read_batch(*arguments)

        ours._reindexing._outdated._read_batch = counting
        rankings = await asyncio.gather(*(rank(ours, "walrus") for _ in range(3)))
        rankings.append(await rank(ours, "walrus"))

    assert [each.matches for each in rankings] == [8] * 4
    assert len(reads) == 1


async def test_kept_passages_follow_replacements_and_deletes(db, steps):
    async with earlier_release(db) as earlier:
        await add(earlier, ["walrus current"])
        await add(earlier, ["walrus staged"], start="pending")
    async with opened(db) as ours:
        assert await found(ours, "walrus") == ["walrus current"]
        await add(ours, ["walrus end"], state="complete")
        assert await found(ours, "walrus") == ["walrus staged", "walrus end"]
        await delete(ours)
        await add(ours, ["seal"])
        ranked = await rank(ours, "walrus seal")

    assert (ranked.matches, ranked.statistics.length) == (1, 1)


async def test_terms_are_looked_up_by_this_analyzer(written, db, steps):
    async with opened(db) as ours:
        await add(ours, [Passage("seal", title="walrus")])
        terms = [b"walrus", b"old", b"seal", b"absent"]

        assert await ours.term_frequencies(["s"], terms) == {b"walrus": 8, b"seal": 1}


async def test_a_search_gives_up_early_on_far_more_than_it_can_read(db, steps, monkeypatch):
    clock = itertools.count()  # each look at it takes a second
    monkeypatch.setattr(outdated, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    monkeypatch.setattr(outdated, "_BATCH_ROWS", 1)
    async with earlier_release(db) as earlier:
        await add(earlier, ["walrus"] * 400)
    async with opened(db) as ours:
        passages, taken = outdated.OutdatedPassages(ours._cluster, max_bytes=1), []

        async def take(batches):
            taken.extend(batches)

        assert not await passages.read(await ours._views.of("s"), take, deadline=40)
        assert 0 < len(taken) < 20


@pytest.fixture
def no_time_to_read(monkeypatch):
    read = outdated.OutdatedPassages.read
    monkeypatch.setattr(
        outdated.OutdatedPassages, "read", lambda self, view, take, _: read(self, view, take, 0)
    )


async def test_a_search_with_no_time_to_read_them_says_so(written, db, steps, no_time_to_read):
    async with opened(db) as ours:
        await add(ours, ["walrus new"])
        ranked = await rank(ours, "walrus")
        with pytest.raises(Unavailable, match="catching up"):
            await ours.candidates(Wanted(Plan(("s",), parse_query("walrus"), 10)))

        assert (ranked.matches, [note["code"] for note in ranked.notes]) == (1, ["index_behind"])
        assert not (await rank(ours)).notes


async def test_an_inexact_ranking_is_not_final_and_a_watch_gets_one_that_is(
    written, serve, steps, no_time_to_read
):
    api = await serve(stream={"idle_timeout_s": 600})
    await api.fill(["walruz"], "new")

    ranking = await api.search("walrus", typos=True)
    assert (ranking["final"], ranking["matches"], ranking["did_you_mean"]) == (False, 0, None)
    async with api.watch("walrus") as events:
        first = await events.next("ranking")
        assert (first["final"], first["notes"]) == (False, ranking["notes"])
        steps.release()
        final = await events.next("ranking", final=True)

    assert (final["matches"], final["notes"]) == (7, [])
