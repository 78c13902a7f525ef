"""One followed query: a task that keeps its top-K current, and sends it out when it changes."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress

from ctxstream.engine.live.mailbox import LiveEvent, Mailbox
from ctxstream.engine.live.subscribers import Round, Subscribers, Subscription
from ctxstream.engine.live.top_k import MAX_SMALL_K, TopK
from ctxstream.engine.scheduling import RankerTurns
from ctxstream.engine.search.searches import Searches
from ctxstream.errors import CtxstreamError, Unavailable
from ctxstream.model.replies import Ranking
from ctxstream.ranking.plan import Ranked
from ctxstream.ranking.rolling import Arrivals

log = logging.getLogger(__name__)

_PAUSE_S = 0.05
_BULK_PAUSE_S = 0.2
"""The pause after a round with `_BULK_PASSAGES` or more, once there are hits to show. A round
costs about the same however many passages it takes in, and slows the upload by that much."""
_BULK_PASSAGES = 32
_RECOUNT_S = 3.0
"""How long to delay a ranking in which only the totals, `passages` and `matches`, have changed."""
_RETRY_S = 1.0


class Ranker:
    """Works in rounds: rank once for all commits since the last round, send, and pause.

    While every subscriber has a ranking unread, it frees its memory and ranks nothing.
    """

    def __init__(self, searches: Searches, top_k: TopK, turns: RankerTurns) -> None:
        self.subscribers = Subscribers()
        self.top_k = top_k
        self.final_ranking: Ranking | None = None
        """The latest final ranking, for the receipts of live uploads."""
        self._searches = searches
        self._is_large = top_k.search.options.k > MAX_SMALL_K
        self._turns = turns
        self._is_awaited = asyncio.Event()
        """Set while a client waits for the next round, which then need not wait for its turn."""
        self._new_passages = 0
        self._is_round_due = asyncio.Event()
        self._skip_pause = asyncio.Event()
        self._is_suspended = False
        self._final_sent: asyncio.Future[None] | None = None
        """Exists while someone waits for a final ranking, which then cannot be put off."""
        self._final_under_way: asyncio.Future[None] | None = None
        """Exists during a round whose ranking is final."""
        self._recount_timer: asyncio.TimerHandle | None = None
        self._is_recount_due = False
        self._is_round_due.set()
        self._task = asyncio.create_task(self._run())

    def subscribe(self, mailbox: Mailbox, subscription: Subscription) -> None:
        self.subscribers.add(mailbox, subscription)
        mailbox.on_read = self._resume
        self._is_awaited.set()
        if subscription != "upload":
            self.invalidate()
            self._skip_pause.set()

    def add(self, arrivals: Arrivals) -> None:
        """Take in a commit's new passages."""
        self.top_k.add(arrivals)
        self._new_passages += len(arrivals)
        self._is_round_due.set()

    def invalidate(self) -> None:
        """Have the next round ask the store, after a change that was not only new passages."""
        self.top_k.reset()
        self._is_round_due.set()

    def make_final(self, receipts: Sequence[LiveEvent] = ()) -> None:
        """Have an exact ranking, begun after this call, sent as final. The receipts follow it."""
        self.subscribers.owe_final(receipts)
        self.invalidate()
        self._skip_pause.set()
        if self.subscribers.has_many_receipts:
            self._is_awaited.set()

    async def finalize(self, receipts: Sequence[LiveEvent]) -> None:
        """`make_final`, and wait for it if a live upload needs it for its receipt."""
        self.make_final(receipts)
        if self.subscribers.precedes_a_receipt:
            await self.send_owed_final()

    async def send_owed_final(self) -> None:
        """Return once any final ranking that is due or under way has gone out with its receipts."""
        sent = self._final_under_way
        if self.subscribers.is_final_owed:
            sent = self._final_sent = self._final_sent or asyncio.Future()
            self._is_round_due.set()
            self._is_awaited.set()
        if sent:
            await asyncio.wait([sent, self._task], return_when="FIRST_COMPLETED")

    def close(self) -> None:
        self._task.cancel()
        self._cancel_recount()

    def _resume(self) -> None:
        if self._is_suspended:
            self._is_round_due.set()

    async def _run(self) -> None:
        while True:
            await self._is_round_due.wait()
            self._is_round_due.clear()
            self._is_suspended = not (self.subscribers.is_anyone_reading or self._final_sent)
            if self._is_suspended:
                self.top_k.reset()
                continue
            async with self._turns.turn(skip=self._is_awaited, is_large=self._is_large):
                self._is_round_due.clear()
                self._skip_pause.clear()
                if not self.subscribers.has_upload:
                    self._is_awaited.clear()
                pause_s = await self._do_round()
            with suppress(TimeoutError):
                async with asyncio.timeout(pause_s):
                    await self._skip_pause.wait()

    async def _do_round(self) -> float:
        """Returns how long to pause before the next one."""
        round, began = self.subscribers.begin_round(), time.monotonic()
        if round.owed_final:
            self._final_under_way, self._final_sent = self._final_sent or asyncio.Future(), None
        is_bulk, self._new_passages = self._new_passages >= _BULK_PASSAGES, 0
        try:
            ranked = await self.top_k.ranked()
            if self.top_k.is_behind:
                round = self.subscribers.put_off_ending(round)
                self._is_round_due.set()
                self._skip_pause.set()
            if not ranked.is_exact:  # ask the store again, until an exact ranking can be final
                self.subscribers.owe_final()
                self.invalidate()
            await self._send(round, ranked)
            pause_s = _BULK_PAUSE_S if is_bulk and self.subscribers.have_seen_hits else _PAUSE_S
            # A costly query takes at most a third of the time, however fast commits come.
            pause_s = max(pause_s, 2 * (time.monotonic() - began))
        except Exception as error:
            self._send_error(round, error)
            pause_s = _RETRY_S
        self.subscribers.end_round(round)
        if self._final_under_way:
            self._final_under_way.set_result(None)
            self._final_under_way = None
            # Finalizations skip the pause, and must not take all the time.
            await asyncio.sleep(min(time.monotonic() - began, _PAUSE_S))
        return pause_s

    async def _send(self, round: Round, ranked: Ranked) -> None:
        subscribers, is_final = self.subscribers, bool(round.owed_final)
        to_all = self._is_recount_due or subscribers.is_news(round, ranked)
        if to_all:
            self._cancel_recount()
        elif subscribers.has_new_counts(ranked) and not self._recount_timer:
            self._recount_timer = asyncio.get_running_loop().call_later(_RECOUNT_S, self._recount)
        if not (to_all or round.newcomers):
            subscribers.skip(ranked)
            return
        ranking = await self._searches.present(self.top_k.search, ranked, is_final)
        subscribers.send(round, ranked, ranking, to_all=to_all)
        if is_final and subscribers.has_upload:
            self.final_ranking = ranking

    def _send_error(self, round: Round, error: Exception) -> None:
        if not isinstance(error, CtxstreamError):
            log.error("a ranking failed", exc_info=error)
            error = Unavailable("ranking_failed", "The ranking failed. It will be tried again.")
        self.top_k.reset()
        self.final_ranking = None
        if isinstance(error, Unavailable):
            self.subscribers.owe_final_again(round)
            self._is_round_due.set()
        self.subscribers.send_error(LiveEvent.of_error(error))

    def _recount(self) -> None:
        self._is_recount_due = True
        self._is_round_due.set()

    def _cancel_recount(self) -> None:
        if self._recount_timer:
            self._recount_timer.cancel()
        self._recount_timer, self._is_recount_due = None, False
