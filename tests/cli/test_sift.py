import gzip
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.api_calls import eventually
from tests.process import clean_environment
from tests.shared import SHARED, needs_shared

LOG = "starting\ncc -Wall -Werror=shadow --force x.c\nall well\nERROR disk full on /var\n"


async def test_hit_names_the_line_of_its_match_and_nothing_is_left(shell):
    shell.write("app.log.gz", gzip.compress(LOG.encode()))
    by_line = (await shell("sift", "app.log.gz", "disk full")).ok
    assert by_line == "app.log.gz:4:ERROR disk full on /var\n"
    out = (await shell("sift", "app.log.gz", "disk full", "--by", "passage")).ok
    assert out.startswith("app.log.gz:4  ")
    assert "  3- all well\n  4: ERROR disk full on /var\n" in out
    assert "\x1b" not in out
    assert not list(shell.temporary.iterdir())


@pytest.mark.parametrize("query", ["-Wall", "-Werror=shadow", "--force"])
async def test_query_may_look_like_a_flag(shell, query):
    ranking = (await shell("sift", "-k1", "-", query, "--json", stdin=LOG.encode())).json
    assert (ranking["query"], ranking["matches"]) == (query, 1)


async def test_mistyped_flag_is_not_taken_for_a_query(shell):
    assert "--jsno" in (await shell("sift", "-", "disk", "--jsno")).err
    assert "in quotes" in (await shell("sift", "-", "disk", "full")).err


async def test_failures_are_one_line_that_names_the_flag(shell):
    shell.write("old.txt", "café".encode("windows-1252") + b"\n")
    shell.write("cut.gz", gzip.compress(LOG.encode())[:-9])
    assert "gone.log: No such file" in (await shell("sift", "gone.log", "a")).error
    assert "cannot be unpacked" in (await shell("sift", "cut.gz", "a")).error
    error = (await shell("sift", "old.txt", "a")).error
    assert "--encoding (" in error and "--errors replace" in error
    assert "1: café" in (await shell("sift", "old.txt", "cafe", "--encoding", "latin1")).ok
    assert not list(shell.temporary.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_signal_leaves_nothing_behind(shell, number):
    process = await shell.start("sift", "-", "disk")
    process.stdin.write(LOG.encode())

    async def has_begun():
        return list(shell.temporary.glob("*/sift.db"))

    await eventually(has_begun)
    process.send_signal(number)
    assert await process.stderr.read() == b"Interrupted.\n"
    assert await process.wait() == -number
    assert not list(shell.temporary.iterdir())


async def test_closed_pipe_ends_it_quietly(shell):
    shell.write("app.log", LOG)
    reading, writing = os.pipe()
    os.close(reading)
    process = await shell.start("sift", "app.log", "disk", stdout=writing)
    os.close(writing)
    assert (await process.stderr.read(), await process.wait()) == (b"", 1)


@needs_shared
async def test_ishmael_is_found_on_his_line(shell):
    path = SHARED / "data/files/moby-dick.en.txt"
    line = path.read_bytes().partition(b"Call me Ishmael")[0].count(b"\n") + 1
    assert (await shell("sift", str(path), "call me Ishmael")).ok.startswith(f"{path}:{line} ")


async def test_text_file_loads_no_http_library_and_no_other_parser(shell):
    shell.write("app.log", LOG)
    loaded = await shell.modules_loaded_by("sift", "app.log", "disk")
    assert "numpy" in loaded
    assert not {"aiohttp", "markdown_it", "mcp", "opensearchpy", "rich"} & loaded


def test_help_loads_nothing_heavy():
    code = "import sys, ctxstream.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "click" in loaded
    assert not {"aiohttp", "numpy", "pydantic", "mcp", "rich"} & set(loaded)


def test_demo_shows_rolling_rankings_before_the_final_one():
    demo = Path(__file__).parents[2] / "examples/demo.py"
    environment = clean_environment(FILE="", Q="")
    out = subprocess.check_output([sys.executable, demo], env=environment, text=True)
    rolling, final = out.split("\nFinal: ")
    assert "\nRolling: " in rolling and "finally" in final


def write_project(shell):
    shell.write("project/.gitignore", "vendor/\n")
    shell.write("project/vendor/copy.py", "def settle():\n    pass\n")
    shell.write("project/uses.py", "from pay import settle\n\nsettle()\nsettle()\n")
    shell.write("project/pay/bills.py", "import os\n\n\ndef settle(bill):\n    return bill\n")
    shell.write("project/logo.png", b"\x89PNG\r\n\x1a\n\0\0\0")
    shell.write("project/app.log.gz", gzip.compress(LOG.encode()))


async def test_a_folder_is_searched_as_push_would_take_it(shell):
    write_project(shell)
    result = await shell("sift", "project", "settle", "--json")
    hits = result.json["hits"]
    assert [hit["document"] for hit in hits] == ["project/pay/bills.py", "project/uses.py"]
    assert hits[0]["location"]["line"] == 4
    assert result.err == (
        "Skipped: 1 ignored by git (1 folder), 1 hidden, 1 binary. --verbose lists them.\n"
    )
    assert "project/app.log.gz:4" in (await shell("sift", "project", "disk full")).ok
    assert not list(shell.temporary.iterdir())


async def test_a_folder_s_ignored_and_skipped_files_on_request(shell):
    write_project(shell)
    result = await shell("sift", "project", "settle", "--no-ignore", "--verbose")
    assert "project/vendor/copy.py:1" in result.ok
    assert result.err == "Skipped project/.gitignore: hidden.\nSkipped project/logo.png: binary.\n"
    assert "is for a folder" in (await shell("sift", "project/uses.py", "a", "--no-ignore")).err


async def test_files_that_cannot_be_read_are_named_and_the_rest_is_searched(shell):
    for number in range(7):
        shell.write(f"notes/old{number}.txt", "café\n".encode("windows-1252"))
    assert "no file to search" in (await shell("sift", "notes", "cafe")).err
    shell.write("notes/new.txt", "café\n")
    result = await shell("sift", "notes", "cafe", "--json")
    assert result.json["matches"] == 1
    assert result.err.startswith("Not read: notes/old0.txt: ") and "--encoding" in result.err
    assert result.err.endswith("2 more files had trouble. --verbose lists them.\n")
    assert (await shell("sift", "notes", "caf*", "--encoding", "latin1", "--json")).json[
        "matches"
    ] == 8
