"""The ranker on a real database, held to what a fresh search gives."""

import asyncio
import random
from contextlib import ExitStack

import pytest

from ctxstream.engine.live.mailbox import MAX_EVENTS, Mailbox
from ctxstream.engine.live.ranker import Ranker
from ctxstream.engine.live.top_k import RollingTopK
from ctxstream.errors import Unavailable
from ctxstream.ranking.rolling import Arrivals
from ctxstream.request.options import SearchOptions
from tests.api_calls import PATIENCE_S, chunk

WORDS = ["walrus", "seal", "ice", "tusk", "sea"]


class Following:
    """A `RollingTopK` that the test hands each commit to, with its calls of the store counted."""

    def __init__(self, api, search):
        self.top_k = RollingTopK(search, self._rank)
        self.store_calls = 0
        self.while_ranking = None
        self._api, self._search, self._count = api, search, 0

    @classmethod
    async def start(cls, api, **options):
        return cls(api, await api.engine.searches.prepare(["s"], SearchOptions(**options)))

    async def _rank(self, search):
        self.store_calls += 1
        ranked = await self._api.engine.searches.rank(search)
        if during := self.while_ranking:
            self.while_ranking = None
            await during()
        return ranked

    async def commit(self, text="walrus"):
        await self._api.post([chunk(self._count, text)])
        self._count += 1
        newest = await self._api.engine.searches.prepare(["s"], SearchOptions(order="newest", k=1))
        (hit,) = (await self._api.engine.searches.rank(newest)).hits
        self.top_k.add(Arrivals.of([hit.stored]))

    async def assert_exact(self):
        found, exact = await self.top_k.ranked(), await self._api.engine.searches.rank(self._search)
        assert [hit.score for hit in found.hits] == pytest.approx([h.score for h in exact.hits])
        assert (found.matches, found.statistics.passages) == (exact.matches, self._count)


@pytest.mark.parametrize(
    ("options", "commits", "store_calls"),
    [
        ({"q": "walrus"}, 1, 1),
        ({"q": "walrus"}, 20, 1),
        ({"q": "walrus", "order": "newest"}, 1, 1),
        ({"q": "walrus", "expand": True}, 1, 2),
        ({"q": "walrus", "state": "complete"}, 1, 2),
        ({"order": "newest"}, 1, 2),
    ],
)
async def test_the_store_is_asked_again_only_if_new_passages_do_not_suffice(
    api, options, commits, store_calls
):
    following = await Following.start(api, **options)
    await following.commit()
    await following.assert_exact()

    for _ in range(commits):
        await following.commit()

    await following.assert_exact()
    assert following.store_calls == store_calls


async def test_a_query_that_began_at_rest_rolls_once_passages_come(api):
    following = await Following.start(api, q="walrus")
    following.while_ranking = following.commit
    await following.top_k.ranked()

    for _ in range(3):
        await following.assert_exact()
        await following.commit()

    assert following.store_calls == 2


@pytest.mark.parametrize(("commits", "store_calls"), [(1, 1), (8, 1), (9, 2)])
async def test_commits_while_the_store_is_asked_are_not_lost(
    api, monkeypatch, commits, store_calls
):
    monkeypatch.setattr("ctxstream.engine.live.top_k._MAX_BACKLOG_PASSAGES", 8)
    following = await Following.start(api, q="walrus")
    await following.commit()

    async def commit():
        for _ in range(commits):
            await following.commit()

    following.while_ranking = commit
    await following.top_k.ranked()

    await following.assert_exact()
    assert following.store_calls == store_calls


@pytest.mark.parametrize("seed", range(5))
async def test_the_rolling_top_k_equals_a_fresh_search_after_any_commits_and_resets(api, seed):
    dice = random.Random(seed)
    query = dice.choice(["walrus seal", "+walrus ice", "walrus -tusk", '"sea ice" seal', "se*"])
    following = await Following.start(api, q=query, k=3)

    for _ in range(25):  # fewer passages than the pool holds, which makes it exact
        await following.commit(" ".join(dice.choices(WORDS, k=dice.randint(1, 6))))
        if dice.random() < 0.1:
            following.top_k.reset()
        if dice.random() < 0.3:
            await following.assert_exact()
    await following.assert_exact()


@pytest.mark.parametrize("seed", range(5))
async def test_every_watch_ends_on_the_exact_ranking_however_it_reads(api, seed):
    dice = random.Random(seed)
    search = await api.engine.searches.prepare(["s"], SearchOptions(q="walrus seal", k=3))
    latest = {}

    async def read(mailbox):
        event = await mailbox.get()
        if event.name == "ranking":
            latest[mailbox] = event.fields
        return event

    with ExitStack() as watches:
        for step in range(20):
            if step == 0 or dice.random() < 0.2:
                latest[mailbox := Mailbox()] = None
                watches.enter_context(api.engine.watches.follow(search, mailbox, "watch"))
            texts = [" ".join(dice.choices(WORDS, k=3)) for _ in range(dice.randint(1, 30))]
            chunks = [chunk(n, text) for n, text in enumerate(texts)]
            chunks[-1]["is_last"] = dice.random() < 0.5
            await api.post(chunks, dice.choice("ab"), replace=True)
            for mailbox in latest:
                while dice.random() < 0.5 and mailbox.has_unread_ranking:
                    await read(mailbox)

        await api.fill(["walrus"], "last")
        async with asyncio.timeout(PATIENCE_S):
            for mailbox in latest:
                while (await read(mailbox)).fields.get("document") != "last":
                    pass

    exact = await api.engine.searches.run(search)
    assert all(ranking == exact for ranking in latest.values())


async def test_receipts_that_pile_up_do_not_wait_for_the_rankers_turn(api):
    async with api.watch("walrus") as events:
        await events.next("ranking")
        async with api.engine.watches._turns._small.one_at_a_time:  # as other queries would
            for n in range(MAX_EVENTS // 4):
                await api.fill(["walrus"], f"d{n}")

            assert (await events.next("receipt"))["document"] == "d0"


async def test_large_rankings_take_turns_apart_from_small_ones(api):
    async with api.watch("walrus") as small, api.watch("walrus", k=1000) as large:
        await small.next("ranking")
        await large.next("ranking")
        async with api.engine.watches._turns._large.one_at_a_time:  # as another large one would
            await api.fill(["walrus"])
            assert (await small.next("ranking"))["hits"]
            waiting = asyncio.create_task(large.next("ranking"))
            await asyncio.wait([waiting], timeout=0.2)
            assert not waiting.done()

        assert (await waiting)["hits"]


async def test_no_ranker_runs_in_the_writers_task(api, monkeypatch):
    tasks = set()

    def noting_task(method):
        def call(*arguments):
            tasks.add((method.__name__, asyncio.current_task()))
            method(*arguments)

        return call

    for method in (Ranker.add, Ranker.invalidate, Ranker.make_final):
        monkeypatch.setattr(Ranker, method.__name__, noting_task(method))

    async with api.watch("walrus") as events:
        await api.fill(["walrus"])
        await api.put("walrus")
        await api.request("DELETE", "/v1/sessions/s/documents/doc")
        await events.next("ranking", final=True, matches=0)

    assert {name for name, _ in tasks} == {"add", "invalidate", "make_final"}
    assert api.engine.writer._task not in {task for _, task in tasks}


async def test_a_final_ranking_that_failed_is_still_final_when_it_is_retried(api, monkeypatch):
    present, failures = api.engine.searches.present, [Unavailable("store_down", "Not now.")]

    async def fail_once_when_final(search, ranked, is_final):
        if is_final and failures:
            raise failures.pop()
        return await present(search, ranked, is_final)

    monkeypatch.setattr(api.engine.searches, "present", fail_once_when_final)
    async with api.watch("walrus") as events:
        await events.next("ranking")
        await api.fill(["walrus"])

        assert (await events.next("error"))["error"]["code"] == "store_down"
        assert (await events.next("ranking", matches=1))["final"]


async def test_a_stopping_server_waits_for_a_final_ranking_that_is_under_way(api, monkeypatch):
    present, has_begun = api.engine.searches.present, asyncio.Event()

    async def slow_when_final(search, ranked, is_final):
        if is_final:
            has_begun.set()
            await asyncio.sleep(0.2)
        return await present(search, ranked, is_final)

    monkeypatch.setattr(api.engine.searches, "present", slow_when_final)
    async with api.watch("walrus") as events:
        await events.next("ranking")
        await api.fill(["walrus"])
        await has_begun.wait()
        await api.engine.drain()
        *_, ranking, receipt, error = await events.rest()

    assert (ranking["final"], ranking["matches"]) == (True, 1)
    assert (receipt["state"], error["error"]["code"]) == ("complete", "shutting_down")
