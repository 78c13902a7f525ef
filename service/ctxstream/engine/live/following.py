"""A watch by line, newest first: every new match is sent, in as many rankings as that takes."""

from collections import deque
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from ctxstream.engine.search import cursors
from ctxstream.engine.search.lines.by_line import LineSearches
from ctxstream.engine.search.lines.by_pattern import Narrow, pattern_filter
from ctxstream.engine.search.lines.notes import notes_on
from ctxstream.engine.search.lines.ranked import EntryHit, RankedEntries
from ctxstream.engine.search.lines.scan import Scan
from ctxstream.engine.search.lines.scans import Opened
from ctxstream.engine.search.lines.walk import Walk
from ctxstream.engine.search.planning import Search
from ctxstream.lines.found import Found, found_in
from ctxstream.lines.histogram import TimeCounts
from ctxstream.lines.sieve import Matches
from ctxstream.lines.top import Bookmark
from ctxstream.ranking.rolling import Arrivals
from ctxstream.store.candidates import Seen, Wanted

_CHEAP_MATCHES = 2000
"""Up to this many, any change that may have removed some has them counted again."""
_MIN_BATCH = 64
"""Of passages. A batch's matches are held for as long as the watcher does not read."""


class _Backlog(NamedTuple):
    """Passages that have been listed as new, and have yet to be read."""

    scan: Scan
    walk: Walk
    narrow: Narrow | None


class FollowedLines:
    """Serves one watcher, at its pace. From one ranking to the next, at most `k` hits are new."""

    def __init__(self, search: Search, lines: LineSearches) -> None:
        self.is_behind = False
        """Whether the last ranking was not yet that of all that had been committed."""
        self._search = search
        self._lines = lines
        self._last: RankedEntries | None = None
        self._seen = Seen()
        self._backlog: _Backlog | None = None
        self._waiting: deque[Found] = deque()
        self._last_lines: dict[int, int] = {}
        """Of each file's matches so far. A draft's lines come again in what replaces it."""
        self._is_count_stale = False
        self._before_look: tuple[Seen, dict[int, int]] | None = None
        """`_seen` and `_last_lines` before the store was last asked what is new."""

    @property
    def has_backlog(self) -> bool:
        """Whether the next ranking is of passages that were listed for an earlier one."""
        return bool(self._waiting or self._backlog)

    def again_with(self, search: Search) -> "FollowedLines":
        """For another query, in place of the ranking just made: what was new is new once more."""
        other = FollowedLines(search, self._lines)
        if self._last and self._before_look:
            other._seen, other._last_lines = self._before_look
            times = TimeCounts() if self._last.times else None
            other._last = replace(self._last, entries=[], matches=0, has_more=False, times=times)
            other._is_count_stale = True
        return other

    def add(self, arrivals: Arrivals) -> None:
        """The store is asked what is new, which also covers other servers' commits."""

    def reset(self) -> None:
        self._is_count_stale |= bool(self._last and self._last.matches <= _CHEAP_MATCHES)

    async def ranked(self) -> RankedEntries:
        options = self._search.options
        if self._last is None:
            first = self._last = await self._lines.rank(self._search, is_followed=True)
            self._seen = first.seen
            self._unsent([hit.found for hit in reversed(first.entries)])
            return replace(first, new_hits=len(first.entries))
        was_behind = self.has_backlog
        if not was_behind:
            await self._list_new(self._last)
        while self._backlog and not self._waiting:
            await self._read_some(self._backlog, self._last)
        if self._is_count_stale and not (was_behind or self._waiting):
            await self._recount()
        # With `max_chars`, only the first hit is sure to fit.
        count = min(1 if options.max_chars else options.k, len(self._waiting))
        _slide(self._last, [self._waiting.popleft() for _ in range(count)], options.k)
        has_more = self.has_backlog
        self.is_behind = has_more or was_behind or (self._is_count_stale and count > 0)
        return replace(self._last, complete=self._last.complete and not has_more, new_hits=count)

    async def _recount(self) -> None:
        exact = await self._lines.rank(self._search, is_followed=True)
        # If anything came before the scan ended, it may have entries that must yet be sent as new.
        if (await self._open_unseen()).candidates.seen == self._seen:
            self._last, self._is_count_stale = exact, False

    async def _open_unseen(self) -> Opened:
        wanted = Wanted(self._search.plan, by_entry=True, unseen_at=self._seen)
        return await self._lines.scans.open(self._search, wanted)

    async def _list_new(self, last: RankedEntries) -> None:
        search, scans = self._search, self._lines.scans
        self._before_look = self._seen, dict(self._last_lines)
        candidates, scan = await self._open_unseen()
        rows, narrow = candidates.rows, None
        if search.options.pattern_id and len(rows):
            everything = await scans.open(search, Wanted(search.plan, True))
            narrow = await pattern_filter(scans, search, everything)
            rows = rows if narrow else rows[:0]
        if len(rows):
            walk = Walk(scan.reader, rows, False, max(search.options.k, _MIN_BATCH))
            self._backlog = _Backlog(scan, walk, narrow)
        versions = candidates.seen.versions
        self._is_count_stale |= not versions >= self._seen.versions
        self._seen = candidates.seen
        self._last_lines = {key: line for key, line in self._last_lines.items() if key in versions}
        last.entries = [hit for hit in last.entries if hit.found.stored.id.version in versions]
        last.statistics, last.complete = candidates.ranked.statistics, candidates.ranked.complete
        last.absent_sessions = candidates.ranked.absent_sessions

    async def _read_some(self, backlog: _Backlog, last: RankedEntries) -> None:
        scan, walk, narrow = backlog
        found: list[Found] = []

        def take(matches: Matches) -> None:
            found.extend(found_in(narrow(matches) if narrow else matches))

        await scan.step(walk, take)
        self._backlog = backlog if walk else None
        found.sort(key=lambda each: (each.stored.arrived_us, each.offset))
        unsent, fresh = self._unsent(found)
        self._waiting += unsent
        last.matches += len(fresh)
        if last.times:
            last.times.add([each.time_us for each in fresh])
        if last.matches == len(fresh):  # later passages alone say too little of a whole session
            last.notes = notes_on(self._search, scan)

    def _unsent(self, found: list[Found]) -> tuple[list[Found], list[Found]]:
        """Those with lines that were not sent before, and those of them that have only such."""
        unsent, fresh = [], []
        for each in found:
            key = each.stored.id.version
            last_line = self._last_lines.get(key, 0)
            if not _is_in_plain_file(each):
                last_line = -1
            elif each.end_line > last_line:
                self._last_lines[key] = each.end_line
            if each.end_line > last_line:
                unsent.append(each)
            if each.line > last_line:
                fresh.append(each)
        return unsent, fresh


def _is_in_plain_file(found: Found) -> bool:
    """Whether its document has one series of line numbers, which rise as it arrives."""
    passage = found.stored.passage
    parts = passage.chunk_id, passage.node_id, passage.member, passage.sheet, passage.page
    return found.has_source_lines and all(each is None for each in (*parts, passage.cell))


def _place(found: Found) -> Hashable:
    """The same for an entry before and after it has grown."""
    return (found.stored.id.version, found.line) if _is_in_plain_file(found) else found.id


def _slide(ranked: RankedEntries, new: list[Found], k: int) -> None:
    places = set(map(_place, new))
    older = [hit for hit in ranked.entries if _place(hit.found) not in places]
    ranked.entries = [*map(_hit, reversed(new)), *older][:k]
    ranked.has_more = ranked.matches > len(ranked.entries)


def _hit(found: Found) -> EntryHit:
    bookmark = Bookmark(0, found.stored.arrived_us, found.stored.id.version, found.offset)
    return EntryHit(found, cursors.LineCursor(bookmark))
