"""Reading by place, changing a node, pushing in pieces, and a ranking's notes."""

import asyncio
import json
import re

from ctxstream.cli.display.results import Results
from tests.client.design import DESIGN, design, label, layer


async def test_lines_are_printed_harmlessly_and_a_cut_says_how_to_go_on(cli, api):
    await api.put("".join(f"line {n} \x07\n" for n in range(1, 100)), "a.log", "default")
    command = ["read", "--document", "a.log", "--lines", "10-29", "--max-chars", "130"]
    first = await cli(*command)
    rest = await cli(*command, "--cursor", re.search(r"--cursor ([\w.-]+\w)", first.err)[1])
    assert first.ok + rest.ok == "".join(f"line {n} ␇\n" for n in range(10, 30))
    assert rest.err == ""
    assert (await cli(*command, "--json")).json["truncated"]


async def test_an_outline_gives_each_entry_a_place_to_read(cli, api):
    await api.put(DESIGN, "a.json", "default")
    await api.put('{"a/b": {"c": 1}}', "b.json", "default")
    await api.put("".join(f"# Part\x07 {n}\ntext\n" for n in range(1200)), "c.md", "default")
    await api.put("text", "d.log", "default")
    layers, keys, headings, as_json, none = await asyncio.gather(
        cli("outline", "a.json", "--node", "1:1"),
        cli("outline", "b.json"),
        cli("outline", "c.md"),
        cli("outline", "c.md", "--json"),
        cli("outline", "d.log"),
    )
    assert layers.ok.startswith("node 1:2  Title\nnode 1:3  Redlines  (hidden, 1 layer)\n")
    assert keys.ok == "node /a~1b  a/b\n  node /a~1b/c  c\n"
    assert headings.ok.splitlines() == [f"line {2 * n + 1}  Part␇ {n}" for n in range(1200)]
    assert (len(as_json.json["entries"]), as_json.json["next_cursor"]) == (1200, None)
    assert none.ok == "" and "no headings" in none.err


async def test_a_design_is_pushed_in_pieces_and_changed_a_node_at_a_time(cli):
    cli.write("a.json", DESIGN)
    cli.write("title.json", json.dumps(label("1:2", "Title", "Buy")))
    receipt = (await cli("push", "a.json", "--piece-bytes", "100", "--json")).json
    assert receipt["chunks"] == -(-len(DESIGN) // 100)
    changed = await cli("put-node", "a.json", "1-2", "title.json")
    assert changed.ok.startswith("a.json: complete")
    adding, badge = ("put-node", "a.json", "1:9", "-"), json.dumps(label("1:9", "Badge", "New"))
    assert "give --parent-id" in (await cli(*adding, stdin=badge.encode())).error
    assert (await cli(*adding, "--parent-id", "1:1", stdin=badge.encode())).ok
    assert (await cli("rm", "a.json", "--node", "1:3")).ok == ""
    text = (await cli("read", "--document", "a.json", "--node", "1:1")).ok
    assert [line.split()[0] for line in text.splitlines()] == ["1:1", "1:2", "1:9"]
    assert '"Buy"' in text


async def test_mistakes_name_the_flag_and_change_nothing(cli, api):
    await api.put(DESIGN, "a.json", "default")
    await api.put("text", "a.log", "default")
    mistakes = {
        "read": "or --document NAME",
        "read a.1 --document a.log": "not both",
        "read a.1 --depth 0": "--depth needs --document",
        "read --document a.log -A 1": "Use --lines",
        "read --document a.log --lines x": "--lines: Write a number from 1, or a range such as 3-5",
        "read --document a.log --lines 5-3": "--lines 5-3 ends before",
        "read --document a.json --lines 5": "Use --node with an id",
        "rm a.json a.log --node 1:1": "one DOCUMENT",
        "rm --all --node 1:1": "no --all",
        "rm a.json --node 7:7": "no node '7:7'",
        "push - --name a.log --append --piece-bytes 9": "--append or --piece-bytes",
    }
    results = await asyncio.gather(*(cli(*command.split()) for command in mistakes))
    for result, advice in zip(results, mistakes.values(), strict=True):
        assert result.code and advice in result.err
    assert await api.snippets("pay", session="default") and (await api.get("a.log", "default")).ok


async def test_refused_pieces_name_the_flag(shell, serve):
    api = await serve(limits={"max_spool_bytes": 5000, "max_chunk_bytes": 2000})
    shell.write("a.txt", "text\n" * 5000)
    push = ("push", "a.txt", "--url", api.url, "--piece-bytes")
    assert "Lower --piece-bytes" in (await shell(*push, "9000")).error
    assert "leave out --piece-bytes" in (await shell(*push, "1000")).error


async def test_notes_are_remarks_and_hidden_hits_are_marked(cli):
    cli.write("a.json", DESIGN)
    cli.write(
        "b.json", design(layer("1:1", "List", *(label(f"2:{n}", "A", "a") for n in range(60))))
    )
    assert "(hidden, score" in (await cli("push", "a.json", "-q", "sixteen")).ok
    unknown, shown, cut = await asyncio.gather(
        cli("search", "pay", "--under", "7:7"),
        cli("search", "pay"),
        cli("sift", "b.json", "list", "-k1", "--related", "tree"),
    )
    assert unknown.ok == "" and "Note: There is no node '7:7'" in unknown.err
    assert "hidden" not in shown.ok and shown.err == ""
    assert cut.ok and "--related gives at most 50, within --max-chars" in cut.err


async def test_a_watch_tells_a_note_once(cli, api):
    await api.put("disk one\n", "a.log", "default")
    watch = await cli.start("watch", "disk", "--document", "a.log", "--document", "typo")
    await watch.stdout.readuntil(b"one")
    await api.put("disk two\n", "a.log", "default", append=True)
    await watch.stdout.readuntil(b"two")
    watch.terminate()
    _, err = await watch.communicate()
    assert err.decode().count("Note: There is no document 'typo'. `ctxstream ls") == 1


async def test_a_ranking_from_a_server_without_notes_is_shown(api, capsys):
    await api.put("disk full")
    ranking = await api.search("disk")
    del ranking["notes"]
    results = Results()
    results.add(ranking)
    results.end()
    assert "disk full" in capsys.readouterr().out
