"""Speaking the store protocol directly, as the engine's writer would."""

import itertools
from contextlib import asynccontextmanager
from dataclasses import replace

from ctxstream.model.document import Address, Document, Version
from ctxstream.model.passage import Passage
from ctxstream.ranking.filters import filters_of
from ctxstream.ranking.order import Order
from ctxstream.ranking.plan import Plan
from ctxstream.request.options import SearchOptions
from ctxstream.settings import load_settings
from ctxstream.store.opening import open_store
from ctxstream.store.protocol import Addition, Change, Entry
from ctxstream.text.analysis import analyze
from ctxstream.text.query_parsing import parse_query

DOC = Address("s", "doc")

_keys = itertools.count(2**60 + 1)
_clock_us = itertools.count(10**15, 10**6)


@asynccontextmanager
async def opened(db, **opensearch):
    flags = {"store": {"db": db}, "opensearch": {"shards": 1} | opensearch}
    store = await open_store(load_settings(None, flags, environ={}), "a test")
    try:
        yield store
    finally:
        await store.close()


def change_of(before, items, address=DOC, state="open", start=None, ids=None):
    """The change that adds a chunk for each item. `start` is "current" or "pending"."""
    key, now_us = next(_keys), next(_clock_us)
    version = Version(key, f"{key:x}") if start or not before else before.newest
    document = replace(before, pending=version) if start == "pending" else before
    if start == "current" or not before:
        document = Document(address, version)

    addition, chunk_ids = Addition(version.key, [], now_us), version.chunk_ids.copy()
    for place, item in zip(ids or itertools.count(chunk_ids.count), items, strict=False):
        parts = [Passage(p) if isinstance(p, str) else p for p in _listed(item)]
        addition.entries += [Entry(p, *analyze([p]), place, n) for n, p in enumerate(parts)]
        addition.digests[place] = hash("".join(part.content for part in parts))
        chunk_ids.add(place)
    version = replace(
        version,
        state=state,
        chunk_ids=chunk_ids,
        passages=version.passages + len(addition.entries),
        bytes=version.bytes + sum(len(entry.passage.content) for entry in addition.entries),
        updated_us=now_us,
    )
    return Change(address, before, document.with_version(version), [addition])


def _listed(item):
    return item if isinstance(item, list) else [item]


async def adding(store, items, address=DOC, **how):
    return change_of((await store.documents([address])).get(address), items, address, **how)


async def add(store, items, address=DOC, **how):
    """Returns the version that was written."""
    change = await adding(store, items, address, **how)
    assert await store.commit([change]) == set()
    return change.after.newest


async def delete(store, address=DOC):
    before = (await store.documents([address]))[address]
    assert await store.commit([Change(address, before, None, [])]) == set()


async def rank(
    store, q=None, sessions=("s",), limit=100, offset=0, order="score", where=None, **options
):
    """`where` is a filter or a list of them. `options` are search options that make filters."""
    filters = (*_listed(where or []), *filters_of(SearchOptions(**options)))
    query = q and parse_query(q)
    return await store.rank(
        Plan(sessions, query, limit, offset, filters=filters, order=Order.parse(order))
    )


async def found(store, q=None, **options):
    return [hit.stored.passage.content for hit in (await rank(store, q, **options)).hits]


async def tidy(store):
    while await store.tidy(is_idle=True):
        pass
