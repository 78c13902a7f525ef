"""`syntax` and `typos` wherever HTTP or a socket takes a query."""

import pytest

from tests.api.gateway.test_gateway import EXECUTE, call, execute, invoke
from tests.api_calls import chunk, numbered

LINES = ["connection refused", "connection restored", "request refused"]
TEXT = "".join(f"{line}\n" for line in LINES)
MISSPELT = "conection AND NOT restored"
CORRECTED = "connection AND NOT restored"
BOTH = {"syntax": "boolean", "typos": True}
"""Only with both does `MISSPELT` find the first line and no other."""
ASKED = {"q": MISSPELT, **BOTH, "by": "line"}


def assert_both_applied(ranking):
    assert [hit["snippet"].strip() for hit in ranking["hits"]] == LINES[:1]
    assert ranking["did_you_mean"] == CORRECTED


@pytest.fixture(params=["file", "chunks", "finish", "execute"])
def write(request, api):
    async def finish(**options):
        await api.post([chunk(0, TEXT)])
        return await api.finish(json=options)

    context = {"context": {"content": TEXT}, "session": "s", "document": "doc"}
    return {
        "file": lambda **options: api.put(TEXT, **options),
        "chunks": lambda **options: api.post(numbered(LINES), **options),
        "finish": finish,
        "execute": lambda **options: api.request("POST", EXECUTE, json=context, **options),
    }[request.param]


async def test_a_write_ranks_its_query_with_both_options(write):
    assert_both_applied((await write(**ASKED)).ok["ranking"])


async def test_a_write_with_a_malformed_or_missing_query_changes_nothing(api, write):
    assert (await write(q="(refused", syntax="boolean")).error == (400, "bad_query")
    for name, value in BOTH.items():
        for by in ("passage", "line"):
            reply = await write(**{name: value}, by=by)
            assert reply.error == (400, "bad_parameter")
            assert f"{name} needs it" in reply.body["error"]["message"]
    stored = await api.get()
    assert stored.status == 404 or stored.ok["state"] == "open"  # `finish` had its chunk first


async def test_sockets_take_both_options(api):
    async with api.websocket(**ASKED) as (socket, events):
        await socket.send_json(numbered([TEXT])[0])
        assert_both_applied((await events.next("receipt", state="complete"))["ranking"])
    async with api.session_socket() as (socket, events):
        await socket.send_json({"op": "watch", "id": 1, "q": "refused AND", "syntax": "boolean"})
        assert (await events.next("error", id=1))["error"]["code"] == "bad_query"
        await socket.send_json({"op": "watch", "id": 1, **ASKED})
        assert_both_applied(await events.next("ranking", id=1))


async def test_the_gateway_gives_the_suggestion_beside_its_hits(api):
    receipt = (await execute(api, context={"content": TEXT}, **ASKED)).ok
    assert_both_applied(receipt["ranking"])
    invoked = (await invoke(api, "search", **ASKED)).ok
    assert_both_applied({**invoked, "hits": invoked["result"]})
    called = (await call(api, "search", **ASKED)).ok["tool_result"]
    assert_both_applied({**called, "hits": called["results"]})


@pytest.mark.parametrize(
    ("meta", "query"),
    [({"syntax": "plain", "typos": True}, None), ({"syntax": "python", "typos": 2}, "refused")],
)
async def test_keys_beside_a_context_that_cannot_be_options_go_into_its_meta(api, meta, query):
    assert (await execute(api, context={"content": TEXT}, query=query, **meta)).ok
    assert (await api.search("refused", "default"))["hits"][0]["meta"] == meta


async def test_a_mode_that_drops_the_query_drops_its_options(api):
    await api.fill(LINES)
    passage_id = (await api.search("request"))["hits"][0]["passage_id"]
    found = await api.snippets("(conection", mode="light", passage_id=passage_id, **BOTH)
    assert found == LINES[2:]


async def test_every_route_with_a_query_in_its_url_describes_both_options(api):
    paths = (await api.request("GET", "/openapi.json")).ok["paths"]
    operations = [operation for path in paths.values() for operation in path.values()]
    parameters = [{each["name"] for each in operation["parameters"]} for operation in operations]
    with_query = [names for names in parameters if "q" in names]
    assert with_query and all(names >= BOTH.keys() for names in with_query)
