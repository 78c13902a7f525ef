"""Ranks entries, patterns, or the passages that have an entry which meets some conditions."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ctxstream.clock import now_us
from ctxstream.engine.scheduling import Scheduler
from ctxstream.engine.search import cursors
from ctxstream.engine.search.lines.notes import notes_on, unknown_pattern
from ctxstream.engine.search.lines.ranked import EntryHit, PatternHit, RankedEntries
from ctxstream.engine.search.lines.samples import Samples
from ctxstream.engine.search.lines.scan import Scan, ScanServices, Take
from ctxstream.engine.search.lines.walk import PassageReader
from ctxstream.engine.search.names import with_names_found
from ctxstream.engine.search.planning import Search
from ctxstream.errors import Unavailable
from ctxstream.lines.found import EntryId, Found, found_in
from ctxstream.lines.histogram import TimeCounts
from ctxstream.lines.matching import EntryQuery
from ctxstream.lines.passage_times import PassageTimes
from ctxstream.lines.sieve import Matches, Sieve
from ctxstream.lines.tally import ShapeCounts
from ctxstream.lines.top import TopEntries
from ctxstream.lines.word_count import plain_word
from ctxstream.ranking.filters import HasId
from ctxstream.ranking.plan import Plan, Ranked
from ctxstream.store.candidates import CANDIDATE, UNCOUNTED, Candidates, Seen, Wanted
from ctxstream.store.protocol import Store

R = TypeVar("R", bound=Ranked)

_ATTEMPTS = 3
"""A scan has no snapshot. It starts again if passages go meanwhile, and at last does without."""

Narrow = Callable[[Matches], Matches]


class Opened(NamedTuple):
    candidates: Candidates
    scan: Scan


class LineSearches:
    def __init__(self, store: Store, scheduler: Scheduler, timeout_s: float) -> None:
        self.samples = Samples(store)
        self._store = store
        self._services = ScanServices(scheduler, self.samples)
        self._timeout_s = timeout_s

    async def rank(self, search: Search, is_followed: bool = False) -> RankedEntries:
        """By line or by pattern."""
        rank = self._patterns if search.by == "pattern" else self._lines
        wanted = Wanted(search.plan, True, _word_to_count(search), Seen() if is_followed else None)
        return await self._scanning(search, wanted, partial(rank, search))

    async def rank_passages(self, search: Search, plan: Plan) -> Ranked:
        """As a store ranks the plan, but with the search's conditions, times and order by time."""
        return await self._scanning(search, Wanted(plan), partial(self._passages, search, plan))

    async def open(self, search: Search, wanted: Wanted) -> Opened:
        plan = await with_names_found(self._store, wanted.plan) if wanted.by_entry else wanted.plan
        candidates = await self._store.candidates(replace(wanted, plan=plan))
        query = wanted.plan.query if wanted.by_entry else None
        sieve = Sieve(
            EntryQuery(query, candidates.ranked.statistics) if query else None,
            search.conditions,
            *search.bounds_us(now_us()),
        )
        reader = PassageReader(self._store, candidates.addresses)
        keys = [search.plan.order.meta_key] if search.plan.order.meta_key else []
        return Opened(candidates, Scan(self._services, reader, sieve, keys))

    async def pattern_filter(self, pattern_id: str, opened: Opened) -> Narrow | None:
        """Keeps the entries of one of the patterns that all matches have. None if it is not one."""
        counts = ShapeCounts()
        await opened.scan.run(opened.candidates.rows, counts.add)
        patterns = await asyncio.to_thread(counts.patterns)
        if not (shapes := next((each.shapes for each in patterns if each.id == pattern_id), None)):
            return None
        return lambda matches: matches.only(np.isin(counts.shapes.number(matches.entries), shapes))

    async def _scanning(
        self, search: Search, wanted: Wanted, rank: Callable[[Opened], Awaitable[R]]
    ) -> R:
        try:
            async with asyncio.timeout(self._timeout_s):
                for _ in range(_ATTEMPTS):
                    opened = await self.open(search, wanted)
                    ranked = await rank(opened)
                    if not opened.scan.gone:
                        break
        except TimeoutError:
            raise Unavailable(
                "search_timeout",
                "The scan ran past limits.scan_timeout_s. Add a rare word, or name the documents.",
            ) from None
        ranked.notes = [*ranked.notes, *notes_on(search, opened.scan)]
        return ranked

    async def _lines(self, search: Search, opened: Opened) -> RankedEntries:
        (candidates, scan), options = opened, search.options
        try:
            top = TopEntries(options.order, options.k, scan.sieve.query, search.after)
        except (TypeError, ValueError):
            raise cursors.bad_cursor() from None
        ranked = RankedEntries.empty(candidates)
        take = _also_timing(top.add, ranked) if options.histogram else top.add
        if options.pattern_id:
            if not (narrow := await self.pattern_filter(options.pattern_id, opened)):
                ranked.notes = [unknown_pattern()]
                return ranked
            take = partial(_narrowed, take, narrow)
        is_read = _must_be_read(candidates.rows, search)
        await scan.run(candidates.rows[is_read], take)
        ranked.matches = top.matches + int(candidates.rows["entries"][~is_read].sum())
        ranked.entries = [EntryHit(found, cursors.line_cursor(mark)) for mark, found in top.page]
        ranked.has_more = top.remaining > options.k
        return ranked

    async def _patterns(self, search: Search, opened: Opened) -> RankedEntries:
        (candidates, scan), plan, counts = opened, search.plan, ShapeCounts()
        ranked = RankedEntries.empty(candidates)
        take = _also_timing(counts.add, ranked) if search.options.histogram else counts.add
        await scan.run(candidates.rows, take)
        page = slice(plan.offset, plan.offset + plan.limit)
        shown, patterns = await asyncio.to_thread(counts.in_order, search.options.order, page)
        found = await _find(scan, {id for each in shown for id in (each.first, each.last)})
        ranked.by, ranked.matches, ranked.patterns = "pattern", counts.matches, patterns
        ranked.entries = [
            EntryHit(found[each.first], cursors.page_cursor(n), PatternHit(each, found[each.last]))
            for n, each in enumerate(shown, plan.offset + 1)
            if each.first in found and each.last in found
        ]
        ranked.has_more = page.stop < patterns
        return ranked

    async def _passages(self, search: Search, plan: Plan, opened: Opened) -> Ranked:
        times = PassageTimes()
        await opened.scan.run(opened.candidates.rows, times.add)
        ids = await asyncio.to_thread(times.in_order, opened.candidates.rows)
        if search.options.order != "time":
            return await self._store.rank(_among(plan, ids))
        page = {id: rank for rank, id in enumerate(ids[plan.offset : plan.offset + plan.limit])}
        ranked = await self._store.rank(replace(_among(plan, page), offset=0))
        hits = sorted(ranked.hits, key=lambda hit: page[hit.stored.id])
        return replace(ranked, hits=hits, matches=len(ids))


def _among(plan: Plan, ids: Collection[Any]) -> Plan:
    return replace(plan, filters=(HasId(frozenset(ids)), *plan.filters))


def _narrowed(take: Take, narrow: Narrow, matches: Matches) -> None:
    take(narrow(matches))


def _also_timing(take: Take, ranked: RankedEntries) -> Take:
    times = ranked.times = TimeCounts()

    def both(matches: Matches) -> None:
        take(matches)
        times.add(matches.times_us)

    return both


async def _find(scan: Scan, ids: set[EntryId]) -> dict[EntryId, Found]:
    """Read these entries again."""
    found: dict[EntryId, Found] = {}

    def take(matches: Matches) -> None:
        entries = matches.entries
        places = zip(entries.owners.tolist(), entries.offsets.tolist(), strict=True)
        is_wanted = [(entries.passages[owner].id, offset) in ids for owner, offset in places]
        found.update((each.id, each) for each in found_in(matches.only(np.array(is_wanted))))

    passages = sorted({id.passage for id in ids})
    await scan.run(np.array([(*id, 0, UNCOUNTED) for id in passages], CANDIDATE), take)
    return found


def _word_to_count(search: Search) -> bytes | None:
    """The query's word, if any entry that has it matches and the page goes by arrival alone."""
    options, query = search.options, search.plan.query
    is_by_arrival = search.by == "line" and options.order in ("score", "newest", "oldest")
    if query and is_by_arrival and not (search.filters_entries or options.histogram):
        return plain_word(query)
    return None


def _must_be_read(rows: NDArray[Any], search: Search) -> NDArray[np.bool_]:
    """The uncounted rows, and enough of the others to fill the page and tell if more follows."""
    is_read: NDArray[np.bool_] = rows["entries"] == UNCOUNTED
    if is_read.all():
        return is_read
    order, after = search.options.order, search.after
    sign = -1 if order == "newest" else 1
    ahead = np.flatnonzero(~is_read)[::sign]
    if after and (order != "score" or after.value[0] == 1):  # counted rows have a weight of 1
        is_read |= rows["arrived_us"] == after.arrived_us
        ahead = ahead[sign * rows["arrived_us"][ahead] > sign * after.arrived_us]
    enough = np.cumsum(rows["entries"][ahead]).searchsorted(search.options.k + 1)
    is_read[ahead[: enough + 1]] = True
    return is_read
