"""The clients that follow one query, and which of them a new ranking goes to. No clock, no task."""

from collections import deque
from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

from ctxstream.engine.live.mailbox import MAX_EVENTS, LiveEvent, Mailbox
from ctxstream.model.replies import Ranking
from ctxstream.ranking.plan import Ranked

Subscription = Literal[
    "watch",  # gets the present ranking when it joins, and the receipts of all documents
    "upload",  # a live upload's own query, whose final ranking is part of its receipt
    "watch_beside_upload",  # on an upload's socket: its final ranking precedes that one's receipt
]


class Round(NamedTuple):
    """Who was owed a ranking or a receipt when a round began. Later ones wait for the next."""

    newcomers: set[Mailbox]
    owed_final: set[Mailbox]
    receipts: list[tuple[LiveEvent, list[Mailbox]]]


class Subscribers:
    def __init__(self) -> None:
        self._all: dict[Mailbox, Subscription] = {}
        self._newcomers: set[Mailbox] = set()
        self._owed_final: set[Mailbox] = set()
        self._receipts: deque[tuple[LiveEvent, list[Mailbox]]] = deque(maxlen=MAX_EVENTS)
        self._sent_hits: list[Hashable] = []
        self._sent_suggestion: str | None = None
        self._sent_counts = (0, 0)
        self._had_ended = False

    def __len__(self) -> int:
        return len(self._all)

    def add(self, mailbox: Mailbox, subscription: Subscription) -> None:
        self._all[mailbox] = subscription
        if subscription != "upload":
            self._newcomers.add(mailbox)

    def remove(self, mailbox: Mailbox) -> None:
        del self._all[mailbox]
        self._newcomers.discard(mailbox)

    @property
    def watches(self) -> list[Mailbox]:
        return [mailbox for mailbox, its in self._all.items() if its == "watch"]

    @property
    def has_upload(self) -> bool:
        return "upload" in self._all.values()

    @property
    def precedes_a_receipt(self) -> bool:
        """Whether an upload holds back its receipt until the final ranking has gone out."""
        return any(subscription != "watch" for subscription in self._all.values())

    @property
    def is_anyone_reading(self) -> bool:
        return not all(mailbox.has_unread_ranking for mailbox in self._all)

    @property
    def is_final_owed(self) -> bool:
        return bool(self._owed_final)

    @property
    def has_many_receipts(self) -> bool:
        """Whether to send them soon, before the oldest have to make way."""
        return len(self._receipts) >= MAX_EVENTS // 4

    @property
    def have_seen_hits(self) -> bool:
        return bool(self._sent_hits)

    def owe_final(self, receipts: Sequence[LiveEvent] = ()) -> None:
        """The next ranking is final for the present subscribers. The receipts follow it."""
        self._owed_final, watches = set(self._all), self.watches
        self._receipts.extend((receipt, watches) for receipt in receipts)

    def owe_final_again(self, round: Round) -> None:
        """The round failed and will be retried, so the next ranking is final in its place."""
        self._owed_final |= round.owed_final

    def put_off_ending(self, round: Round) -> Round:
        """The round's ranking is not the latest, so a later one is final and has the receipts."""
        self.owe_final_again(round)
        self._receipts = deque([*round.receipts, *self._receipts], maxlen=MAX_EVENTS)
        return Round(round.newcomers, set(), [])

    def begin_round(self) -> Round:
        round = Round(set(self._newcomers), self._owed_final, list(self._receipts))
        self._owed_final = set()
        self._receipts.clear()
        return round

    def is_news(self, round: Round, ranked: Ranked) -> bool:
        """Whether all subscribers should get this ranking at once. New totals alone can wait."""
        return (
            bool(round.owed_final)
            or ranked.identity != self._sent_hits
            or ranked.did_you_mean != self._sent_suggestion
            or (_has_ended(ranked) and not self._had_ended)
            or round.newcomers.issuperset(self._all)
        )

    def has_new_counts(self, ranked: Ranked) -> bool:
        return _counts(ranked) != self._sent_counts

    def skip(self, ranked: Ranked) -> None:
        """Note a ranking that goes to nobody."""
        self._had_ended = _has_ended(ranked)

    def send(self, round: Round, ranked: Ranked, ranking: Ranking, *, to_all: bool) -> None:
        """Send a ranking to all subscribers, or only to the round's newcomers."""
        final = LiveEvent("ranking", {**ranking, "final": ranked.is_exact})
        rolling = LiveEvent("ranking", {**ranking, "final": False})
        self._had_ended = _has_ended(ranked)
        for mailbox in self._all:
            is_new = mailbox in round.newcomers
            # A watch that joins after the end would otherwise wait for a final ranking in vain.
            if mailbox in round.owed_final or (is_new and self._had_ended):
                mailbox.put(final)
            elif to_all or is_new:
                mailbox.put(rolling)
        self._newcomers -= round.newcomers
        if to_all:
            self._sent_hits, self._sent_counts = ranked.identity, _counts(ranked)
            self._sent_suggestion = ranked.did_you_mean

    def send_error(self, error: LiveEvent) -> None:
        for mailbox in self._all:
            mailbox.put(error)

    def end_round(self, round: Round) -> None:
        """Send the round's receipts, whether its ranking succeeded or not."""
        for receipt, watches in round.receipts:
            for mailbox in watches:
                mailbox.put(receipt)


def _counts(ranked: Ranked) -> tuple[int, int]:
    return ranked.statistics.passages, ranked.matches


def _has_ended(ranked: Ranked) -> bool:
    """Whether all documents are complete. An empty session does not count."""
    return ranked.complete and ranked.statistics.passages > 0
