"""A search stops when nobody waits for it. Here the engine's never ends by itself."""

import asyncio

import pytest

from tests.agent_calls import ERAS, over_http, over_stdio
from tests.api_calls import PATIENCE_S

_SEARCH = {"name": "search", "arguments": {"q": "disk"}}
_CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": _SEARCH}


@pytest.fixture
def searches(api, monkeypatch):
    """A queue of the tasks that run a search."""
    started = asyncio.Queue()

    async def run(*_, **__):
        started.put_nowait(asyncio.current_task())
        await asyncio.Future()

    monkeypatch.setattr(api.engine.searches, "run", run)
    return started


async def assert_stops_with(searches, call):
    waiting = asyncio.ensure_future(call)
    async with asyncio.timeout(PATIENCE_S):
        running = await searches.get()
        waiting.cancel()
        await asyncio.wait([running, waiting])


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_a_search_stops_when_the_agent_cancels_it(api, searches, tmp_path, transport, era):
    connection = (
        over_http(api, era)
        if transport == "http"
        else over_stdio(tmp_path, "--url", api.url, era=era)
    )
    async with connection as agent:
        await assert_stops_with(searches, agent.call("search", q="disk"))
        assert (await agent.call("list"))[1]["sessions"] == []


@pytest.mark.parametrize(
    ("path", "body", "accept"),
    [
        ("/mcp", _CALL, "application/json"),
        ("/mcp", _CALL, "application/json, text/event-stream"),
        ("/mcp/tool/invoke", {"name": "search", "input": {"q": "disk"}}, "*/*"),
        ("/mcp/tool/call", {"tool_id": "search", "arguments": {"q": "disk"}}, "*/*"),
    ],
)
async def test_a_search_stops_when_its_client_leaves(api, searches, path, body, accept):
    headers = {"Accept": accept, "X-MCP-Context-Mode": "auto"}
    await assert_stops_with(searches, api.request("POST", path, json=body, headers=headers))


async def test_a_cancellation_spares_another_clients_call_with_the_same_id(api, searches):
    def send(client, message):
        headers = {"Accept": "application/json", "Mcp-Session-Id": client}
        return asyncio.ensure_future(api.http.post(f"{api.url}/mcp", json=message, headers=headers))

    notice = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    async with asyncio.timeout(PATIENCE_S):
        mine, my_search = send("mine", _CALL), await searches.get()
        other, other_search = send("other", _CALL), await searches.get()
        assert (await send("mine", notice)).status == 202
        assert (await (await mine).json())["result"]["isError"]
        await asyncio.wait([my_search])
    assert not other_search.done()
    other.cancel()
