"""Divides the lines of source code among its definitions, and cuts long stretches further."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxstream.formats.code.definitions import Definition
from ctxstream.formats.text.boundaries import (
    LONG_BYTES,
    SHORT_BYTES,
    TARGET_BYTES,
    WINDOW_BYTES,
    find_cuts,
)
from ctxstream.model.passage import MAX_PASSAGE_BYTES

_WHOLE_DEFINITION_BYTES = 3000
"""A definition of up to this size is not cut."""
_LONGEST_WITH_COMMENT_BYTES = 7000
"""How far a passage stretches to hold a long comment and the first line of its definition."""

_BLANK_LINES = re.compile(rb"(?:[ \t\r\f]*+(?:\n|\Z)|(?!))*+")
_ENDINGS = re.compile(
    rb"(?:[ \t\r\f]*+(?:(?:[\])};,]++|#[ \t]*+endif\b)[ \t]*+(?://[^\n]*+|/\*[^\n]*\*/)?"
    rb"|(?:public|protected|private):)?\r?(?:\n|\Z)|(?!))*+"
)
"""Lines that say nothing on their own, such as `});` and `#endif`."""
_LINE_START = re.compile(rb"\n([ \t\r]*+\n)?([ \t]*+)(?=[^\s\])}])")


class Stretch(NamedTuple):
    """The text from the end of the stretch before."""

    end: int
    owner: Definition | None
    """The innermost definition that it is in."""


def stretches_of(source: bytes, definitions: list[Definition]) -> Iterator[Stretch]:
    """Each is short enough for a passage."""
    start = 0
    for end, owner in _joined(source, _by_owner(source, definitions)):
        is_long = end - start > (_WHOLE_DEFINITION_BYTES if owner else TARGET_BYTES)
        for cut in (*_cuts(source, start, end, owner), end) if is_long else (end,):
            if cut - start > MAX_PASSAGE_BYTES:  # it has a very long line
                cuts = find_cuts(source[start:cut], cut - start)
                yield from (Stretch(start + each, owner) for each in cuts[:-1])
            yield Stretch(cut, owner)
            start = cut


def end_of_window(source: bytes, definitions: list[Definition]) -> int:
    """Where to stop in a source that goes on: before a late one of its outermost definitions.

    The very last may be none: the text of a string that is cut off, or the method of such a class.
    """
    least, most = len(source) // 4, len(source) * 7 // 8
    if late := [each for each in definitions if least < each.start < most]:
        return max(late, key=lambda each: (-each.depth, each.start)).start
    return find_cuts(source, len(source) - 2 * WINDOW_BYTES)[-1]


def _by_owner(source: bytes, definitions: list[Definition]) -> Iterator[Stretch]:
    """A definition that starts in the line of another's name stays in that one's stretch."""
    open_ones: list[Definition] = []
    taken = -1
    """The offset up to which lines are spoken for."""
    for each in (*(each for each in definitions if each.has_own_passages), None):
        while open_ones and (each is None or open_ones[-1].end <= each.name_start):
            ended = open_ones.pop()
            end = _end_of_line(source, ended.end - 1)
            if each and taken < each.start < end:  # as in `}, next() {`
                end = each.start
            yield Stretch(end, ended)
            taken = max(taken, end - 1)
        if each and each.start > taken:
            yield Stretch(each.start, open_ones[-1] if open_ones else None)
            open_ones.append(each)
            taken = each.name_start
    yield Stretch(len(source), None)


def _joined(source: bytes, stretches: Iterator[Stretch]) -> list[Stretch]:
    """Blank lines and closing brackets go with what is before them, and `impl A {` with what
    is after it.
    """
    joined: list[Stretch] = []
    start = 0
    for end, owner in stretches:
        if end <= start:
            continue
        if joined and joined[-1].end == start and not (owner and start <= owner.name_start):
            filler = _ENDINGS.fullmatch(source, start, end) or _BLANK_LINES.match(
                source, start, end
            )
            assert filler
            start = filler.end()
            joined[-1] = Stretch(start, joined[-1].owner)
        if start < end and not _is_only_opening(source, start, end, owner):
            joined.append(Stretch(end, owner))
        start = end
    return joined


def _is_only_opening(source: bytes, start: int, end: int, owner: Definition | None) -> bool:
    if owner is None:
        return end < len(source) and source[start:end].isspace()
    is_head = owner.role == "scope" and start == owner.start and end < owner.end
    return is_head and b"\n" not in source[start:end].rstrip().removesuffix(b"{").rstrip()


def _cuts(source: bytes, start: int, end: int, owner: Definition | None) -> Iterator[int]:
    least = start + SHORT_BYTES
    if owner and start <= owner.name_start < end:
        while owner.name_start - start > _LONGEST_WITH_COMMENT_BYTES - TARGET_BYTES:
            if (cut := _best_cut(source, start + SHORT_BYTES, end)) > owner.name_start:
                break
            yield (start := cut)
        least = owner.name_start + SHORT_BYTES
    while end - least > TARGET_BYTES and (cut := _best_cut(source, least, end)) < end:
        yield cut
        least = cut + SHORT_BYTES


def _best_cut(source: bytes, least: int, end: int) -> int:
    """Before the least indented line that is near, if possible one after a blank line."""
    most = min(least + TARGET_BYTES, end - SHORT_BYTES // 2)
    best, lowest_cost = 0, LONG_BYTES
    for found in _LINE_START.finditer(source, least, most):
        start, text_start = found.span(2)
        if (cost := text_start - start + (5 if found[1] is None else 0)) <= lowest_cost:
            best, lowest_cost = start, cost
    if best:
        return best
    further = _LINE_START.search(source, least, end)
    return further.start(2) if further else end


def _end_of_line(source: bytes, offset: int) -> int:
    return source.find(b"\n", offset) + 1 or len(source)
