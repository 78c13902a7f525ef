"""Migrating a cluster's indexes, with made-up later migrations."""

import asyncio
import itertools

import pytest
from aiohttp import web

from ctxstream.errors import CannotStart
from ctxstream.store.opensearch import migrations
from ctxstream.store.opensearch.clauses import all_of, none_of
from ctxstream.store.opensearch.cluster import rewrite
from tests.api_calls import chunk
from tests.cluster import CLUSTER, ask, prefix_of, scratch_indexes
from tests.stores import add, found, opened

RELEASED = migrations.MIGRATIONS
LATEST = len(RELEASED) + 2
TEXTS = ["walrus one", "walrus two"]


def adding_field(name):
    """A migration that also counts, in each passage's row, the changes made to that row."""

    async def migration(cluster, settings):
        mapping = {"properties": {name: {"type": "boolean"}}}
        await cluster.request("PUT", f"/{cluster.passages}/_mapping", mapping)
        old = all_of({"exists": {"field": "mark"}}, none_of({"exists": {"field": name}}))
        body = {"query": old, "sort": ["mark"], "size": 1, "seq_no_primary_term": True}
        async for (row,) in cluster.pages(cluster.passages, None, body):
            new = {name: True, "changes": row["_source"].get("changes", 0) + 1}
            await cluster.bulk([rewrite(cluster.passages, row, row["_source"] | new)])

    return migration


LATER_RELEASE = [*RELEASED, adding_field("first"), adding_field("second")]


@pytest.fixture
async def db(db):
    async with opened(db) as store:
        await add(store, TEXTS)
    return db


async def start(db):
    async with opened(db) as store:
        assert await found(store, "walrus") == TEXTS


async def test_indexes_of_format_1_take_pieces_once_they_are_migrated(serving, monkeypatch):
    with scratch_indexes(CLUSTER) as old:
        with monkeypatch.context() as patch:
            patch.setattr(migrations, "MIGRATIONS", RELEASED[:1])
            async with opened(old) as store:
                await add(store, TEXTS)
        assert formats(old) == [1, 1]

        async with serving(store={"db": old}, limits={"max_spool_bytes": 9}) as api:
            await api.post([chunk(0, "a walrus")], "a", format="text")

            assert (await api.post([chunk(0, "more")], "b", format="text")).status == 507
            assert await api.snippets("walrus") == TEXTS


def metas(db):
    indexes = sorted(ask("GET", f"/{prefix_of(db)}-*/_mapping").items())
    return [index["mappings"]["_meta"]["ctxstream"] for _, index in indexes]


def formats(db):
    """Of the passages index and the records index."""
    return [meta["format"] for meta in metas(db)]


def changes(db):
    hits = ask("GET", f"/{prefix_of(db)}-passages/_search?q=mark:*")["hits"]["hits"]
    return [hit["_source"].get("changes", 0) for hit in hits]


def is_write(path, body):
    return bool(body) and path.endswith(("/_mapping", "/_bulk"))


async def test_migrations_interrupted_before_every_write_resume_and_change_each_row_once(
    db, relay, monkeypatch
):
    async def refuse(body, send):
        return web.json_response({}, status=400)

    def is_second_new_write(path, body):
        if is_write(path, body) and (path, body) not in passed:
            if next(new_writes):
                return True
            passed.add((path, body))
        return False

    passed, states = set(), []
    analyzers = [meta["analyzer"] for meta in metas(db)]
    while formats(db) != [LATEST, LATEST - 1 + 1_000_000]:  # one write is left
        new_writes = itertools.count()
        relay.once(is_second_new_write, refuse)
        monkeypatch.setattr(migrations, "MIGRATIONS", LATER_RELEASE)
        with pytest.raises(CannotStart, match="status 400"):
            await start(relay.db)
        states.append(([number - len(RELEASED) for number in formats(db)], sum(changes(db))))

        monkeypatch.setattr(migrations, "MIGRATIONS", RELEASED)
        with pytest.raises(CannotStart, match="Upgrade ctxstream"):
            await start(db)
    monkeypatch.setattr(migrations, "MIGRATIONS", LATER_RELEASE)
    await start(db)

    first, second = 1_000_000, 1_000_001  # what is stored while each migration is unfinished
    assert states == [
        ([first, 0], 0),
        *[([first, first], done) for done in (0, 0, 1, 2)],
        ([1, first], 2),
        ([1, 1], 2),
        ([second, 1], 2),
        *[([second, second], done) for done in (2, 2, 3, 4)],
        ([2, second], 4),
    ]
    assert (formats(db), changes(db)) == ([LATEST] * 2, [2, 2])
    assert [meta["analyzer"] for meta in metas(db)] == analyzers


async def test_front_ends_that_start_at_once_change_each_row_once(db, monkeypatch):
    monkeypatch.setattr(migrations, "MIGRATIONS", LATER_RELEASE)

    await asyncio.gather(*(start(db) for _ in range(3)))

    assert (formats(db), changes(db)) == ([LATEST] * 2, [2, 2])


@pytest.mark.parametrize("late_write", ["/_mapping", "/_bulk"], ids=["format", "row"])
async def test_a_front_end_that_is_overtaken_undoes_nothing(db, relay, monkeypatch, late_write):
    async def overtake(body, send):
        await start(db)
        return await send(body)

    monkeypatch.setattr(migrations, "MIGRATIONS", LATER_RELEASE)
    relay.once(lambda path, body: is_write(path, body) and path.endswith(late_write), overtake)

    await start(relay.db)

    assert (formats(db), changes(db)) == ([LATEST] * 2, [2, 2])


async def test_a_front_end_that_a_later_release_overtakes_stops_and_keeps_its_format(
    db, monkeypatch
):
    async def overtaken(cluster, settings):
        with monkeypatch.context() as patch:
            patch.setattr(migrations, "MIGRATIONS", LATER_RELEASE)
            await start(db)

    monkeypatch.setattr(migrations, "MIGRATIONS", [*RELEASED, overtaken])

    with pytest.raises(CannotStart, match="Upgrade ctxstream"):
        await start(db)

    assert formats(db) == [LATEST] * 2


async def test_front_ends_finish_a_creation_that_stopped_after_one_index(db, monkeypatch):
    async def start_empty():
        async with opened(db) as store:
            assert await found(store) == []

    ask("DELETE", f"/{prefix_of(db)}-records-1")
    monkeypatch.setattr(migrations, "MIGRATIONS", LATER_RELEASE)

    await asyncio.gather(start_empty(), start_empty())

    assert formats(db) == [LATEST] * 2
