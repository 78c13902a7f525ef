"""The queries that are followed in each session, and what each commit means for them."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from ctxstream.clock import now_us
from ctxstream.engine.documents.receipts import receipt_of
from ctxstream.engine.live.mailbox import MAX_EVENTS, LiveEvent, Mailbox
from ctxstream.engine.live.ranker import Ranker
from ctxstream.engine.live.subscribers import Subscription
from ctxstream.engine.live.top_k import TopK
from ctxstream.engine.scheduling import ConcurrencyLimit, RankerTurns
from ctxstream.engine.search.planning import Search
from ctxstream.engine.search.searches import Searches
from ctxstream.errors import CtxstreamError
from ctxstream.metrics import Metrics
from ctxstream.model.document import Document, Version
from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.ranking.rolling import Arrivals, row_locator
from ctxstream.settings import Limits
from ctxstream.store.protocol import Addition, Change, Store

log = logging.getLogger(__name__)

_Additions = list[tuple[str, Addition]]
"""Each with the name of its document."""


class Watches:
    """Keeps one `Ranker` for each distinct search, however many clients follow it.

    A watcher that must get every line has its own, since it sets the pace.
    """

    def __init__(self, store: Store, searches: Searches, limits: Limits, metrics: Metrics) -> None:
        self._store = store
        self._searches = searches
        self._rankers: dict[str, dict[str, Ranker]] = {}
        """By session, and then by the search's options."""
        self._turns = RankerTurns()
        self._followed_since_us: dict[str, int] = {}
        self._subscribers = ConcurrencyLimit(limits.max_watchers, "watchers")
        metrics.watchers.set_function(lambda: self._subscribers.used)
        metrics.rankers.set_function(lambda: sum(map(len, self._rankers.values())))

    @contextmanager
    def follow(
        self, search: Search, mailbox: Mailbox, subscription: Subscription
    ) -> Iterator[Ranker]:
        """Send the search's rankings to the mailbox until the context ends."""
        (session,) = search.plan.sessions
        follows_lines = subscription != "upload" and search.may_follow_lines
        key = repr(search.options) + (f" {id(mailbox)}" if follows_lines else "")
        with self._subscribers.slot():
            rankers = self._rankers.setdefault(session, {})
            self._followed_since_us.setdefault(session, now_us())
            if (ranker := rankers.get(key)) is None:
                top_k = TopK(search, self._searches, follows_lines)
                ranker = rankers[key] = Ranker(self._searches, top_k, self._turns)
            ranker.subscribe(mailbox, subscription)
            try:
                yield ranker
            finally:
                ranker.subscribers.remove(mailbox)
                if not ranker.subscribers:
                    rankers.pop(key).close()
                if not rankers:
                    del self._rankers[session], self._followed_since_us[session]

    def publish(self, changes: list[Change]) -> None:
        """Pass a commit on to the rankers, outside the calling task: no fault in one can end it.

        The event loop runs callbacks in order, so the rankers have the commit before any task that
        is created after this call, such as the one that finalizes it.
        """
        self._turns.note_commit()
        by_session: dict[str, list[Change]] = defaultdict(list)
        for change in changes:
            if change.address.session in self._rankers:
                by_session[change.address.session].append(change)
        for session, its_changes in by_session.items():
            asyncio.get_running_loop().call_soon(self._pass_on, session, its_changes)

    def _pass_on(self, session: str, changes: list[Change]) -> None:
        additions: _Additions = []
        if any(change.after is None for change in changes):
            self.deleted_from(session)
        if any(change.swaps_version or change.removed_rows for change in changes):
            self._invalidate(session)
        for change in changes:
            if change.after is None or change.swaps_version:
                continue
            if change.changes_nodes:
                receipt = LiveEvent("receipt", receipt_of(change.after))
                for ranker in self._rankers_in(session):
                    ranker.make_final([receipt])
            elif not change.removed_rows:
                name, current = change.address.document, change.after.current.key
                additions += [(name, each) for each in change.additions if each.version == current]
        try:
            self._add(session, sorted(additions, key=lambda pair: pair[1].arrived_us))
        except Exception:  # the store can still give the rankings
            log.exception("a rolling ranking failed")
            self._invalidate(session)

    def _add(self, session: str, additions: _Additions) -> None:
        entries = [entry for _, addition in additions for entry in addition.entries]
        if rows := [row for row, entry in enumerate(entries) if not entry.passage.is_unlisted]:
            entries, stored = [entries[row] for row in rows], _stored_by_row(session, additions)
            arrivals = Arrivals(
                lambda listed_row: stored(rows[listed_row]),
                [entry.terms for entry in entries],
                [entry.passage.weight for entry in entries],
            )
            for ranker in self._rankers_in(session):
                ranker.add(arrivals)

    async def finalize(self, session: str, ended: list[tuple[Document, Version]]) -> None:
        """Send each of the session's queries its exact ranking, and then watches the receipts.

        It returns once the live uploads have theirs. Watches get theirs in their turn.
        """
        if ended and (rankers := self._rankers_in(session)):
            events = [LiveEvent("receipt", receipt_of(*each)) for each in ended[-MAX_EVENTS:]]
            await asyncio.gather(*(ranker.finalize(events) for ranker in rankers))

    def deleted_from(self, session: str) -> None:
        """A deletion is not finalized, so the exact ranking is sent as final now."""
        for ranker in self._rankers_in(session):
            ranker.make_final()

    async def follow_other_servers(self) -> None:
        """Take in what other servers on the same store have committed."""
        changed = await self._store.changed_elsewhere(dict(self._followed_since_us))
        for session, documents in changed.items():
            self._invalidate(session)
            ended = [(d, d.newest) for d in documents if d.newest.state != "open"]
            await self.finalize(session, ended)

    async def end_all(self, error: CtxstreamError) -> None:
        """Send every watch what it is still owed, then the error, and close it."""
        await asyncio.gather(*(ranker.send_owed_final() for ranker in self._all_rankers()))
        for ranker in self._all_rankers():
            for mailbox in ranker.subscribers.watches:
                mailbox.put(LiveEvent.of_error(error))
                mailbox.close()

    def _invalidate(self, session: str) -> None:
        for ranker in self._rankers_in(session):
            ranker.invalidate()

    def _rankers_in(self, session: str) -> list[Ranker]:
        return list(self._rankers.get(session, {}).values())

    def _all_rankers(self) -> list[Ranker]:
        return [ranker for rankers in self._rankers.values() for ranker in rankers.values()]


def _stored_by_row(session: str, additions: _Additions) -> Callable[[int], StoredPassage]:
    """Return a function that gives the nth new passage. Few are asked for, so none is made yet."""
    locate = row_locator(len(addition.entries) for _, addition in additions)

    @cache
    def stored(row: int) -> StoredPassage:
        which, index = locate(row)
        document, addition = additions[which]
        entry, arrived_us = addition.entries[index], addition.arrived_us + index
        passage_id = PassageId(addition.version, entry.place, entry.part)
        return StoredPassage(passage_id, session, document, arrived_us, entry.passage)

    return stored
