"""A search by line."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctxstream.engine.search.cursors import LineCursor, bad_cursor
from ctxstream.engine.search.lines.by_pattern import pattern_filter
from ctxstream.engine.search.lines.notes import notes_on, unknown_order_field, unknown_pattern
from ctxstream.engine.search.lines.paging import Listing, Listings
from ctxstream.engine.search.lines.ranked import EntryHit, RankedEntries
from ctxstream.engine.search.lines.scans import Opened, Scans
from ctxstream.engine.search.planning import Search
from ctxstream.lines.entries import Mask
from ctxstream.lines.lookahead import Lookahead, entry_ids
from ctxstream.lines.matching import EntryQuery
from ctxstream.lines.sieve import Matches, Sieve
from ctxstream.lines.top import TopEntries
from ctxstream.lines.word_count import plain_word
from ctxstream.store.candidates import UNCOUNTED, Seen, Wanted


class LineSearches:
    def __init__(self, scans: Scans) -> None:
        self.scans = scans
        self._listings = Listings()

    async def rank(self, search: Search, is_followed: bool = False) -> RankedEntries:
        if search.after and (page := await self._listed_page(search, search.after)):
            return page
        wanted = Wanted(search.plan, True, _word_to_count(search), Seen() if is_followed else None)
        return await self.scans.run(search, wanted, partial(self._scanned_page, search))

    async def _scanned_page(self, search: Search, opened: Opened) -> RankedEntries:
        (candidates, scan), options, after = opened, search.options, search.after
        try:
            top = TopEntries(options.order, options.k, scan.sieve.query, after and after.bookmark)
        except (TypeError, ValueError, IndexError):
            raise bad_cursor() from None
        ranked, narrow = RankedEntries.empty(candidates, options.histogram), None
        if options.pattern_id and not (narrow := await pattern_filter(self.scans, search, opened)):
            return replace(ranked, notes=[unknown_pattern()])
        # Whoever asks for a second page may well want all.
        ahead = Lookahead(top) if after and not search.plan.order.meta_key else None

        def take(matches: Matches) -> None:
            matches = narrow(matches) if narrow else matches
            top.add(matches)
            if ahead:
                ahead.add(matches)
            if ranked.times:
                ranked.times.add(matches.times_us)

        is_read = _must_be_read(candidates.rows, search)
        await scan.run(candidates.rows[is_read], take)
        ranked.matches = top.matches + int(candidates.rows["entries"][~is_read].sum())
        ranked.has_more, ranked.notes = top.remaining > options.k, notes_on(search, scan)
        if (key := search.plan.order.meta_key) and top.matches and not top.has_met_field:
            ranked.notes.append(unknown_order_field(key))
        number = 0
        if ahead and ranked.has_more:
            ids = await asyncio.to_thread(ahead.ids)
            listing = Listing(ids, top.remaining > len(ids), candidates.addresses, ranked)
            number = self._listings.keep(search, listing)
        return replace(ranked, entries=_hits(top, number, 0))

    async def _listed_page(self, search: Search, after: LineCursor) -> RankedEntries | None:
        """The next page from the cursor's listing, if that is here and still holds."""
        listing, end = self._listings.get(search, after.listing), after.row + search.options.k
        if listing is None or not (ids := entry_ids(listing.ids[after.row : end])):
            return None
        query = search.plan.query
        sieve = Sieve(EntryQuery(query, listing.ranked.statistics) if query else None)
        top = TopEntries(search.options.order, len(ids), sieve.query)
        await self.scans.of(listing.addresses, sieve).read_again(set(ids), top.add)
        if [found.id for _, found in top.page] != ids:
            return None
        entries = _hits(top, after.listing, after.row)
        has_more = listing.has_more or end < len(listing.ids)
        return replace(listing.ranked, entries=entries, has_more=has_more)


def _hits(top: TopEntries, listing: int, first_row: int) -> list[EntryHit]:
    return [
        EntryHit(found, LineCursor(bookmark, listing, row))
        for row, (bookmark, found) in enumerate(top.page, first_row + 1)
    ]


def _word_to_count(search: Search) -> bytes | None:
    """The query's word, if any entry that has it matches, and a first page goes by arrival."""
    options, query = search.options, search.plan.query
    needs_entries = search.filters_entries or options.histogram or search.after
    is_by_arrival = options.order in ("score", "newest", "oldest")
    return plain_word(query) if query and is_by_arrival and not needs_entries else None


def _must_be_read(rows: NDArray[Any], search: Search) -> Mask:
    """The uncounted rows, and enough of the others to fill the page and tell if more follows."""
    is_read: Mask = rows["entries"] == UNCOUNTED
    counted = np.flatnonzero(~is_read)[:: -1 if search.options.order == "newest" else 1]
    enough = np.cumsum(rows["entries"][counted]).searchsorted(search.options.k + 1)
    is_read[counted[: enough + 1]] = True
    return is_read
