"""Only what has changed is sent."""

import gzip
import os
import random
from types import SimpleNamespace

import pytest

from ctxstream.client.client import Client
from ctxstream.engine.documents import receipts
from ctxstream.engine.service import digest_of
from ctxstream.errors import BadRequest, Forbidden, NotFound
from ctxstream.folders import contents, pusher, sending
from ctxstream.folders.origins import Reading, origin_of
from ctxstream.folders.walk import Root
from ctxstream.model.file import MAX_SMALL_FILE_BYTES, SmallFile
from tests.folders.conftest import Session
from tests.folders.trees import PNG, write

LARGE = "a line of a log\n" * (MAX_SMALL_FILE_BYTES // 15)


@pytest.fixture
def settled(monkeypatch):
    """Every file counts as written long ago."""
    monkeypatch.setattr(contents, "time", SimpleNamespace(time_ns=lambda: 2**63))


async def test_touched_file_is_not_sent_but_one_edited_with_its_time_kept_is(session, home):
    files = {"p/a.txt": "aaaa", "p/big.log": LARGE, "p/c.gz": gzip.compress(b"c"), "p/empty": ""}
    write(home, files)
    assert (await session.push("p"))("sent") == list(files)
    write(home, files)
    assert (await session.push("p"))("unchanged") == list(files)

    for name in ("p/a.txt", "p/big.log"):
        before = (home / name).stat()
        write(home, {name: files[name].replace("a", "b")})
        os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (await session.push("p"))("sent") == ["p/a.txt", "p/big.log"]


async def test_edit_within_the_clocks_grain_is_seen(session, home, monkeypatch):
    write(home, {"p/a": "one", "p/b": "two"})
    written_ns = (home / "p/a").stat().st_ctime_ns
    monkeypatch.setattr(contents, "time", SimpleNamespace(time_ns=lambda: written_ns))
    monkeypatch.setattr(contents, "stamp_of", lambda status: "the same tick")
    await session.push("p")
    write(home, {"p/a": "uno"})
    assert (await session.push("p"))("sent") == ["p/a"]


async def test_unchanged_file_is_not_even_opened(session, home, settled, monkeypatch):
    write(home, ["p/a", "p/b"])
    await session.push("p")
    monkeypatch.delattr(contents, "open_regular")
    assert (await session.push("p"))("unchanged") == ["p/a", "p/b"]


async def test_other_options_an_unfinished_version_or_an_older_parser_send_again(
    session, api, home, monkeypatch
):
    write(home, ["p/a", "p/b"])
    await session.push("p")
    assert (await session.push("p", reading=Reading(errors="strict")))("sent") == []
    for reading in (
        Reading("markdown"),
        Reading(encoding="cp1252"),
        Reading(errors="replace"),
        None,
    ):
        assert len((await session.push("p", reading=reading))("sent")) == 2
        assert (await session.push("p", reading=reading))("sent") == []

    await api.post([{"chunk_id": 0, "content": "begun"}], "p/a", replace=True)
    assert (await session.push("p"))("sent") == ["p/a"]
    monkeypatch.setattr(receipts, "PARSER_VERSION", receipts.PARSER_VERSION + 1)
    assert len((await session.push("p"))("sent")) == 2


async def test_outcomes_come_in_the_order_of_the_walk(session, home, monkeypatch):
    monkeypatch.setattr(sending, "_BATCH_FILES", 3)
    monkeypatch.setattr(pusher, "_PAGE_DOCUMENTS", 7)
    names = [f"p/{number:02}" for number in range(40)]
    write(home, names[::3])
    await session.push("p")
    write(home, [name for name in names if name not in names[::3]])
    write(home, {"p/04": LARGE, "p/05": PNG, "p/07": b"caf\xe9\n"})

    pushed = await session.push("p")

    assert [each.path for each in pushed] == names
    assert (pushed("skipped"), pushed("failed")) == (["p/05"], ["p/07"])
    assert pushed("unchanged") == names[::3]


async def test_binary_file_is_held_back_only_if_the_server_would_refuse_it(session, home):
    chance = random.Random(0)
    heads = [PNG, b"\x7fELF\2\1\0\0", b"a\0b", b"a\0b\0", bytes(9) + b"log\n", b"\0\0\0\x18ftyp"]
    heads += ["text".encode(name) for name in ("utf-16", "utf-16-le", "utf-32")]
    files = {
        f"p/{number}{extension}": head + bytes(chance.choices(b"ab \n", k=600))
        for number, head in enumerate(heads)
        for extension in ("", ".log", ".md")
    }
    write(home, files)
    sent = []

    async def upload_files(some, **options):
        sent.extend(each.document for each in some)
        return await Client.upload_files(session.client, some, **options)

    session.client.upload_files = upload_files
    await session.push("p")

    held = [SmallFile(name, data) for name, data in files.items() if name not in sent]
    assert {"p/0", "p/1.log", "p/3.md", "p/5"} <= {each.document for each in held}
    assert {error.code for error in await upload_files(held)} == {"binary_file"}


@pytest.mark.parametrize("swapped", ["link", "pipe", "folder"])
async def test_file_swapped_after_the_walk_is_not_read(session, home, swapped):
    write(home, {"p/sub/a": "a", "p/b": "b", "secret/a": "secret"})
    entries = list(pusher.Walk(Root("p"), None))

    class Walked(pusher.Walk):
        def __iter__(self):
            return iter(entries)

    (home / "p/sub").rename("away")
    if swapped == "folder":
        (home / "p/sub").symlink_to("../secret")
    else:
        (home / "p/sub").mkdir()
        os.mkfifo("p/sub/a") if swapped == "pipe" else (home / "p/sub/a").symlink_to(
            home / "secret/a"
        )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pusher, "Walk", Walked)
        assert (await session.push("p"))("failed") == ["p/sub/a"]
    assert await session.names() == ["p/b"]


async def test_refresh_sends_a_changed_file_as_it_was_sent_before(session, home, settled):
    write(home, {"p/edited": b"caf\xe9", "p/gone": "g", "p/same": "s", "p/touched": "t"})
    await session.push("p", name="n", reading=Reading(encoding="cp1252"))
    write(home, {"p/edited": b"th\xe9"})
    os.utime("p/touched", (1, 1))
    (home / "p/gone").unlink()
    kept = session.pusher()

    async def states():
        return [kept.state_of(origin_of(each)) for each in await session.receipts()]

    assert await states() == ["changed", "gone", "same", "changed"]
    refreshed = await session.all_of(kept.refresh(await session.receipts()))
    assert [each.kind for each in refreshed] == ["sent", "failed", "unchanged", "unchanged"]
    assert await states() == ["same", "gone", "same", "same"]
    assert (await session.texts())["n/edited"] == "thé"


async def test_origin_that_no_push_wrote_is_not_trusted(session, home):
    write(home, ["p/a"])
    await session.push("p")
    text = (await session.receipts())[0]["origin"]
    wrong = ["", "mine", text[:-5], text.replace('"/', '"'), text.replace("/a", "/\\u0000")]
    wrong += [text.replace("null", "[]"), text.replace(f",{len(str(home / 'p'))},", ",2,", 1)]
    assert [origin_of({"origin": each}) for each in wrong] == [None] * len(wrong)


async def test_token_that_cannot_list_pushes_everything_and_cannot_sync(serve, home):
    token = {"name": "t", "sha256": digest_of("secret"), "rights": ["write"], "sessions": ["*"]}
    write(home, ["p/a", "p/b"])
    async with Client((await serve(auth={"tokens": [token]})).url, "secret") as client:
        for _ in range(2):
            pushed = await Session(client).push("p")
            assert (len(pushed("sent")), pushed.notes) == (2, [("cannot_list", "")])
        with pytest.raises(Forbidden, match="must list"):
            await Session(client).push("p", sync=True)


async def test_server_of_an_earlier_release_gets_each_file_with_no_origin(session, home):
    async def upload_files(*_, **__):
        raise NotFound("server_too_old", "")

    async def upload(source, origin, **options):
        if origin:
            raise BadRequest("unknown_parameter", "")
        return await Client.upload(session.client, source, **options)

    session.client.upload_files, session.client.upload = upload_files, upload
    write(home, ["p/a", "p/b"])
    assert (await session.push("p/a"))("sent") == ["p/a"]
    pushed = await session.push("./p")
    assert (pushed("sent"), pushed.notes) == (["p/a", "p/b"], [("old_server", "")])
