import asyncio
import os
import pty
import re
import signal
import socket
import sqlite3
import tomllib
from contextlib import closing

import pytest

from ctxstream.cli import main
from ctxstream.request.options import SearchOptions
from tests.agent_calls import TOKENS
from tests.api_calls import eventually

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)
HOSTILE = "[bold]disk[/nope] :smile: \x1b]0;title\x07 \x1b[2J \x9b2J \u202e\rfull"


async def on_terminal(cli, arguments, until):
    """All that the command draws up to some text. It is then interrupted."""
    near, far = pty.openpty()
    cli.environment |= {"COLUMNS": "200", "LINES": "40"}
    process = await cli.start(*arguments, stdout=far, stderr=far)
    process.stdin.write(b"disk full\n")
    os.set_blocking(near, False)
    with os.fdopen(near, "rb", buffering=0) as screen, os.fdopen(far, "wb"):
        drawn = bytearray()

        async def is_drawn():
            drawn.extend(screen.read() or b"")
            return re.search(until.encode(), drawn, re.DOTALL)

        await eventually(is_drawn)
        process.send_signal(signal.SIGINT)
        await process.wait()
        await is_drawn()
    return drawn.decode()


async def test_push_search_read_list_and_remove(cli, api):
    cli.write("app.log", "fine\ndisk full\n")
    out = (await cli("push", "./app.log", "-s", "s", "-q", "disk")).ok
    assert out.startswith("./app.log: complete, 1 passage, 15 B\n\n./app.log:2:disk full\n")
    assert (await cli("search", "disk", "-s", "s", "--json")).json == await api.search("disk")

    out = (await cli("search", "disk", "-s", "s", "--by", "passage")).ok
    passage_id = re.search(r"passage (\S+)\)", out)[1]
    assert (await cli("read", passage_id, "-s", "s")).ok.endswith("\nfine\ndisk full\n")
    assert (await cli("ls")).ok.split()[4:] == ["1", "1", "15", "B", "s"]
    assert (await cli("ls", "s")).ok.split()[4:] == ["complete", "1", "15", "B", "./app.log"]

    assert "no document 'gone'" in (await cli("rm", "gone", "./app.log", "-s", "s")).error
    assert (await api.get("./app.log")).status == 404


async def test_search_read_and_ls_load_nothing_heavy(cli, api):
    await api.put("disk full")
    passage_id = (await api.search("disk"))["hits"][0]["passage_id"]
    for command in (["search", "disk"], ["read", passage_id], ["ls"]):
        loaded = await cli.modules_loaded_by(*command, "-s", "s")
        assert "click" in loaded
        assert not {"aiohttp", "numpy", "pydantic", "mcp", "rich"} & loaded


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_signal_ends_a_search_that_waits_for_its_answer(shell, number):
    connections = asyncio.Queue()
    async with await asyncio.start_server(
        lambda _, writer: connections.put_nowait(writer), "127.0.0.1", 0
    ) as silent:
        url = f"http://127.0.0.1:{silent.sockets[0].getsockname()[1]}"
        process = await shell.start("search", "disk", "--url", url)
        with closing(await connections.get()):
            process.send_signal(number)
            assert await process.stderr.read() == b"Interrupted.\n"
    assert await process.wait() == -number


async def test_session_is_only_removed_on_purpose(cli, api):
    await api.put("text")
    assert (await cli("rm", "-s", "s")).code == 2
    assert (await api.get()).status == 200
    assert (await cli("rm", "--all", "-s", "s")).ok == ""
    assert (await api.get()).status == 404


async def test_folder_goes_in_whole_and_each_file_left_out_is_reported(cli):
    for name, data in {"a.md": "# A", "sub/b.txt": "b", "c.png": PNG, ".env": "secret"}.items():
        cli.write(f"docs/{name}", data)
    (cli.folder / "docs/loop").symlink_to(".")
    os.mkfifo(cli.folder / "docs/pipe")
    result = await cli("push", "docs/", "-v")
    assert [line.split(":")[0] for line in result.ok.splitlines()] == [
        "docs/a.md",
        "docs/sub/b.txt",
    ]
    assert re.findall(r"Skipped docs/(\S+): \w+ is (\w+ ?\w*)", result.err) == [
        *[(".env", "hidden"), ("c.png", "an image"), ("loop", "a symbolic"), ("pipe", "not a")]
    ]

    cli.write("docs/0.txt", b"caf\xe9\n")
    result = await cli("push", "docs", "--name", "v2")
    assert (result.code, result.out.count("v2/")) == (1, 2)
    assert re.search(r"Error: docs/0.txt: .*--encoding", result.err)


async def test_missing_path_stops_a_push_before_anything_is_sent(cli, api):
    cli.write("a.txt", "a")
    assert "gone.txt: No such file" in (await cli("push", "a.txt", "gone.txt", "-s", "s")).error
    assert (await api.get("a.txt")).status == 404


async def test_line_from_an_open_pipe_is_searchable_and_outlives_ctrl_c(cli, api):
    await api.put("earlier\n", "log")
    process = await cli.start("push", "-", "--name", "log", "--append", "-s", "s")
    process.stdin.write(b"disk full\n")
    assert await eventually(lambda: api.snippets("disk")) == ["disk full"]
    process.send_signal(signal.SIGINT)
    assert await process.stderr.read() == b"Interrupted.\n"
    assert (await api.until("log", state="partial"))["passages"] == 2


async def test_open_pipe_says_when_it_waits_behind_an_older_version(cli, api):
    await api.put("earlier\n", "log")
    process = await cli.start("push", "-", "--name", "log", "-s", "s")
    process.stdin.write(b"disk full\n")
    assert b"Searches see the old log until this input ends" in await process.stderr.readline()


async def test_figmas_error_reply_on_standard_input_is_refused(cli, api):
    reply = b'{"status": 403, "err": "Invalid token"}'
    assert "403 'Invalid token'" in (await cli("push", "-", stdin=reply)).error
    assert (await api.request("GET", "/v1/sessions")).ok["sessions"] == []
    assert (await cli("push", "-", "--format", "text", "--json", stdin=reply)).json["passages"] == 1


async def test_standard_input_gets_a_fresh_name(cli):
    receipts = [(await cli("push", "-", "--json", stdin=b"text")).json for _ in range(2)]
    assert len({receipt["document"] for receipt in receipts}) == 2


async def test_flags_filter_a_search(cli, api):
    await api.fill([{"content": "disk", "meta": {"n": n, "host": "web"}} for n in (0, 1)], "a")
    await api.fill([{"content": "disk", "role": "user"}], "b", "t")

    async def found(*flags):
        ranking = (await cli("search", "disk", "-s", "s", "-s", "t", "--json", *flags)).json
        return [(hit["document"], hit["chunk_id"]) for hit in ranking["hits"]]

    assert await found("--meta", "n=1", "--meta=host=web") == [("a", 1)]
    assert await found("--role", "user") == [("b", 0)]
    assert await found("--document", "a", "--order", "newest", "-k", "1") == [("a", 1)]
    assert "--title-weight: " in (await cli("search", "a", "--title-weight", "-1")).error


async def test_watch_in_a_pipe_prints_each_new_hit_once(cli, api):
    await api.put("disk one", "a")
    process = await cli.start("watch", "disk", "-s", "s")
    seen = await process.stdout.readuntil(b"disk one")
    await api.put("disk two", "b")
    seen += await process.stdout.readuntil(b"disk two")
    assert seen.count(b"disk") == 2 and b"\x1b" not in seen


@pytest.mark.parametrize("command", [["watch", "disk"], ["push", "-", "-q", "disk"]])
async def test_terminal_is_redrawn_in_place_and_text_stays_text(cli, api, command):
    await api.fill([HOSTILE], "\x1b[2J[red]")
    drawn = await on_terminal(cli, [*command, "-s", "s"], until="smile.*smile")
    assert "␛[2J[red] chunk 0" in drawn and "[/nope] :smile: ␛]0;title␇" in drawn
    assert not re.search("\x1b\\[2J|\x1b]|[\x07\x9b\u202e]", drawn)
    assert "\x1b[1A" in drawn and "\x1b[1;31mdisk" in drawn
    assert "\x1b[?25h" in drawn  # the cursor is back
    assert "\x1b[2K" not in drawn.rpartition("smile")[2]  # and the hits are not erased


async def test_sift_that_takes_a_while_is_drawn_and_ctrl_c_keeps_its_hits(shell):
    drawn = await on_terminal(shell, ["sift", "-", "disk"], until="stdin:1")
    assert "\x1b[?25h" in drawn and "\x1b[2K" not in drawn.rpartition("stdin:1")[2]


async def test_control_characters_reach_no_output(cli, api):
    await api.fill([{"content": HOSTILE, "title": HOSTILE}], HOSTILE)
    passage_id = (await api.search("disk"))["hits"][0]["passage_id"]
    commands = [["search", "disk"], ["search", "disk", "--json"], ["read", passage_id], ["ls"]]
    for result in await asyncio.gather(*(cli(*command, "-s", "s") for command in commands)):
        assert "[bold]disk[/nope]" in result.ok
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", result.out)


async def test_server_that_is_down_is_one_line(shell):
    shell.write("a.txt", "a")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        for command in (["push", "a.txt", "a.txt"], ["watch", "a"], ["ls"], ["backup", "copy.db"]):
            error = (await shell(*command, "--url", url)).error
            assert url in error and "ctxstream serve" in error
    assert [path.name for path in shell.folder.iterdir()] == ["a.txt"]


async def test_token_as_printed_is_admitted(shell, serve):
    secret, _, settings = (await shell("token", 'a "b"', "-s", "design-*")).ok.partition("\n")
    assert re.fullmatch(r"\w{32,}", secret) and secret not in settings
    shell.environment["CTXSTREAM_URL"] = (await serve(**tomllib.loads(settings))).url
    assert "--token" in (await shell("ls")).error
    assert "complete" in (await shell("push", "-", "-s", "design-1", "--token", secret)).ok
    assert "does not cover" in (await shell("push", "-", "--token", secret)).error


async def test_backup_is_private_and_can_be_served(cli, api, serving):
    await api.put("disk full")
    assert "Saved" in (await cli("backup", "copy.db")).ok
    assert "--force" in (await cli("backup", "copy.db")).error
    (copy,) = cli.folder.iterdir()
    assert copy.stat().st_mode & 0o777 == 0o600
    async with serving(store={"db": str(copy)}) as restored:
        assert await restored.snippets("disk") == ["disk full"]


async def test_backup_never_replaces_a_database_in_use(shell, serving, db):
    async with serving() as api:
        await api.put("disk full")
        assert "in use" in (await shell("backup", str(db), "--force", "--url", api.url)).error


async def test_check_fails_on_a_damaged_index_until_it_is_rebuilt(shell, serving, db):
    async with serving() as api:
        await api.put("disk full")
        await api.until_metric("unindexed", 0)
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE passages SET content = 'other words'")
    async with serving() as api:
        shell.environment["CTXSTREAM_URL"] = api.url
        result = await shell("check")
        assert result.code == 1 and "ctxstream rebuild" in result.out
        assert (await shell("rebuild")).ok == "Indexed 1 passage anew.\n"
        assert "no problems" in (await shell("check")).ok


def test_help_has_examples():
    plain = {name for name, each in main.commands.items() if f"ctxstream {name}" not in each.help}
    assert not plain


def test_search_has_a_flag_for_each_option():
    flags = {param.name for param in main.commands["search"].params}
    given_otherwise = {"q", "passage_id", "descendants"}  # by QUERY, read and --mode light
    assert set(SearchOptions.model_fields) - flags == given_otherwise


@pytest.mark.parametrize("flags", [["--all-sessions"], ["--mode", "full-history"]])
async def test_hit_from_another_session_names_it(shell, serve, flags):
    shell.environment["CTXSTREAM_URL"] = (await serve(auth={"tokens": TOKENS})).url
    await shell("push", "-", "-s", "team-a", "--token", "team-secret", stdin=b"disk")
    assert "session team-a" in (await shell("search", "disk", *flags, "--token", "audit-secret")).ok


async def test_blend_and_snippet_length_reach_the_server(cli, api):
    await api.put("disk " + "word " * 150)
    flags = ("--blend", "--snippet-chars", "8192", "--json")
    ranking = (await cli("search", "disk", "-s", "s", *flags)).json
    assert ranking["weights"]["alpha"] == 0.8
    assert ranking["hits"][0]["snippet"].count("word") == 150
