"""How a followed query gets its next ranking."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from ctxstream.engine.live.following import FollowedLines
from ctxstream.engine.live.suggestion import FollowedSuggestion
from ctxstream.engine.search.planning import Search
from ctxstream.engine.search.searches import Searches
from ctxstream.ranking.plan import Ranked
from ctxstream.ranking.rolling import Arrivals, Pool, pool_size

_MAX_BACKLOG_PASSAGES, _MAX_BACKLOG_COMMITS = 2048, 64
"""Past either, asking the store costs less than counting in them, and holds no memory."""
MAX_SMALL_K = 50
"""A round with more hits than this is too slow for the event loop, and for a short turn."""
_MAX_CORRECTIONS_A_ROUND = 3
"""What arrives while a corrected query is ranked may change the correction again."""


class TopK:
    """Chooses how to follow a search, and again if `by=auto` or a correction changes."""

    def __init__(self, search: Search, searches: Searches, may_follow_lines: bool) -> None:
        self.search = search
        """As the last ranking was made."""
        self._asked = self._typed = search
        """As it was prepared, and that with `by=auto` decided. Neither is corrected."""
        self._suggestion = FollowedSuggestion(searches)
        self._searches = searches
        self._may_follow_lines = may_follow_lines
        self._chosen: RollingTopK | FollowedLines | None = None
        self._is_settled = False

    @property
    def is_behind(self) -> bool:
        return self._chosen is not None and self._chosen.is_behind

    def add(self, arrivals: Arrivals) -> None:
        self._suggestion.add(arrivals)
        if self._chosen:
            self._chosen.add(arrivals)

    def reset(self) -> None:
        """After a change that was not only new passages."""
        self._is_settled = False
        self._suggestion.reset()
        if self._chosen:
            self._chosen.reset()

    async def ranked(self) -> Ranked:
        if self._chosen is None or not (self._is_settled or self.is_behind):
            search = await self._searches.resolved(self._asked)
            if self._chosen is None or search.by != self.search.by:
                self.search = self._typed = search
                self._chosen = self._choose(search)
            self._is_settled = search.by == "passage"  # no new document can make it `line`
        is_look_new = not (isinstance(self._chosen, FollowedLines) and self._chosen.has_backlog)
        self._suggestion.begin_round()
        ranked = await self._chosen.ranked()
        for _ in range(_MAX_CORRECTIONS_A_ROUND if is_look_new else 0):
            if not (ranked.is_exact and await self._correct(ranked)):
                break
            ranked = await self._chosen.ranked()
        suggestion = self._suggestion.current.text
        return replace(ranked, did_you_mean=suggestion) if suggestion else ranked

    async def _correct(self, ranked: Ranked) -> bool:
        """Bring the suggestion up to date. True if another query is to be ranked in its place."""
        typed = self._typed
        await self._suggestion.update(typed, ranked.statistics if self.search is typed else None)
        query, suggestion = self.search.plan.query, self._suggestion.current
        meant = suggestion.text or typed.options.q
        if not (typed.options.typos and query) or query.text == meant:
            return False
        search = await self._searches.corrected(typed, suggestion)
        if isinstance(self._chosen, FollowedLines):
            self._chosen = self._chosen.again_with(search)
        else:
            self._chosen = self._choose(search)
        self.search = search
        return True

    def _choose(self, search: Search) -> "RollingTopK | FollowedLines":
        if self._may_follow_lines and search.by == "line":
            return FollowedLines(search, self._searches.lines)
        if search.after:  # its listing would show the session as it was
            search = replace(search, after=search.after._replace(listing=0))
        return RollingTopK(search, self._searches.rank)


class RollingTopK:
    """A search's top-K, updated from new passages where they suffice, and else from the store."""

    is_behind = False

    def __init__(self, search: Search, rank: Callable[[Search], Awaitable[Ranked]]) -> None:
        self._can_roll = search.can_roll
        """If not, every round asks the store."""
        self._search = search
        self._rank = rank
        self._pool: Pool | None = None
        self._backlog: list[Arrivals] = []
        """The commits that the pool has yet to take in."""
        self._backlog_passages = 0
        self._is_stale = True
        self._is_growing = False
        """Until passages come, there is no pool, and a ranking costs no more than a search."""

    def add(self, arrivals: Arrivals) -> None:
        self._is_growing = True
        self._backlog_passages += len(arrivals)
        if (
            not self._can_roll
            or self._backlog_passages > _MAX_BACKLOG_PASSAGES
            or len(self._backlog) == _MAX_BACKLOG_COMMITS
        ):
            self.reset()
        elif not self._is_stale:
            self._backlog.append(arrivals)

    def reset(self) -> None:
        self._is_stale, self._pool, self._backlog = True, None, []

    async def ranked(self) -> Ranked:
        if self._pool is None:
            return await self._from_store()
        self._pool.add(*self._take_backlog())
        return self._pool.ranked(self._search.options.k)

    def _take_backlog(self) -> list[Arrivals]:
        commits, self._backlog, self._backlog_passages = self._backlog, [], 0
        return commits

    async def _from_store(self) -> Ranked:
        """The exact ranking, whose hits start a new pool. Commits meanwhile go to the backlog."""
        self._is_stale = False
        self._take_backlog()
        if not (self._can_roll and self._is_growing):
            return await self._rank(self._search)
        k = self._search.options.k
        plan = replace(self._search.plan, limit=pool_size(k))
        ranked = await self._rank(replace(self._search, plan=plan))
        is_large = k > MAX_SMALL_K
        pool = await asyncio.to_thread(Pool, plan, ranked) if is_large else Pool(plan, ranked)
        self._pool = None if self._is_stale else pool
        return replace(ranked, hits=ranked.hits[:k])
