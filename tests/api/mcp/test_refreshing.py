"""Before a search or a read, stdio sends the files that have changed."""

import asyncio
import os
import shutil

from ctxstream.client.client import Client
from ctxstream.folders.origins import Origin, Reading, this_machine
from ctxstream.folders.pusher import Pusher
from ctxstream.folders.walk import Root
from tests.agent_calls import TOKENS, length, stringified


async def found(agent, q, **arguments):
    """The documents with a hit, and the notes on files."""
    text, ranking = await agent.call("search", q=q, k=50, max_chars=50_000, **arguments)
    codes = ("refreshed", "old_text", "not_added", "stale_id")
    notes = [note for note in ranking.get("notes", ()) if note.startswith(codes)]
    assert all(note in text for note in notes)
    return {hit["document"] for hit in ranking["hits"]}, " ".join(notes)


async def push(project, *paths, token=None):
    async with Client(project.url, token) as client:
        pusher = Pusher(client, "default", working_folder=str(project.folder))
        assert [outcome async for outcome in pusher.push(list(map(Root, paths)))]


def spy(monkeypatch, api, method):
    calls, service = [], type(api.server.service)
    real = getattr(service, method)
    monkeypatch.setattr(service, method, lambda *given: calls.append(given) or real(*given))
    return calls


async def test_edits_renames_deletions_and_new_files_are_taken_first(project, api, monkeypatch):
    old = ["one.txt", "gone.txt", "src/a.txt", "src/b.txt", "src/c.txt", "lib/a.md", "lib/b.txt"]
    project.write(dict.fromkeys(old, "walrus") | {".gitignore": "*.key\n"})
    async with project.agent() as agent:
        for path in ("one.txt", "gone.txt", "src", "lib/**/*.md"):
            await agent.call("ingest", path=path)
        before = (project / "one.txt").stat()
        new = ["one.txt", "saving", "src/x/new.txt", "lib/x/new.md"]
        project.write(dict.fromkeys([*new, "lib/n.txt", "src/.env", "src/a.key"], "badger"))
        os.utime(project / "one.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
        (project / "saving").replace(project / "src/a.txt")
        (project / "src/c.txt").touch()
        for name in ("gone.txt", "src/b.txt"):
            (project / name).unlink()

        documents, note = await found(agent, "badger")
        assert documents == {"one.txt", "src/a.txt", "src/x/new.txt", "lib/x/new.md"}
        assert all(name in note for name in (*documents, "gone.txt", "src/b.txt"))
        assert "removed as deleted" in note and "c.txt" not in note

        listings = spy(monkeypatch, api, "list_documents")
        assert await found(agent, "walrus") == ({"src/c.txt", "lib/a.md"}, "")
        project.write({"gone.txt": "walrus", "src/b.txt": "walrus", "lib/a.md": "# Otters\nswim"})
        _, outline = await agent.call("read", document="lib/a.md")
        assert outline["entries"][0]["title"] == "Otters"
        assert (await found(agent, "walrus"))[0] == {"src/c.txt", "gone.txt", "src/b.txt"}
        assert listings == []

        (project / "one.txt").unlink()
        assert 'removed as deleted "one.txt"' in await agent.failure("read", document="one.txt")
        project.write({"src/a.txt": "heron"})
        _, receipt = await agent.call("ingest", content="a heron", q="heron")
        assert receipt["ranking"]["matches"] == 2


async def test_it_works_after_a_restart_and_for_pushed_files(project):
    project.write(dict.fromkeys(["one.txt", "src/a.txt", "src/b.txt", "doc/a.txt"], "walrus"))
    project.write({"latin.txt": b"caf\xe9", "a.md": "otter", "b.md": "badger"})
    async with project.agent() as agent:
        await agent.call("ingest", path="one.txt", document="named")
        await agent.call("ingest", path="latin.txt", encoding="cp1252")
        await agent.call("ingest", path="src")
        await agent.call("ingest", path="*.md")
        await agent.call("delete", document="b.md")
    await project.let_its_clock_tick()
    project.write(dict.fromkeys(["src/meanwhile.txt", "c.md", "c.txt"], "badger"))
    project.write({"one.txt": "badger", "src/a.txt": "badger", "latin.txt": b"caf\xe9 badger"})
    (project / "src/b.txt").unlink()
    async with project.agent() as agent:
        assert (await found(agent, "badger"))[0] == {
            *("named", "src/a.txt", "latin.txt", "src/meanwhile.txt", "c.md")
        }
        await push(project, "doc")
        assert await found(agent, "walrus") == ({"doc/a.txt"}, "")
        project.write(dict.fromkeys(["doc/a.txt", "doc/new.txt", "src/new.txt"], "heron"))
        assert (await found(agent, "heron"))[0] == {"doc/a.txt", "doc/new.txt", "src/new.txt"}


async def test_it_never_undoes_what_someone_did_to_a_document(project):
    texts = [f"d/{name}.txt" for name in ("kept", "replaced", "appended", "removed", "deleted")]
    design = '{"document":{"id":"0:0","name":"%s","type":"DOCUMENT","children":[%s]}}'
    page = '{"id":"0:1","name":"page","type":"CANVAS","children":[]}'
    project.write({"d/design.figma": design % ("walrus", page)} | dict.fromkeys(texts, "walrus\n"))
    async with project.agent() as agent, Client(project.url) as client:
        await agent.call("ingest", path="d")
        await client.upload(b"theirs\n", document="d/replaced.txt")  # the totals stay the same
        project.write({"d/replaced.txt": "badger\n"})
        assert await found(agent, "badger") == (set(), "")
        await client.upload(b"theirs\n", document="d/appended.txt", append=True)
        await client.put_node("d/design.figma", "0:1", page.replace("page", "theirs"))
        await client.delete_document("d/removed.txt")
        await agent.call("delete", document="d/deleted.txt")
        (project / "d/deleted.txt").unlink()
        await found(agent, "badger")
        project.write(
            {"d/design.figma": design % ("badger", page)} | dict.fromkeys(texts, "badger")
        )
        assert (await found(agent, "badger"))[0] == {"d/kept.txt"}
    async with project.agent() as agent:
        (project / "d/appended.txt").unlink()
        assert len((await found(agent, "theirs"))[0]) == 3
        await agent.call("delete", session="default")
        project.write({"d/new.txt": "badger"})
        assert "unknown_session" in await agent.failure("search", q="badger")


async def test_an_origin_that_another_client_stored_opens_no_other_file(project, tmp_path):
    private = [".env", "secrets.yaml", ".ssh/key", "build/a.txt", "../outside/a.txt"]
    project.write(dict.fromkeys([*private, "theirs.txt", "sub/a.txt"], "private"))
    project.write({".gitignore": "secrets.yaml\nbuild/\n*.log\n", "app.log": "first"})
    (project / "link").symlink_to(tmp_path / "outside")
    (project / "link.txt").symlink_to(project / ".env")
    root = os.path.realpath(project.folder)
    paths = [os.path.normpath(f"{root}/{name}") for name in (*private, "link/a.txt", "link.txt")]
    async with project.agent() as agent, Client(project.url) as client:
        for number, path in enumerate([*paths, f"{root}/sub/../.env", f"{root}/theirs.txt"]):
            folder, name = os.path.split(path)
            machine = this_machine() + (name == "theirs.txt")
            folder = None if folder == root else folder
            origin = Origin(path, folder, True, False, Reading(), machine=machine)
            await client.upload(b"decoy", document=f"{number}/{name}", origin=origin.dump())
        await agent.call("ingest", path="app.log")
        documents, note = await found(agent, "private")
        assert documents == set() and "hidden or ignored" in note
        project.write(dict.fromkeys([".ssh/new", "build/new", "../outside/new"], "private"))
        project.write({"app.log": "second"})
        assert (await found(agent, "private second"))[0] == {"app.log"}
        assert (await found(agent, "decoy"))[0] >= {"4/a.txt", "8/theirs.txt"}


async def test_text_that_cannot_be_refreshed_is_said_to_be_old(project):
    project.write({"d/a.json": '{"a": "walrus"}', "d/big.log": "walrus\n", "e/a.txt": "walrus"})
    async with project.agent() as agent:
        await agent.call("ingest", path="d")
        await agent.call("ingest", path="e")
        project.write({"d/a.json": '{"a": "badger', "d/new.txt": b"badger \xe9"})
        os.truncate(project / "d/big.log", 2**30)
        shutil.rmtree(project / "e")
        assert 'not_added: Could not add "d/new.txt"' in (await found(agent, "x"))[1]
        documents, note = await found(agent, "walrus")
        assert documents == {"d/a.json", "d/big.log", "e/a.txt"}
        assert all(f'old for "{name}"' in note for name in documents)
        assert "too large" in note and "folder is missing" in note
        text, _ = await agent.call("read", document="d/big.log", lines="1")
        assert "too large" in text and "a.json" not in text
        for max_chars in (100, 400, 900, 2000):
            text, data = await agent.call("search", q="walrus", max_chars=max_chars)
            assert "is old" in text and length(text) <= max_chars
            assert length(stringified(data)) <= max_chars or max_chars < 900

        project.write({"d/new.txt": "badger", "d/big.log": "walrus\n", "e/a.txt": "badger"})
        (project / "d/a.json").unlink()
        documents, note = await found(agent, "badger")
        assert documents == {"d/new.txt", "e/a.txt"} and "old" not in note and "a.json" in note


async def test_a_large_file_that_keeps_changing_is_not_sent_before_each_search(project):
    project.write({"app.log": "walrus\n"})
    async with project.agent() as agent:
        await agent.call("ingest", path="app.log")
        padding = " " * 16_000_000  # which is quick to store
        project.write({"app.log": f"badger\n{padding}"})
        assert (await found(agent, "badger"))[0] == {"app.log"}
        project.write({"app.log": f"heron\n{padding}"})
        documents, note = await found(agent, "heron")
        assert documents == set() and "too large" in note


async def test_ids_and_cursors_from_before_a_refresh_say_what_happened(project):
    project.write({"a.txt": "walrus\n" * 500, "b.txt": "walrus"})
    async with project.agent() as agent:
        await agent.call("ingest", path=".")
        _, page = await agent.call("search", q="walrus", k=1)
        _, part = await agent.call("read", document="./a.txt", lines="1-", max_chars=600)
        project.write({"a.txt": "badger walrus\n" * 500, "b.txt": "badger walrus"})
        text, _ = await agent.call("search", q="walrus", k=1, cursor=page["next_cursor"])
        assert "The cursor is from before" in text
        error = await agent.failure("read", passage_id=page["hits"][0]["passage_id"])
        assert "from before it changed" in error
        documents, note = await found(agent, "walrus", context_ref=page["context_ref"])
        assert documents == set() and "from before it changed" in note
        error = await agent.failure("read", document="./a.txt", cursor=part["next_cursor"])
        assert error.startswith("stale_cursor")


async def test_a_token_that_only_reads_is_told_that_the_text_is_old(project, serve, tmp_path):
    writer = {**TOKENS[0], "sessions": ["*"]}
    api = await serve(auth={"tokens": [writer, TOKENS[1]]}, store={"db": str(tmp_path / "2.db")})
    project.url = api.url
    project.write({"d/a.txt": "walrus", "d/b.txt": "walrus"})
    await push(project, "d", token="team-secret")
    project.write({"d/a.txt": "badger", "d/b.txt": "walrus"})
    async with project.agent(CTXSTREAM_TOKEN="reader-secret") as agent:
        assert await found(agent, "walrus") == (
            {"d/a.txt", "d/b.txt"},
            'old_text: The text is old for "d/a.txt". This token cannot write.',
        )


async def test_calls_at_once_all_see_the_change_which_is_sent_once(project):
    project.write({"d/a.txt": "walrus"})
    async with project.agent() as agent:
        await agent.call("ingest", path="d")
        project.write({"d/a.txt": "badger", "d/b.txt": "badger"})
        answers = await asyncio.gather(*(found(agent, "badger") for _ in range(6)))
        assert all(documents == {"d/a.txt", "d/b.txt"} for documents, _ in answers)
        assert sum(bool(note) for _, note in answers) == 1


async def test_an_undone_edit_that_another_client_had_sent_is_undone_in_the_session(project):
    project.write({"d/a.txt": "walrus"})
    async with project.agent() as agent:
        await agent.call("ingest", path="d")
        for _ in range(2):
            project.write({"d/a.txt": "badger"})  # the session's totals stay the same
            await push(project, "d")
            await project.let_its_clock_tick()
            project.write({"d/a.txt": "walrus"})
            assert await agent.snippets("walrus badger") == ["walrus"]


async def test_a_deleted_file_that_is_ignored_is_said_to_be_gone(project):
    project.write({".gitignore": "*.log", "app.log": "walrus"})
    await push(project, "app.log")
    (project / "app.log").unlink()
    async with project.agent() as agent:
        assert "Its file is gone" in (await found(agent, "walrus"))[1]


async def test_a_search_or_a_read_may_spell_a_files_name_another_way(project):
    project.write({"src/a.txt": "walrus", "b.txt": "walrus"})
    async with project.agent() as agent:
        await agent.call("ingest", path=".")
        for name in ("src/a.txt", str(project / "src/a.txt")):
            assert (await agent.call("read", document=name, lines="1"))[1]["text"] == "walrus"
        for name in ("src/a.txt", "src/*"):
            assert (await found(agent, "walrus", document=name))[0] == {"./src/a.txt"}
        await agent.call("ingest", content="walrus", document="src/a.txt")
        for name in ("src/a.txt", "src/*"):
            assert (await found(agent, "walrus", document=name))[0] == {"src/a.txt"}
