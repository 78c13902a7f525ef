"""Any front end serves any request."""

import asyncio
import json
from copy import copy
from functools import partial

import pytest

from ctxstream.store.opensearch import holes, remote_changes
from tests.api_calls import Api, chunk, eventually, ids, lines
from tests.designs import node
from tests.process import ServerProcess
from tests.stores import DOC


@pytest.fixture
async def one(serve):
    return await serve()


@pytest.fixture
async def two(serve):
    return await serve()


async def test_front_ends_may_start_together_on_a_new_prefix(serve):
    one, two = await asyncio.gather(serve(), serve())

    await one.fill(["walrus"])

    assert await two.snippets("walrus") == ["walrus"]


async def test_chunks_sent_to_both_at_once_go_in_exactly_once(one, two):
    chunks = [chunk(n, f"walrus {n}", is_last=n == 23) for n in range(24)]

    async def send(api, some):
        return [(await api.post([each])).ok["accepted"] for each in some]

    shares = (chunks, chunks[::-1], chunks[5:])
    accepted = await asyncio.gather(*map(send, (one, two, two), shares))

    assert sum(map(sum, accepted)) == 24
    ranking = await two.search("walrus", k=100)
    assert (sorted(ids(ranking)), ranking["complete"]) == (list(range(24)), True)
    assert await one.search("walrus", k=100) == ranking


async def test_of_rival_data_for_a_chunk_only_the_accepted_is_found(one, two):
    accepted = []
    for n in range(6):
        texts = [f"walrus {n} first", f"walrus {n} second"]
        replies = await asyncio.gather(
            *(a.post([chunk(n, t)]) for a, t in zip((one, two), texts, strict=True))
        )
        assert sorted(reply.status for reply in replies) == [200, 422]
        accepted.append(texts[replies[1].status == 200])

    assert await one.snippets("walrus") == accepted


async def test_pieces_sent_to_both_at_once_make_one_file(one, two):
    text = "".join(f"line {n} of the walrus\n" for n in range(3000))
    pieces = [chunk(n, text[n * 5000 : n * 5000 + 5000], is_last=n == 15) for n in range(16)]
    await one.post(pieces[:1], format="text")

    async def state_after(api, piece):
        reply = await api.post([piece])
        if reply.status == 503:  # the other front end was first, and the piece is to be sent again
            assert reply.error == (503, "out_of_step")
            return None
        return reply.ok["state"]

    async def send(api, some):
        return [await eventually(partial(state_after, api, each)) for each in some]

    states = await asyncio.gather(send(one, pieces[1::2]), send(two, pieces[2::2]))

    assert "complete" in (states[0][-1], states[1][-1])
    assert await two.parts(max_chars=10**6) == [text.rstrip()]
    assert await one.problems() == []


async def test_each_replaces_the_others_draft(one, two):
    for number, api in enumerate([one, two, one, two]):
        await api.post([chunk(number, f"walrus{number}x\n")], format="text")
        await eventually(lambda number=number: one.snippets(f"walrus{number}x"))
        assert (await two.get()).ok["passages"] == 1

    await one.finish()

    assert await two.parts() == ["walrus0x\nwalrus1x\nwalrus2x\nwalrus3x"]
    assert await one.problems() == []


async def test_node_changes_through_both_at_once_all_land(one, two):
    await one.put(json.dumps(node("1:1", "List", "FRAME")), format="figma")
    rows = [node(f"2:{n}", f"Row {n}", "FRAME") for n in range(6)]
    async with two.watch("row") as events:
        await asyncio.gather(
            *((one, two)[n % 2].put_node(r["id"], r, parent_id="1:1") for n, r in enumerate(rows))
        )
        await one.delete_node("2:0")
        await events.next("ranking", lambda event: len(event["hits"]) == event["passages"] - 1 == 5)

    assert await two.parts(depth=0) == ['1:1 frame "List"; +5 layers']


async def test_old_holes_are_cleared_and_their_digests_stay(one, monkeypatch):
    chunks = [chunk(n, f"old {n}", node_id=f"n{n}", is_last=n == 2) for n in range(3)]
    await one.post(chunks)
    await one.put_node("n0", {"content": "older"})
    await one.put_node("n0", {"content": "new"})
    monkeypatch.setattr(holes, "MAX_IN_FLIGHT_US", 1)

    await one.delete_node("n2")

    [document] = (await one.engine.store.documents([DOC])).values()
    assert [hole.end - hole.first for hole in document.revision.holes] == [1]
    assert await one.snippets("old older new") == ["new", "old 1"]
    assert (await one.post(chunks)).ok["duplicates"] == 3
    assert await one.problems() == []


async def test_a_file_is_resumed_through_the_other(one, two):
    data = b"first walrus\nsecond walrus\n"
    async with one.open_put("a.log", live=True) as upload:
        await upload.send(data[:16])
        await upload.events.next("ack", passages=1)
    offset = (await two.until("a.log", state="partial"))["resume_offset"]

    assert (await two.patch(offset, data[offset:], "a.log")).ok["state"] == "complete"
    assert sorted(await one.snippets("walrus")) == ["first walrus", "second walrus"]


async def test_an_upload_that_the_other_took_over_adds_nothing_more(one, two):
    async with one.open_put("a.log", live=True) as upload:
        await upload.send(b"first walrus\n")
        offset = (await upload.events.next("ack", passages=1))["resume_offset"]
        assert (await two.patch(offset, b"second walrus\nthird walrus\n", "a.log")).ok
        await upload.send(b"second walrus\n")
        assert (await upload.events.next("error"))["error"]["code"] == "superseded"

    assert " ".join(await one.snippets("walrus")).count("second") == 1
    assert (await one.request("POST", "/v1/admin/check")).ok["ok"]


async def test_a_replacement_begun_on_one_swaps_in_from_the_other(one, two):
    await one.fill(["old walrus"])
    generation = (await two.post([chunk(0, "new walrus")], replace=True)).ok["generation"]
    assert await one.snippets("walrus") == ["old walrus"]

    await one.post([chunk(1, "last walrus", is_last=True)], generation=generation)

    assert await two.snippets("walrus") == ["new walrus", "last walrus"]


async def test_references_cursors_and_passage_ids_hold_on_the_other(one, two):
    await one.fill(["walrus tusk", "walrus pup", "seal tusk"])
    first = await one.search("walrus", k=1)

    assert await two.snippets("tusk", context_ref=first["context_ref"]) == ["walrus tusk"]
    assert await two.snippets("walrus", cursor=first["next_cursor"]) == ["walrus pup"]
    read = await two.request("GET", f"/v1/sessions/s/passages/{first['hits'][0]['passage_id']}")
    assert read.ok["passages"][0]["content"] == "walrus tusk"


async def test_an_ending_in_the_middle_of_a_poll_is_reported_once(one, two, monkeypatch):
    read_documents, polled = remote_changes.read_documents, []

    async def after_the_end(cluster, names):
        monkeypatch.undo()
        await one.post([chunk(1, "walrus", is_last=True)])
        return await read_documents(cluster, names)

    await one.post([chunk(0, "a walrus")])
    monkeypatch.setattr(remote_changes, "read_documents", after_the_end)
    changes = copy(two.engine.store._remote_changes)  # the front end goes on polling with its own
    for _ in range(3):
        polled += (await changes.poll({"s": 0})).get("s", [])

    assert [each.newest.state for each in polled] == ["complete"]


async def test_a_watch_follows_what_the_other_does(one, two):
    await one.fill(["seal"], "earlier")
    async with two.watch("walrus") as events:
        await events.next("ranking")
        await one.post([chunk(0, "a walrus")])
        await events.next("ranking", matches=1)
        await one.post([chunk(1, "walrus", is_last=True)])
        await events.next("ranking", matches=2, final=True)
        await events.next("receipt")
        await two.fill(["own walrus"], "own")
        await events.next("receipt")
        await one.delete()
        await events.next("ranking", matches=1)
        await one.request("DELETE", "/v1/sessions/s")
        await events.next("ranking", matches=0)

    assert [e["document"] for e in events.seen if e["event"] == "receipt"] == ["doc", "own"]


async def test_a_document_times_out_after_its_front_end_has_died(serve, db, http, tmp_path):
    survivor = await serve(stream={"idle_timeout_s": 0.3})
    doomed = ServerProcess(tmp_path, db=db, stream={"idle_timeout_s": 600}).start()
    try:
        async with (
            survivor.watch("walrus") as events,
            Api(doomed.url, http).open_chunks(live=True) as upload,
        ):
            await upload.send(lines([chunk(0, "walrus")]))
            await upload.events.next("ack")
            doomed.kill()
            await events.next("receipt", state="partial", reason="timeout", chunks=1)
    finally:
        doomed.kill()


@pytest.mark.parametrize("path", ["/v1/sessions/s", "/v1/sessions/s/documents/doc"])
async def test_a_late_retry_does_not_revive_what_the_other_deleted(one, two, path):
    generation = (await one.post([chunk(0, "walrus")])).ok["generation"]
    assert (await two.request("DELETE", path)).status == 204

    late = await one.post([chunk(0, "walrus"), chunk(1, "seal")], generation=generation)

    assert late.error == (409, "stale_generation")
    assert (await two.get()).status == 404


async def test_an_unreachable_cluster_is_a_503_until_it_is_back(serve, relay):
    api = await serve(store={"db": relay.db}, opensearch={"retry_s": 0.3})
    await api.post([chunk(0, "walrus")])
    relay.is_down = True

    for reply in (
        await api.request("GET", "/healthz"),
        await api.request("GET", "/v1/sessions/s/search", q="walrus"),
        await api.post([chunk(1, "seal")]),
    ):
        assert reply.error == (503, "store_unavailable")
        assert "Retry-After" in reply.headers

    relay.is_down = False

    async def is_healthy():
        return (await api.request("GET", "/healthz")).status == 200

    await eventually(is_healthy)
    assert (await api.post([chunk(1, "seal")])).ok["chunks"] == 2


async def test_backup_says_what_to_use_instead(one):
    reply = await one.request("POST", "/v1/admin/backup")

    assert reply.error == (409, "use_snapshots")
