"""Commands on a session's socket and on a document's."""

import asyncio
import json

import aiohttp
import pytest

from tests.api_calls import chunk, ids
from tests.designs import file_of, node

DESIGN = json.dumps(file_of(node("1:1", "Checkout", "FRAME", node("1:2", "Walrus", "FRAME"))))


def watch(watch_id, q, **options):
    return {"op": "watch", "id": watch_id, "q": q, **options}


async def ask(socket, events, **command):
    await socket.send_json({"id": "asked", **command})
    return await events.next(id="asked")


@pytest.fixture(params=["session", "document"])
def either_socket(request):
    return lambda api: api.session_socket() if request.param == "session" else api.websocket("new")


@pytest.mark.parametrize(
    "options", [{}, {"k": 1}, {"by": "line"}, {"by": "pattern"}, {"document": "d*", "max_chars": 9}]
)
async def test_a_changed_query_ranks_as_a_search_does(api, either_socket, options):
    await api.fill(["walrus tusk", "penguin", "walrus", "a penguin and a walrus"])
    async with either_socket(api) as (socket, events):
        for line, q in enumerate(["walrus", "penguin", "penguin", "tusk"], 1):
            await socket.send_json(watch("box", q, **options))
            ranking = await events.next()

            expected = await api.search(q, **options)
            assert (ranking["id"], ranking["line"], ranking["final"]) == ("box", line, True)
            assert (ranking["hits"], ranking["matches"]) == (expected["hits"], expected["matches"])
        assert await api.metric("watchers") == 1
    await api.until_metric("rankers", 0)


async def test_each_watch_follows_until_it_is_ended(api):
    async with api.session_socket() as (socket, events):
        await socket.send_json(watch(1, "walrus"))
        await socket.send_json(watch("1", "penguin"))
        await events.next("ranking", id="1")
        await api.fill(["walrus", "penguin"])
        await events.next("receipt", id=1, document="doc")
        assert await ask(socket, events, op="unwatch") == {"event": "done", "id": "asked"}
        await socket.send_json({"op": "unwatch", "id": 1})
        await events.next("done", id=1)
        so_far = len(events.seen)

        await api.fill(["walrus", "seal", "penguin"], replace=True)

        await events.next("ranking", lambda event: ids(event) == [2], final=True)
        assert {event["id"] for event in events.seen[so_far:]} == {"1"}


async def test_a_refused_change_leaves_the_old_query_running(api, either_socket):
    async with either_socket(api) as (socket, events):
        await socket.send_json(watch(1, "walrus"))
        await socket.send_json(watch(1, "penguin", cursor="nonsense"))
        assert (await events.next("error", id=1, line=2))["status"] == 400

        await api.fill(["penguin", "walrus"])

        assert ids(await events.next("ranking", id=1, line=1, final=True)) == [1]


async def test_a_follower_by_line_misses_none(api, either_socket):
    async with either_socket(api) as (socket, events):
        await socket.send_json(watch(1, "disk", by="line", order="newest", k=3))
        await events.next("ranking")
        await api.store("".join(f"disk {n}\n" for n in range(20)), "a.log")

        seen = []
        while len(seen) < 20:
            event = await events.next("ranking")
            seen += [hit["snippet"] for hit in reversed(event["hits"][: event["new_hits"]])]
        assert seen == [f"disk {n}" for n in range(20)]


async def test_on_an_uploads_socket_the_final_ranking_precedes_its_only_receipt(api):
    async with api.websocket() as (socket, events):
        await socket.send_json(chunk(0, "walrus", op="a field like any other"))
        await socket.send_json(watch(1, "walrus"))
        await socket.send_json(chunk(1, "walrus walrus", is_last=True))

        receipt = await events.next("receipt")
        last = [event for event in events.seen if event["event"] == "ranking"][-1]
        assert (receipt["accepted"], receipt["rejected"], "id" in receipt) == (2, [], False)
        assert (last["final"], sorted(ids(last))) == (True, [0, 1])
        assert (await ask(socket, events, op="ping"))["event"] == "pong"
        assert [event["event"] for event in events.seen].count("receipt") == 1


async def test_status_counts_this_sockets_chunks_and_other_connections(api):
    await api.post([chunk(0, "a"), chunk(3, "d")])
    async with api.websocket() as (socket, events):
        first = await ask(socket, events, op="status")
        await api.post([chunk(1, "b")])
        second = await ask(socket, events, op="status")
        await socket.send_json(chunk(2, "c"))
        third = await ask(socket, events, op="status")

    assert (first["event"], first["missing"]) == ("ack", [[1, 2]])
    assert [each["next_chunk_id"] for each in (first, second, third)] == [1, 2, 4]


async def test_status_of_pieces_waits_for_their_passages(api):
    async with api.websocket("a.json", format="auto") as (socket, events):
        await socket.send_json(chunk(0, DESIGN, is_last=True))

        assert (await ask(socket, events, op="status"))["state"] == "complete"


async def test_commands_alone_store_nothing(api):
    async with api.websocket() as (socket, events):
        assert (await ask(socket, events, op="status"))["next_chunk_id"] == 0

    assert (await api.get()).status == 404


@pytest.mark.parametrize("first_to_write", ["lost", "again"])
@pytest.mark.parametrize("exists", [False, True])
async def test_a_client_that_asks_first_never_starts_two_versions(api, exists, first_to_write):
    if exists:
        await api.store("old")
    async with api.websocket(replace=True, format="text") as lost:
        generation = (await ask(*lost, op="status"))["generation"]
        async with api.websocket(generation=generation, format="text") as again:
            for socket, events in (lost, again) if first_to_write == "lost" else (again, lost):
                await socket.send_json(chunk(0, "wal"))
                await events.next("ack")
            await again[0].send_json(chunk(1, "rus", is_last=True))
            receipt = await again[1].next("receipt", state="complete")

    assert receipt["generation"] == generation.partition("-")[0]
    assert await api.snippets("walrus old") == ["walrus"]


@pytest.mark.parametrize("came_as", ["file", "pieces"])
async def test_node_commands_do_what_the_routes_do(api, came_as):
    await api.store(DESIGN, "by-route.json")
    if came_as == "file":
        await api.store(DESIGN, "a.json")
    price = node("1:3", "Price 😀", "FRAME")
    await api.put_node("1:3", price, "by-route.json", parent_id="1:1")
    await api.delete_node("1:2", "by-route.json")
    options = {"format": "auto"} if came_as == "pieces" else {}

    async with api.websocket("a.json", **options) as (socket, events):
        if came_as == "pieces":
            await socket.send_json(chunk(0, DESIGN, is_last=True))
        await socket.send_json(watch("w", "price", document="a.json"))
        put = await ask(socket, events, op="put_node", node_id="1-3", node=price, parent_id="1:1")
        await events.next("ranking", lambda event: event["hits"], id="w")
        deleted = [await ask(socket, events, op="delete_node", node_id="1:2") for _ in range(2)]
        missing = await ask(socket, events, op="delete_node", node_id="9:9")
        stale = await ask(socket, events, op="delete_node", node_id="1:3", generation="0")

    assert [each["event"] for each in (put, *deleted)] == ["ack"] * 3
    assert put["passages"] - 1 == deleted[0]["passages"] == deleted[1]["passages"]
    assert (missing["status"], missing["error"]["code"]) == (404, "no_such_node")
    assert stale["error"]["code"] == "stale_generation"
    assert await api.parts("a.json") == await api.parts("by-route.json")


async def test_a_node_command_keeps_to_the_generation_in_the_url(api):
    generation = (await api.store(DESIGN, "a.json"))["generation"]
    async with api.websocket("a.json", generation=generation) as (socket, events):
        await api.store(DESIGN, "a.json")

        refused = await ask(socket, events, op="delete_node", node_id="1:2")

    assert refused["error"]["code"] == "stale_generation"
    assert await api.snippets("walrus")


async def test_a_socket_that_replaces_changes_no_node_of_the_old_version(api):
    await api.fill([{"content": "walrus", "node_id": "n"}])
    async with api.websocket(replace=True) as (socket, events):
        refused = await ask(socket, events, op="delete_node", node_id="n")

    assert refused["error"]["code"] == "unfinished_upload"
    assert await api.snippets("walrus") == ["walrus"]


async def test_a_node_of_chunks_changes_once_they_are_all_in(api):
    change = {"op": "put_node", "node_id": "n", "node": {"content": "penguin"}}
    async with api.websocket() as (socket, events):
        await socket.send_json(chunk(0, "walrus", node_id="n"))
        early = await ask(socket, events, **change)
        await socket.send_json({"chunk_id": 1, "is_last": True})
        later = await ask(socket, events, **change)

    assert (early["status"], later["event"]) == (409, "ack")
    assert await api.snippets("walrus penguin") == ["penguin"]


async def test_a_file_takes_no_chunks_on_a_socket(api):
    await api.store(DESIGN, "a.json")
    await api.store("text", "a.txt")

    async with api.websocket("a.json") as (socket, events):
        await socket.send_json(chunk(0, "penguin"))
        assert (await events.rest())[0]["error"]["code"] == "kind_mismatch"
    with pytest.raises(aiohttp.WSServerHandshakeError, match="409"):
        async with api.websocket("a.txt"):
            pass
    assert await api.snippets("penguin") == []


async def test_commands_do_not_hold_off_the_timeout(serve):
    api = await serve(stream={"idle_timeout_s": 0.3})
    async with api.websocket() as (socket, events), asyncio.timeout(20):
        await socket.send_json(chunk(0, "walrus"))

        while (status := await ask(socket, events, op="status"))["state"] == "open":
            await asyncio.sleep(0.02)

    assert status["reason"] == "timeout"
