"""Bad commands, a socket's limits, and how a socket ends."""

import asyncio
import json

import aiohttp
import pytest

from ctxstream.api.sockets.rate import CommandRate
from ctxstream.errors import Overloaded
from tests.api_calls import chunk, eventually

DEEP = json.loads('{"a":' * 220 + "1" + "}" * 220)


async def assert_open(socket, events):
    await socket.send_json({"op": "ping", "id": "still"})
    assert await events.next(id="still") == {"event": "pong", "id": "still"}


@pytest.mark.parametrize("kind", ["session_socket", "websocket"])
@pytest.mark.parametrize(
    ("command", "code", "says"),
    [
        ({"op": "dance"}, "bad_command", "'dance'"),
        ({"op": ["ping"]}, "bad_command", "Valid as op: watch"),
        ({"op": "ping", "loud": True}, "unknown_parameter", "loud"),
        ({"op": "watch", "q": "a", "sessions": ["t"]}, "unknown_parameter", "sessions"),
        ({"op": "watch", "q": "a", "k": 0}, "bad_parameter", "k:"),
        ({"op": "watch", "q": "a", "mode": "loud"}, "bad_mode", "loud"),
        ({"op": "watch", "q": "a", "all_sessions": True}, "forbidden", "history"),
        ({"op": "watch", "q": "a", "meta": DEEP}, "command_too_large", "200 levels"),
        ({"op": "put_node", "node_id": "1"}, "bad_parameter", "node:"),
    ],
)
async def test_a_bad_command_gets_an_error_with_its_id(api, kind, command, code, says):
    async with getattr(api, kind)() as (socket, events):
        await socket.send_json({**command, "id": 0})

        event = await events.next()
        assert (event["error"]["code"], event["id"], event["line"]) == (code, 0, 1)
        assert says in event["error"]["message"]
        await assert_open(socket, events)


@pytest.mark.parametrize(
    ("message", "code", "labels"),
    [
        ("", "bad_json", {}),
        ("[1]", "bad_json", {}),
        ('{"op": "ping", "id": "a", oops', "bad_json", {"id": "a"}),
        ('{"op": "watch", "q": "a"}', "bad_parameter", {}),
        ('{"op": "ping", "id": {"a": 1}}', "bad_parameter", {}),
        ('{"op": "ping", "id": true}', "bad_parameter", {}),
        ('{"op": "status", "id": 1}', "bad_command", {"id": 1}),
        ('{"chunk_id": 4, "content": "a"}', "bad_command", {"chunk_id": 4}),
        pytest.param(
            json.dumps({"op": "watch", "q": "a" * 2**20, "id": 2}),
            *("command_too_large", {"id": 2}),
            id="large",
        ),
    ],
)
async def test_a_sessions_socket_survives_any_message(api, message, code, labels):
    async with api.session_socket() as (socket, events):
        await socket.send_str(message)

        event = await events.next("error")
        assert event["error"]["code"] == code
        assert {key: event[key] for key in event.keys() & {"id", "chunk_id"}} == labels
        await assert_open(socket, events)


@pytest.mark.parametrize(
    ("message", "code", "chunk_id"),
    [
        (json.dumps(chunk(0, "other")), "chunk_conflict", 0),
        (json.dumps(chunk(7, 5)), "bad_chunk", 7),
        (json.dumps(chunk("7", "a")), "bad_chunk", "7"),
        (json.dumps({"meta": {"chunk_id": 1}, "content": "a"}), "bad_chunk", None),
        (json.dumps({"meta": DEEP, "chunk_id": 7}), "too_deep", 7),
        (json.dumps({"content": '"chunk_id": 1 {' * 999, "chunk_id": 7}), "chunk_too_large", 7),
        ('{"chunk_id": 7, "content": "cut of', "bad_json", 7),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_an_error_about_a_chunk_names_it(serve, message, code, chunk_id):
    api = await serve(limits={"max_chunk_bytes": 9000})
    async with api.websocket() as (socket, events):
        await socket.send_json(chunk(0, "walrus"))
        await socket.send_json({"op": "ping"})
        await socket.send_str(message)

        event = await events.next("error")
    assert (event["error"]["code"], event.get("chunk_id"), event["line"]) == (code, chunk_id, 3)


async def test_at_the_limits_on_watches_one_can_still_be_changed(serve):
    api = await serve(limits={"max_socket_watches": 2, "max_watchers": 2})
    async with api.session_socket() as (socket, events), api.session_socket() as (other, others):
        for watch_id in (1, 2, 3, 2):
            await socket.send_json({"op": "watch", "id": watch_id, "q": "walrus"})
        refused = await events.next("error")
        await events.next("ranking", id=2, line=4)
        await other.send_json({"op": "watch", "id": 1, "q": "walrus"})

        assert (await others.next())["error"]["code"] == "overloaded"
    assert (refused["id"], refused["error"]["code"]) == (3, "too_many_watches")
    assert "2 watches" in refused["error"]["message"]


async def test_commands_past_the_rate_are_each_refused_and_chunks_are_not(serve):
    api = await serve(limits={"max_commands_per_s": 1})
    async with api.websocket() as (socket, events):
        for number in range(300):
            await socket.send_json({"op": "ping", "id": number})
        await socket.send_json(chunk(0, "walrus", is_last=True))

        await events.next("receipt", state="complete")
        await socket.send_json({"op": "ping", "id": 300})
        await events.next(id=300)
    answers = [event for event in events.seen if "id" in event]
    assert [event["id"] for event in answers] == list(range(301))
    assert {event["event"] for event in answers[:5]} == {"pong"}
    assert {e["error"]["code"] for e in answers if "error" in e} == {"too_many_commands"}


def test_the_rate_saves_up_five_seconds_and_no_more():
    rate = CommandRate(10, now_s=0)

    def admitted(now_s):
        for count in range(1000):
            try:
                rate.admit(now_s)
            except Overloaded:
                return count
        return None

    assert [admitted(now_s) for now_s in (0, 0, 0.5, 1000)] == [50, 0, 5, 50]


async def test_commands_hold_no_memory_once_they_have_run(api):
    async with api.websocket() as (socket, events):
        for _ in range(5):
            await socket.send_json({"op": "ping", "padding": "a" * 300_000})
            await events.next("error")

        assert api.engine.bodies.budget.held_bytes == 0


async def test_a_client_that_changes_its_query_and_does_not_read_costs_one_ranking(api):
    await api.fill([f"walrus {n} " + "seal " * 1500 for n in range(300)])
    query = {"op": "watch", "id": 1, "q": "walrus", "k": 300, "snippet_chars": 8192}

    def unsent_bytes():
        return max(each.transport.get_write_buffer_size() for each in api.server.connections.open)

    async def is_blocked():
        await socket.send_json(query)
        await api.search("walrus", k=300, snippet_chars=8192)
        return unsent_bytes() > 2**17

    async with api.session_socket() as (socket, events):
        await eventually(is_blocked)
        for _ in range(5):
            await is_blocked()

        assert unsent_bytes() < 3 * 2**20
        await socket.send_json(query | {"q": "penguin"})
        await events.next("ranking", query="penguin")
        await assert_open(socket, events)


@pytest.mark.parametrize("kind", ["session_socket", "websocket"])
async def test_a_server_that_stops_says_so_and_closes(api, kind):
    async with getattr(api, kind)() as (socket, events):
        await socket.send_json({"op": "watch", "id": 1, "q": "walrus"})
        await events.next("ranking")

        _, seen = await asyncio.gather(api.server.service.drain(), events.rest())

        assert (seen[-1]["error"]["code"], "line" in seen[-1]) == ("shutting_down", False)
        assert seen[-1]["status"] == 503
        assert socket.close_code == aiohttp.WSCloseCode.TRY_AGAIN_LATER


@pytest.mark.parametrize("path", ["/v1/sessions/s/ws", "/v1/sessions/s/documents/doc/ws"])
async def test_a_dropped_connection_ends_its_watches(api, path):
    socket = await api.http.ws_connect(api.url_of(path))
    await socket.send_json({"op": "watch", "id": 1, "q": "walrus"})
    await socket.receive()

    socket._writer.transport.abort()

    await api.until_metric("watchers", 0)
    assert (await api.request("GET", path)).error == (400, "not_websocket")


@pytest.mark.parametrize(("is_last", "reason"), [(False, "disconnect"), (True, "is_last")])
async def test_a_page_that_is_left_ends_its_upload_without_an_error(api, is_last, reason):
    async with api.websocket() as (socket, _):
        await socket.send_json(chunk(0, "walrus", is_last=is_last))
        await socket.close(code=aiohttp.WSCloseCode.GOING_AWAY)

    assert (socket.close_code, (await api.get()).ok["reason"]) == (1000, reason)


async def test_an_idle_socket_gets_keep_alives(serve):
    api = await serve(server={"heartbeat_s": 0.05})
    async with api.http.ws_connect(api.url_of("/v1/sessions/s/ws"), autoping=False) as socket:
        assert (await socket.receive()).type == aiohttp.WSMsgType.PING


async def test_the_commands_are_in_the_apis_description(api):
    described = (await api.request("GET", "/openapi.json")).ok

    messages = described["paths"]["/v1/sessions/{session}/ws"]["get"]["x-messages"]["anyOf"]
    assert [each["$ref"].rpartition("/")[2] for each in messages] == ["Watch", "Unwatch", "Ping"]
    assert "parent_id" in described["components"]["schemas"]["PutNode"]["properties"]
