"""Migrating the file that the first release wrote, with made-up later migrations."""

import gzip
import itertools
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from ctxstream.errors import CannotStart
from ctxstream.store.sqlite import about, migrations
from ctxstream.store.sqlite.database import connect
from tests.store.sqlite.later_release import LATER
from tests.stores import found, opened
from tests.upgrades.sample import FOLDER

RELEASED = migrations.MIGRATIONS
SESSIONS = 3
CALLS = SESSIONS + 3
"""Of the later migrations: to add the column, for each session, to find no more, to double."""


@pytest.fixture
def db(db):
    Path(db).write_bytes(gzip.decompress((FOLDER / "format-1.db.gz").read_bytes()))
    return db


def rows(db, sql):
    with closing(connect(Path(db), read_only=True)) as connection:
        return connection.execute(sql).fetchall()


def stored_format(db):
    return rows(db, "PRAGMA user_version")[0][0]


async def open_with(db, steps):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(migrations, "MIGRATIONS", steps)
        async with opened(db):
            pass


async def assert_the_later_release_finishes(db, monkeypatch):
    monkeypatch.setattr(migrations, "MIGRATIONS", [*RELEASED, *LATER])
    for _ in range(2):
        async with opened(db) as store:
            assert (await store.check())["problems"] == []
            assert len(await found(store, "walrus", sessions=("turns",))) == 48
    assert stored_format(db) == len(RELEASED) + len(LATER)
    filled = rows(db, "SELECT later > 0 AND later = 2 * next_position FROM sessions")
    assert filled == [(True,)] * SESSIONS
    assert rows(db, "SELECT key FROM about") == [("analyzer",), ("path",)]


async def assert_this_release_refuses(db):
    before = Path(db).read_bytes()
    with pytest.raises(CannotStart, match="Upgrade ctxstream"):
        await open_with(db, RELEASED)
    assert Path(db).read_bytes() == before
    assert stored_format(db) > len(RELEASED)  # the first release looks at nothing else


async def test_the_first_migration_makes_the_first_releases_tables(db, tmp_path):
    new = str(tmp_path / "new.db")

    Path(new).touch()
    with closing(connect(Path(new), read_only=False)) as connection:
        migrations._run_part(connection, RELEASED[0], 1)

    tables = "SELECT type, name, sql FROM sqlite_schema"
    for sql in (
        tables,
        "PRAGMA user_version",
        "PRAGMA application_id",
    ):
        assert rows(new, sql) == rows(db, sql)


async def test_a_new_file_goes_through_every_migration(tmp_path):
    new = str(tmp_path / "new.db")

    await open_with(new, [*RELEASED, *LATER])

    assert stored_format(new) == len(RELEASED) + len(LATER)
    assert rows(new, "SELECT later FROM sessions") == []


@pytest.mark.parametrize("failing_call", range(CALLS))
async def test_a_migration_that_fails_at_any_point_resumes_and_changes_each_row_once(
    db, monkeypatch, failing_call
):
    calls = itertools.count()

    def failing(migration):
        def run(db, resume_point):
            resume_point = migration(db, resume_point)
            if next(calls) == failing_call:
                db.execute("nonsense")
            return resume_point

        return run

    with pytest.raises(CannotStart, match="nonsense"):
        await open_with(db, [*RELEASED, *map(failing, LATER)])

    if failing_call == 0:
        assert stored_format(db) == len(RELEASED)
        await open_with(db, RELEASED)
    else:
        is_first_whole = failing_call == CALLS - 1
        assert stored_format(db) == len(RELEASED) + (1 if is_first_whole else 1_000_000)
        await assert_this_release_refuses(db)
    await assert_the_later_release_finishes(db, monkeypatch)


async def test_a_migration_survives_a_kill(db, monkeypatch):
    command = [sys.executable, "-m", "tests.store.sqlite.later_release", db]
    with subprocess.Popen(command, cwd=FOLDER.parents[1], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"hanging\n"
        finally:
            process.kill()

    assert rows(db, "SELECT count(*) FROM sessions WHERE later") == [(1,)]
    await assert_this_release_refuses(db)
    await assert_the_later_release_finishes(db, monkeypatch)


async def test_a_hard_link_can_learn_where_the_wal_is_during_a_migration(db):
    paths = []

    await open_with(db, [*RELEASED, lambda db, _: paths.append(about.last_path(db))])

    assert paths == [Path(db).resolve()]
