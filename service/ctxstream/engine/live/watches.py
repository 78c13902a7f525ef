"""The standing queries of every session, and what each commit means for them."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from ctxstream.clock import now_us
from ctxstream.engine.documents.receipts import receipt_of
from ctxstream.engine.live.mailbox import Mailbox, Message
from ctxstream.engine.live.ranker import Ranker
from ctxstream.engine.scheduling import ConcurrencyLimit
from ctxstream.engine.search.searches import Search, Searches
from ctxstream.errors import CtxstreamError
from ctxstream.metrics import Metrics
from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.model.replies import Ranking, Receipt, error_reply
from ctxstream.ranking.rolling import Arrivals, row_locator
from ctxstream.settings import Limits
from ctxstream.store.protocol import Addition, Change, Store

log = logging.getLogger(__name__)

_MAX_ROLLED_PASSAGES = 4096
"""Counting more than this at once would hold the event loop; the store is asked instead."""


class Watches:
    def __init__(self, store: Store, searches: Searches, limits: Limits, metrics: Metrics) -> None:
        self._store = store
        self._searches = searches
        self._rankers: dict[str, dict[str, Ranker]] = {}
        self._since_us: dict[str, int] = {}
        self._watchers = ConcurrencyLimit(limits.max_watchers, "watchers")
        metrics.watchers.set_function(lambda: self._watchers.used)
        metrics.rankers.set_function(lambda: sum(map(len, self._rankers.values())))

    @contextmanager
    def follow(self, search: Search, mailbox: Mailbox, is_watch: bool = False) -> Iterator[None]:
        """Rankings go to the mailbox. A watch also gets the current one first, and all receipts."""
        (session,), key = search.plan.sessions, _key(search)
        with self._watchers.slot():
            rankers = self._rankers.setdefault(session, {})
            self._since_us.setdefault(session, now_us())
            ranker = rankers[key] = rankers.get(key) or Ranker(self._searches, search)
            ranker.consumers[mailbox] = is_watch
            mailbox.on_read = ranker.resume
            if is_watch:
                ranker.greet(mailbox)
            try:
                yield
            finally:
                del ranker.consumers[mailbox]
                if not ranker.consumers:
                    rankers.pop(key).close()
                if not rankers:
                    del self._rankers[session], self._since_us[session]

    def final_ranking(self, search: Search) -> Ranking | None:
        ranker = self._rankers.get(search.plan.sessions[0], {}).get(_key(search))
        return ranker.final_ranking if ranker else None

    def committed(self, changes: list[Change]) -> None:
        added: dict[str, list[tuple[str, Addition]]] = defaultdict(list)
        for change in changes:
            session, document = change.address
            if session not in self._rankers:
                continue
            if change.after is None:
                self.deleted_from(session)
            elif change.swaps_version:
                self._invalidate(session)
            else:
                current = change.after.current.key
                added[session] += [(document, a) for a in change.additions if a.version == current]
        for session, additions in added.items():
            try:
                self._roll(session, sorted(additions, key=lambda pair: pair[1].arrived_us))
            except Exception:  # this is the writer's task, and the store can give the rankings
                log.exception("a rolling ranking failed")
                self._invalidate(session)

    def deleted_from(self, session: str) -> None:
        """No finalization may follow, so the exact ranking goes out as final now."""
        for ranker in self._in(session):
            ranker.make_final()

    async def finalize(self, session: str, receipt: Receipt) -> None:
        """Give every query its exact ranking, and then its watchers the receipt."""
        message = Message("receipt", receipt)
        await asyncio.gather(*(ranker.finalize(message) for ranker in self._in(session)))

    async def catch_up(self) -> None:
        """Follow what other servers on the same store have written."""
        changed = await self._store.changed_elsewhere(dict(self._since_us))
        for session, documents in changed.items():
            self._invalidate(session)
            ended = [receipt_of(d, d.newest) for d in documents if d.newest.state != "open"]
            await asyncio.gather(*(self.finalize(session, receipt) for receipt in ended))

    async def end_all(self, error: CtxstreamError) -> None:
        rankers = [ranker for session in self._rankers for ranker in self._in(session)]
        await asyncio.gather(*(ranker.send_what_is_owed() for ranker in rankers))
        for session in self._rankers:
            for ranker in self._in(session):
                for mailbox, is_watch in ranker.consumers.items():
                    if is_watch:
                        mailbox.put(Message("error", error_reply(error)))
                        mailbox.close()

    def _invalidate(self, session: str) -> None:
        for ranker in self._in(session):
            ranker.invalidate()

    def _in(self, session: str) -> list[Ranker]:
        return list(self._rankers.get(session, {}).values())

    def _roll(self, session: str, additions: list[tuple[str, Addition]]) -> None:
        entries = [entry for _, addition in additions for entry in addition.entries]
        if len(entries) > _MAX_ROLLED_PASSAGES:
            self._invalidate(session)
        elif entries:
            rankers = self._in(session)
            arrivals = Arrivals.count(
                _stored_by_row(session, additions),
                [entry.terms for entry in entries],
                [entry.passage.weight for entry in entries],
                list({feature for ranker in rankers for feature in ranker.features}),
            )
            for ranker in rankers:
                ranker.add(arrivals)


def _stored_by_row(
    session: str, additions: list[tuple[str, Addition]]
) -> Callable[[int], StoredPassage]:
    locate = row_locator(len(addition.entries) for _, addition in additions)

    @cache
    def stored(row: int) -> StoredPassage:
        which, index = locate(row)
        document, addition = additions[which]
        passage, _, place, part = addition.entries[index]
        passage_id = PassageId(addition.version, place, part)
        return StoredPassage(passage_id, session, document, addition.arrived_us + index, passage)

    return stored


def _key(search: Search) -> str:
    return repr(search.options)
