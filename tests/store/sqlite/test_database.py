"""The plain connection, and inserting many rows with few statements."""

from contextlib import closing

import apsw
import pytest

from ctxstream.store.sqlite.database import connect, insert_rows


@pytest.fixture
def db(tmp_path):
    (tmp_path / "a.db").touch()
    with closing(connect(tmp_path / "a.db", read_only=False)) as db:
        db.execute("CREATE TABLE t (number, name)")
        yield db


@pytest.mark.parametrize("count", [0, 1, 3, 512, 513, 1100])
def test_every_row_is_inserted_and_no_padding(db, count):
    rows = [(n, f"row {n}") for n in range(count)]
    insert_rows(db, "INSERT INTO t", rows)
    assert db.execute("SELECT * FROM t ORDER BY rowid").fetchall() == rows


@pytest.mark.parametrize("counts", [(1, 1), (3, 4), (300, 512)])
def test_batches_of_a_similar_size_share_one_compiled_statement(db, counts):
    actions = []  # SQLite asks its authorizer only while it compiles
    db.authorizer = lambda action, *_: actions.append(action) or apsw.SQLITE_OK
    for count in counts * 2:
        insert_rows(db, "INSERT INTO t", [(n, "") for n in range(count)])
    assert actions.count(apsw.SQLITE_INSERT) == 1
