"""Copying a file to a cluster with `ctxstream migrate`."""

import asyncio
import json
import subprocess

import pytest
from aiohttp import web

from tests.api_calls import chunk
from tests.designs import node
from tests.process import COMMAND, clean_environment
from tests.store.opensearch.relay import is_record_write
from tests.stores import add, found, opened


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / "source.db")


async def migrate(source, target):
    done = await asyncio.to_thread(
        subprocess.run,
        [*COMMAND, "migrate", source, target],
        env=clean_environment(CTXSTREAM_OPENSEARCH__SHARDS="1"),
        capture_output=True,
        text=True,
    )
    return done.returncode, done.stdout + done.stderr


async def test_clients_go_on_after_a_copy_as_if_nothing_had_changed(serving, file, db):
    async def state(api):
        hits = (await api.search("walrus", k=100))["hits"]
        paths = ("/v1/sessions", "/v1/sessions/s/documents")
        listings = [(await api.request("GET", path)).ok for path in paths]
        return listings, [hit | {"score": round(hit["score"], 3)} for hit in hits]

    async with serving(store={"db": file}) as api:
        await api.fill(["old walrus", "walrus " * 3000], "staged")
        await api.post([chunk(1, "new walrus")], "staged", replace=True)
        await api.finish("staged", last_chunk_id=1)
        await api.post([chunk(2, "walrus"), {"chunk_id": 3, "is_last": True}], "gaps")
        await api.put("# Walrus\n\nwalrus\n", "a.md", origin="laptop")
        await api.post([chunk(0, "walrus")], "gaps")
        await api.finish("gaps")
        await api.fill(["gone"], session="emptied")
        await api.delete(session="emptied")
        before = await state(api)
        assert "in use" in (await migrate(file, db))[1]

    status, output = await migrate(file, db)

    assert status == 0 and "in 3 documents of 2 sessions" in output
    async with serving() as api:
        assert await state(api) == before
        receipt = (await api.post([chunk(0, "walrus"), chunk(1, "b"), chunk(2, "x")], "gaps")).body
        assert (receipt["state"], receipt["duplicates"]) == ("complete", 1)
        assert [each["code"] for each in receipt["rejected"]] == ["chunk_conflict"]
        await api.post([chunk(0, "first")], "staged")
        assert await api.snippets("walrus", document="staged") == ["new walrus"]


async def test_a_copy_keeps_changed_nodes_and_spooled_pieces(serving, file, db):
    icon = node("1:1", "Bell", "FRAME", node("1:2", "Vector", "VECTOR"), node("1:3", "Old", "TEXT"))
    async with serving(store={"db": file}) as api:
        await api.put(json.dumps(icon), "a.json")
        await api.put_node("1:3", node("1:3", "New", "TEXT"), "a.json")
        await api.post([chunk(0, "wal"), chunk(2, "!", is_last=True)], format="text")
        await api.fill(["on", "e\n"], "a.log", format="text")
        await api.store("two\n", "a.log", append=True)
        text, log = await api.parts("a.json"), await api.parts("a.log")

    assert (await migrate(file, db))[0] == 0

    async with serving() as api:
        assert (await api.parts("a.json"), await api.parts("a.log")) == (text, log)
        assert await api.problems() == []
        assert (await api.delete_node("1:2", "a.json")).status == 204
        assert (await api.post([chunk(1, "rus")])).ok["state"] == "complete"
        assert await api.parts() == ["walrus!"]


async def test_a_copy_goes_on_from_the_middle_of_a_document(file, db, relay):
    texts = [f"walrus {n} {'x' * 1000}" for n in range(4000)]
    async with opened(file) as store:
        await add(store, texts, state="complete")

    async def refuse(body, send):
        return web.json_response({}, status=500)

    relay.once(is_record_write, lambda body, send: send(body))
    relay.once(is_record_write, refuse)
    assert (await migrate(file, relay.db))[0] == 1
    async with opened(db) as store:
        left = 4000 - (await store.session("s"))["passages"]
        assert 0 < left < 4000

        assert f"this run copied {left:,}." in (await migrate(file, db))[1]
        assert "this run copied 0." in (await migrate(file, db))[1]
        assert await found(store, "walrus", limit=4001) == texts


async def test_a_copy_overwrites_nothing(file, db):
    async with opened(file) as store:
        await add(store, ["from the file"], state="complete")
    async with opened(db) as store:
        await add(store, ["from the cluster"], state="complete")

        status, output = await migrate(file, db)

        assert status == 1 and "s/doc is different" in output
        assert await found(store) == ["from the cluster"]


async def test_a_copy_needs_a_database_and_a_cluster(file):
    assert "no database" in (await migrate(file, "opensearch://127.0.0.1:1/p"))[1]
    assert "must be a cluster" in (await migrate(file, file))[1]
