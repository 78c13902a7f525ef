import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxstream.engine.live.mailbox import MAX_EVENTS, LiveEvent, Mailbox

KINDS = {
    "ack": ("ack", {}),
    "rolling": ("ranking", {"final": False}),
    "final": ("ranking", {"final": True}),
    "partial": ("receipt", {"generation": "a", "state": "partial"}),
    "complete": ("receipt", {"generation": "a", "state": "complete"}),
    "other": ("receipt", {"generation": "b", "state": "complete"}),
    "error": ("error", {}),
}


def event(kind, number):
    name, fields = KINDS[kind]
    return LiveEvent(name, {**fields, "number": number})


def filled(kinds):
    mailbox = Mailbox()
    for number, kind in enumerate(kinds):
        mailbox.put(event(kind, number))
    return mailbox


async def numbers_in(mailbox):
    mailbox.close()
    found = []
    while each := await mailbox.get():
        found.append(each.fields["number"])
    return found


@pytest.mark.parametrize(
    ("kinds", "kept"),
    [
        ("ack ack", [1]),
        ("ack error ack", [1, 2]),
        ("rolling rolling", [1]),
        ("rolling final", [1]),
        ("final rolling", [0, 1]),
        ("final rolling final", [2]),
        ("partial complete", [0, 1]),
        ("partial other partial", [1, 2]),
        ("complete other", [0, 1]),
        ("error error", [0, 1]),
    ],
)
async def test_an_event_replaces_only_those_that_it_outdates(kinds, kept):
    assert await numbers_in(filled(kinds.split())) == kept


async def test_a_full_mailbox_drops_the_oldest_error_and_never_a_ranking_or_an_ack():
    mailbox = filled(["final", "ack", *["error"] * MAX_EVENTS])

    assert await numbers_in(mailbox) == [0, 1, *range(4, MAX_EVENTS + 2)]


async def test_a_closed_mailbox_gives_what_it_had_and_takes_no_more():
    mailbox = filled(["ack"])
    mailbox.close()
    mailbox.put(event("ack", 1))

    assert await numbers_in(mailbox) == [0]


async def test_a_read_that_is_cancelled_as_its_event_arrives_loses_nothing():
    mailbox = Mailbox()
    reading = asyncio.create_task(mailbox.get())
    await asyncio.sleep(0)

    mailbox.put(event("error", 0))
    reading.cancel()
    await asyncio.wait([reading])

    assert await numbers_in(mailbox) == [0]


def is_outdated(old, new):
    return (old == new and old != "error") or (old, new) == ("rolling", "final")


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*KINDS, "read", "read"]), max_size=30))
async def test_a_reader_gets_in_order_each_event_that_was_not_outdated_while_unread(steps):
    mailbox, unread = Mailbox(), []
    for number, step in enumerate(steps):
        if step != "read":
            mailbox.put(event(step, number))
            unread = [n for n in unread if not is_outdated(steps[n], step)] + [number]
        elif unread:
            assert (await mailbox.get()).fields["number"] == unread.pop(0)
        assert mailbox.has_unread_ranking == any(steps[n] in ("rolling", "final") for n in unread)

    assert await numbers_in(mailbox) == unread
