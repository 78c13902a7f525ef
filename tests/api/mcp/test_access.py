"""Tokens, origins and logs, for every tool and every gateway route."""

import json

import pytest

from tests.agent_calls import TOKENS, over_http, over_stdio
from tests.api_calls import Api

MODE = {"X-MCP-Context-Mode": "auto"}
ROUTES = [
    ("POST", "/mcp"),
    ("GET", "/mcp/tools/list"),
    ("GET", "/mcp/server/manifest"),
    ("POST", "/mcp/tool/invoke"),
    ("POST", "/mcp/tool/call"),
    ("POST", "/mcp/tool/execute"),
]
CALLS = {
    "ingest": {"document": "doc", "content": "confidential"},
    "search": {"q": "confidential"},
    "read": {"passage_id": "1.0"},
    "list": {},
    "delete": {"document": "doc"},
}


@pytest.fixture
async def guarded(serve):
    return await serve(auth={"tokens": TOKENS})


@pytest.mark.parametrize(("token", "code"), [(None, "token_required"), ("wrong", "bad_token")])
async def test_nothing_answers_without_a_valid_token(guarded, tmp_path, token, code):
    for method, path in ROUTES:
        reply = await guarded.with_token(token).request(method, path, headers=MODE)
        assert reply.error == (401, code), path
    async with over_stdio(tmp_path, "--url", guarded.url, CTXSTREAM_TOKEN=token or "") as agent:
        for tool, arguments in CALLS.items():
            assert code in await agent.failure(tool, **arguments)


async def test_a_token_reaches_only_its_sessions(guarded, tmp_path):
    api = guarded.with_token("team-secret")
    async with (
        over_http(api) as remote,
        over_stdio(tmp_path, "--url", api.url, "--token", "team-secret") as local,
    ):
        for agent in (remote, local):
            await agent.call("ingest", **CALLS["ingest"], session="team-a")
            for tool, arguments in CALLS.items():
                assert "does not cover" in await agent.failure(tool, **arguments, session="other")
            assert "forbidden" in await agent.failure("search", q="a", sessions=["team-a", "b"])
            assert "history" in await agent.failure("search", q="a", mode="full-history")
    for tool, arguments in CALLS.items():
        for path, body in {
            "/mcp/tool/invoke": {"name": tool, "input": arguments},
            "/mcp/tool/call": {"tool_id": tool, "arguments": arguments},
            "/mcp/tool/execute": {"context": {"content": "a"}},
        }.items():
            reply = await api.request("POST", path, json={**body, "session": "other"}, headers=MODE)
            assert reply.error == (403, "forbidden"), (path, tool)


async def test_a_reader_cannot_write(guarded):
    async with over_http(guarded.with_token("reader-secret")) as agent:
        for tool in ("ingest", "delete"):
            assert "write right" in await agent.failure(tool, **CALLS[tool])


@pytest.mark.parametrize("header", [{"Origin": "https://example.com"}, {"Host": "example.com"}])
async def test_foreign_pages_are_refused(api, header):
    for method, path in ROUTES:
        assert (await api.request(method, path, headers=header)).status == 403


async def test_logs_hold_neither_tokens_nor_text(spawn, http):
    server = spawn(auth={"tokens": json.dumps(TOKENS)}, server={"log_level": "debug"})
    api = Api(server.url, http, "team-secret")
    for era in ("legacy", "auto"):
        async with over_http(api, era) as agent:
            for tool, arguments in CALLS.items():
                await agent.client.call_tool(tool, {**arguments, "session": "team-a"})
                await agent.failure(tool, confidential="confidential")
    for method, path in ROUTES:
        for body in (b'{"confidential', b'{"context": {"content": "confidential"}}'):
            await api.request(method, path, body, headers={"Content-Type": "application/json"})
            await api.with_token("wrong-secret").request(method, path, body)
    server.stop()
    log = server.log.read_text()
    assert '"route":"/mcp"' in log
    assert "secret" not in log and "confidential" not in log


async def test_a_search_of_all_sessions_says_that_read_needs_the_hits_own(guarded):
    async with over_http(guarded.with_token("team-secret")) as agent:
        await agent.call("ingest", **CALLS["ingest"], session="team-a")
    async with over_http(guarded.with_token("audit-secret")) as agent:
        text, _ = await agent.call("search", q="confidential", mode="full-history")
    assert "session team-a:" in text and "read(passage_id, session=" in text
