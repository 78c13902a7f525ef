"""One standing query: keeps its top-K current, and tells its consumers when that changes."""

import asyncio
import logging
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace

from ctxstream.engine.live.mailbox import MAX_EVENTS, Mailbox, Message
from ctxstream.engine.search.searches import Search, Searches
from ctxstream.errors import CtxstreamError, Unavailable
from ctxstream.model.passage import PassageId
from ctxstream.model.replies import Ranking, error_reply
from ctxstream.ranking.plan import Ranked
from ctxstream.ranking.rolling import Arrivals, Pool, pool_size
from ctxstream.text.query import Feature

log = logging.getLogger(__name__)

_INTERVAL_S = 0.05
_BULK_INTERVAL_S = 0.2
"""Once there are hits to show, after a round that took in `_BULK_PASSAGES`. A round costs about
the same however many it takes in, and the upload pays for it."""
_BULK_PASSAGES = 32
_RECOUNT_S = 3.0
"""How long new counts wait, while the hits stay the same."""
_RETRY_S = 1.0
_MAX_BACKLOG = 8


class Ranker:
    """New passages update a pool. Whatever else happens, it asks the store and starts afresh.

    While every consumer has a ranking unread, it pauses: it drops the pool and ranks nothing.
    """

    def __init__(self, searches: Searches, search: Search) -> None:
        self.consumers: dict[Mailbox, bool] = {}
        """Each with whether it is also told of documents that are finalized."""
        self.final_ranking: Ranking | None = None
        plan = search.plan
        self.features: list[Feature] = plan.query.features if plan.query and search.can_roll else []
        self._searches = searches
        self._search = search
        self._pool: Pool | None = None
        self._backlog: list[Arrivals] = []
        """Commits that the pool has yet to take in."""
        self._new_passages = 0
        self._is_stale = True
        self._had_ended = False
        self._shown: list[PassageId] = []
        self._shown_counts = (0, 0)
        self._recount: asyncio.TimerHandle | None = None
        self._is_recount_due = False
        self._newcomers: set[Mailbox] = set()
        self._is_paused = False
        self._owed_final: set[Mailbox] = set()
        """Those who were there when a final ranking became due. To later ones it is not final."""
        self._finalization: asyncio.Future[None] | None = None
        """Set while someone waits for the final ranking, which therefore cannot be put off."""
        self._receipts: deque[tuple[Message, list[Mailbox]]] = deque(maxlen=MAX_EVENTS)
        """Each goes to its watchers after the next final ranking."""
        self._is_due = asyncio.Event()
        self._is_urgent = asyncio.Event()
        self._is_due.set()
        self._task = asyncio.create_task(self._run())

    def close(self) -> None:
        self._task.cancel()
        self._cancel_recount()

    def resume(self) -> None:
        if self._is_paused:
            self._is_due.set()

    def greet(self, mailbox: Mailbox) -> None:
        """Send the current ranking, changed or not."""
        self._newcomers.add(mailbox)
        self.invalidate()

    def add(self, arrivals: Arrivals) -> None:
        if self._pool and not self._is_stale and len(self._backlog) >= _MAX_BACKLOG:
            self._roll(self._pool)
        self._is_stale |= not self.features or len(self._backlog) >= _MAX_BACKLOG
        if not self._is_stale:
            self._backlog.append(arrivals)
        self._new_passages += len(arrivals.counts)
        self._is_due.set()

    def invalidate(self) -> None:
        self._is_stale = True
        self._is_due.set()

    def make_final(self) -> None:
        """An exact ranking, begun after this call, goes out as final."""
        self._owed_final = set(self.consumers)
        self.invalidate()
        self._is_urgent.set()

    async def finalize(self, receipt: Message) -> None:
        """The final ranking, then the receipt. It does not wait for watchers who do not read."""
        self.make_final()
        watchers = [mailbox for mailbox, is_watch in self.consumers.items() if is_watch]
        self._receipts.append((receipt, watchers))
        if not self._is_nobody_reading or len(watchers) < len(self.consumers):
            await self.send_what_is_owed()

    async def send_what_is_owed(self) -> None:
        """A final ranking that is due, and its receipts, whether anyone reads or not."""
        if self._owed_final:
            self._finalization = self._finalization or asyncio.get_running_loop().create_future()
            self._is_due.set()
            await asyncio.wait([self._finalization, self._task], return_when="FIRST_COMPLETED")

    @property
    def _is_nobody_reading(self) -> bool:
        return all(mailbox.has_unread_ranking for mailbox in self.consumers)

    async def _run(self) -> None:
        while True:
            await self._is_due.wait()
            self._is_due.clear()
            self._is_paused = self._is_nobody_reading and not self._finalization
            if self._is_paused:
                self._is_stale, self._pool, self._backlog = True, None, []
                continue
            self._is_urgent.clear()
            owed_final, self._owed_final = self._owed_final, set()
            finalization, self._finalization = self._finalization, None
            receipts = [self._receipts.popleft() for _ in range(len(self._receipts))]
            is_bulk, self._new_passages = self._new_passages >= _BULK_PASSAGES, 0
            began = time.monotonic()
            try:
                await self._publish(owed_final)
                interval_s = _BULK_INTERVAL_S if is_bulk and self._shown else _INTERVAL_S
                # A costly query takes at most a third of the time, however fast commits come.
                rest_s = max(interval_s, 2 * (time.monotonic() - began))
            except Exception as error:
                self._report(error)
                rest_s = _RETRY_S
            for receipt, watchers in receipts:
                for mailbox in watchers:
                    mailbox.put(receipt)
            if finalization:
                finalization.set_result(None)
            if owed_final:
                await asyncio.sleep(min(time.monotonic() - began, _INTERVAL_S))
            with suppress(TimeoutError):
                async with asyncio.timeout(rest_s):
                    await self._is_urgent.wait()

    async def _publish(self, owed_final: set[Mailbox]) -> None:
        newcomers, is_finalizing = set(self._newcomers), bool(owed_final)
        if self._is_stale or self._pool is None:
            ranked = await self._rebuild()
        else:
            pool = self._pool
            self._roll(pool)
            ranked = pool.ranked(self._search.options.k)

        has_ended = ranked.complete and ranked.statistics.passages > 0
        shown = [hit.stored.id for hit in ranked.hits]
        counts = ranked.statistics.passages, ranked.matches
        is_news = is_finalizing or shown != self._shown or has_ended > self._had_ended
        is_news |= self._is_recount_due or newcomers.issuperset(self.consumers)
        self._had_ended = has_ended
        if is_news:
            self._cancel_recount()
            self._shown_counts = counts
        elif counts != self._shown_counts and not self._recount:
            self._recount = asyncio.get_running_loop().call_later(_RECOUNT_S, self._demand_recount)
        if not is_news and not newcomers:
            return
        ranking = await self._searches.present(self._search, ranked, is_finalizing)
        final = Message("ranking", {**ranking, "final": True})
        rolling = Message("ranking", {**ranking, "final": False})
        for mailbox in self.consumers:
            # One who comes after the end would otherwise wait for a final ranking in vain.
            if mailbox in owed_final or (has_ended and mailbox in newcomers):
                mailbox.put(final)
            elif is_news or mailbox in newcomers:
                mailbox.put(rolling)
        self._shown = shown
        self._newcomers -= newcomers
        if is_finalizing:
            self.final_ranking = ranking

    def _demand_recount(self) -> None:
        self._is_recount_due = True
        self._is_due.set()

    def _cancel_recount(self) -> None:
        if self._recount:
            self._recount.cancel()
        self._recount, self._is_recount_due = None, False

    async def _rebuild(self) -> Ranked:
        self._is_stale, self._pool, self._backlog = False, None, []
        if not self.features:
            return await self._searches.rank(self._search)
        k = self._search.options.k
        wide = replace(self._search, plan=replace(self._search.plan, limit=pool_size(k)))
        ranked = await self._searches.rank(wide)
        self._pool = (
            Pool(wide.plan, ranked) if k <= 50 else await asyncio.to_thread(Pool, wide.plan, ranked)
        )
        return replace(ranked, hits=ranked.hits[:k])

    def _roll(self, pool: Pool) -> None:
        commits, self._backlog = self._backlog, []
        pool.add(*commits)

    def _report(self, error: Exception) -> None:
        if not isinstance(error, CtxstreamError):
            log.error("a ranking failed", exc_info=error)
            error = Unavailable("ranking_failed", "The ranking failed. It will be tried again.")
        self._is_stale, self._backlog = True, []
        self.final_ranking = None
        if isinstance(error, Unavailable):
            self._is_due.set()
        for mailbox in self.consumers:
            mailbox.put(Message("error", error_reply(error)))
