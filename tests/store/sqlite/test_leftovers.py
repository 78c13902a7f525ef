"""What node changes and finished files in pieces leave in the database file."""

import apsw
import pytest

from ctxstream.store.sqlite import marks
from ctxstream.store.sqlite.store import SqliteStore
from tests.api_calls import chunk, eventually


def count(db, rows):
    connection = apsw.Connection(db, apsw.SQLITE_OPEN_READONLY)
    try:
        return connection.execute(f"SELECT count(*) FROM {rows}").fetchall()[0][0]
    finally:
        connection.close()


@pytest.mark.parametrize("ending", ["complete", "fault", "replaced", "document", "session"])
async def test_the_spool_is_cleared_however_its_version_ends(api, db, ending):
    await api.post([chunk(0, "[1"), chunk(2, "]")], format="json")
    assert count(db, "pieces") == 2

    await {
        "complete": lambda: api.post([chunk(1, "2"), {"chunk_id": 3, "is_last": True}]),
        "fault": lambda: api.post([chunk(1, "}"), {"chunk_id": 3, "is_last": True}]),
        "replaced": lambda: api.put("text"),
        "document": api.delete,
        "session": lambda: api.request("DELETE", "/v1/sessions/s"),
    }[ending]()

    async def is_empty():
        return count(db, "pieces") == count(db, "spent_spools") == 0

    await eventually(is_empty)


async def test_changing_a_node_again_and_again_leaves_no_text_and_few_rows(api, db):
    await api.fill([{"content": "first", "node_id": "a"}, {"content": "other", "node_id": "b"}])

    for number in range(20):
        await api.put_node("a", {"content": f"draft{number}"})

    assert count(db, "passages") == 3
    assert count(db, "passages WHERE content != ''") == count(db, "links") == 2
    assert (await api.request("POST", "/v1/admin/rebuild")).ok == {"passages": 2}
    assert await api.problems() == []


async def test_a_passage_that_is_removed_while_it_is_being_indexed_stays_out(serve, monkeypatch):
    async def never(*_, **__):
        return False

    monkeypatch.setattr(SqliteStore, "tidy", never)
    api = await serve()
    await api.fill([{"content": "first", "node_id": "a"}, {"content": "other", "node_id": "b"}])
    writer = api.engine.store._writer
    step = await writer.read(marks.prepare_step, 1, None, 10**6)

    await api.delete_node("a")
    await writer.write(marks.take_step, step)

    assert await api.snippets("first other") == ["other"]
    assert await api.problems() == []
