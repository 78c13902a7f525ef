"""The commands, a watch, the WebSocket and MCP, through the lines that the manual shows."""

import asyncio
import os
import ssl

import aiohttp
import pytest

from ctxstream import Client
from tests.agent_calls import over_http, over_stdio
from tests.api_calls import Api, chunk, eventually
from tests.cli.test_commands import on_terminal
from tests.client.proxy.nginx import DEFAULTS, documented, make_certificate
from tests.client.proxy.test_uploads import LARGE
from tests.client.test_calls import failure_of, stand_in


@pytest.fixture(params=["http", "https"])
async def front(request, nginx, api, shell, tmp_path):
    """The API through nginx, which is also where `shell`'s commands go."""
    certificate = make_certificate(tmp_path)
    url = nginx(api.url, documented(), certificate if request.param == "https" else None)
    shell.environment |= {"CTXSTREAM_URL": url, "SSL_CERT_FILE": str(certificate)}
    connector = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=certificate))
    async with aiohttp.ClientSession(connector=connector) as http:
        yield Api(url, http)


async def test_push_of_a_folder_and_a_pipe(front, shell):
    shell.write("logs/large.log", LARGE)
    shell.write("logs/small.md", "# Disks")
    result = await shell("push", "logs", "-", "-s", "s", "-q", "2999", stdin=LARGE)
    assert result.ok.count(": complete, ") == 3 and "logs/large.log:" in result.out
    assert (await front.get("logs/large.log")).ok["bytes"] == len(LARGE)
    assert (await front.search("2999"))["matches"] == 2


async def test_watch_shows_a_line_from_an_open_pipe(front, shell):
    await front.put("disk one", "a")
    watch = await shell.start("watch", "disk", "-s", "s")
    await watch.stdout.readuntil(b"disk one")
    push = await shell.start("push", "-", "--name", "log", "-s", "s")
    push.stdin.write(b"disk two\n")
    await watch.stdout.readuntil(b"disk two")
    assert (await front.get("log")).ok["state"] != "complete"


async def test_websocket_answers_while_it_is_open(front):
    async with front.websocket(q="disk") as (socket, events):
        await socket.send_json(chunk(0, "disk full"))
        await events.next("ranking", lambda ranking: ranking["hits"])
        await socket.send_json(chunk(1, "the end", is_last=True))
        assert (await events.next("receipt", state="complete"))["chunks"] == 2


async def test_console_may_write(front):
    assert (await front.put("text", headers={"Origin": front.url})).status == 200


async def test_terminal_shows_the_hits_of_an_open_pipe(nginx, api, lines, shell):
    shell.environment["CTXSTREAM_URL"] = nginx(api.url, lines)
    drawn = await on_terminal(shell, ["push", "-", "-q", "disk"], until="10 B.*31mdisk")
    assert "full" in drawn


async def test_open_pipe_says_when_it_waits_behind_an_older_version(nginx, api, lines, shell):
    await api.put("earlier\n", "log")
    url = nginx(api.url, lines)
    process = await shell.start("push", "-", "--name", "log", "-s", "s", "--url", url)
    process.stdin.write(b"disk full\n")
    assert b"Searches see the old log until this input ends" in await process.stderr.readline()


async def test_appended_line_is_searchable_at_once_with_the_defaults(nginx, api, shell):
    await api.put("earlier\n", "log")
    url = nginx(api.url, DEFAULTS)
    process = await shell.start("push", "-", "--name", "log", "--append", "-s", "s", "--url", url)
    process.stdin.write(b"disk full\n")
    assert await eventually(lambda: api.snippets("disk")) == ["disk full"]


async def test_agent_ingests_a_large_file(nginx, api, lines, tmp_path):
    (tmp_path / "a.log").write_bytes(LARGE)
    url, same_code = nginx(api.url, lines), os.environ.get("PYTHONPATH", "")
    async with over_stdio(tmp_path, "--url", url, PYTHONPATH=same_code) as agent:
        _, receipt = await agent.call("ingest", path="a.log")
    assert (receipt["state"], receipt["bytes"]) == ("complete", len(LARGE))


async def test_agent_ingests_over_http(nginx, api, http):
    async with over_http(Api(nginx(api.url, documented()), http)) as agent:
        _, receipt = await agent.call("ingest", content=LARGE[:4_000_000].decode())
    assert (receipt["state"], receipt["bytes"]) == ("complete", 4_000_000)


async def test_file_past_the_size_limit_names_it_and_the_others_go_in(nginx, api, shell):
    shell.write("logs/a.log", LARGE)
    shell.write("logs/b.log", "small")
    result = await shell("push", "logs", "--url", nginx(api.url, DEFAULTS))
    assert (result.code, result.out.partition(",")[0]) == (1, "logs/b.log: complete")
    assert "logs/a.log: " in result.err and "raise client_max_body_size" in result.err


async def test_server_that_is_down_is_named(nginx, spawn, lines):
    server = spawn()
    async with Client(nginx(server.url, lines), retry_s=0.1) as client:
        server.kill()
        for call in (client.upload(LARGE), client.upload(["a"]), client.search("a")):
            assert "proxy cannot reach the ctxstream server" in (await failure_of(call)).message


async def test_rebuild_that_outlasts_the_proxy_is_not_started_again(nginx):
    paths = []

    async def slow(request):
        paths.append(request.path)
        await asyncio.Event().wait()

    async with stand_in(slow) as url:
        impatient = f"proxy_read_timeout 200ms; {DEFAULTS}"
        async with Client(nginx(url, impatient)) as client:
            assert "raise proxy_read_timeout" in (await failure_of(client.rebuild())).message
    assert paths == ["/v1/admin/rebuild"]
