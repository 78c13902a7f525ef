"""Builds what clients see, rankings and passages, from stored passages. No I/O."""

import re
from collections.abc import Iterable, Mapping
from typing import cast

from ctxstream.engine.search import cursors
from ctxstream.engine.search.planning import Search
from ctxstream.engine.search.relations import Relations
from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.model.replies import FullPassage, Hit, Location, PassageFields, Ranking
from ctxstream.ranking.blending import MAX_BLENDED_HITS, Blended
from ctxstream.ranking.plan import Ranked, Scored
from ctxstream.ranking.sources import aggregate
from ctxstream.text.highlights import Highlighter
from ctxstream.text.snippets import SNIPPET_CHARS, make_snippet

Trails = Mapping[PassageId, list[str]]
"""Ancestors' titles, for the nodes that were stored without them."""

_INDEX = re.compile(r"[0-9]{1,15}")


def ranking_of(
    search: Search,
    ranked: Ranked,
    trails: Trails,
    related: Mapping[PassageId, Relations],
    is_final: bool,
) -> Ranking:
    options, query = search.options, search.plan.query
    highlighter = Highlighter(query, ranked.statistics.worth(query)) if query else None
    hits = _hits_within(
        options.max_chars, ranked.hits, highlighter, trails, related, options.snippet_chars
    )
    ranking: Ranking = {
        "query": options.q or "",
        "final": is_final,
        "complete": ranked.complete and not ranked.absent_sessions,
        "passages": ranked.statistics.passages,
        "matches": ranked.matches,
        "hits": hits,
        "sources": aggregate(hits),
        "next_cursor": _cursor_at(search.plan.offset + len(hits), ranked) if hits else None,
        "context_ref": cursors.context_ref(hit.stored.id for hit in ranked.hits[: len(hits)]),
    }
    if isinstance(ranked, Blended):
        ranking["weights"] = ranked.weights
    return ranking


def _cursor_at(offset: int, ranked: Ranked) -> str | None:
    last, as_of_us = ranked.matches, None
    if isinstance(ranked, Blended):
        last, as_of_us = min(last, MAX_BLENDED_HITS), ranked.as_of_us
    return cursors.page_cursor(offset, as_of_us) if offset < last else None


def full_passage(stored: StoredPassage, trails: Trails) -> FullPassage:
    passage = stored.passage
    full = cast(FullPassage, _fields(stored, trails))
    full["content"] = passage.content
    if passage.syntax_tree is not None:
        full["syntax_tree"] = passage.syntax_tree
    if passage.annotations is not None:
        full["annotations"] = passage.annotations
    return full


def _hits_within(
    max_chars: int | None,
    scored: Iterable[Scored],
    highlighter: Highlighter | None,
    trails: Trails,
    related: Mapping[PassageId, Relations],
    snippet_chars: int | None,
) -> list[Hit]:
    """As many hits as fit in `max_chars`, counting titles and snippets. The first is cut to fit.

    Related passages get what room is left, the best hit's first.
    """
    room = float("inf") if max_chars is None else max_chars
    chars = snippet_chars or SNIPPET_CHARS
    hits: list[Hit] = []
    relations: list[Relations | None] = []
    for score, stored in scored:
        hit = _hit(score, stored, highlighter, trails, chars)
        if len(hit["title"]) + len(hit["snippet"]) > room:
            if hits:
                break
            title = hit["title"][: int(room) // 2]
            hit = _hit(score, stored, highlighter, trails, min(chars, int(room) - len(title)))
            hit["title"] = title
        room -= len(hit["title"]) + len(hit["snippet"])
        hits.append(hit)
        relations.append(related.get(stored.id))
    for hit, found in zip(hits, relations, strict=True):
        if found is None:
            continue
        hit["related"] = []
        for relation, other in found:
            if (size := len(other.passage.title) + len(other.passage.content)) <= room:
                room -= size
                hit["related"].append({**full_passage(other, trails), "relation": relation})
    return hits


def _hit(
    score: float, stored: StoredPassage, highlighter: Highlighter | None, trails: Trails, chars: int
) -> Hit:
    passage = stored.passage
    content = passage.content
    snippet = make_snippet(content, highlighter.matches(content) if highlighter else [], chars)
    hit = cast(Hit, _fields(stored, trails))
    hit["score"], hit["snippet"], hit["highlights"] = score, snippet.text, snippet.highlights
    # Lines can be counted only if the content keeps the source's line breaks; HTML's does not.
    if passage.line and passage.end_line == passage.line + content.count("\n", 0, -1):
        hit["snippet_line"] = passage.line + content.count("\n", 0, snippet.start)
    return hit


def _fields(stored: StoredPassage, trails: Trails) -> PassageFields:
    passage = stored.passage
    location: Location = {}
    if passage.line is not None:
        location = {"line": passage.line, "end_line": passage.end_line or passage.line}
    if passage.pointer is not None:
        location["pointer"] = passage.pointer
    if passage.node_id is not None:
        location["node_id"] = passage.node_id
        location["trail"] = passage.trail or trails.get(stored.id, [])
    fields: PassageFields = {
        "passage_id": str(stored.id),
        "session": stored.session,
        "document": stored.document,
        "chunk_id": passage.chunk_id,
        "title": passage.title,
        "location": location,
        "meta": passage.meta or {},
    }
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
