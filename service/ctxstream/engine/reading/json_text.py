"""JSON that is no design, as text: a line for each value, after its pointer."""

from collections.abc import AsyncIterator, Iterator

from ctxstream.engine.reading.cursors import Part, Position, numbers_of
from ctxstream.engine.reading.passage_text import Unit, fit
from ctxstream.engine.reading.source import Source
from ctxstream.formats.json.pointers import held_values, is_within, values_at
from ctxstream.formats.json.shapes import Value
from ctxstream.model.passage import Passage
from ctxstream.ranking.filters import InDocuments, Under
from ctxstream.ranking.plan import Plan

KIND = "j"
_NOTHING, _A_VALUE, _PART_OF_A_STRING = range(3)
START = Position(KIND, (0, 0, _NOTHING))


async def first_place(source: Source, pointer: str) -> int | None:
    """Of the first passage that has the value at the pointer, or a part of it."""
    filters = InDocuments(frozenset([source.address.document])), Under(frozenset([pointer]))
    hits = (await source.store.rank(Plan((source.address.session,), None, 1, filters=filters))).hits
    return hits[0].stored.id.place if hits and values_at(hits[0].stored.passage, pointer) else None


async def json_part(
    source: Source, pointer: str, depth: int, position: Position, max_chars: int
) -> Part:
    """A position has the characters to skip, a place, and what came before it."""
    skipped, place, before, *_ = numbers_of(position, KIND, 3)
    deepest = pointer.count("/") + depth

    def too_deep(passage: Passage) -> str | None:
        """Such a value may span many passages, and gets one line."""
        steps = (passage.pointer or "").split("/")
        is_too_deep = len(steps) - 1 + bool(passage.members) > deepest
        return "/".join(steps[: deepest + 1]) if is_too_deep else None

    async def units(before: int) -> AsyncIterator[Unit]:
        async for stored in source.json_passages(place, too_deep):
            passage = stored.passage
            if before == _PART_OF_A_STRING:
                text = passage.content + (passage.line_rest or "")
            elif own := list(_lines(passage, pointer, depth)):
                text = "\n" * (before == _A_VALUE) + "\n".join(own)
            else:
                return
            yield Unit(text, (stored.id.place, before))
            goes_on = passage.line_rest is not None and too_deep(passage) is None
            before = _PART_OF_A_STRING if goes_on else _A_VALUE

    return await fit(KIND, units(before), skipped, max_chars)


def _lines(passage: Passage, pointer: str, depth: int) -> Iterator[str]:
    deepest, last = pointer.count("/") + depth, None
    for own, value in values_at(passage, pointer) if pointer else held_values(passage):
        levels = deepest - own.count("/")
        if levels < 0 and is_within(own, pointer):
            own, text = "/".join(own.split("/")[: deepest + 1]), "…"
        else:
            text = _down_to(value, levels)
        if (line := f"{own}: {text}" if own else text) != last or text != "…":
            yield line
        last = line


def _down_to(value: Value, levels: int) -> str:
    if not value.members:
        return value.text
    parts = ["…"]
    if levels > 0:
        is_object = value.bracket == "{"
        parts = [f"{m.key}: " * is_object + _down_to(m, levels - 1) for m in value.members]
    return value.bracket + ", ".join(parts) + value.text[-1]
