"""Cuts the text that a reader has extracted into passages, under the trail of its headings."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ctxstream.formats.passage_text import without_surrogates
from ctxstream.formats.text.parser import split_text
from ctxstream.formats.titles import HeadingTrail
from ctxstream.model.passage import Passage

_LONGEST_HELD_CHARS = 256 * 1024
_MAX_EMPTY_SECTIONS = 200
_CONTROLS = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f]")


class Heading(NamedTuple):
    """Starts a section. It adds no text, so a heading that is shown also comes as a paragraph."""

    level: int
    text: str


class Place(NamedTuple):
    """Where the blocks after it are. A passage never spans two places."""

    page: int | None = None
    cell: int | None = None


Block = str | Heading | Place
"""A string is a paragraph, a table's row or a whole page. Each starts on a new line."""


def passages_of(blocks: Iterable[Block]) -> Iterator[Passage]:
    """Text that is on no page and in no cell is placed by its own lines: one to a paragraph."""
    sections = _Sections()
    for block in blocks:
        if isinstance(block, str):
            sections.add(block)
            if sections.held_chars > _LONGEST_HELD_CHARS:
                yield from sections.cut()
        else:
            yield from sections.cut()
            sections.enter(block)
    yield from sections.cut()


class _Sections:
    def __init__(self) -> None:
        self.held_chars = 0
        self._texts: list[str] = []
        self._trail = HeadingTrail()
        self._place = Place()
        self._line = 1
        self._entered: list[list[Any]] = []
        """The depth, heading and page of each section that has begun since the last passage."""

    def add(self, text: str) -> None:
        if text := _CONTROLS.sub(" ", text).rstrip():
            self._texts.append(text)
            self.held_chars += len(text)

    def enter(self, block: Heading | Place) -> None:
        if isinstance(block, Place):
            self._place = block
            return
        self._trail.enter(block.level, _CONTROLS.sub(" ", without_surrogates(block.text)))
        if self._trail.heading:
            self._entered.append([*self._trail.heading, self._place.page])

    def cut(self) -> Iterator[Passage]:
        texts, self._texts, self.held_chars = self._texts, [], 0
        text, first_line, (page, cell) = "\n".join(texts), self._line, self._place
        self._line += text.count("\n") + bool(texts)
        for passage in split_text(text, first_line):
            passage.title, passage.page, passage.cell = self._trail.title, page, cell
            passage.trail = self._trail.names or None
            if page or cell:
                passage.line = passage.end_line = None
            if entered := self._entered:
                if entered[-1][2] == page:
                    passage.heading = entered.pop()[:2]
                passage.empty_sections, self._entered = entered[:_MAX_EMPTY_SECTIONS] or None, []
            yield passage
