"""`ingest` with a folder or a glob, through a real stdio process."""

import asyncio

from ctxstream.errors import Unavailable
from tests.agent_calls import length, over_http, stringified

TREE = {
    ".gitignore": "secrets.yaml\nnode_modules/\n",
    "src/a.py": "def walrus(): pass\n",
    "src/deep/b.py": "def seal(): pass\n",
    "src/notes.txt": "a walrus is large\n",
    "src/secrets.yaml": "walrus: 1\n",
    "src/.env": "walrus=1\n",
    "src/node_modules/c.py": "walrus = 1\n",
    "src/logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\0",
    "src/bad.txt": b"caf\xe9",
}


async def names(agent, session="default"):
    _, listing = await agent.call("list", session=session, limit=1000, max_chars=500_000)
    return {each["document"] for each in listing["documents"]}


def counts(data):
    return {kind: count for kind, count in data["files"].items() if count and kind != "skipped"}


async def test_a_folder_is_taken_as_push_takes_it_and_brought_in_step_again(project):
    project.write(TREE)
    (project / "src/link.py").symlink_to(project / "src/a.py")
    async with project.agent() as agent:
        text, data = await agent.call("ingest", path="src", q="large")
        assert counts(data) == {"added": 3, "failed": 1}
        assert data["files"]["skipped"] == {"ignored": 2, "hidden": 1, "link": 1, "binary_file": 1}
        assert [hit["document"] for hit in data["ranking"]["hits"]] == ["src/notes.txt"]
        assert "3 added, 1 failed" in text and 'add "src/bad.txt"' in text and "is large" in text

        project.write({"src/a.py": "def orca(): pass\n", "src/new.py": "x = 1\n"})
        (project / "src/notes.txt").unlink()
        _, data = await agent.call("ingest", path=str(project / "src") + "/")
        assert counts(data) == {"added": 1, "updated": 1, "unchanged": 1, "removed": 1, "failed": 1}
        assert await names(agent) == {"src/a.py", "src/deep/b.py", "src/new.py"}

        options = {"document": "lib", "format": "text", "errors": "replace", "session": "other"}
        await agent.call("ingest", path="src", **options)
        assert await names(agent, "other") >= {"lib/a.py", "lib/bad.txt"}
        for wrong in ({"append": True}, {"node": "1:2", "document": "d"}, {"content": "x"}):
            assert "bad_parameter" in await agent.failure("ingest", path="src", **wrong)
        wrong = {"q": "(a", "syntax": "boolean", "session": "never"}
        assert "never closed" in await agent.failure("ingest", path="src", **wrong)
        assert "unknown_session" in await agent.failure("list", session="never")

        (project / "empty").mkdir()
        text, _ = await agent.call("ingest", path="empty", session="empty", q="x")
        assert text == "Files in session empty: none."


async def test_a_glob_takes_its_files_and_a_real_name_is_no_glob(project):
    project.write(TREE | {"app/[id]/page.tsx": "a", "a[1].txt": "b", "a1.txt": "c", "*.md": "d"})
    async with project.agent() as agent:
        _, data = await agent.call("ingest", path="src/**/*.py")
        assert (counts(data), data["files"]["skipped"]) == ({"added": 2}, {"ignored": 1})
        (project / "src/a.py").unlink()
        _, data = await agent.call("ingest", path="./src/**/*.py")
        assert counts(data) == {"unchanged": 1, "removed": 1}
        for path in ("a[1].txt", "*.md"):
            assert (await agent.call("ingest", path=path))[1]["document"] == path
        await agent.call("ingest", path="app/[id]/*.{ts,tsx}")
        await agent.call("ingest", path="a?.txt")
        assert await names(agent) == {
            *("src/deep/b.py", "a[1].txt", "*.md", "app/[id]/page.tsx", "a1.txt")
        }
        _, data = await agent.call("ingest", path="src/*.{png,txt}", document="x")
        assert (counts(data), data["files"]["skipped"]) == (
            {"added": 1, "failed": 1},
            {"binary_file": 1},
        )
        assert "matches no file" in await agent.failure("ingest", path="src/*.rs")
        assert "1 ignored by git" in await agent.failure("ingest", path="src/*.yaml")


async def test_nothing_leads_out_of_the_roots_or_tells_what_is_there(project, api, tmp_path):
    project.write({"src/a.txt": "inside", "../beside/[x]/a.txt": "outside"})
    (project / "src/out").symlink_to(tmp_path / "beside")
    async with project.agent() as agent:
        for path in ("../{}", "../{}/*", "../{}/[x]/*", "src/../../{}/**", f"{tmp_path}/{{}}/*"):
            present, absent = path.format("beside"), path.format("absent")
            error = await agent.failure("ingest", path=present)
            assert error.startswith("outside_roots")
            assert error.replace("beside", "absent") == await agent.failure("ingest", path=absent)
        for path in ("..", "../*", "src/out", "src/out/**"):
            assert "outside_roots" in await agent.failure("ingest", path=path)
        for path in ("*/../../**", "{..,src}/**", f"{{{tmp_path},src}}/**"):
            assert "bad_glob" in await agent.failure("ingest", path=path)
        for path in (".", "**", "src/{out,.}/**"):
            await agent.call("ingest", path=path)
        assert await agent.snippets("inside outside") == ["inside"]
    async with over_http(api) as agent:
        assert "path_unavailable" in await agent.failure("ingest", path=str(project / "**"))


async def test_the_summary_fits_max_chars_and_progress_counts_files(project):
    project.write(
        {f"d/{'long' * 20}{n}.txt": b"walrus " * 80 + b"\xe9" * (n % 2) for n in range(40)}
    )
    reports = []

    async def note(progress, total, message):
        reports.append((progress, total))

    async with project.agent() as agent:
        await agent.client.call_tool("ingest", {"path": "d"}, progress_callback=note)
        for max_chars in (100, 300, 900, 1500, 6000):
            for q in ({}, {"q": "walrus"}):
                text, data = await agent.call("ingest", path="d", max_chars=max_chars, **q)
                assert length(text) <= max_chars
                assert length(stringified(data)) <= max(max_chars, 300)
                assert counts(data) == {"unchanged": 20, "failed": 20}
        assert data["ranking"]["matches"] == 20 and len(data["ranking"]["hits"]) > 1
    assert reports[-1] == (40, 40)


async def test_an_ingest_holds_up_no_search_and_stops_when_it_is_cancelled(
    project, api, monkeypatch
):
    project.write({f"d/{name}.txt": "walrus" for name in "abc"})
    reached, test_ended = asyncio.Event(), asyncio.Event()

    async def held_up(*_):
        reached.set()
        await test_ended.wait()
        raise Unavailable("shutting_down", "The test has ended.")

    async with project.agent() as agent:
        await agent.call("ingest", path="d/a.txt")
        with monkeypatch.context() as patch:
            patch.setattr(type(api.server.service), "send_files", held_up)
            ingesting = asyncio.create_task(agent.call("ingest", path="d"))
            await reached.wait()
        project.write({"d/a.txt": "seal"})
        assert await agent.snippets("walrus seal") == ["walrus"]
        ingesting.cancel()
        async with asyncio.timeout(60):  # once the ingest has stopped, its files are refreshed
            while not await agent.snippets("seal"):
                await asyncio.sleep(0.05)
        assert counts((await agent.call("ingest", path="d"))[1])["added"] == 2
    test_ended.set()
