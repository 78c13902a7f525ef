"""A watch keeps a session in step."""

import asyncio
import os
import shutil
from contextlib import asynccontextmanager, suppress

import pytest

from ctxstream.errors import NotFound
from ctxstream.folders import notifications, watching
from ctxstream.folders.walk import Root
from ctxstream.folders.watching import Watch
from tests.api_calls import eventually
from tests.folders.trees import write


@pytest.fixture
def watched(session, monkeypatch):
    """`async with watched("p") as remarks`. No periodic walk covers for a missed event."""
    monkeypatch.setattr(watching, "_FULL_WALK_S", 1e9)
    monkeypatch.setattr(watching, "_TICK_S", 0.05)

    @asynccontextmanager
    async def watched(*paths, meanwhile=lambda: None):
        roots, pusher, remarks = [*map(Root, paths)], session.pusher(), []
        await session.all_of(pusher.push(roots, sync=True))
        meanwhile()
        watch, is_ready = Watch(roots, pusher.seen, remarks.append), asyncio.Event()

        async def follow():
            while next_round := await watch.next():
                await session.all_of(pusher.push(*next_round))
                watch.take(pusher.seen)
                is_ready.set()

        try:
            async with asyncio.TaskGroup() as group:
                task = group.create_task(follow())
                await is_ready.wait()
                yield remarks
                task.cancel()
        finally:
            await watch.close()

    return watched


async def until(session, texts):
    async def is_so():
        with suppress(NotFound):  # removed between the listing and the read
            return await session.texts() == texts

    await eventually(is_so)


async def test_saves_and_changes_of_folders_are_followed(session, watched, home):
    write(home, {"p/a": "1"})
    async with watched("p", meanwhile=lambda: write(home, {"p/early/b": "1"})):
        await until(session, {"p/a": "1", "p/early/b": "1"})
        write(home, {"p/a.tmp": "2", "p/early/b": "2", "p/new/deep/c": "2"})
        (home / "p/a.tmp").replace("p/a")
        await until(session, {"p/a": "2", "p/early/b": "2", "p/new/deep/c": "2"})

        (home / "p/new").rename("p/moved")
        shutil.rmtree("p/early")
        write(home, {"p/early/d": "3"})
        await until(session, {"p/a": "2", "p/early/d": "3", "p/moved/deep/c": "2"})
        write(home, {"p/early/d": "4", "p/moved/deep/c": "4"})
        await until(session, {"p/a": "2", "p/early/d": "4", "p/moved/deep/c": "4"})


async def test_changed_rules_are_followed_and_ignored_folders_not_watched(
    session, watched, home, monkeypatch
):
    asked = set()
    awatch = notifications.awatch
    monkeypatch.setattr(notifications, "awatch", lambda *f, **o: asked.update(f) or awatch(*f, **o))
    write(home, {".git/HEAD": "", ".gitignore": "modules", "p/modules/x/a": "1"})
    write(home, {"p/sub/b": "1", "p/c": "1"})
    async with watched("p"):
        write(home, {"p/sub/.gitignore": "b"})
        await until(session, {"p/c": "1"})
        assert not any("modules" in each for each in asked)
        write(home, {".gitignore": "c"})
        await until(session, {"p/modules/x/a": "1"})


async def test_folder_that_vanishes_keeps_its_documents_and_is_waited_for(session, watched, home):
    write(home, {"p/a": "1", "p/sub/b": "1", "log": "1"})
    async with watched("p", "log") as remarks:
        shutil.rmtree("p")
        await eventually(lambda: asyncio.sleep(0, remarks))
        write(home, {"log.new": "2"})
        (home / "log.new").replace("log")
        await until(session, {"p/a": "1", "p/sub/b": "1", "log": "2"})
        assert remarks == ["p is gone. Its documents stay, and it is waited for."]

        write(home, {"q/a": "3"})
        (home / "q").rename("p")
        await until(session, {"p/a": "3", "log": "2"})
        write(home, {"p/a": "4", "log": "4"})
        await until(session, {"p/a": "4", "log": "4"})


async def test_removals_wait_if_deleting_begins_during_a_round(session, home, monkeypatch):
    monkeypatch.setattr(watching, "_REMOVE_WITHIN_S", 1e9)
    write(home, {"p/a": "1", "p/b": "1"})
    roots, pusher = [Root("p")], session.pusher()
    await session.all_of(pusher.push(roots))
    watch = Watch(roots, pusher.seen, print)
    try:
        first = await watch.next()
        with monkeypatch.context() as patch:
            patch.setattr(watching, "_REMOVE_AFTER_S", 1e9)
            (home / "p/a").unlink()
            await eventually(lambda: asyncio.sleep(0, not first.may_remove()))
            assert first.sync and (await session.all_of(pusher.push(*first)))("removed") == []
        while await session.names() != ["p/b"]:
            await session.all_of(pusher.push(*await watch.next()))
    finally:
        await watch.close()


@pytest.mark.parametrize("rules", ["p/.gitignore", ".gitignore", ".git/info/exclude"])
@pytest.mark.parametrize("lose", [os.unlink, lambda path: os.truncate(path, 0)])
async def test_nothing_is_sent_while_rules_are_gone_for_a_moment(
    session, home, monkeypatch, rules, lose
):
    monkeypatch.setattr(watching, "_TICK_S", 0.02)
    monkeypatch.setattr(watching, "_RULES_RETURN_S", 1e9)
    write(home, {".git/HEAD": "", rules: "secret", "p/secret": "1", "p/a": "1"})
    roots, pusher = [Root("p")], session.pusher()
    await session.all_of(pusher.push(roots))
    watch = Watch(roots, pusher.seen, print)
    try:
        await watch.next()
        monkeypatch.setattr(watching, "_REMOVE_WITHIN_S", 1e9)
        lose(rules)
        waiting = asyncio.create_task(watch.next())
        await asyncio.wait([waiting], timeout=0.5)
        assert not waiting.done()

        monkeypatch.setattr(watching, "_RULES_RETURN_S", 0)
        assert (await session.all_of(pusher.push(*await waiting)))("sent") == ["p/secret"]
    finally:
        await watch.close()


async def test_name_that_is_not_utf8_does_not_end_a_watch(session, watched, home):
    write(home, {"p/a": "1", os.fsdecode(b"p/\xff/a"): "1"})
    async with watched("p"):
        for text in "23":
            write(home, {os.fsdecode(b"p/caf\xe9"): text, "p/a": text})
            await until(session, {"p/a": text})


@pytest.mark.parametrize("kind", [OSError, RuntimeError])
async def test_without_notifications_changes_are_looked_for(
    session, watched, home, monkeypatch, kind
):
    def refuse(*_, **__):
        raise kind("OS file watch limit reached")

    monkeypatch.setattr(notifications, "awatch", refuse)
    monkeypatch.setattr(watching, "_POLL_S", 0.05)
    write(home, {"p/a": "1"})
    async with watched("p") as remarks:
        (home / "p/a").rename("p/b")
        await until(session, {"p/b": "1"})
    assert len(remarks) == 1 and "limit reached" in remarks[0]
