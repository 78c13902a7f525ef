"""Failures inside the server: nothing acknowledged is lost, and nobody waits for ever."""

import asyncio
import itertools
import signal
import subprocess

import apsw
import pytest

from ctxstream.engine.live.ranker import Ranker
from ctxstream.engine.search.searches import Searches
from ctxstream.ranking.rolling import Arrivals, Pool
from ctxstream.store.sqlite import writes
from tests.api_calls import Api, chunk, document_path, eventually, ids, lines
from tests.process import COMMAND, clean_environment


async def assert_sound(api):
    assert (await api.request("POST", "/v1/admin/check")).ok["problems"] == []
    assert (await api.request("GET", "/healthz")).status == 200


def fail_once(monkeypatch, owner, name):
    real, calls = getattr(owner, name), itertools.count()

    async def flaky(*args, **kwargs):
        if next(calls) == 0:
            raise OSError("injected")
        return await real(*args, **kwargs)

    monkeypatch.setattr(owner, name, flaky)


@pytest.mark.parametrize(
    "table",
    [
        "sessions",
        "dropped_versions",
        "documents",
        "passages",
        "terms",
        "links",
        "chunks",
        "runs",
        "COMMIT",
    ],
)
async def test_a_commit_that_fails_at_any_step_leaves_no_trace(api, monkeypatch, table):
    await api.fill(["old walrus"])
    replacement = [chunk(0, "new walrus", node_id="a", is_last=True)]
    insert_rows = writes.insert_rows

    def failing_insert(db, insert, rows):
        insert_rows(db, insert, rows)
        if table == "COMMIT":
            db.set_authorizer(lambda _, name, *rest: apsw.SQLITE_DENY * (name == "COMMIT"))
        elif f"INTO {table}" in insert and rows:
            raise apsw.SQLError("injected")

    with monkeypatch.context() as patch:
        patch.setattr(writes, "insert_rows", failing_insert)
        assert (await api.post(replacement, replace=True)).error == (503, "write_failed")
    await api.engine.store._writer.run(lambda db: db.set_authorizer(None))

    assert await api.snippets("walrus") == ["old walrus"]
    assert (await api.post(replacement, replace=True)).ok["accepted"] == 1
    assert await api.snippets("walrus") == ["new walrus"]
    await assert_sound(api)


@pytest.mark.parametrize("step", ["commit", "reindex", "rank", "present"])
async def test_a_finalization_that_fails_at_any_step_still_ends(serve, monkeypatch, step):
    api = await serve(stream={"idle_timeout_s": 0.3, "reindex_on_finish": True})
    async with api.watch("walrus") as events:
        await api.post([chunk(0, "walrus")])
        await events.next("ranking", ids)
        fail_once(monkeypatch, Searches if step == "present" else api.engine.store, step)

        await events.next("receipt", state="partial")
        await api.post([chunk(1, "walrus walrus", is_last=True)])
        await events.next("receipt", state="complete")
        # On a busy machine the timeout comes before the fault, which then hits this last
        # finalization. Its ranking is retried after its receipt.
        if not any(event.get("final") and event["complete"] for event in events.seen):
            await events.next("ranking", final=True, complete=True)

    assert ids([event for event in events.seen if event.get("final")][-1]) == [1, 0]
    await assert_sound(api)


@pytest.mark.parametrize(
    ("owner", "step"), [(Arrivals, "__init__"), (Ranker, "add"), (Pool, "add")]
)
async def test_a_fault_in_a_ranker_stops_neither_writes_nor_the_watch(
    api, monkeypatch, owner, step
):
    async with api.watch("walrus") as events:
        await events.next("ranking")
        monkeypatch.setattr(owner, step, None)

        for n in range(12):
            assert (await api.post([chunk(n, "walrus", weight=n + 1)])).ok["accepted"] == 1
        monkeypatch.undo()

        assert ids(await events.next("ranking", matches=12))[0] == 11
    await assert_sound(api)


async def test_one_bad_job_does_not_fail_its_batch(api, monkeypatch):
    store, sizes = api.engine.store, []
    commit = store.commit

    async def choosy_commit(changes):
        sizes.append(len(changes))
        await asyncio.sleep(0.1)  # so that the other jobs queue up
        if any(change.address.document == "7" for change in changes):
            raise ValueError("injected")
        return await commit(changes)

    monkeypatch.setattr(store, "commit", choosy_commit)
    replies = await asyncio.gather(*(api.post([chunk(0, "a")], str(n)) for n in range(10)))

    assert max(sizes) > 1
    assert [reply.status for reply in replies] == [200] * 7 + [503] + [200] * 2


async def test_a_failed_stretch_of_a_file_leaves_no_hole(api, monkeypatch):
    data = b"".join(b"word%d\n" % n for n in range(60_000))
    async with api.open_put() as upload:
        await upload.send(data[:7000])
        await api.until(state="open")
        monkeypatch.setattr(api.engine.writer, "_next_jobs", one_at_a_time(api))
        fail_once(monkeypatch, api.engine.store, "commit")
        await upload.send(data[7000:])
        assert (await upload.reply()).status == 503

    offset = (await api.until(state="partial"))["resume_offset"]
    await api.patch(offset, data[offset:])
    for n in range(0, 60_000, 3000):
        assert (await api.search(f"word{n}"))["matches"] == 1


def one_at_a_time(api):
    return lambda: [api.engine.writer._queue.popleft()]


async def test_when_the_writer_dies_callers_are_told_and_health_fails(api, monkeypatch):
    await api.fill(["walrus"])
    monkeypatch.setattr(api.engine.writer, "_next_jobs", None)

    assert (await api.put("text", "waiting")).error == (503, "writer_stopped")
    assert (await api.put("text", "later")).error == (503, "writer_stopped")
    assert (await api.request("GET", "/healthz")).status == 503
    assert await api.snippets("walrus") == ["walrus"]


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = f"mount -t tmpfs -o size=26m tmpfs '{folder}'"
    if subprocess.run(mount, shell=True, capture_output=True).returncode:
        pytest.skip("mounting a small file system needs root on Linux")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


async def test_a_full_disk_refuses_writes_until_there_is_room(small_disk, spawn, http):
    (small_disk / "ballast").write_bytes(bytes(25_000_000))
    api = Api(spawn(db=small_disk / "a.db").url, http)
    await api.fill(["walrus"], "early")
    data = b"".join(b"line number%d of the log\n" % n for n in range(60_000))

    assert (await api.put(data)).error == (507, "disk_full")
    assert (await api.request("GET", "/healthz")).error == (503, "disk_full")
    assert await api.snippets("walrus") == ["walrus"]

    (small_disk / "ballast").unlink()
    assert (await api.put("more text", "later")).status == 200
    await assert_sound(api)


async def test_acknowledged_chunks_survive_a_kill(spawn, http):
    server = spawn()
    api = Api(server.url, http)
    await api.post([chunk(0, "walrus")])
    server.kill()
    server.start()

    receipt = (await api.get()).ok
    assert (receipt["state"], receipt["reason"], receipt["chunks"]) == ("partial", "restart", 1)
    assert (await api.post([chunk(0, "walrus"), chunk(1, "b", is_last=True)])).ok["duplicates"] == 1
    assert ids(await api.search("walrus")) == [0]


async def test_sigterm_drains_and_tells_live_clients_where_to_resume(spawn, http):
    server = spawn()
    api = Api(server.url, http)
    async with (
        api.watch("walrus") as watch,
        api.open_chunks(live=True) as quiet,
        api.open_put("flowing", live=True) as flowing,
    ):
        for upload, data in ((quiet, lines([chunk(0, "walrus")])), (flowing, b"first line\n")):
            await upload.send(data)
            await upload.events.next("ack")
        server.process.send_signal(signal.SIGTERM)

        async def is_stopping():
            await flowing.send(b"more\n")
            return '"stopping"' in server.log.read_text()

        await eventually(is_stopping)
        await flowing.end()

        assert (await flowing.events.rest())[-1]["state"] == "complete"
        *_, error, receipt = await quiet.events.rest()
        assert error["error"]["code"] == "shutting_down"
        assert (receipt["reason"], receipt["next_chunk_id"]) == ("restart", 1)
        assert (await watch.rest())[-1]["error"]["code"] == "shutting_down"
    assert server.process.wait(20) == 0


async def test_sigterm_does_not_wait_for_an_endless_upload(spawn, http):
    server = spawn(server={"drain_timeout_s": 0.3})
    async with Api(server.url, http).open("PUT", document_path(), live=True) as upload:
        await upload.send(b"line\n")
        await upload.events.next("ack")
        server.process.terminate()
        ending = asyncio.create_task(upload.events.next("receipt"))
        while not ending.done():
            await upload.send(b"line\n")
            await asyncio.sleep(0.02)

    assert ending.result()["resume_offset"] > 0
    assert server.process.wait(20) == 0


@pytest.mark.parametrize("same_port", [False, True])
def test_a_second_server_on_the_file_names_its_owner(spawn, same_port):
    server = spawn()
    arguments = ["serve", "--db", str(server.db), "--port", str(server.port * same_port)]

    second = subprocess.run(
        [*COMMAND, *arguments], capture_output=True, text=True, env=clean_environment(), timeout=60
    )

    assert second.returncode != 0
    assert server.url in second.stderr and "Traceback" not in second.stderr
