"""Operators and misspelt words in a query."""

import asyncio

from ctxstream.cli.display.suggestions import Suggestions
from tests.api.test_query_options import CORRECTED, LINES, MISSPELT, TEXT
from tests.api_calls import PATIENCE_S
from tests.cli.test_lines import ask, read_rows  # noqa: F401 - a fixture


async def test_remarks_name_the_flags_and_the_flags_work(ask):  # noqa: F811
    plain = await ask(TEXT, "conection AND refusde")
    assert plain.ok == ""
    assert "--syntax boolean" in plain.err and "syntax=" not in plain.err
    assert plain.err.endswith(
        "Did you mean 'connection AND refused'? Add --typos to search for that.\n"
    )
    both = await ask(TEXT, MISSPELT, "--syntax", "boolean", "--typos", "--by", "line")
    assert both.ok == f"a.log:1:{LINES[0]}\n"
    assert both.err == f"Showing results for '{CORRECTED}'.\n"


async def test_push_refuses_a_malformed_or_missing_query_before_it_sends(cli, api):
    cli.write("a.log", TEXT)
    assert (await cli("push", "a.log", "-q", "(refused", "--syntax", "boolean")).error
    missing = await cli("push", "a.log", "--typos", "--by", "line")
    assert missing.code == 2 and "Add -q QUERY" in missing.err
    assert (await api.get("a.log", "default")).status == 404


async def test_options_that_cannot_apply_are_named_as_flags(shell):
    shell.write("a.log", TEXT)
    flags = ["--syntax", "boolean", "--by", "line", "--k1", "2", "--b", "0"]
    notes = (await shell("sift", "a.log", *flags)).err
    assert "Note: --syntax: there is no query" in notes and "Note: --k1, --b: " in notes
    refusal = await shell("sift", "a.log", "NOT refused", "--syntax", "boolean", "--expand")
    assert "--expand needs a word" in refusal.error


async def test_a_watch_says_once_what_it_searches_for(cli, api):
    await api.put(TEXT, "a.log", "default")
    process = await cli.start("watch", "conection", "--typos", "--by", "line", "--order", "newest")
    assert await read_rows(process, 2) == [f"a.log:1:{LINES[0]}", f"a.log:2:{LINES[1]}"]
    await api.put("connection lost\n", "a.log", "default", append=True)
    assert await read_rows(process, 1) == ["a.log:4:connection lost"]
    process.kill()
    async with asyncio.timeout(PATIENCE_S):
        assert await process.stderr.read() == b"Showing results for 'connection'.\n"


def remarks(capsys, suggestions, corrects_typos):
    shown = Suggestions(corrects_typos)
    for each in suggestions:
        shown.tell({"query": "typed", "did_you_mean": each})
    out, err = capsys.readouterr()
    assert not out
    return [line.split("'")[1] for line in err.splitlines()]


def test_a_suggestion_is_offered_once_but_each_change_of_what_is_searched_is_told(capsys):
    suggestions = [None, "a", "a", "b", "a", None, None]
    assert remarks(capsys, suggestions, corrects_typos=False) == ["a", "b"]
    assert remarks(capsys, suggestions, corrects_typos=True) == ["a", "b", "a", "typed"]


def test_control_characters_in_a_suggestion_are_harmless(capsys):
    assert remarks(capsys, ["a\x1b[2J\nb"], corrects_typos=False) == ["a␛[2J␊b"]
