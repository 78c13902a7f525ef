"""A query that nobody reads is not ranked, and whoever reads again misses nothing."""

import asyncio
from contextlib import contextmanager

from ctxstream.engine.live.mailbox import Mailbox
from ctxstream.request.options import SearchOptions
from tests.api_calls import PATIENCE_S, chunk, eventually


@contextmanager
def watching(api, search):
    mailbox = Mailbox()
    with api.engine.watches.follow(search, mailbox, "watch"):
        yield mailbox


async def walrus_search(api):
    return await api.engine.searches.prepare(["s"], SearchOptions(q="walrus"))


async def until_greeted(mailbox):
    async def probe():
        return mailbox.has_unread_ranking

    await eventually(probe)


async def read(mailbox, count):
    async with asyncio.timeout(PATIENCE_S):
        messages = [await mailbox.get() for _ in range(count)]
    return [m.fields.get("document") or (m.fields["matches"], m.fields["final"]) for m in messages]


async def test_a_watcher_who_reads_again_gets_the_final_ranking_and_then_the_receipts(api):
    with watching(api, await walrus_search(api)) as mailbox:
        await until_greeted(mailbox)
        for name in "abc":
            await api.fill(["walrus"], name)

        assert [event.name for event in mailbox._unread.values()] == ["ranking"]
        assert await read(mailbox, 5) == [(0, False), (3, True), "a", "b", "c"]


async def test_a_watcher_who_does_not_read_keeps_nothing_from_those_who_do(api):
    search = await walrus_search(api)
    with watching(api, search) as stalled:
        await until_greeted(stalled)
        await api.fill(["walrus"], "a")

        with watching(api, search) as reader:
            assert await read(reader, 1) == [(1, True)]
            await api.fill(["walrus"], "b")
            assert await read(reader, 2) == [(2, True), "b"]
        assert await read(stalled, 3) == ["a", (2, True), "b"]


async def test_a_final_ranking_that_was_put_off_is_not_final_to_a_newcomer(api):
    search = await walrus_search(api)
    with watching(api, search) as stalled:
        await until_greeted(stalled)
        await api.fill(["walrus"], "a")
        await api.post([chunk(0, "walrus")], "unfinished")

        with watching(api, search) as newcomer:
            assert await read(newcomer, 1) == [(2, False)]
        assert await read(stalled, 2) == [(2, True), "a"]


async def test_what_was_put_off_goes_out_before_a_shutdown(api):
    with watching(api, await walrus_search(api)) as mailbox:
        await until_greeted(mailbox)
        await api.fill(["walrus"], "a")

        await api.engine.drain()

        assert await read(mailbox, 2) == [(1, True), "a"]
        assert (await mailbox.get()).fields["error"]["code"] == "shutting_down"
