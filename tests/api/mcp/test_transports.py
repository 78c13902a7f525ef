"""The same five tools, over both transports and in both eras of the protocol."""

import gzip
import os
import subprocess
import sys

import pytest
from mcp import MCPError

from tests.agent_calls import ERAS, over_http, over_stdio
from tests.shared import SHARED, needs_shared

LOG = "".join(f"line {n}: all is well\n" for n in range(1, 300)) + "ERROR disk full on /var\n"


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_an_agent_ingests_searches_reads_lists_and_deletes(api, tmp_path, transport, era):
    connection = (
        over_http(api, era)
        if transport == "http"
        else over_stdio(tmp_path, "--url", api.url, era=era)
    )
    async with connection as agent:
        assert agent.client.protocol_version == ERAS[era]
        listed = await agent.client.list_tools()
        tools = {tool.name: tool for tool in listed.tools}
        assert list(tools) == ["ingest", "search", "read", "list", "delete"]
        assert len(listed.model_dump_json(by_alias=True, exclude_none=True)) < 10_000
        assert all(tool.output_schema["properties"] for tool in tools.values())
        writers = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
        assert writers == {"ingest", "delete"}
        assert ("path" in tools["ingest"].input_schema["properties"]) == (transport == "stdio")

        reports = []

        async def note(progress, total, message):
            reports.append((progress, total))

        arguments = {"document": "app.log", "content": LOG}
        await agent.client.call_tool("ingest", arguments, progress_callback=note)

        text, ranking = await agent.call("search", q="disk full")
        hints = ["Full text: read(passage_id).", "More of it: read(document, lines)."]
        assert ranking.pop("notes") == hints
        assert ranking | {"notes": []} == await api.search("disk full", session="default")
        (hit,) = ranking["hits"]
        assert f"[{hit['passage_id']}] app.log lines {hit['location']['line']}-300" in text
        assert reports[-1] == (len(LOG), len(LOG))

        text, reading = await agent.call("read", passage_id=hit["passage_id"], before=1)
        assert len(reading["passages"]) == 2
        assert text.endswith("ERROR disk full on /var")

        await agent.call("ingest", document="app.log", content="disk freed\n", append=True)
        assert await agent.snippets("freed") == ["disk freed"]
        assert '"app.log", complete' in (await agent.call("list"))[0]

        await agent.call("delete", document="app.log")
        assert "unknown_document" in await agent.failure("search", q="disk", document="app.log")
        assert "list to see" in await agent.failure("search", q="disk", session="other")
        with pytest.raises(MCPError, match="ingest, search"):
            await agent.client.call_tool("grep", {})


async def test_http_never_reads_the_servers_files(api, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    async with over_http(api) as agent:
        assert "as content" in await agent.failure("ingest", path=str(tmp_path / "private.txt"))
        assert (await agent.call("list"))[1]["sessions"] == []


async def test_stdio_reads_only_regular_files_under_its_roots(api, tmp_path):
    root, other, beside = (tmp_path / name for name in ("root", "other", "root-beside"))
    for folder in (root, other, beside):
        folder.mkdir()
        (folder / "a.txt").write_text(f"kept in {folder.name}")
    (root / "out.txt").symlink_to(beside / "a.txt")
    (root / "out").symlink_to(beside)
    (root / "in.txt").symlink_to(other / "a.txt")
    (root / "loop").symlink_to(root / "loop")
    (root / "b.txt.gz").write_bytes(gzip.compress(b"kept packed"))
    (root / "cut.txt.gz").write_bytes(gzip.compress(LOG.encode())[:-20])
    os.mkfifo(root / "pipe")

    async with over_stdio(tmp_path, "--url", api.url, "--root", root, "--root", other) as agent:
        for path in ("a.txt", "in.txt", "b.txt.gz"):
            assert (await agent.call("ingest", path=path))[1]["document"] == path
        for path in ("out.txt", "out/a.txt", "../root-beside/a.txt", str(beside / "absent")):
            assert "--root" in await agent.failure("ingest", path=path)
        for path in ("pipe", "absent", "loop", "a\0b"):
            assert "bad_path" in await agent.failure("ingest", path=path)
        assert "whole .gz" in await agent.failure("ingest", path="cut.txt.gz", session="cut")
        assert set(await agent.snippets("kept")) == {"kept in root", "kept in other", "kept packed"}


async def test_a_server_that_is_gone_is_a_tool_error(serving, tmp_path):
    async with serving() as api:
        pass
    async with over_stdio(tmp_path, "--url", api.url) as agent:
        assert "ctxstream serve" in await agent.failure("list")


async def test_a_call_that_is_too_large_says_what_to_do(serve):
    api = await serve(limits={"max_chunk_bytes": 1000})
    reply = await api.request("POST", "/mcp", json={"padding": "x" * 2000})
    assert reply.error == (413, "body_too_large")
    assert await api.metric("held_bytes") == 0


def test_the_sdk_is_not_loaded_before_it_is_needed():
    code = "import sys, ctxstream.cli, ctxstream.api.process.server; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@needs_shared
async def test_an_icons_size_and_colour_take_two_calls_and_under_6_kb(api, tmp_path):
    async with over_stdio(tmp_path, "--url", api.url, "--root", SHARED / "data/figma") as agent:
        results = [
            await agent.client.call_tool("ingest", {"path": "radix-icons.json.gz"}),
            await agent.client.call_tool("search", {"q": "Magnifying Glass"}),
        ]
    assert "Magnifying Glass\ncomponent; width: 15px; height: 15px" in results[1].content[0].text
    assert "#000000" in results[1].structured_content["hits"][0]["snippet"]
    assert sum(len(each.model_dump_json(by_alias=True)) for each in results) < 6000


async def test_a_file_keeps_its_format_under_a_short_name_and_a_failed_update_says_so(
    api, tmp_path
):
    (tmp_path / "a.json").write_text('{"animal": "walrus"}')
    async with over_stdio(tmp_path, "--url", api.url) as agent:
        await agent.call("ingest", path="a.json", document="zoo")
        (tmp_path / "a.json").write_text('{"animal": "seal"')
        assert "still see the old text" in await agent.failure(
            "ingest", path="a.json", document="zoo"
        )
        assert "old text" not in await agent.failure("ingest", path="a.json", document="new")
        assert await agent.snippets("walrus") == ["animal: walrus"]
