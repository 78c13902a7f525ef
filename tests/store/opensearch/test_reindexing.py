"""Serving while the passages get another analyzer's terms."""

import asyncio
from contextlib import asynccontextmanager, contextmanager

import pytest
from aiohttp import web

from ctxstream.model.document import Address
from ctxstream.store.opensearch import about, reindexing, rows, store
from ctxstream.text.analysis import ANALYZER_VERSION
from tests.api_calls import eventually
from tests.cluster import ask, prefix_of
from tests.store.opensearch.relay import is_row_write
from tests.stores import add, delete, found, opened, rank, tidy

WALRUSES = [f"walrus {n}" for n in range(7)]
OTHER = Address("t", "doc")


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(reindexing, "_ROWS_A_STEP", 2)
    monkeypatch.setattr(reindexing, "_PAUSE_S", 0.02)


@contextmanager
def analyzer(version):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(about, "ANALYZER_VERSION", version)
        patch.setattr(rows, "ANALYZER_VERSION", version)
        yield


def edit_passages(db, script):
    body = {"script": script, "query": {"exists": {"field": "arrived_us"}}}
    ask("POST", f"/{prefix_of(db)}-passages/_update_by_query?refresh=true", body)


@asynccontextmanager
async def earlier_release(db):
    """A store whose analyzer takes every passage for the one word "old"."""
    with analyzer("earlier"):
        async with opened(db) as earlier:
            yield earlier
    edit_passages(db, "ctx._source.content_terms = ' old'; ctx._source.content_length = 1")


@pytest.fixture
async def outdated(db):
    async with earlier_release(db) as earlier:
        await add(earlier, [*WALRUSES, []])
        await add(earlier, ["walrus a", "walrus b", "walrus c"], OTHER)


def hold(relay, matches=is_row_write):
    """Keeps back the next such request. Gives an event for its arrival, and one that frees it."""
    has_come, may_go = asyncio.Event(), asyncio.Event()

    async def handle(body, send):
        has_come.set()
        await may_go.wait()
        return await send(body)

    relay.once(matches, handle)
    return has_come, may_go


async def refuse(body, send):
    return web.json_response({}, status=400)


def stored_analyzer(db):
    (index,) = ask("GET", f"/{prefix_of(db)}-passages/_mapping").values()
    return index["mappings"]["_meta"]["ctxstream"]["analyzer"]


async def until_reindexed(db, version=ANALYZER_VERSION):
    async def probe():
        return stored_analyzer(db) == version

    await eventually(probe)


async def test_a_front_end_serves_and_counts_what_is_left_while_it_reindexes(outdated, relay, db):
    has_come, may_go = hold(relay)
    async with opened(relay.db) as ours:
        await has_come.wait()
        await add(ours, ["walrus new"])

        assert [await ours.unindexed(each) for each in ("s", "t", "none", None)] == [7, 3, 0, 10]
        assert await found(ours, "walrus") == [*WALRUSES, "walrus new"]
        assert await found(ours, "old") == []
        assert await found(ours) == [*WALRUSES, "walrus new"]

        may_go.set()
        await until_reindexed(db)
        assert [await ours.unindexed(each) for each in ("s", "t", None)] == [0, 0, 0]
        await add(ours, [*WALRUSES, "walrus new"], Address("fresh", "doc"))
        reindexed, fresh = await rank(ours, "walrus"), await rank(ours, "walrus", ("fresh",))
        assert reindexed.statistics == fresh.statistics
        assert [hit.score for hit in reindexed.hits] == [hit.score for hit in fresh.hits]
        assert await ours.check() == {"ok": True, "passages": 19, "problems": []}


async def test_counting_asks_nothing_of_the_cluster_in_the_usual_state(relay):
    async with opened(relay.db) as ours:
        await add(ours, ["walrus"])
        relay.urls.clear()

        assert (await ours.unindexed(), await ours.unindexed("s")) == (0, 0)
        assert relay.urls == []


async def test_a_large_session_that_is_searched_goes_next(db, relay):
    async with earlier_release(db) as earlier:
        for session in "abcdes":
            await add(earlier, WALRUSES, Address(session, "doc"))
    has_come, may_go = hold(relay)
    async with opened(relay.db) as ours:
        await has_come.wait()
        await found(ours, "walrus")
        another_has_come, another_may_go = hold(
            relay, lambda path, body: is_row_write(path, body) and b'"routing":"s"' not in body
        )
        may_go.set()
        await another_has_come.wait()

        assert await ours.unindexed("s") == 0
        another_may_go.set()


async def test_a_step_that_fails_is_repeated(outdated, relay, db):
    relay.once(is_row_write, refuse)
    relay.once(lambda path, body: ANALYZER_VERSION.encode() in body, refuse)

    async with opened(relay.db) as ours:
        await until_reindexed(db)
        assert await found(ours, "walrus") == WALRUSES


async def stop_after_one_step(relay):
    async def send_on(body, send):
        return await send(body)

    async def hang_up(body, send):
        relay.is_down = True
        has_come.set()

    has_come = asyncio.Event()
    relay.once(is_row_write, send_on)
    relay.once(is_row_write, hang_up)
    async with opened(relay.db):
        await has_come.wait()
    relay.is_down = False


async def test_the_next_start_goes_on_where_one_stopped(outdated, relay, db):
    await stop_after_one_step(relay)
    has_come, may_go = hold(relay)

    async with opened(relay.db) as ours:
        await has_come.wait()
        assert await ours.unindexed() == 8
        may_go.set()
        await until_reindexed(db)
        assert await found(ours, "walrus") == WALRUSES


async def test_going_back_to_the_earlier_analyzer_undoes_a_part(outdated, relay, db):
    await stop_after_one_step(relay)
    has_come, may_go = hold(relay)

    with analyzer("earlier"):
        async with opened(relay.db) as earlier:
            await has_come.wait()
            assert await earlier.unindexed() == 2
            may_go.set()
            await until_reindexed(db, "earlier")


async def test_rows_that_name_no_analyzer_are_reindexed_only_if_it_has_changed(db):
    async with opened(db) as ours:
        await add(ours, WALRUSES)
    edit_passages(db, f"ctx._source.tags.removeIf(tag -> tag == '{rows.analyzer_tag()}')")
    async with opened(db) as ours:
        assert (await ours.unindexed(), await found(ours, "walrus")) == (0, WALRUSES)

    edit_passages(db, "ctx._source.content_terms = ' old'")
    with analyzer("later"):
        async with opened(db) as later:
            await until_reindexed(db, "later")
            assert await found(later, "walrus") == WALRUSES


async def test_several_front_ends_change_each_row_once(outdated, db):
    def versions():
        hits = ask("GET", f"/{prefix_of(db)}-passages/_search?q=arrived_us:*&version=true")
        return {hit["_id"]: hit["_version"] for hit in hits["hits"]["hits"]}

    async def serve():
        async with opened(db) as front_end:
            await until_reindexed(db)
            assert await found(front_end, "walrus") == WALRUSES

    before = versions()
    await asyncio.gather(serve(), serve(), serve())

    assert versions() == {id: version + 1 for id, version in before.items()}


@pytest.fixture
def an_hour_later(monkeypatch):
    then_us = store.now_us() + 3700 * 10**6
    monkeypatch.setattr(store, "now_us", lambda: then_us)


def stored_passages(db):
    return ask("GET", f"/{prefix_of(db)}-passages/_count?q=arrived_us:*")["count"]


async def test_a_step_does_not_bring_back_cleared_rows(outdated, relay, db, an_hour_later):
    has_come, may_go = hold(relay)
    async with opened(relay.db) as ours:
        await has_come.wait()
        await delete(ours)
        await ours.delete_session("t")
        assert (await ours.unindexed("s"), await ours.unindexed("t")) == (0, 0)
        await tidy(ours)

        may_go.set()
        await until_reindexed(db)

    assert stored_passages(db) == 0


async def test_garbage_that_is_reindexed_as_it_is_cleared_still_goes(
    outdated, relay, db, an_hour_later
):
    async def after_the_reindexing(body, send):
        may_go.set()
        await until_reindexed(db)
        return await send(body)

    has_come, may_go = hold(relay)
    async with opened(relay.db) as ours:
        await has_come.wait()
        await delete(ours)
        relay.once(lambda path, body: body.startswith(b'{"delete"'), after_the_reindexing)
        await tidy(ours)

    assert stored_passages(db) == 3
