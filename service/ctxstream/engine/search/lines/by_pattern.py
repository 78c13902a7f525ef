"""A search by pattern, and the entries of one pattern."""

import asyncio
from collections.abc import Callable
from functools import partial

import numpy as np

from ctxstream.engine.search import cursors
from ctxstream.engine.search.lines.notes import coarse_patterns, notes_on
from ctxstream.engine.search.lines.ranked import EntryHit, PatternHit, RankedEntries
from ctxstream.engine.search.lines.scans import Opened, Scans
from ctxstream.engine.search.planning import Search
from ctxstream.lines.found import Found, found_in
from ctxstream.lines.patterns.shapes import Shapes
from ctxstream.lines.sieve import Matches, Sieve
from ctxstream.lines.tally import ShapeCounts
from ctxstream.store.candidates import Wanted

Narrow = Callable[[Matches], Matches]


async def rank_patterns(scans: Scans, search: Search) -> RankedEntries:
    return await scans.run(search, Wanted(search.plan, by_entry=True), partial(_ranked, search))


async def _ranked(search: Search, opened: Opened) -> RankedEntries:
    (candidates, scan), plan, counts = opened, search.plan, ShapeCounts()
    ranked = RankedEntries.empty(candidates, search.options.histogram)

    def take(matches: Matches) -> None:
        counts.add(matches)
        if ranked.times:
            ranked.times.add(matches.times_us)

    scan.sieve.reads_times = search.needs_times or len(candidates.addresses) > 1
    await scan.run(candidates.rows, take)
    scan.sieve.reads_times = True
    page = slice(plan.offset, plan.offset + plan.limit)
    shown, patterns = await asyncio.to_thread(counts.in_order, search.options.order, page)
    ends: list[Found] = []
    ids = {id for each in shown for id in (each.first, each.last)}
    await scan.read_again(ids, lambda matches: ends.extend(found_in(matches)))
    found = {each.id: each for each in ends}
    ranked.notes = notes_on(search, scan) + [coarse_patterns()] * counts.shapes.is_coarse
    ranked.by, ranked.matches, ranked.patterns = "pattern", counts.matches, patterns
    ranked.entries = [
        EntryHit(found[each.first], cursors.page_cursor(n), PatternHit(each, found[each.last]))
        for n, each in enumerate(shown, plan.offset + 1)
        if each.first in found and each.last in found
    ]
    ranked.has_more = page.stop < patterns
    return ranked


async def pattern_filter(scans: Scans, search: Search, opened: Opened) -> Narrow | None:
    """Keeps the entries of the search's `pattern_id`. None if the matches have no such pattern.

    A range of time may have been added since the pattern was listed, and a part of a log can have
    other patterns than the whole. So the id is then looked for without that range too.
    """
    (candidates, scan), sieve = opened, opened.scan.sieve
    timeless = Sieve(sieve.query, sieve.conditions, reads_times=False)
    attempts = [scan] if search.options.since or search.options.until else []
    attempts.append(scans.of(candidates.addresses, timeless))
    for attempt in attempts:
        counts = ShapeCounts()
        await attempt.run(candidates.rows, counts.add)
        for pattern in await asyncio.to_thread(counts.patterns):
            if pattern.id == search.options.pattern_id:
                return partial(_with_shapes, counts.shapes, pattern.shapes)
    return None


def _with_shapes(shapes: Shapes, numbers: list[int], matches: Matches) -> Matches:
    return matches.only(np.isin(shapes.number(matches.entries), numbers))
