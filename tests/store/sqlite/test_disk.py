"""A file that cannot grow, cannot be written, or has a second name."""

import os
import resource
import subprocess
import sys
from contextlib import closing

import pytest

from ctxstream.errors import CannotStart
from ctxstream.store.sqlite.database import connect, scalar
from tests.api_calls import Api
from tests.stores import add, found, opened

TEXT = "".join(f"line number{n} of the log\n" for n in range(60_000))


async def refusal(db):
    with pytest.raises(CannotStart) as caught:
        async with opened(str(db)):
            pass
    return caught.value.message


def limit_file_size(server, size_bytes):
    limits = (size_bytes, resource.RLIM_INFINITY)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
async def test_a_file_size_limit_is_named_by_writes_backups_and_health(spawn, http):
    server = spawn()
    api = Api(server.url, http)
    await api.put(TEXT, "early")
    limit_file_size(server, 1_000_000)

    assert (await api.put(TEXT)).error == (507, "file_size_limit")
    assert (await api.request("POST", "/v1/admin/backup")).error == (507, "file_size_limit")
    assert (await api.request("GET", "/healthz")).error == (503, "file_size_limit")
    assert (await api.search("number7", document="early"))["matches"] == 1

    limit_file_size(server, resource.RLIM_INFINITY)
    assert (await api.request("GET", "/healthz")).status == 200
    assert (await api.put(TEXT)).ok["state"] == "complete"
    assert (await api.request("POST", "/v1/admin/check")).ok["problems"] == []


async def test_a_database_that_turns_read_only_is_named_until_it_is_writable(api):
    writer = api.engine.store._writer
    await api.fill(["walrus"])
    await writer.run(scalar, "PRAGMA query_only = true")

    assert (await api.put("text")).error == (503, "database_read_only")
    assert (await api.request("GET", "/healthz")).error == (503, "database_read_only")
    assert await api.snippets("walrus") == ["walrus"]

    await writer.run(scalar, "PRAGMA query_only = false")
    assert (await api.request("GET", "/healthz")).status == 200


@pytest.fixture
def make_read_only():
    """Root may write whatever the mode says, so it takes a mount to stop root."""
    mounted = []

    def make_read_only(path):
        path.chmod(0o400)
        if os.access(path, os.W_OK):
            if subprocess.run(["mount", "--bind", "-r", path, path]).returncode:
                pytest.skip("root may not mount here")
            mounted.append(path)

    yield make_read_only
    for path in mounted:
        subprocess.run(["umount", "--lazy", path], check=True)


@pytest.mark.parametrize("suffix", ["", "-wal", "-shm"])
async def test_a_read_only_file_stops_the_start(spawn, http, make_read_only, suffix):
    server = spawn()
    await Api(server.url, http).fill(["walrus"])
    server.kill()
    make_read_only(server.db.with_name(server.db.name + suffix))

    assert "is read-only" in await refusal(server.db)


async def test_a_hard_link_lets_no_second_server_in_nor_past_a_killed_ones_log(spawn, http):
    server = spawn()
    await Api(server.url, http).fill(["walrus"])
    link = server.db.with_name("link.db")
    link.hardlink_to(server.db)

    assert server.url in await refusal(link)
    server.kill()
    assert "ctxstream.db-wal" in await refusal(link)

    server.start().stop()
    async with opened(str(link)) as store:
        assert await found(store, "walrus") == ["walrus"]
        assert "link.db" in await refusal(server.db)


async def test_a_file_that_is_moved_while_in_use_lets_no_second_server_in(spawn):
    server = spawn()
    moved = server.db.rename(server.db.with_name("moved.db"))

    for _ in range(2):
        assert "under another name" in await refusal(moved)


async def test_a_reader_under_the_same_name_does_not_stop_the_start(tmp_path):
    path = tmp_path / "a.db"
    async with opened(str(path)) as store:
        await add(store, ["walrus"])

    with closing(connect(path, read_only=True)) as backup_tool:
        assert scalar(backup_tool, "SELECT count(*) FROM passages") == 1
        async with opened(str(path)) as store:
            assert await found(store) == ["walrus"]
