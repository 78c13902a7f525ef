"""Makes the passages of source code, and notes in each what is defined there."""

from collections.abc import Iterator
from operator import attrgetter

from ctxstream.formats.code.cutting import stretches_of
from ctxstream.formats.code.definitions import Definition
from ctxstream.formats.text.parser import TextParser
from ctxstream.model.passage import MAX_PASSAGE_BYTES, Passage


def passages_of(source: bytes, definitions: list[Definition], line: int) -> list[Passage]:
    """`line` is the number of the first one."""
    passages: list[Passage] = []
    start, first_line = 0, line
    for end, owner in stretches_of(source, definitions):
        block, start = source[start:end], end
        for passage in _as_passages(block, line):
            if owner:
                passage.title, passage.trail = owner.name, owner.trail or None
            passages.append(passage)
        line += block.count(b"\n")
    _note_definitions(passages, definitions, _line_numbers(source, definitions, first_line))
    return passages


def _as_passages(block: bytes, line: int) -> Iterator[Passage]:
    """Unlike text, code keeps the lines at a passage's edges that have only spaces."""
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


def _note_definitions(
    passages: list[Passage], definitions: list[Definition], lines: dict[int, int]
) -> None:
    index = 0
    by_name = sorted(definitions, key=attrgetter("name_start")) if passages else []
    for each in by_name:
        line = lines[each.name_start]
        while index + 1 < len(passages) and _is_before(
            passages[index], passages[index + 1], each, line
        ):
            index += 1
        passage = passages[index]
        if each.role != "scope" and each.name not in (passage.defines or ()):
            passage.defines = [*(passage.defines or ()), each.name]
        if each.role != "variable":
            entry = [each.depth, each.name, lines[each.start], lines[each.end - 1], each.trail]
            passage.outline = [*(passage.outline or ()), entry]


def _is_before(passage: Passage, following: Passage, definition: Definition, line: int) -> bool:
    """Whether the passage ends before the definition's name, which is on `line`."""
    if (passage.end_line or 0) < line:
        return True
    return following.line == line and definition.name not in passage.content
