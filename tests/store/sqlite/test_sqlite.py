"""What is particular to the database file."""

import asyncio
import stat
import threading
from contextlib import closing
from pathlib import Path

import pytest

from ctxstream.errors import CannotStart, Unavailable
from ctxstream.store.sqlite import marks, migrations
from ctxstream.store.sqlite.database import connect, scalar
from ctxstream.store.sqlite.search import Searcher
from tests.api_calls import PATIENCE_S, eventually, ids

TEXT = "".join(f"line {n} of a log with word{n % 5000} in it\n" for n in range(25_000))


def run_sql(db, sql):
    with closing(connect(Path(db), read_only=False)) as connection:
        return scalar(connection, sql)


async def check(api):
    return (await api.request("POST", "/v1/admin/check")).ok


async def until_cleared(db):
    async def is_clear():
        return not run_sql(db, "SELECT count(*) FROM passages")

    await eventually(is_clear)


async def test_the_files_are_private(api, db):
    await api.fill(["walrus"])

    modes = {stat.S_IMODE(Path(db + side).stat().st_mode) for side in ("", "-wal", "-shm")}

    assert modes == {0o600}


@pytest.mark.parametrize(
    ("change", "message"),
    [("PRAGMA user_version = 999", "format 999"), ("PRAGMA application_id = 0", "another program")],
)
async def test_a_file_that_is_not_ours_to_read_is_refused_untouched(serving, db, change, message):
    async with serving() as api:
        await api.fill(["walrus"])
    run_sql(db, change)
    before = Path(db).read_bytes()

    with pytest.raises(CannotStart, match=message):
        async with serving():
            pass

    assert Path(db).read_bytes() == before


async def test_a_file_that_is_no_database_is_refused_untouched(serve, db):
    Path(db).write_text("my notes\n" * 100)

    with pytest.raises(CannotStart, match="not a database"):
        await serve()

    assert Path(db).read_text() == "my notes\n" * 100


async def test_a_migration_runs_once_and_whole_or_not_at_all(serving, db, monkeypatch):
    async with serving() as api:
        await api.fill(["walrus"])
    released = migrations.MIGRATIONS

    def step(db, resume_point):
        db.execute("CREATE TABLE later (a)")

    def failing_step(db, resume_point):
        step(db, resume_point)
        db.execute("nonsense")

    monkeypatch.setattr(migrations, "MIGRATIONS", [*released, failing_step])
    with pytest.raises(CannotStart):
        async with serving():
            pass
    assert run_sql(db, "PRAGMA user_version") == len(released)

    monkeypatch.setattr(migrations, "MIGRATIONS", [*released, step])
    for _ in range(2):
        async with serving() as api:
            assert ids(await api.search("walrus")) == [0]
    assert run_sql(db, "PRAGMA user_version") == len(released) + 1


async def test_an_index_from_another_analyzer_is_made_anew(serving, db):
    async with serving() as api:
        await api.fill(["walrus"])
    run_sql(db, "UPDATE about SET value = 'older' WHERE key = 'analyzer'")
    run_sql(db, "UPDATE passages SET content = 'seal on ice'")

    async with serving() as api:
        assert ids(await api.search("seal")) == [0]
        assert (await check(api))["ok"]


def stop_reindexing_halfway(monkeypatch):
    """Each step is a transaction, so this leaves the file as a kill after the first step would."""
    take_step = marks.take_step

    def first_step_only(db, step):
        if step.start:
            raise OSError("stopped")
        return take_step(db, step)

    monkeypatch.setattr(marks, "take_step", first_step_only)
    monkeypatch.setattr("ctxstream.store.sqlite.indexer._STEP_BYTES", 1)


async def test_a_rebuild_that_stops_halfway_is_finished_at_the_next_start(serving, db, monkeypatch):
    async with serving() as api:
        await api.fill(["walrus"] * 2000)
        await api.until_metric("unindexed", 0)
    run_sql(db, "UPDATE terms_data SET block = zeroblob(length(block)) WHERE id > 10")
    with monkeypatch.context() as patch:
        stop_reindexing_halfway(patch)
        async with serving() as api:
            assert (await api.request("POST", "/v1/admin/rebuild")).status == 500
            assert (await api.search("walrus"))["matches"] == 2000

    async with serving() as api:
        await api.until_metric("unindexed", 0)
        assert (await api.search("walrus"))["matches"] == 2000


async def test_a_search_that_is_given_up_stops_and_holds_up_no_write(serve, monkeypatch):
    api = await serve(store={"readers": 1}, limits={"search_timeout_s": 1000})
    has_begun, may_go_on, has_stopped = (threading.Event() for _ in range(3))

    def endless(self, db, plan, deadline):
        has_begun.set()
        may_go_on.wait(PATIENCE_S)
        try:
            deadline.check()
        except Unavailable:
            has_stopped.set()
            raise

    monkeypatch.setattr(Searcher, "rank", endless)
    async with api.watch("walrus"):
        assert await asyncio.to_thread(has_begun.wait, PATIENCE_S)
    await api.until_metric("watchers", 0)

    async with asyncio.timeout(PATIENCE_S / 2):
        assert (await api.put("text")).ok["state"] == "complete"
    may_go_on.set()
    assert await asyncio.to_thread(has_stopped.wait, PATIENCE_S)


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM terms WHERE rowid = (SELECT min(id) FROM passages)",
        "INSERT INTO terms (rowid, text) VALUES (7, '1cwalrus')",
        "UPDATE passages SET content = 'a seal' WHERE content = 'a seal on ice'",
        "UPDATE terms_data SET block = zeroblob(length(block)) WHERE id > 10",
    ],
    ids=["lost entry", "stray entry", "other text", "wrecked index"],
)
async def test_check_finds_damage_and_rebuild_mends_it(serving, db, damage):
    async with serving() as api:
        await api.fill(["a walrus", "a seal on ice"])
        await api.until_metric("unindexed", 0)
        assert await check(api) == {"ok": True, "passages": 2, "problems": []}
    run_sql(db, damage)

    async with serving() as api:
        assert (await check(api))["ok"] is False
        assert (await api.request("POST", "/v1/admin/rebuild")).ok == {"passages": 2}
        assert (await check(api))["problems"] == []
        assert ids(await api.search("walrus")) == [0]


@pytest.mark.parametrize("table", ["passages", "terms_data"])
async def test_a_wrecked_page_is_named_as_damage(serving, db, table):
    async with serving() as api:
        await api.put(TEXT)
        await api.until_metric("unindexed", 0)
    page = run_sql(db, f"SELECT rootpage FROM sqlite_schema WHERE name = '{table}'")
    page_bytes = run_sql(db, "PRAGMA page_size")
    with Path(db).open("r+b") as file:
        file.seek((page - 1) * page_bytes)
        file.write(b"x" * page_bytes)

    async with serving() as api:
        assert (await check(api))["ok"] is False
        for route in ("backup", "rebuild"):
            reply = await api.request("POST", f"/v1/admin/{route}")
            assert reply.error == (500, "database_damaged")


async def test_check_finds_a_lost_passage(serving, db):
    async with serving() as api:
        await api.fill(["a walrus", "a seal"])
    run_sql(db, "DELETE FROM passages WHERE content = 'a seal'")

    async with serving() as api:
        assert "s/doc counts 2 passages and has 1." in (await check(api))["problems"]


async def test_a_backup_during_an_upload_is_consistent(serving, tmp_path):
    async with serving() as api, api.open_put(live=True) as upload:
        await upload.send(TEXT.encode())
        acked = await upload.events.next("ack")
        (tmp_path / "copy.db").write_bytes((await api.request("POST", "/v1/admin/backup")).ok)

    async with serving(store={"db": str(tmp_path / "copy.db")}) as api:
        report = await check(api)
        assert report["ok"] and report["passages"] >= acked["passages"]
        assert (await api.get()).ok["reason"] == "restart"


@pytest.mark.parametrize("path", ["/v1/sessions/s", "/v1/sessions/s/documents/doc"])
async def test_space_is_reused_after_deletes(api, db, path):
    pages = []
    for _ in range(5):
        await api.put(TEXT)
        await api.request("DELETE", path)
        await until_cleared(db)
        pages.append(run_sql(db, "PRAGMA page_count"))

    assert pages[-1] < 1.5 * pages[0]
    assert await check(api) == {"ok": True, "passages": 0, "problems": []}


async def test_deleted_sessions_are_cleared_among_steady_replacements(api, db, monkeypatch):
    store = api.engine.store
    tidy = store.tidy

    async def never(is_idle):
        return False

    monkeypatch.setattr(store, "tidy", never)
    for session in "abc":
        await api.put("deleted", session=session)
        await api.request("DELETE", f"/v1/sessions/{session}")
        await api.put("kept")

    await tidy(is_idle=False)

    assert run_sql(db, "SELECT group_concat(content) FROM passages") == "kept"
    assert run_sql(db, "SELECT group_concat(name) FROM sessions") == "s"


async def test_other_writes_go_ahead_of_clearing_a_large_session(api, db):
    await api.fill([f"word{n}" for n in range(30_000)], session="large")

    await api.request("DELETE", "/v1/sessions/large")
    await api.put("text")

    assert run_sql(db, "SELECT count(*) FROM passages") > 10_000


async def test_the_log_stays_bounded_under_constant_reading(serve):
    api = await serve(store={"max_wal_bytes": 1_000_000}, stream={"batch_bytes": 100_000})
    await api.put("word1")

    async def read_on():
        while True:
            await api.search("line log word1*", order="meta.n")

    readers = [asyncio.create_task(read_on()) for _ in range(3)]
    sizes = []
    for n in range(6):
        await api.put(TEXT, str(n))
        sizes.append(await api.metric("wal_bytes"))
    for reader in readers:
        reader.cancel()

    assert max(sizes) < 3_000_000
