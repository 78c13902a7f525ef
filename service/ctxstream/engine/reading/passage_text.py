"""Passages as running text: some lines of a file, or a document from its start."""

from collections.abc import AsyncIterator
from typing import NamedTuple

from ctxstream.engine.reading.cursors import Part, Position, numbers_of
from ctxstream.engine.reading.source import Source
from ctxstream.model.passage import Passage

KIND = "p"
_MAX_BLANK_LINES = 100_000


class Span(NamedTuple):
    """Lines, pages or cells."""

    first: int = 1
    last: int = 2**63 - 1

    @classmethod
    def parse(cls, span: str) -> "Span":
        first, dash, last = span.partition("-")
        return cls(int(first)) if dash and not last else cls(int(first), int(last or first))

    def overlap(self, passage: Passage) -> bool:
        line, end_line = passage.line, passage.end_line or passage.line
        return line is not None and line <= self.last and (end_line or 0) >= self.first


class Unit(NamedTuple):
    """What one passage adds to the text, and the numbers from which it can be made again."""

    text: str
    numbers: tuple[int, ...]


async def fit(kind: str, units: AsyncIterator[Unit], skipped: int, max_chars: int) -> Part:
    """As much as fits, cut after a line if possible. The parts, joined, are the whole text."""
    text = ""
    async for unit in units:
        rest, room = unit.text[skipped:], max_chars - len(text)
        if len(rest) > room:
            cut = rest.rfind("\n", 0, room) + 1 or (0 if text else room)
            return Part(text + rest[:cut], Position(kind, (skipped + cut, *unit.numbers)))
        text, skipped = text + rest, 0
    return Part(text, None)


async def exact_lines(
    source: Source, lines: Span, position: Position | None, max_chars: int
) -> Part:
    """For a format whose passages have one line for each of the file's."""
    skipped, place, at_line, *_ = numbers_of(position, KIND, 3)
    if position is None:
        place, at_line = await _first_place(source, lines.first), lines.first

    async def units(at_line: int) -> AsyncIterator[Unit]:
        async for stored in source.passages(place):
            passage, numbers = stored.passage, (stored.id.place, at_line)
            line = max(passage.line or 1, lines.first)
            gap = "\n" * min(min(line, lines.last) - at_line, _MAX_BLANK_LINES)
            if line > lines.last:
                yield Unit(gap, numbers)
                return
            own = (passage.content + (passage.line_rest or "")).split("\n")
            own = own[line - (passage.line or 1) : lines.last - (passage.line or 1) + 1]
            if source.version.parser_version == 1 and not gap and stored.id.place > first_place:
                gap = " "  # it kept no `line_rest`, and a long line is mostly cut at a space
            yield Unit(gap + "\n".join(own), numbers)
            at_line = line + max(len(own) - 1, 0)

    is_old_and_continued = position and source.version.parser_version == 1
    first_place = await _first_place(source, lines.first) if is_old_and_continued else place
    return await fit(KIND, units(at_line), skipped, max_chars)


async def whole_passages(
    source: Source, lines: Span | None, position: Position | None, max_chars: int
) -> Part:
    """All passages, or those that cover these lines. A chunk's title and node come before it."""
    skipped, place, part, is_later, *_ = numbers_of(position, KIND, 4)
    is_file = source.version.spec is not None  # the lines of chunks may be in any order
    if lines and is_file and position is None:
        place = await _first_place(source, lines.first)

    async def units(is_later: int) -> AsyncIterator[Unit]:
        async for stored in source.passages(place, part):
            passage = stored.passage
            if lines and not lines.overlap(passage):
                if is_file:
                    return
                continue
            names = [] if is_file else [passage.node_id, passage.title]
            label = f"[{' '.join(filter(None, names))}]\n" if any(names) else ""
            yield Unit("\n" * is_later + label + passage.content, (*stored.id[1:], is_later))
            is_later = 1

    return await fit(KIND, units(min(is_later, 1)), skipped, max_chars)


async def with_title(passages: list[Passage], position: Position | None, max_chars: int) -> Part:
    async def units() -> AsyncIterator[Unit]:
        yield Unit("\n".join([passages[0].title, *(each.content for each in passages)]), ())

    return await fit(KIND, units(), numbers_of(position, KIND, 1)[0], max_chars)


async def _first_place(source: Source, line: int) -> int:
    """Of the first passage of a file that ends on this line or after it."""
    return await source.first_where(lambda each: (each.end_line or 0) >= line) if line > 1 else 0
