"""A sync removes what a push of the folder made and would no longer make, and nothing else."""

import errno
import os
import shutil

import pytest

from ctxstream.client.client import Client
from ctxstream.errors import CtxstreamError
from ctxstream.folders import ignoring, walk
from ctxstream.folders.origins import Reading
from ctxstream.folders.walk import Root
from tests.cluster import CLUSTER
from tests.folders.conftest import Session
from tests.folders.trees import PNG, write

on_both_stores = pytest.mark.parametrize(
    "db", ["sqlite", *["opensearch"] * bool(CLUSTER)], indirect=True
)


@on_both_stores
async def test_gone_ignored_and_binary_files_are_removed_only_by_a_sync(session, home):
    outdated = ["p/binary", "p/gone", "p/ignored", "p/linked", "p/old/a", "p/out/a"]
    write(home, [*outdated, "p/kept", "p/misread"])
    await session.push("p")
    write(home, {"p/.gitignore": "ignored\nout/", "p/binary": PNG, "p/misread": b"caf\xe9\n"})
    shutil.rmtree("p/old")
    (home / "p/gone").unlink()
    (home / "p/linked").unlink()
    (home / "p/linked").symlink_to("kept")

    assert (await session.push("p"))("removed") == []
    assert sorted((await session.push("p", sync=True))("removed")) == outdated
    assert await session.names() == ["p/kept", "p/misread"]


@on_both_stores
async def test_documents_of_others_stay(session, api, home):
    write(home, ["p/replaced", "p/appended", "p/staged", "p/alone", "p2/a"])
    await session.push("p/alone", "p2")
    (home / "p/alone").unlink()
    await session.push("p")
    await api.put("by hand", "p/manual")
    await api.put("by hand", "p/replaced")
    await api.put("more", "p/appended", append=True)
    await api.post([{"chunk_id": 0, "content": "begun"}], "p/staged", replace=True)
    before = await session.names()
    shutil.rmtree("p")
    shutil.rmtree("p2")
    (home / "p").mkdir()

    assert (await session.push("p", sync=True))("removed") == []
    assert await session.names() == before


async def test_document_replaced_since_the_listing_stays(session, api, home):
    write(home, ["p/a"])
    kept = session.pusher()
    await session.all_of(kept.push([Root("p")]))
    await api.put("by hand", "p/a")
    (home / "p/a").unlink()
    assert await session.all_of(kept.push([Root("p")], sync=True)) == []
    assert await session.texts() == {"p/a": "by hand"}


@pytest.mark.parametrize("is_pushed_before", [False, True])
async def test_ignored_file_or_folder_that_was_named_stays(session, home, is_pushed_before):
    write(home, {"p/.gitignore": "*.log\nbuild", "p/.git/HEAD": ""})
    write(home, ["p/a.log", "p/b.log", "p/build/c", "p/.env", "p/d"])
    await session.push("p", uses_ignore_files=not is_pushed_before)
    await session.push("p/a.log", "p/build", "p/.env")
    await session.push("p", sync=True)
    assert await session.names() == ["p/.env", "p/a.log", "p/build/c", "p/d"]


async def test_parent_and_subfolder_sync_what_both_cover(session, home):
    write(home, ["p/a", "p/sub/b", "p/sub/c", "p/sub/d", "p/e"])
    await session.push("p/sub", "p/e")
    await session.push("p")
    for name in ("p/a", "p/sub/b", "p/e"):
        (home / name).unlink()
    assert (await session.push("p/sub", sync=True))("removed") == ["p/sub/b"]
    (home / "p/sub/c").unlink()
    assert sorted((await session.push("p", sync=True))("removed")) == ["p/a", "p/e", "p/sub/c"]


@pytest.mark.parametrize("unreadable", ["p", "p/sub", "p/sub/.gitignore"])
async def test_nothing_is_removed_from_what_cannot_be_read(session, home, monkeypatch, unreadable):
    write(home, ["p/a", "p/sub/b", "p/sub/.gitignore"])
    await session.push("p")
    write(home, ["p/sub/secret"])
    for name in ("p/a", "p/sub/b"):
        (home / name).unlink()

    def guarded(function):  # modes would not stop root
        def call(path, *rest):
            if path == str(home / unreadable):
                raise PermissionError(errno.EACCES, "Permission denied", path)
            return function(path, *rest)

        return call

    monkeypatch.setattr(walk.os, "scandir", guarded(os.scandir))
    monkeypatch.setattr(ignoring, "open_regular", guarded(ignoring.open_regular))
    pushed = await session.push("p", sync=True)

    assert pushed("failed") == [unreadable.removesuffix("/.gitignore")]
    assert await session.names() == ["p/a"] * (unreadable == "p") + ["p/sub/b"]


async def test_nothing_is_removed_if_the_folder_is_gone_before_or_during_the_push(session, home):
    write(home, ["p/a", "p/b"])
    await session.push("p")
    (home / "p/b").unlink()
    outcomes = session.pusher().push([Root("p")], sync=True)
    await anext(outcomes)
    shutil.rmtree("p")
    assert await session.all_of(outcomes) == []
    assert (await session.push("p", sync=True))("failed") == ["p"]
    assert await session.names() == ["p/a", "p/b"]


async def test_wrong_options_or_a_filter_remove_nothing(session, home):
    write(home, {"p/a": "text".encode("utf-16-le"), "p/b.md": "b", "p/c": "c"})
    await session.push("p/", reading=Reading(encoding="utf-16le", errors="replace"))
    (home / "p/c").unlink()
    pushed = await session.push(Root("p", keep=lambda path, _: path != "c"), sync=True)
    assert (pushed("skipped"), pushed("removed")) == (["p/a"], [])


async def test_sync_makes_room_in_a_full_session(serve, home):
    async with Client((await serve(limits={"max_session_bytes": 1000})).url) as client:
        session = Session(client)
        write(home, {"p/old": "word " * 150})
        await session.push("p")
        (home / "p/old").rename("p/new")
        with pytest.raises(CtxstreamError, match="A session may hold"):
            await session.push("p", sync=True)
        assert (await session.push("p", sync=True))("sent") == await session.names() == ["p/new"]
