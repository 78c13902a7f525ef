"""Builds what clients see, rankings and passages, from stored passages. No I/O."""

import re
import sys
from bisect import insort
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from ctxstream.engine.search import cursors
from ctxstream.engine.search.ancestry import Ancestries
from ctxstream.engine.search.planning import Search
from ctxstream.engine.search.relations import Relations, children_cut
from ctxstream.formats.figma.description import says_hidden
from ctxstream.lines.blocks import has_source_lines
from ctxstream.model.passage import Passage, PassageId, StoredPassage
from ctxstream.model.replies import FullPassage, Hit, Note, PassageFields, Ranking, location_of
from ctxstream.ranking.blending import MAX_BLENDED_HITS, Blended
from ctxstream.ranking.plan import Ranked
from ctxstream.ranking.sources import aggregate
from ctxstream.text.highlights import Highlighter
from ctxstream.text.query import Query
from ctxstream.text.signatures import signature_of
from ctxstream.text.snippets import SNIPPET_CHARS, Span, make_snippet
from ctxstream.text.surroundings import (
    Found,
    size_of,
    those_that_fit,
    with_snippet,
    with_surroundings,
)

_IN_A_HIDDEN_LAYER = "; in a hidden layer"
_INDEX = re.compile(r"[0-9]{1,15}")


def ranking_of(
    search: Search,
    ranked: Ranked,
    ancestry: Ancestries,
    related: Mapping[PassageId, Relations],
    is_final: bool,
    notes: Sequence[Note] = (),
) -> Ranking:
    hits = _hits_within(search, ranked, ancestry, related)
    ids = [hit.stored.id for hit in ranked.hits[: len(hits)]]
    cursor = _cursor_at(search.plan.offset + len(hits), ranked) if hits else None
    notes = [*notes, *_notes_on_children(hits, ranked, related)]
    ranking = ranking_with(search, ranked, hits, ids, cursor, is_final, notes)
    if isinstance(ranked, Blended):
        ranking["weights"] = ranked.weights
    return ranking


def ranking_with(
    search: Search,
    ranked: Ranked,
    hits: list[Hit],
    ids: Iterable[PassageId],
    next_cursor: str | None,
    is_final: bool,
    notes: Sequence[Note],
) -> Ranking:
    """The fields that every ranking has. `ids` are those of the hits' passages."""
    typed = search.options.q or ""
    if next_cursor and search.real_words:
        next_cursor = cursors.with_correction(next_cursor, search.options, search.real_words)
    if search.options.typos and not typed:
        unused = "typos: there is no q, so it had no effect."
        notes = [*notes, {"code": "option_unused", "message": unused}]
    return {
        "query": typed,
        "did_you_mean": ranked.did_you_mean,
        "final": is_final and ranked.is_exact,
        "complete": ranked.complete and not ranked.absent_sessions,
        "passages": ranked.statistics.passages,
        "matches": ranked.matches,
        "hits": hits,
        "sources": aggregate(hits),
        "next_cursor": next_cursor,
        "context_ref": cursors.context_ref(ids),
        "notes": [*notes, *ranked.notes],
    }


def _notes_on_children(
    hits: list[Hit], ranked: Ranked, related: Mapping[PassageId, Relations]
) -> list[Note]:
    cut = [
        hit["location"]["node_id"]
        for hit, (_, stored) in zip(hits, ranked.hits, strict=False)
        if (found := related.get(stored.id))
        and sum(each["relation"] == "child" for each in hit["related"]) < found.children
    ]
    return [children_cut(cut)] if cut else []


def _cursor_at(offset: int, ranked: Ranked) -> str | None:
    last, as_of_us = ranked.matches, None
    if isinstance(ranked, Blended):
        last, as_of_us = min(last, MAX_BLENDED_HITS), ranked.as_of_us
    return cursors.page_cursor(offset, as_of_us) if offset < last else None


def full_passage(stored: StoredPassage, ancestry: Ancestries) -> FullPassage:
    passage = stored.passage
    full = cast(FullPassage, passage_fields(stored, ancestry))
    full["content"] = _content(stored, ancestry)
    if passage.syntax_tree is not None:
        full["syntax_tree"] = passage.syntax_tree
    if passage.annotations is not None:
        full["annotations"] = passage.annotations
    return full


def _hits_within(
    search: Search, ranked: Ranked, ancestry: Ancestries, related: Mapping[PassageId, Relations]
) -> list[Hit]:
    """As many hits as fit in `max_chars`, counting titles and snippets. The first is cut to fit.

    What is round them gets the room that is left, the best hit's first.
    """
    options, query = search.options, search.plan.query
    highlighter = Highlighter(query, ranked.statistics.worth(query)) if query else None
    room, chars = options.max_chars or sys.maxsize, options.snippet_chars or SNIPPET_CHARS
    page: list[tuple[Hit, Hit, Found]] = []
    for score, stored in ranked.hits:
        whole = _whole_hit(score, stored, ancestry)
        matches = highlighter.matches(whole["snippet"]) if highlighter else []
        if definition := _definition_in(stored.passage, query):
            insort(matches, (*definition, 0, 1))
        found = Found(matches, definition)
        hit = with_snippet(whole, found, chars)
        if len(hit["title"]) + len(hit["snippet"]) > room:
            if page:
                break
            whole["title"] = whole["title"][: room // 2]
            hit = with_snippet(whole, found, min(chars, room - len(whole["title"])))
        room -= len(hit["title"]) + len(hit["snippet"])
        page.append((hit, whole, found))

    hits = []
    for (hit, whole, found), (_, stored) in zip(page, ranked.hits, strict=False):
        if options.related != "none":
            whole["related"] = [
                {**full_passage(other, ancestry), "relation": relation}
                for relation, other in related[stored.id].passages
            ]
            room += len(hit["snippet"])
            if options.related == "near":
                hit = with_surroundings(whole, found, room, options.snippet_chars or room)
            else:
                hit["related"] = those_that_fit(whole["related"], room - len(hit["snippet"]))
            room -= len(hit["snippet"]) + sum(map(size_of, hit["related"]))
        if highlighter and hit["title"]:
            _mark_title(hit, highlighter)
        hits.append(hit)
    return hits


def _whole_hit(score: float, stored: StoredPassage, ancestry: Ancestries) -> Hit:
    """With all of the passage as its snippet, and no highlights yet."""
    passage = stored.passage
    hit = cast(Hit, passage_fields(stored, ancestry))
    hit["score"], hit["snippet"], hit["highlights"] = score, _content(stored, ancestry), []
    if passage.line and has_source_lines(passage):
        hit["snippet_line"] = passage.line
    return hit


def _definition_in(passage: Passage, query: Query | None) -> Span | None:
    """Where the passage defines the name that the query asks for."""
    if not (passage.defines and query and query.asked):
        return None
    name = query.asked.among(passage.defines)
    return signature_of(name, passage.content) if name else None


def _mark_title(hit: Hit, highlighter: Highlighter) -> None:
    title = hit["title"]
    if marks := make_snippet(title, highlighter.matches(title), len(title)).highlights:
        hit["title_highlights"] = marks


def _is_hidden(stored: StoredPassage, ancestry: Ancestries) -> bool:
    known = ancestry.get(stored.id)
    return bool(stored.passage.is_hidden or (known and known.is_hidden))


def _content(stored: StoredPassage, ancestry: Ancestries) -> str:
    """What a layer has from its ancestors is added here, so that it is no part of any score."""
    content = stored.passage.content
    is_unsaid = _is_hidden(stored, ancestry) and not says_hidden(content)
    return content + _IN_A_HIDDEN_LAYER if is_unsaid else content


def passage_fields(stored: StoredPassage, ancestry: Ancestries) -> PassageFields:
    passage = stored.passage
    location = location_of(passage)
    if passage.node_id is not None or passage.trail:
        known = ancestry.get(stored.id)
        location["trail"] = passage.trail or (known.trail if known else [])
    fields: PassageFields = {
        "passage_id": str(stored.id),
        "session": stored.session,
        "document": stored.document,
        "chunk_id": passage.chunk_id,
        "title": passage.title,
        "location": location,
        "meta": passage.meta or {},
    }
    if passage.link and _is_hidden(stored, ancestry):
        fields["hidden"] = True
    if passage.role:
        fields["role"] = passage.role
    if passage.file_path:
        fields["file_path"] = passage.file_path
    if passage.members and (indexes := _as_indexes(passage.members)):
        fields["item_range"] = [indexes[0], indexes[-1]]
    return fields


def _as_indexes(keys: list[str]) -> range | None:
    """The keys as a range, if they are consecutive array indexes."""
    if not _INDEX.fullmatch(keys[0]):
        return None
    indexes = range(int(keys[0]), int(keys[0]) + len(keys))
    return indexes if list(map(str, indexes)) == keys else None
