"""Builds the ranking that clients see from entries and patterns. No I/O."""

from collections.abc import Mapping, Sequence
from typing import cast

from ctxstream.engine.search.ancestry import Ancestries
from ctxstream.engine.search.lines.ranked import EntryHit, RankedEntries
from ctxstream.engine.search.planning import Search
from ctxstream.engine.search.presentation import passage_fields, ranking_with
from ctxstream.lines.context import Context
from ctxstream.lines.found import EntryId, Found
from ctxstream.lines.times.bounds import iso
from ctxstream.lines.times.reading import NO_TIME
from ctxstream.model.passage import MAX_PASSAGE_BYTES
from ctxstream.model.replies import Hit, Location, Note, Occurrence, Ranking, location_of
from ctxstream.text.highlights import Highlighter
from ctxstream.text.snippets import SNIPPET_CHARS, make_snippet


def ranking_of_entries(
    search: Search,
    ranked: RankedEntries,
    ancestry: Ancestries,
    contexts: Mapping[EntryId, Context],
    is_final: bool,
    notes: Sequence[Note],
) -> Ranking:
    """As many hits as fit in `max_chars`. The first is cut to fit."""
    options, query = search.options, search.plan.query
    highlighter = Highlighter(query, ranked.statistics.worth(query)) if query else None
    chars = options.snippet_chars or (MAX_PASSAGE_BYTES if ranked.by == "line" else SNIPPET_CHARS)
    room = options.max_chars or 2**63
    hits: list[Hit] = []
    for each in ranked.entries:
        hit = _hit(each, ancestry, contexts.get(each.found.id), chars)
        _add_snippet(hit, each.found, highlighter, chars)
        if _size(hit) > room:
            if hits:
                break
            _add_snippet(hit, each.found, highlighter, min(chars, _make_room(hit, room)))
        room -= _size(hit)
        hits.append(hit)
    shown = ranked.entries[: len(hits)]
    has_more = shown and (ranked.has_more or len(shown) < len(ranked.entries))
    ids = dict.fromkeys(each.found.stored.id for each in shown)
    cursor = str(shown[-1].cursor) if has_more else None
    ranking = ranking_with(search, ranked, hits, ids, cursor, is_final, notes)
    ranking["by"] = ranked.by
    if ranked.by == "pattern":
        ranking["patterns"] = ranked.patterns
    if ranked.times:
        ranking["histogram"] = ranked.times.histogram()
    if ranked.new_hits is not None:
        ranking["new_hits"] = ranked.new_hits
    return ranking


def _hit(each: EntryHit, ancestry: Ancestries, context: Context | None, chars: int) -> Hit:
    found = each.found
    hit = cast(Hit, passage_fields(found.stored, ancestry))
    hit["location"].update(_location(found))
    hit["score"], hit["time"] = found.score, _time(found)
    if context:
        hit["before"] = [make_snippet(line, [], chars).text for line in context.before]
        hit["after"] = [make_snippet(line, [], chars).text for line in context.after]
    if each.pattern:
        counted, last = each.pattern
        hit["pattern"], hit["pattern_id"] = counted.pattern.text, counted.pattern.id
        hit["count"] = counted.entries
        hit["first"], hit["last"] = _occurrence(found), _occurrence(last)
    return hit


def _add_snippet(hit: Hit, found: Found, highlighter: Highlighter | None, chars: int) -> None:
    snippet = make_snippet(
        found.text, highlighter.matches(found.text) if highlighter else [], chars
    )
    hit["snippet"], hit["highlights"] = snippet.text, snippet.highlights
    if found.has_source_lines:
        hit["snippet_line"] = found.line + found.text.count("\n", 0, snippet.start)


def _size(hit: Hit) -> int:
    lines = [*hit.get("before", ()), *hit.get("after", ())]
    return sum(map(len, [hit["title"], hit["snippet"], hit.get("pattern", ""), *lines]))


def _make_room(hit: Hit, room: int) -> int:
    """Drop context from the outside in, then cut the rest. Returns the room for the snippet."""
    before, after = hit.get("before", []), hit.get("after", [])
    while _size(hit) > room and (before or after):
        before.pop(0) if len(before) > len(after) else after.pop()
    hit["title"] = hit["title"][: room // 2]
    if "pattern" in hit:
        hit["pattern"] = make_snippet(hit["pattern"], [], room - len(hit["title"])).text
    return room - (_size(hit) - len(hit["snippet"]))


def _location(found: Found) -> Location:
    location = location_of(found.stored.passage)
    if found.has_source_lines:
        location["line"], location["end_line"] = found.line, found.end_line
    return location


def _time(found: Found) -> str | None:
    return None if found.time_us == NO_TIME else iso(found.time_us)


def _occurrence(found: Found) -> Occurrence:
    return {
        "session": found.stored.session,
        "document": found.stored.document,
        "location": _location(found),
        "time": _time(found),
    }
