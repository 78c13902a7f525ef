"""`ctxstream run`, as a real process round a real command."""

import asyncio
import os
import pty
import shlex
import signal
import sys
from pathlib import Path

import orjson
import pytest

from ctxstream.client.client import Client
from ctxstream.errors import NotFound
from tests.agent_calls import TOKENS, over_stdio
from tests.process import COMMAND

BUILD = "seq 500; echo 'main.c:3: error: no walrus' >/dev/stderr; seq 500; printf done; exit 2"


def python(code):
    return sys.executable, "-c", code


async def until(is_so):
    async with asyncio.timeout(60):
        while not await is_so():
            await asyncio.sleep(0.05)


async def until_found(url, q, document):
    async def is_found():
        try:
            return (await client.search(q, document=document))["hits"]
        except NotFound:
            return False

    async with Client(url) as client:
        await until(is_found)


async def test_it_prints_this_runs_matches_and_tail_and_keeps_the_status(cli):
    await cli("run", "echo", "an earlier error")
    result = await cli("run", "-q", "error", "-C1", "--tail", "2", "--", "sh", "-c", BUILD)
    *listing, summary, more = result.out.splitlines()
    assert (result.code, result.err) == (2, "")
    assert listing == [
        *("500-500", "501:main.c:3: error: no walrus", "502-1", "--", "1001-500", "1002-done")
    ]
    assert summary.startswith("Exit status 2. 1,002 lines, 1 match, stored in session default as")
    assert "walrus" in (await cli(*shlex.split(more.removeprefix("More: ctxstream")))).ok


async def test_the_command_gets_its_own_flags_and_standard_input(cli):
    echo = python("import sys; print(sys.argv[1:], input())")
    theirs = ["--json", "-q", "--", "--help", "$HOME *"]
    report = (await cli("run", "--json", "-s", "ci", *echo, *theirs, stdin=b"typed")).json
    assert report.pop("document").endswith(".log")
    assert report == {
        "status": 0,
        "signal": None,
        "session": "ci",
        "ranking": None,
        "notes": [],
        "lines": 1,
        "tail": [f"{theirs} typed"],
    }


@pytest.mark.parametrize(
    "start", [b"%PDF-1.7\n", b'{"status":404,"err":"Not found"}\n', b"PK\x03\x04\0\0\xff\x9b\a\n"]
)
async def test_any_output_is_text_and_what_is_printed_is_short_and_harmless(cli, start):
    wide = b"x " * 2000 + b"\x1b[31mwalrus\x1b[0m \x08" + b"y " * 2000 + b"\n"
    cli.write("output", start + wide * 50)
    out = (await cli("run", "-q", "walrus", "-C", "1", "-k", "3", "cat", "output")).ok
    assert "51 lines, 50 matches (3 shown)" in out
    assert out.startswith("1-") and "\n2:…" in out and "x walrus ␈y" in out
    assert len(out) < 5000 and out.replace("\n", "").isprintable()


async def test_no_output_is_an_empty_document(cli):
    out = (await cli("run", "-q", "error", "--name", "quiet", "true")).ok
    assert out == "Exit status 0. 0 lines, 0 matches, stored in session default as quiet\n"


async def test_our_own_failures_come_before_the_command_with_a_status_of_their_own(
    shell, serve, serving
):
    async with serving() as gone:
        pass
    api = await serve(auth={"tokens": TOKENS})
    shell.environment |= {"CTXSTREAM_URL": api.url, "CTXSTREAM_TOKEN": "team-secret"}
    for options, cause in [
        (["--tial", "3"], "No such option"),
        (["-q"], "needs a value"),
        (["-C", "2"], "Add -q"),
        (["--name", "a*"], "wildcard"),
        (["--name", ".."], "cannot be a name"),
        (["-q", "(a", "--syntax", "boolean"], "never closed"),
        (["--token", "reader-secret"], "write"),
        (["--url", gone.url], "ctxstream serve"),
    ]:
        result = await shell("run", "-s", "team-a", *options, "--", "touch", "ran")
        assert result.code == 125 and cause in result.err, result
    assert not (shell.folder / "ran").exists()


async def test_a_command_that_cannot_start_has_a_shells_status_and_replaces_nothing(cli):
    cli.write("plain", "echo no")
    await cli("run", "--name", "build", "echo", "kept")
    missing = await cli("run", "--name", "build", "make all")
    assert missing.code == 127 and "sh -c" in missing.error
    refused = await cli("run", "--name", "build", "--json", "./plain")
    assert (refused.code, orjson.loads(refused.out)["error"]["code"]) == (126, "cannot_run")
    assert "kept" in (await cli("read", "--document", "build")).ok
    assert not list(cli.temporary.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_output_is_searchable_while_it_runs_and_a_signal_is_passed_on(cli, api, number):
    await cli("run", "--name", "build", "echo", "old")
    arguments = ("run", "--name", "build", "-q", "walrus", "sh", "-c", "echo walrus; exec cat")
    process = await cli.start(*arguments, start_new_session=True)
    await until_found(api.url, "walrus", "build")
    process.send_signal(number)
    out = (await process.stdout.read()).decode()
    assert await process.wait() == 128 + number
    assert out.startswith(f"1:walrus\nExit status {128 + number} ({number.name}). 1 line, 1 match")


async def test_ctrl_c_in_a_terminal_reports_and_then_stops_the_calling_shell_too(cli, api):
    keyboard, terminal = pty.openpty()
    take_terminal = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    arguments = ("run", "--name", "build", "sh", "-c", "echo walrus; exec cat")
    process = await asyncio.create_subprocess_exec(
        *python(take_terminal), *COMMAND, *arguments, stdin=terminal, env=cli.environment
    )
    cli.processes.append(process)
    await until_found(api.url, "walrus", "build")
    os.write(keyboard, b"\x03")
    assert await process.wait() == -signal.SIGINT
    shown = b""
    while b"Exit status 130 (SIGINT). 1 line" not in shown:
        shown += os.read(keyboard, 65536)
    os.close(keyboard)
    os.close(terminal)


async def test_a_daemon_neither_holds_it_up_nor_dies_of_its_next_write(cli):
    os.mkfifo(cli.folder / "go")
    daemon = "(read word < go; seq 100000 && touch alive) & echo started"
    result = await cli("run", "sh", "-c", daemon)
    await asyncio.to_thread((cli.folder / "go").write_text, "go\n")
    assert result.ok.startswith("1-started\n") and "still running" in result.err
    await until(lambda: asyncio.to_thread((cli.folder / "alive").exists))


@pytest.mark.parametrize("comes_back", [False, True])
async def test_a_server_that_goes_away_costs_neither_status_nor_output(shell, spawn, comes_back):
    server = spawn()
    script = "echo walrus; read go; seq 100000; touch written; read go; exit 7"
    options = ("--url", server.url, "--name", "build", "-q", "walrus 99999", "--json")
    process = await shell.start("run", *options, "sh", "-c", script)
    await until_found(server.url, "walrus", "build")
    server.kill()
    process.stdin.write(b"go\n")
    await until(lambda: asyncio.to_thread((shell.folder / "written").exists))
    if comes_back:
        await asyncio.to_thread(server.start)
    out, err = await process.communicate(b"go\n")
    report = orjson.loads(out)
    assert (process.returncode, report["lines"], report["tail"][-1]) == (7, 100_001, "100000")
    if comes_back:
        assert sorted(hit["location"]["line"] for hit in report["ranking"]["hits"]) == [1, 100_000]
        assert not list(shell.temporary.iterdir())
    else:
        assert report["document"] is None and report["file"] in err.decode()
        kept = await asyncio.to_thread(Path(report["file"]).read_text)
        assert kept.split() == ["walrus", *map(str, range(1, 100_001))]


async def test_with_no_url_an_agents_tools_can_read_the_output(shell, tmp_path):
    own = {"CTXSTREAM_STORE__DB": str(tmp_path / "own.db"), "CTXSTREAM_SERVER__PORT": "0"}
    shell.environment |= own
    try:
        report = (await shell("run", "--json", "echo", "walrus")).json
        async with over_stdio(shell.folder, **own) as agent:
            assert await agent.snippets("walrus", document=report["document"]) == ["walrus"]
    finally:
        (tmp_path / "own.db.background").unlink(missing_ok=True)
