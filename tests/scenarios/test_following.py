"""Watches by line and by pattern."""

import asyncio

import pytest

from tests.api_calls import chunk
from tests.logs import java_trace, line_numbers, log, spans

FOLLOW = {"by": "line", "order": "newest"}


async def new_hits(events, until):
    """What a `tail -f` would print, up to the hit with this text."""
    hits = []
    while not (hits and until in hits[-1]["snippet"]):
        event = await events.next("ranking")
        hits += reversed(event["hits"][: event["new_hits"]])
    return hits


@pytest.mark.parametrize("options", [{}, {"max_chars": 40}, {"by": "auto"}, {"k": 1000}])
async def test_every_match_is_sent_once_however_late_it_is_read(api, options):
    async with api.watch("disk", **FOLLOW | options) as events:
        assert (await events.next("ranking"))["hits"] == []
        for burst in (1, 29, 0, 200):
            await api.store(log(["disk", "fine"] * burst + ["fine"]), "a.log", append=True)
        await api.store("disk end\n", "a.log", append=True)
        sent = await new_hits(events, until="end")
        exact = await api.search("disk", **FOLLOW | options)
        final = await events.next("ranking", final=True, matches=231)
    assert spans(sent) == spans(await api.all_hits("disk", by="line", order="oldest", k=1000))
    assert spans(final["hits"]) == spans(exact["hits"])
    assert all(len(event.get("hits", ())) <= options.get("k", 10) for event in events.seen)


async def test_a_watch_starts_with_the_newest_and_keeps_its_own_pace(api):
    await api.store(log([f"disk {n}" for n in range(30)]), "a.log")
    async with api.watch("disk", **FOLLOW, k=3) as one, api.watch("disk", **FOLLOW, k=3) as other:
        for events in (one, other):
            first = await events.next("ranking")
            assert (line_numbers(first["hits"]), first["new_hits"]) == ([30, 29, 28], 3)
        await api.store("disk\n" * 9 + "disk end\n", "a.log", append=True)
        for events in (one, other):
            assert line_numbers(await new_hits(events, until="end")) == list(range(31, 41))
            await events.next("receipt")
            assert [event["final"] for event in events.seen[-3:-1]] == [False, True]


async def test_the_lines_of_a_draft_are_not_sent_again(api):
    async with api.watch("disk", **FOLLOW) as events:
        sent = []
        for n, count in enumerate([1, 2, 600, 1]):
            piece = chunk(n, "disk full\n" * count + f"disk end{n}\n", is_last=n == 3)
            assert (await api.post([piece], "a.log", format="text")).ok
            sent += await new_hits(events, until=f"end{n}")
        final = await events.next("ranking", final=True)
    assert line_numbers(sent) == list(range(1, 609))
    assert (final["matches"], line_numbers(final["hits"])) == (608, list(range(608, 598, -1)))


async def test_an_entry_that_grows_takes_its_own_place(api):
    async with api.watch(None, **FOLLOW) as events:
        await events.next("ranking")
        await api.store("ERROR order failed\n", "a.log", append=True)
        assert spans(await new_hits(events, until="failed")) == [(1, 1)]
        await api.store(java_trace(2) + "\n", "a.log", append=True)
        assert spans(await new_hits(events, until="Disk.java")) == [(1, 6)]
        assert (events.seen[-1]["matches"], len(events.seen[-1]["hits"])) == (1, 1)


@pytest.mark.parametrize("q", ["+ERROR +closed", "+closed +ERROR"])
async def test_an_entry_is_sent_when_its_trace_makes_it_a_match(api, q):
    await api.store("closed\n" * 500 + "ERROR order failed\n", "a.log", append=True)
    async with api.watch(q, **FOLLOW) as events:
        await events.next("ranking", matches=0)
        await api.store(java_trace(2) + "\n", "a.log", append=True)
        event = await events.next("ranking", matches=1)
    assert (spans(event["hits"]), event["new_hits"]) == ([(501, 506)], 1)


async def test_a_trace_that_arrives_during_a_recount_is_still_sent_as_new(api, monkeypatch):
    await api.store("closed\n" * 500 + "ERROR order failed\n", "a.log")
    with_ids = api.engine.store.with_ids

    async def append_first(*arguments):
        monkeypatch.undo()
        await api.store(java_trace(2) + "\n", "a.log", append=True)
        return await with_ids(*arguments)

    async with api.watch("+ERROR +closed", **FOLLOW) as events:
        await events.next("ranking", matches=0)
        await api.store("other\n", "b.log")
        await events.next("receipt", document="b.log")
        monkeypatch.setattr(api.engine.store, "with_ids", append_first)
        assert (await api.delete("b.log")).status == 204
        event = await events.next("ranking", matches=1)
    assert (spans(event["hits"]), event["new_hits"]) == ([(501, 506)], 1)


async def test_a_replacement_is_followed_from_its_start_and_a_deletion_is_counted(api):
    await api.store("disk kept\n", "b.log")
    await api.store("disk old\n" * 5, "a.log")
    async with api.watch("disk", **FOLLOW, k=3) as events:
        await events.next("ranking")
        await api.store("disk new\n" * 6 + "disk end\n", "a.log")
        assert line_numbers(await new_hits(events, until="end")) == list(range(1, 8))
        await events.next("ranking", final=True, matches=8)
        assert (await api.delete("a.log")).status == 204
        after = await events.next("ranking", final=True, matches=1)
    assert ([hit["snippet"] for hit in after["hits"]], after["new_hits"]) == (["disk kept"], 0)


async def test_several_logs_and_chunks_are_followed_through_filters(api):
    async with api.watch(None, **FOLLOW, where="level=error", histogram=True, k=2) as events:
        await events.next("ranking")
        lines = log(["level=error a", "level=info b"] * 5)
        await asyncio.gather(*(api.put(lines, name, append=True) for name in ("a.log", "b.log")))
        await api.fill([{"content": "one\nend", "meta": {"level": "error"}}], "chunks")
        sent = await new_hits(events, until="end")
    assert sorted(hit["document"] for hit in sent) == ["a.log"] * 5 + ["b.log"] * 5 + ["chunks"] * 2
    assert sum(events.seen[-1]["histogram"]["counts"]) == 10


async def test_one_pattern_can_be_followed(api):
    await api.store(log(["disk 1 is full", "user 1 logged in"] * 3), "a.log")
    pattern = next(h for h in await api.all_hits(by="pattern") if "full" in h["pattern"])
    async with api.watch(None, **FOLLOW, pattern_id=pattern["pattern_id"]) as events:
        await events.next("ranking", matches=3)
        await api.store(log(["user 2 logged in", "disk 77 is full"]), "a.log", append=True)
        assert line_numbers(await new_hits(events, until="77")) == [8]


async def test_a_watch_by_pattern_follows_the_counts(api):
    async with api.watch(None, by="pattern") as events:
        for total in (2, 4):
            await api.store(log(["disk 1 full", "disk 2 full"]), "a.log", append=True)
            event = await events.next("ranking", matches=total)
            assert [hit["count"] for hit in event["hits"]] == [total]


async def test_auto_turns_to_passages_when_another_kind_of_document_comes(api):
    async with api.watch("disk", by="auto") as events:
        await api.store("disk\ndisk\n", "a.log")
        await events.next("ranking", by="line", matches=2)
        await api.store("# Disk\nfull\n", "b.md")
        assert "by" not in await events.next("ranking", passages=2)
