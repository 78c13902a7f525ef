"""Silence, dropped connections and restarts."""

import asyncio

import pytest

from tests.api_calls import chunk, ids, lines

QUICK = {"idle_timeout_s": 0.3}


async def test_silence_makes_a_document_partial_and_more_data_reopens_it(serve):
    api = await serve(stream=QUICK)
    await api.post([chunk(0, "a")])
    await api.until(state="partial", reason="timeout")

    assert (await api.post([chunk(1, "b")])).ok["state"] == "open"
    assert (await api.post([chunk(2, "c", is_last=True)])).ok["state"] == "complete"


async def test_is_last_over_a_gap_ends_as_partial(serve):
    api = await serve(stream=QUICK)
    await api.post([chunk(1, "walrus", is_last=True)])

    assert (await api.until(state="partial"))["missing"] == [[0, 0]]
    assert (await api.search("walrus"))["complete"] is False


async def test_a_timeout_finalizes_and_leaves_the_connection_open(serve):
    api = await serve(stream=QUICK)
    async with api.open_chunks(live=True, q="walrus") as upload:
        await upload.send(lines([chunk(0, "a walrus")]))
        assert ids(await upload.events.next("ranking", final=True)) == [0]
        await upload.events.next("receipt", state="partial", reason="timeout")

        await upload.send(lines([chunk(1, "walrus walrus", is_last=True)]))
        await upload.end()
        *_, last = await upload.events.rest()

    assert (last["event"], last["state"], ids(last["ranking"])) == ("receipt", "complete", [1, 0])


async def test_a_chunk_that_trickles_in_is_not_silence(serve):
    api = await serve(stream={"idle_timeout_s": 0.6})
    async with api.open_chunks(live=True) as upload:
        await upload.send(lines([chunk(0, "a")]))
        for byte in lines([chunk(1, "b", is_last=True)]):
            await upload.send(bytes([byte]))
            await asyncio.sleep(0.04)
        assert (await upload.events.next("receipt"))["state"] == "complete"


async def test_waiting_for_the_writer_is_not_silence(serve, monkeypatch):
    api = await serve(stream={"idle_timeout_s": 0.2, "max_pending_bytes": 1})
    store = api.engine.store
    commit = store.commit

    async def slow_commit(changes):
        lost = await commit(changes)
        await asyncio.sleep(0.7)  # its record shows meanwhile, old enough to look abandoned
        return lost

    monkeypatch.setattr(store, "commit", slow_commit)
    async with api.open_put(live=True) as upload:
        await upload.send(b"some words\n" * 20_000)
        await upload.end()
        assert (await upload.events.next("receipt"))["state"] == "complete"


async def test_what_came_before_a_dropped_connection_is_kept(api):
    async with api.open_chunks() as upload:
        await upload.send(lines([chunk(0, "a"), chunk(1, "b")]) + b'{"chunk_id": 2, "con')
        upload.drop()

    assert (await api.until(state="partial", reason="disconnect"))["chunks"] == 2


async def test_a_whole_request_is_written_though_its_client_leaves(api):
    async with api.open_put() as upload:
        await upload.send(b"some words")
        await upload.end()
        upload.drop()

    assert (await api.until(state="complete"))["passages"] == 1


async def test_one_dropped_connection_does_not_end_what_another_still_writes(api):
    async with api.open_chunks(live=True) as first, api.open_chunks(live=True) as second:
        for n, upload in enumerate([first, second]):
            await upload.send(lines([chunk(n, "x")]))
            await upload.events.next("ack")
        first.drop()
        await api.until_metric("uploads", 1)
        assert (await api.get()).ok["state"] == "open"

        second.drop()
        await api.until(state="partial", reason="disconnect")


async def test_an_open_document_is_partial_after_a_restart_and_can_go_on(serving):
    async with serving(stream=QUICK) as api:
        before = (await api.post([chunk(0, "walrus")])).ok
    async with serving(stream=QUICK) as api:
        await api.until(state="partial", generation=before["generation"])
        receipt = (await api.post([chunk(0, "walrus"), chunk(1, "b", is_last=True)])).ok

        assert (receipt["state"], receipt["duplicates"]) == ("complete", 1)
        assert ids(await api.search("walrus")) == [0]


async def test_reindexing_on_finish_changes_no_answer(serve):
    api = await serve(stream={"reindex_on_finish": True})
    async with api.open_chunks(live=True, q="walrus") as upload:
        await upload.send(lines([chunk(0, "a walrus"), chunk(1, "a seal")]))
        rolling = await upload.events.next("ranking")
        await upload.send(lines([{"chunk_id": 2, "is_last": True}]))
        receipt = await upload.events.next("receipt")

    (hit,) = rolling["hits"]
    assert receipt["ranking"]["hits"] == [hit | {"score": pytest.approx(hit["score"])}]
    assert (await api.request("POST", "/v1/admin/check")).ok["ok"]
