"""A file has one name, however its folder is spelled."""

import os
import shutil

from ctxstream.folders import contents, moves
from tests.folders.trees import write

FILES = ["p/docs/a.md", "p/docs/sub/b.md"]


async def test_every_spelling_finds_the_documents_of_the_first(session, home):
    write(home, FILES)
    (home / "link").symlink_to("p/docs")
    os.chdir("p")
    names = ["./docs/a.md", "./docs/sub/b.md"]
    assert (await session.push("./docs/"))("sent") == names

    for spelled in ("docs", "../p/docs//", home / "p/docs", "../link", ".", home / "p"):
        assert (await session.push(spelled, sync=True))("unchanged") == names
    os.chdir("docs/sub")
    for spelled in (".", "b.md", "../../../link/sub/b.md"):
        assert (await session.push(spelled))("unchanged") == names[1:]
    write(home, ["p/docs/sub/c.md", "p/docs/d.md"])
    assert (await session.push(".", "../d.md"))("sent") == ["./docs/sub/c.md", "./docs/d.md"]
    assert len(await session.names()) == 4


async def test_file_that_several_paths_lead_to_goes_in_once(session, home):
    write(home, [*FILES, "outside/c.md"])
    for name, to in {"loop": ".", "out": "../../outside", "same.md": "a.md", "none": "x"}.items():
        (home / "p/docs" / name).symlink_to(to)
    pushed = await session.push("p/docs", "p/docs/same.md", "./p/docs/loop/sub")
    assert pushed("sent") == await session.names() == FILES
    assert {each.cause for each in pushed if each.kind == "skipped"} == {"link"}


async def test_documents_with_no_origin_are_adopted_and_their_copies_named(session, api, home):
    write(home, [*FILES, "p/docs/new.md"])
    for name in ("./p/docs/a.md", "./p/docs/sub/b.md", f"{home}/p/docs/a.md", "./p/docs/gone.md"):
        await api.put("old", name)
    await api.fill(["a chat"], "p/docs/../docs/new.md")

    pushed = await session.push("p/docs", sync=True)

    assert pushed("sent") == ["./p/docs/a.md", "./p/docs/new.md", "./p/docs/sub/b.md"]
    assert pushed.notes == [("unclaimed", "./p/docs/gone.md"), ("duplicate", f"{home}/p/docs/a.md")]
    assert (await session.push(home / "p/docs"))("sent") == [f"{home}/p/docs/a.md"]
    assert len(await session.names()) == 6


async def test_given_name_decides_and_other_pushes_leave_it_alone(session, home):
    write(home, FILES)
    await session.push("p/docs", name="v1")
    (home / FILES[1]).unlink()
    write(home, {FILES[0]: "second"})
    await session.push("p/docs", name="v2", sync=True)
    write(home, {FILES[0]: "third"})
    await session.push("p/docs", sync=True)
    texts = await session.texts()
    assert [texts[f"{each}/a.md"] for each in ("v2", "p/docs")] == ["second", "third"]
    assert texts["v1/a.md"].startswith("text of")

    assert (await session.push(home / "p/docs", name="v1", sync=True))("removed") == ["v1/sub/b.md"]


async def test_two_folders_overwrite_each_other_only_as_spelled_and_it_is_said(session, home):
    write(home, {"one/README": "one", "one/a": "a", "two/README": "two"})
    os.chdir("one")
    await session.push(".")
    os.chdir("../two")
    pushed = await session.push(".", sync=True)
    assert (pushed.notes, pushed("removed")) == ([("displaced", "./README")], [])

    assert (await session.push("../one")).notes == []
    assert await session.texts() == {"./README": "two", "./a": "a", "../one/README": "one"}


async def test_file_gives_up_its_name_to_one_of_the_same_push_that_is_spelled_so(session, home):
    write(home, {"p/README": "outer", "p/docs/README": "inner"})
    os.chdir("p/docs")
    await session.push(".")
    os.chdir("..")
    assert (await session.push(".")).notes == []
    assert await session.texts() == {"./README": "outer", "./docs/README": "inner"}
    assert (await session.push("."))("sent") == []


async def test_moved_project_keeps_its_documents(session, home):
    write(home, [*FILES, "p/c.md", "p/d.md"])
    await session.push("p")
    (home / "p").rename("q")
    (home / "q/c.md").unlink()
    write(home, ["q/e.md"])

    pushed = await session.push("q", sync=True)

    assert (pushed("removed"), pushed.notes[0][0]) == (["p/c.md"], "moved")
    assert await session.names() == ["p/d.md", *FILES, "p/e.md"]
    assert len((await session.push("q"))("unchanged")) == 4


async def test_copy_or_another_project_or_another_machine_is_no_move(session, home, monkeypatch):
    write(home, FILES)
    await session.push("p")
    shutil.copytree("p", "copy")
    assert (await session.push("copy", sync=True)).notes == []

    (home / "p").rename("elsewhere")
    write(home / "other", {"docs/a.md": "text of another", "docs/sub/b.md": "b"})
    assert (await session.push("other", "copy", sync=True)).notes == []
    monkeypatch.setattr(moves, "this_machine", lambda: -1)
    assert (await session.push("elsewhere", sync=True)).notes == []
    assert len(await session.names()) == 8


async def test_project_that_shares_files_with_a_deleted_one_is_no_move(session, home, monkeypatch):
    monkeypatch.setattr(contents, "settled_stamp_of", contents.stamp_of)
    write(home, {"p/LICENSE": "MIT", "p/notes.md": "the only copy"})
    os.utime("p/LICENSE", (1, 1))
    await session.push("p")
    shutil.rmtree("p")
    write(home, {"q/LICENSE": "MIT", "q/a.md": "a"})

    assert (await session.push("q", sync=True)).notes == []
    assert await session.names() == ["p/LICENSE", "p/notes.md", "q/LICENSE", "q/a.md"]


async def test_odd_names_fail_one_by_one(session, home):
    odd = [os.fsdecode(b"caf\xe9.txt"), "/".join(["x" * 200] * 3)]
    fine = ["a\x1b[2J\n.txt", "b?#%20\\ud800.txt", "é.txt"]
    folder = home / os.fsdecode(b"\xff")
    write(folder, odd + fine)
    os.chdir(folder)
    for kind in ("sent", "unchanged"):
        pushed = await session.push(".", sync=True)
        assert pushed(kind) == [f"./{name}" for name in fine]
        assert [each.error.code for each in pushed if each.error] == ["bad_name"] * 2
