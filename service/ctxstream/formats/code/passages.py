"""Makes the passages of source code, and notes in each what is defined there."""

from collections.abc import Iterator
from operator import attrgetter

from ctxstream.formats.code.cutting import stretches_of
from ctxstream.formats.code.definitions import Definition
from ctxstream.formats.text.parser import TextParser
from ctxstream.model.passage import MAX_PASSAGE_BYTES, Passage


def passages_of(source: bytes, definitions: list[Definition], line: int) -> list[Passage]:
    """`line` is the number of the first one."""
    lines = _line_numbers(source, definitions, line)
    unplaced = sorted(definitions, key=attrgetter("name_start"), reverse=True)
    passages: list[Passage] = []
    start = 0
    for end, owner in stretches_of(source, definitions):
        block, start = source[start:end], end
        own = list(_as_passages(block, line))
        line += block.count(b"\n")
        if owner:
            for passage in own:
                passage.title, passage.trail = owner.name, owner.trail or None
                passage.defines = []
        while own and unplaced and unplaced[-1].name_start < end:
            _note(unplaced.pop(), own, lines)
        passages += own
    return passages


def _as_passages(block: bytes, line: int) -> Iterator[Passage]:
    """Mostly one. Unlike text, code keeps the lines at a passage's edges that have only spaces."""
    text = block.decode(errors="replace").replace("\r\n", "\n")
    is_too_long = len(text) * 4 > MAX_PASSAGE_BYTES and len(text.encode()) > MAX_PASSAGE_BYTES
    if is_too_long or "\x1b" in text or "\0" in text:
        parser = TextParser(line)
        yield from parser.feed(block)
        yield from parser.close()
    elif text and not text.isspace():
        content = text.lstrip("\n")
        line += len(text) - len(content)
        content = content.rstrip("\n")
        rest = None if text.endswith("\n") else ""
        yield Passage(content, "", "", line, line + content.count("\n"), rest)


def _line_numbers(source: bytes, definitions: list[Definition], line: int) -> dict[int, int]:
    """By offset, for those that the definitions have."""
    lines, before = {}, 0
    for offset in sorted({at for d in definitions for at in (d.start, d.name_start, d.end - 1)}):
        lines[offset] = line = line + source.count(b"\n", before, offset)
        before = offset
    return lines


def _note(definition: Definition, passages: list[Passage], lines: dict[int, int]) -> None:
    """In the one of these passages that has its name."""
    name, passage = definition.name, passages[-1]
    if len(passages) > 1:
        line = lines[definition.name_start]
        passage = next((each for each in passages if (each.end_line or 0) >= line), passage)
    if definition.role != "scope" and name not in (passage.defines or ()):
        passage.defines = [*(passage.defines or ()), name]
    if definition.role != "variable":
        span = lines[definition.start], lines[definition.end - 1]
        entry = [definition.depth, name, *span, definition.trail]
        passage.outline = [*(passage.outline or ()), entry]
