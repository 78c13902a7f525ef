import pytest

from ctxstream.engine.live.mailbox import LiveEvent, Mailbox
from ctxstream.engine.live.subscribers import Subscribers
from ctxstream.model.passage import Passage, PassageId, StoredPassage
from ctxstream.ranking.bm25 import Statistics
from ctxstream.ranking.plan import Ranked, Scored

RECEIPT = LiveEvent("receipt", {"generation": "a", "state": "complete"})


def ranked(places=(1, 2), passages=5, complete=False):
    stored = (StoredPassage(PassageId(1, n), "s", "doc", n, Passage("")) for n in places)
    return Ranked([Scored(1.0, each) for each in stored], 2, Statistics(passages), complete)


def do_round(subscribers, ranked, meanwhile=lambda: None):
    round = subscribers.begin_round()
    meanwhile()
    subscribers.send(round, ranked, {}, to_all=subscribers.is_news(round, ranked))
    subscribers.end_round(round)


def join(subscribers, is_watch=True):
    mailbox = Mailbox()
    subscribers.add(mailbox, "watch" if is_watch else "upload")
    return mailbox


async def unread(mailbox):
    """Reads up to a marker, so that the mailbox stays open."""
    marker, found = LiveEvent("error", {}), []
    mailbox.put(marker)
    while (event := await mailbox.get()) is not marker:
        found.append({True: "final", False: "rolling", None: event.name}[event.fields.get("final")])
    return found


@pytest.mark.parametrize(
    ("before", "after", "is_news", "has_new_counts"),
    [
        (ranked(), ranked(), False, False),
        (ranked(), ranked(passages=6), False, True),
        (ranked(), ranked([2, 1]), True, False),
        (ranked(), ranked([1, 2, 3]), True, False),
        (ranked(), ranked(complete=True), True, False),
        (ranked(complete=True), ranked(complete=True), False, False),
        (ranked(complete=True), ranked(), False, False),
        (ranked([], 0), ranked([], 0, complete=True), False, False),
    ],
)
def test_only_other_hits_or_the_end_are_sent_at_once(before, after, is_news, has_new_counts):
    subscribers = Subscribers()
    join(subscribers)
    do_round(subscribers, before)

    assert subscribers.is_news(subscribers.begin_round(), after) == is_news
    assert subscribers.has_new_counts(after) == has_new_counts


@pytest.mark.parametrize(
    ("is_watch", "present", "greeting"),
    [
        (True, ranked(), ["rolling"]),
        (True, ranked(complete=True), ["final"]),
        (True, ranked([], 0, complete=True), ["rolling"]),
        (False, ranked(complete=True), []),
    ],
)
async def test_only_a_new_watch_is_sent_an_unchanged_ranking(is_watch, present, greeting):
    subscribers = Subscribers()
    earlier = join(subscribers)
    do_round(subscribers, present)
    await unread(earlier)
    newcomer = join(subscribers, is_watch)

    for _ in range(2):
        do_round(subscribers, present)

    assert (await unread(earlier), await unread(newcomer)) == ([], greeting)


async def test_a_final_ranking_and_its_receipt_go_to_those_who_were_there():
    subscribers = Subscribers()
    watch, upload = join(subscribers), join(subscribers, is_watch=False)
    subscribers.owe_final([RECEIPT])
    late = join(subscribers)

    do_round(subscribers, ranked())

    assert await unread(watch) == ["final", "receipt"]
    assert (await unread(upload), await unread(late)) == (["final"], ["rolling"])


async def test_a_ranking_that_began_before_the_end_is_not_final():
    subscribers = Subscribers()
    watch = join(subscribers)

    do_round(subscribers, ranked(), meanwhile=lambda: subscribers.owe_final([RECEIPT]))
    assert await unread(watch) == ["rolling"]

    do_round(subscribers, ranked())
    assert await unread(watch) == ["final", "receipt"]
