"""What a search sees when commits race, break off, or arrive twice."""

import orjson
import pytest
from aiohttp import web

from ctxstream.errors import DiskFull, Unavailable
from ctxstream.model.document import Address
from ctxstream.model.passage import Passage, PassageId
from tests.cluster import CLUSTER, ask, prefix_of
from tests.store.opensearch.relay import is_record_write, is_row_write
from tests.stores import DOC, add, adding, delete, found, opened, rank, tidy

HOUR_S = 3601


@pytest.fixture
async def ours(relay):
    async with opened(relay.db, retry_s=2) as store:
        yield store


@pytest.fixture
async def theirs(db):
    async with opened(db) as store:
        yield store


@pytest.fixture
def tidy_after(monkeypatch, theirs, db):
    """Tidies as if that many seconds had passed, and gives the text that is then stored."""
    from ctxstream.store.opensearch import store

    async def tidy_after(seconds):
        then_us = store.now_us() + seconds * 10**6
        with monkeypatch.context() as patch:
            patch.setattr(store, "now_us", lambda: then_us)
            await tidy(theirs)
        return sorted(row["content"] for row in rows(db, "passages") if "content" in row)

    return tidy_after


def rows(db, index):
    hits = ask("GET", f"/{prefix_of(db)}-{index}/_search?size=10000")["hits"]["hits"]
    return [hit["_source"] for hit in hits]


async def crash_before_the_record(relay, store, change):
    async def refuse(body, send):
        return web.json_response({}, status=500)

    relay.once(is_record_write, refuse)
    with pytest.raises(Unavailable):
        await store.commit([change])


@pytest.mark.parametrize("other_documents", [0, 20])
async def test_a_crash_between_the_two_writes_shows_nothing_and_a_retry_heals_it(
    relay, ours, theirs, tidy_after, other_documents
):
    for n in range(other_documents):
        await add(theirs, [[]], Address("s", str(n)))
    key = (await add(ours, ["cat 0"])).key
    before = await rank(theirs, "cat")

    await crash_before_the_record(relay, ours, await adding(ours, ["cat lost", "cat lost too"]))

    assert await rank(theirs, "cat") == before
    assert await theirs.around("s", PassageId(key, 1), 0, 0) == []
    assert await theirs.digests("s", key, [1]) == {}
    await add(ours, [["cat 1", "cut otherwise"]])
    assert await found(theirs) == ["cat 0", "cat 1", "cut otherwise"]
    assert (await theirs.check())["ok"]
    assert "cat lost" in await tidy_after(60)
    assert await tidy_after(HOUR_S) == ["cat 0", "cat 1", "cut otherwise"]


async def test_a_commit_in_many_requests_is_searchable_whole_or_not_at_all(
    relay, ours, theirs, monkeypatch
):
    async def refuse(body, send):
        return web.json_response({}, status=500)

    monkeypatch.setattr("ctxstream.store.opensearch.cluster._LOADING_BULK_BYTES", 1)
    texts = [f"cat {n}" for n in range(8)]
    relay.once(lambda path, body: b"lost 5" in body, refuse)
    with pytest.raises(Unavailable):
        await add(ours, [f"lost {n}" for n in range(8)])
    assert await found(theirs) == []

    await add(ours, texts)

    assert await found(theirs) == texts
    assert (await theirs.check())["ok"]


async def test_the_loser_of_a_race_leaves_no_trace_and_holds_up_no_other(ours, theirs, tidy_after):
    key = (await add(ours, ["zero"])).key
    losing = await adding(ours, ["our one", "our two", "our three"])
    await add(theirs, ["their one"])

    assert await ours.commit([losing, await adding(ours, ["x"], Address("t", "x"))]) == {DOC}

    assert await found(ours) == ["zero", "their one"]
    assert await ours.digests("s", key, [1, 2]) == {1: hash("their one")}
    await add(ours, ["two"])
    assert await found(theirs) == ["zero", "their one", "two"]
    assert await tidy_after(HOUR_S) == ["their one", "two", "x", "zero"]


async def test_only_one_of_two_first_writes_makes_the_document(relay, ours, theirs):
    async def overtake(body, send):
        await add(theirs, ["theirs"])
        return await send(body)

    relay.once(is_record_write, overtake)

    assert await ours.commit([await adding(ours, ["ours"])]) == {DOC}
    assert await found(ours) == ["theirs"]


@pytest.mark.parametrize("whole_session", [False, True])
async def test_a_write_that_comes_after_a_delete_is_unseen_and_cleared(
    ours, theirs, tidy_after, db, whole_session
):
    await add(ours, ["early"])
    late = await adding(ours, ["late"])
    await (theirs.delete_session("s") if whole_session else delete(theirs))
    assert await tidy_after(60) == []

    assert await ours.commit([late]) == {DOC}

    assert await found(theirs) == []
    assert await tidy_after(HOUR_S) == []
    assert rows(db, "passages") == []
    assert [row["kind"] for row in rows(db, "records")] == ([] if whole_session else ["session"])
    await add(ours, ["anew"])
    assert await found(theirs) == ["anew"]


async def test_a_replaced_version_is_cleared_soon_and_in_steps(ours, tidy_after):
    await add(ours, ["old"] * 2500, state="complete")
    await add(ours, ["new"], start="pending", state="complete")

    assert len(await tidy_after(0)) == 2501  # a search may still be reading it
    assert await tidy_after(60) == ["new"]


async def test_a_drop_that_was_announced_and_never_committed_clears_nothing(
    relay, ours, tidy_after
):
    await add(ours, ["kept"])
    await crash_before_the_record(relay, ours, await adding(ours, ["never"], start="current"))

    await tidy_after(60)
    assert await tidy_after(HOUR_S) == await found(ours) == ["kept"]


@pytest.mark.parametrize("is_first", [True, False])
async def test_a_record_write_whose_reply_is_lost_counts_once(relay, ours, theirs, is_first):
    async def lose_the_reply(body, send):
        await send(body)
        await add(theirs, ["on top"])

    earlier = [] if is_first else ["earlier"]
    if earlier:
        await add(ours, earlier)
    relay.once(is_record_write, lose_the_reply)

    assert await ours.commit([await adding(ours, ["once"])]) == set()
    assert sorted(await found(theirs)) == [*earlier, "on top", "once"]


async def test_requests_that_land_long_after_their_retry_change_nothing(relay, ours, theirs):
    delayed = []

    async def delay(body, send):
        delayed.append((send, body))

    relay.once(is_record_write, delay)
    await add(ours, ["deleted"], Address("s", "gone"))
    await delete(theirs, Address("s", "gone"))
    await add(ours, ["zero"])
    losing = await adding(ours, ["lost"])
    await add(theirs, ["one"])
    relay.once(is_row_write, delay)
    assert await ours.commit([losing]) == {DOC}
    await add(ours, ["two"])

    for send, body in delayed:
        await send(body)

    assert await found(theirs) == ["zero", "one", "two"]


async def test_a_record_is_not_read_before_its_passages_are_searchable(relay, ours, theirs, http):
    async def without_a_refresh(body, send):
        async with http.post(
            f"http://{CLUSTER}/_bulk", data=body, headers={"Content-Type": "application/json"}
        ) as reply:
            answer = await reply.json()
        seen.append(((await theirs.documents([DOC]))[DOC].current.passages, await found(theirs)))
        return web.json_response(answer)

    seen = []
    await add(ours, ["one"])
    relay.once(is_record_write, without_a_refresh)
    await add(ours, ["two"])

    ((counted, searchable),) = seen
    assert counted <= len(searchable)


def failing_last_item(status, kind, reason=""):
    async def handle(body, send):
        reply = orjson.loads((await send(b"".join(body.splitlines(keepends=True)[:-2]))).body)
        failed = {"index": {"status": status, "error": {"type": kind, "reason": reason}}}
        return web.json_response({"items": [*reply["items"], failed]})

    return handle


@pytest.mark.parametrize(
    "failure", [(429, "rejected_execution_exception"), (500, "node_closed_exception")]
)
async def test_an_item_that_a_bulk_reply_turns_away_is_sent_again(relay, ours, failure):
    relay.once(is_row_write, failing_last_item(*failure))

    await add(ours, ["one", "two"])

    assert await found(ours) == ["one", "two"]


@pytest.mark.parametrize(
    ("failure", "error"),
    [
        ((400, "mapper_parsing_exception", "a secret"), Unavailable),
        ((429, "cluster_block_exception", "disk usage exceeded; a secret"), DiskFull),
    ],
)
async def test_an_item_that_fails_for_good_fails_the_commit(relay, ours, failure, error):
    relay.once(is_row_write, failing_last_item(*failure))

    with pytest.raises(error) as caught:
        await add(ours, ["one", "two"])

    assert "secret" not in caught.value.message
    assert await found(ours) == []


async def test_an_answer_from_only_some_shards_is_not_passed_on(relay, ours):
    async def partial(body, send):
        reply = orjson.loads((await send(body)).body)
        reply["hits"]["hits"], reply["_shards"]["successful"] = [], 0
        return web.json_response(reply)

    await add(ours, ["cat"])
    relay.once(lambda path, body: b"script_score" in body, partial)

    assert await found(ours, "cat") == ["cat"]


async def test_meta_adds_no_field_to_the_mapping(ours, db):
    mapping = ask("GET", f"/{prefix_of(db)}-passages/_mapping")

    await add(ours, [Passage("a", meta={f"key{n}": n for n in range(3000)})])

    assert await found(ours, meta={"key2999": 2999}) == ["a"]
    assert ask("GET", f"/{prefix_of(db)}-passages/_mapping") == mapping


async def test_check_finds_a_lost_passage(ours, db):
    await add(ours, ["one", "two"])
    query = {"query": {"term": {"place": 1}}}
    ask("POST", f"/{prefix_of(db)}-passages/_delete_by_query?refresh=true", query)

    assert "s/doc counts 2 passages and has 1." in (await ours.check())["problems"]
