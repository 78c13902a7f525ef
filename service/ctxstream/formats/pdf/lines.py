"""Finds a page's lines, and measures them no more than their reading order needs."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from ctxstream.formats.pdf.characters import BREAKING_HYPHEN, NOTHING, Characters
from ctxstream.formats.pdf.columns import MIN_ROWS, shared_positions
from ctxstream.formats.pdf.geometry import Box, Line
from ctxstream.formats.pdf.order import in_reading_order
from ctxstream.formats.pdf.right_to_left import as_typed, from_left_to_right, has_right_to_left
from ctxstream.formats.pdf.spelling import plain, respelled

_BLANKS = " \t\xa0\u3000" + NOTHING
_LINE = re.compile(f"[^\r\n{_BLANKS}][^\r{BREAKING_HYPHEN}]*+{BREAKING_HYPHEN}?")
_SPACE = re.compile(" ")

_MIN_GUTTER_HEIGHTS = 0.75
_MIN_COLUMN_POINTS = 100
_MAX_LINE_CHARS = 200
"""A longer one is likely to be several that PDFium has run together."""
_MAX_SAMPLING_STEP = 10
"""Measuring each word would double the time for a page, so only some lines are tried for a gap."""


class _Span(NamedTuple):
    """Some of a line's characters from left to right, and their indexes."""

    text: str
    indexes: Sequence[int]


class _Gap(NamedTuple):
    offset: int
    left: float
    right: float

    @property
    def is_return(self) -> bool:
        """PDFium misses a line's end if it has been led down by lines that are not level."""
        return self.right < self.left


def lines_of(characters: Characters) -> list[Line]:
    """In reading order. On a page that simply runs downwards, no right edge is measured."""
    text = respelled(characters)
    found = list(_LINE.finditer(text))
    texts, starts = [each[0].rstrip(_BLANKS) for each in found], list(map(re.Match.start, found))
    if not texts:
        return []
    if has_right_to_left(text):
        spans = [
            _as_shown(characters, text, range(start, start + len(each)))
            for each, start in zip(texts, starts, strict=True)
        ]
        lines = _measured(characters, _split_at_gutters(characters, spans))
        return in_reading_order([line._replace(text=as_typed(line.text)) for line in lines])
    has_gutter, boxes = _has_gutter(characters, texts, starts), characters.boxes(starts)
    if not has_gutter and _runs_downwards(boxes):
        return [
            Line(each, left, top, math.inf, bottom)
            for each, (left, top, _, bottom) in zip(_plain_all(texts), boxes, strict=True)
        ]
    spans = list(map(_span_at, texts, starts))
    if not has_gutter and in_reading_order(lines := _measured(characters, spans)) == lines:
        return lines
    return in_reading_order(_measured(characters, _split_at_gutters(characters, spans)))


def _runs_downwards(firsts: list[Box]) -> bool:
    """Whether lines with these first characters neither go back up nor alternate between sides."""
    leaps = 0
    for (left, top, _, _), (next_left, _, _, next_bottom) in pairwise(firsts):
        if next_bottom > top:
            return False
        leaps += next_left - left > _MIN_COLUMN_POINTS
    return leaps < max(MIN_ROWS, len(firsts) / 5)


def _plain_all(texts: list[str]) -> list[str]:
    return plain("\r".join(texts)).split("\r") if texts else []


def _span_at(text: str, start: int) -> _Span:
    return _Span(text, range(start, start + len(text)))


def _as_shown(characters: Characters, text: str, line: range) -> _Span:
    is_reordered = has_right_to_left(text[line.start : line.stop])
    indexes = from_left_to_right(characters, text, line) if is_reordered else line
    return _Span("".join(text[index] for index in indexes), indexes)


def _has_gutter(characters: Characters, texts: list[str], starts: list[int]) -> bool:
    """Whether some lines seem to run across columns: two close by have a gap in the same place."""

    def middle_gaps(number: int) -> list[_Gap]:
        span = _span_at(texts[number], starts[number])
        return _gaps(characters, span, margin_chars=len(span.text) // 4)

    if max(map(len, texts)) > _MAX_LINE_CHARS:
        return True
    long = [n for n, text in enumerate(texts) if len(text) > (40 if text < "\u3000" else 16)]
    step = min(len(long) // 3 + 1, _MAX_SAMPLING_STEP)
    for at in range(step // 2, len(long), step):
        for gap in middle_gaps(long[at]):
            others = map(middle_gaps, long[at - 1 : at] + long[at + 1 : at + 3])
            if gap.is_return or any(
                gap.left < other.right and other.left < gap.right for other in chain(*others)
            ):
                return True
    return False


def _gaps(characters: Characters, span: _Span, margin_chars: int = 0) -> list[_Gap]:
    """The spaces that are wide enough to lie between columns, or that lead back to the left."""
    text, indexes = span
    offsets = [
        each.start() for each in _SPACE.finditer(text, margin_chars, len(text) - margin_chars)
    ]
    boxes = characters.boxes([indexes[at + side] for at in offsets for side in (-1, 1)])
    return [
        _Gap(at, end, after[0])
        for at, (_, top, end, bottom), after in zip(offsets, boxes[::2], boxes[1::2], strict=True)
        if after[0] - end > _MIN_GUTTER_HEIGHTS * (top - bottom)
        or end - after[0] > _MIN_COLUMN_POINTS
    ]


def _split_at_gutters(characters: Characters, spans: list[_Span]) -> list[_Span]:
    """A gutter is a gap where several lines start or have one, unlike a justified line's."""
    gaps = [_gaps(characters, span) for span in spans]
    edges = [x for some in gaps for gap in some for x in (gap.left + 1, gap.right - 1)]
    edges += [left - 1 for left, *_ in characters.boxes([span.indexes[0] for span in spans])]
    gutters = shared_positions(edges)
    parts: list[_Span] = []
    for span, some in zip(spans, gaps, strict=True):
        cuts = [g.offset for g in some if g.is_return or any(g.left < x < g.right for x in gutters)]
        parts += _parts(span, cuts)
    return parts


def _parts(span: _Span, spaces: list[int]) -> Iterator[_Span]:
    for before, after in pairwise([-1, *spaces, len(span.text)]):
        yield _Span(span.text[before + 1 : after], span.indexes[before + 1 : after])


def _measured(characters: Characters, spans: list[_Span]) -> list[Line]:
    spans = [span for span in spans if span.text.strip(_BLANKS)]
    texts = _plain_all([span.text for span in spans])
    firsts = characters.boxes([span.indexes[0] for span in spans])
    lasts = characters.boxes([span.indexes[-1] for span in spans])
    return [
        Line(text, min(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2]), min(a[3], b[3]))
        for text, a, b in zip(texts, firsts, lasts, strict=True)
    ]
