"""`ctxstream push` of folders, as a person and a program see it. tests/folders has the rules."""

import asyncio
import os
import signal

import orjson
import pytest

from ctxstream.client.client import Client
from tests.api_calls import eventually
from tests.folders.trees import PNG, write


async def test_person_gets_a_summary_and_a_program_every_receipt(cli):
    names = [f"p/{number:02}.txt" for number in range(30)]
    write(cli.folder, [*names, "p/modules/a.js", "p/secrets.yaml"])
    write(cli.folder, {"p/.gitignore": "modules\nsecrets.yaml", "p/a.png": PNG})
    skipped = "Skipped: 2 ignored by git (1 folder), 1 hidden, 1 binary. --verbose lists them.\n"

    first = await cli("push", "p")
    assert len(first.ok.splitlines()) == 20
    assert (
        first.err == f"30 files pushed, 4 skipped, 0 failed. --verbose lists them all.\n{skipped}"
    )

    (cli.folder / names.pop()).unlink()
    second = await cli("push", "./p/", "--sync")
    assert second.ok == "p/29.txt: removed\n"
    assert second.err == f"0 files pushed, 29 unchanged, 1 removed, 4 skipped, 0 failed.\n{skipped}"

    third = await cli("push", "p", "--no-ignore", "--json", "-q", "secrets")
    receipts = [*map(orjson.loads, third.ok.splitlines())]
    assert [each["document"] for each in receipts] == [*names, "p/modules/a.js", "p/secrets.yaml"]
    assert {each["ranking"]["hits"][0]["document"] for each in receipts} == {"p/secrets.yaml"}


async def test_unchanged_file_is_a_success_that_still_ranks_and_loads_little(cli):
    cli.write("p/a.md", "disk full")
    await cli("push", "p", "--piece-bytes", "4")
    out = (await cli("push", "./p/a.md", "-q", "disk")).ok
    assert out.startswith("p/a.md: complete, 1 passage, 9 B, unchanged\n") and "disk full" in out
    loaded = await cli.modules_loaded_by("push", "p", "-v")
    assert not {"aiohttp", "numpy", "pydantic", "rich", "watchfiles"} & loaded


async def test_file_on_standard_input_does_not_lend_that_name_to_its_document(cli):
    cli.write("p/a.md", "disk full")
    with (cli.folder / "p/a.md").open("rb") as file:
        assert await (await cli.start("push", "/dev/stdin", stdin=file)).wait() == 0
    assert (await cli("push", "p", "--json")).json["document"] == "p/a.md"


async def test_odd_names_stay_text(cli):
    write(cli.folder, [os.fsdecode(b"p/\xff\x1b[2J"), "p/\x1b[2J\n", "p/.\x1b[2J"])
    result = await cli("push", "p", "-v")
    assert (result.code, result.out.partition(":")[0]) == (1, "p/␛[2J␊")
    assert "Error: p/\ufffd␛[2J: Its name is not UTF-8" in result.err and "\x1b" not in result.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("- . --sync", "not for a pipe"),
        ("- --watch", "not for a pipe"),
        (". --sync --append", "Leave out --append"),
        (". --watch -q disk", "ranks nothing"),
        ("a --sync", "--sync is for a folder"),
        ("a --no-ignore", "--no-ignore is for a folder"),
    ],
)
async def test_flag_that_cannot_apply_is_refused(cli, arguments, cause):
    cli.write("a", "a")
    result = await cli("push", *arguments.split())
    assert (result.code, cause in result.err) == (2, True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_watch_outlasts_its_server_and_ends_by_a_signal(shell, spawn, number):
    server = await asyncio.to_thread(spawn)
    shell.write("p/a.md", "first")
    shell.write("p/b.md", "second")
    process = await shell.start("push", "p", "--watch", "--json", "--url", server.url)
    while b"Watching" not in (line := await process.stderr.readline()):
        assert line
    server.kill()
    shell.write("p/a.md", "saved")
    (shell.folder / "p/b.md").unlink()
    await asyncio.to_thread(server.start)

    async with Client(server.url) as client:

        async def is_in_step():
            hits = (await client.search("first second saved"))["hits"]
            return [hit["snippet"] for hit in hits] == ["saved"]

        await eventually(is_in_step)
    printed = [orjson.loads(await process.stdout.readline())["document"] for _ in range(3)]
    assert printed == ["p/a.md", "p/b.md", "p/a.md"]
    process.send_signal(number)
    assert (await process.stderr.read()).endswith(b"Interrupted.\n")
    assert await process.wait() == -number


async def test_watch_fills_a_session_again_that_was_removed(cli, api):
    write(cli.folder, ["p/a", "p/b"])
    process = await cli.start("push", "p", "--watch", "-s", "s")
    while b"Watching" not in (line := await process.stderr.readline()):
        assert line
    await api.request("DELETE", "/v1/sessions/s")

    async def is_back():
        os.utime(cli.folder / "p/a")
        return (await api.get("p/b")).status == 200

    await eventually(is_back)
