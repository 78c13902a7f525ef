"""Reads the passages that hold the lines round some entries."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ctxstream.engine.search.lines.ranked import RankedEntries
from ctxstream.engine.search.lines.walk import PassageReader
from ctxstream.lines.context import Context, context_of
from ctxstream.lines.found import EntryId, Found
from ctxstream.model.document import Address
from ctxstream.model.passage import Passage, PassageId, StoredPassage
from ctxstream.store.protocol import Store

_REACHES = (2, 8, 32, 128, 1024)
"""How many passages to read on each side, at each try."""
_PASSAGES_AT_ONCE = 2048
_LINES_AT_ONCE = 2000
_MAX_CHARS_A_PAGE = 16_000_000


async def with_contexts(
    store: Store, ranked: RankedEntries, lines: int
) -> tuple[RankedEntries, dict[EntryId, Context]]:
    """A page whose contexts are very long ends early, though never before a watch's new hits."""
    contexts: dict[EntryId, Context] = {}
    chars, at_once = 0, _LINES_AT_ONCE // (2 * lines)
    for start in range(0, len(ranked.entries), at_once):
        if chars > _MAX_CHARS_A_PAGE and start >= (ranked.new_hits or 0):
            return replace(ranked, entries=ranked.entries[:start], has_more=True), contexts
        hits = [hit.found for hit in ranked.entries[start : start + at_once]]
        more = await _contexts_of(store, hits, lines)
        chars += sum(len(line) for each in more.values() for line in (*each.before, *each.after))
        contexts |= more
    return ranked, contexts


async def _contexts_of(store: Store, hits: Sequence[Found], lines: int) -> dict[EntryId, Context]:
    addresses = {stored.id.version: Address(stored.session, stored.document) for stored, *_ in hits}
    reader = PassageReader(store, addresses)
    await reader.current([hit.stored.id for hit in hits])
    waiting = [hit for hit in hits if hit.stored.id.version in reader.origins]
    contexts: dict[EntryId, Context] = {}
    for reach in _REACHES:
        unfinished, at_once = [], _PASSAGES_AT_ONCE // (2 * reach)
        for start in range(0, len(waiting), at_once):
            spans = [(hit, _ids_round(reader, hit, reach)) for hit in waiting[start:][:at_once]]
            read = await reader.read({id for _, ids in spans for id in ids})
            for hit, ids in spans:
                context = contexts[hit.id] = context_of(hit, _passages(hit, ids, read), lines)
                if not context.is_whole and (ids[0] in read or ids[-1] in read):
                    unfinished.append(hit)
            await asyncio.sleep(0)
        waiting = unfinished
    return contexts


def _ids_round(reader: PassageReader, hit: Found, reach: int) -> list[PassageId]:
    first, origin = hit.stored.id, reader.origins[hit.stored.id.version]
    size = origin.number_of(hit.last_passage) - origin.number_of(first)
    return [origin.beside(first, step) for step in range(-reach, size + reach + 1)]


def _passages(
    hit: Found, ids: list[PassageId], read: Mapping[PassageId, StoredPassage]
) -> list[Passage]:
    """The entry's own passage stands in if it has just been replaced."""
    return [read[id].passage for id in ids if id in read] or [hit.stored.passage]
