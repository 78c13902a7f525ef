"""Cuts one sheet's rows into passages, with their column names as in CSV."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from ctxstream.formats.csv.header import find_header
from ctxstream.formats.csv.labels import RowLabeller
from ctxstream.formats.csv.layout import SAMPLE_BYTES
from ctxstream.formats.csv.rows import Cells
from ctxstream.formats.text.parser import TextParser
from ctxstream.formats.text.tagged import TaggedTextParser, encoded
from ctxstream.formats.titles import HeadingTrail
from ctxstream.model.passage import Passage

_STEP_CHARS = 64 * 1024
_MAX_SAMPLE_ROWS = 200
_BREAKS = re.compile("[\0-\x08\n-\x1a\x1c-\x1f\x85\u2028\u2029]+")
"""Line breaks and other control characters, except the tab and the start of a colour code."""

NumberedRow = tuple[int, Cells]
"""A row's number in its sheet, from 1, and its cells as text."""


class Sheet(NamedTuple):
    name: str
    rows: Iterator[NumberedRow]
    """In order, and without the empty ones."""


def sheet_passages(sheet: Sheet) -> Iterator[Passage]:
    trail = HeadingTrail()
    trail.enter(1, sheet.name)
    parser = TaggedTextParser(TextParser(1, trail.title, trail.heading))
    for passage in _cut(_lines(sheet.rows), parser):
        passage.sheet, passage.trail = sheet.name, trail.names or None
        yield passage


def _cut(texts: Iterator[str], parser: TaggedTextParser) -> Iterator[Passage]:
    held: list[str] = []
    held_chars = 0
    for text in texts:
        held.append(text)
        held_chars += len(text)
        if held_chars > _STEP_CHARS:
            yield from parser.feed(encoded("".join(held)))
            held, held_chars = [], 0
    yield from parser.feed(encoded("".join(held)))
    yield from parser.close()


def _lines(rows: Iterator[NumberedRow]) -> Iterator[str]:
    """Each row's text, after a line feed for each empty row above it."""
    sample = _sample(rows)
    width = max((len(cells) for _, cells in sample), default=0)
    labeller = RowLabeller(
        find_header([cells + [""] * (width - len(cells)) for _, cells in sample])
    )
    next_number = 1
    for number, cells in chain(sample, rows):
        text = labeller.tagged_text(cells)
        if not text.isprintable():
            text = _BREAKS.sub(" ", text)
        yield "\n" * (number - next_number) + text + "\n"
        next_number = number + 1


def _sample(rows: Iterator[NumberedRow]) -> list[NumberedRow]:
    """The first rows, with one empty row for each run of them."""
    sample: list[NumberedRow] = []
    chars = 0
    for number, cells in rows:
        if sample and number > sample[-1][0] + 1:
            sample.append((number - 1, []))
        sample.append((number, cells))
        chars += sum(len(cell) + 1 for cell in cells if cell)
        if chars > SAMPLE_BYTES or len(sample) > _MAX_SAMPLE_ROWS:
            break
    return sample
