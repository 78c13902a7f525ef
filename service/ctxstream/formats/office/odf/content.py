"""Reads the paragraphs, lists, tables and shapes that OpenDocument texts and slides consist of."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ctxstream.formats.office.elements import (
    Element,
    attribute,
    child,
    children,
    descendants,
    integer,
    name_of,
    text_of,
)
from ctxstream.formats.office.numbering import Levels, ListCounter
from ctxstream.formats.office.odf.styles import StyleSheet
from ctxstream.formats.office.package import Package
from ctxstream.formats.office.paragraphs import (
    PICTURE,
    Paragraph,
    Runs,
    alt_text,
    asides,
    chart,
    comment,
)
from ctxstream.formats.office.styles import TITLE_LEVEL, Style
from ctxstream.formats.office.tables import Cell, Row, table

CONTENT_PATH = "content.xml"

_DRAWING = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_WHITE_SPACE = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")
_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_UNREAD = frozenset({"tracked-changes", "forms", "number", "script", "page-number", "binary-data"})
"""Deleted text is kept in `tracked-changes`."""


class _List(NamedTuple):
    levels: Levels
    counter: ListCounter
    depth: int


class Content:
    def __init__(self, package: Package, styles: StyleSheet, *, numbers_lists: bool) -> None:
        self._package = package
        self._styles = styles
        self._numbers_lists = numbers_lists
        self._headings = ListCounter()
        self._counters_by_id: dict[str, ListCounter] = defaultdict(ListCounter)
        self._counters_by_style: dict[str, ListCounter] = defaultdict(ListCounter)

    def paragraphs(self, elements: Iterable[Element]) -> Iterator[Paragraph]:
        for element in elements:
            match name_of(element):
                case "p" | "h":
                    yield from self._paragraph(element, self._heading_number(element))
                case "list":
                    yield from self._list(element, self._new_list(element))
                case "table":
                    is_styled = attribute(element, "use-first-row-styles") == "true"
                    yield from table(self._rows(element, is_first_header=is_styled))
                case "annotation":
                    author = text_of(child(element, "creator"))
                    yield from comment(self.paragraphs(element), author)
                case "title" | "desc":
                    yield from alt_text(text_of(element))
                case "object":
                    yield from self._object(element)
                case "image":
                    yield PICTURE
                    yield from self.paragraphs(element)
                case name if name not in _UNREAD:
                    is_shape = element.tag.startswith(_DRAWING)
                    inner = self.paragraphs(element)
                    yield from asides(inner) if is_shape else inner

    def _paragraph(self, element: Element, number: str) -> Iterator[Paragraph]:
        style, runs = self._styles.of(element, "paragraph"), Runs()
        self._add_content(element, style, runs)
        level = style.get("level")
        if name_of(element) == "h" and level != TITLE_LEVEL:
            level = integer(element, "outline-level", level or 1)
        return runs.paragraphs(level, number)

    def _add_content(self, parent: Element, style: Style, runs: Runs) -> None:
        _add_text(parent.text, style, runs)
        for element in parent:
            name = name_of(element)
            if name in _CHARACTERS:
                runs.add(_CHARACTERS[name])
            elif name == "note":
                label = attribute(element, "note-class", "footnote").capitalize()
                runs.asides += asides(self.paragraphs(children(element, "note-body")), label)
                runs.end_word()
            elif name == "ruby-text":  # it would split the word that it is written above
                runs.asides += asides([Paragraph(text_of(element))])
            elif formula := name == "frame" and self._formula(child(element, "object")):
                runs.add_apart(formula)
            elif name == "annotation" or element.tag.startswith(_DRAWING):
                runs.asides += self.paragraphs([element])
            elif name not in _UNREAD:
                self._add_content(element, style | self._styles.of(element, "text"), runs)
            _add_text(element.tail, style, runs)

    def _heading_number(self, element: Element) -> str:
        if name_of(element) != "h" or attribute(element, "is-list-header") == "true":
            return ""
        depth = integer(element, "outline-level", 1) - 1
        has_own_list = self._styles.of(element, "paragraph").get("list_id", "Outline") != "Outline"
        if has_own_list or depth not in self._styles.outline:
            return ""
        return self._headings.next_number(self._styles.outline, depth, _start_value(element))

    def _new_list(self, element: Element) -> _List:
        style = attribute(element, "style-name")
        if not style and (first := next(element.iter("{*}p", "{*}h"), None)) is not None:
            style = self._styles.of(first, "paragraph").get("list_id", "")
        if continued := attribute(element, "continue-list"):
            counter = self._counters_by_id[continued]
        elif attribute(element, "continue-numbering") == "true":
            counter = self._counters_by_style[style]
        else:
            counter = ListCounter()
        self._counters_by_id[attribute(element, "id")] = self._counters_by_style[style] = counter
        return _List(self._styles.lists.get(style, {}), counter, 0)

    def _list(self, element: Element, own: _List) -> Iterator[Paragraph]:
        levels = self._styles.lists.get(attribute(element, "style-name"), own.levels)
        for item in element:
            is_numbered = self._numbers_lists and name_of(item) == "list-item"
            for inner in item:
                name = name_of(inner)
                if name == "list":
                    yield from self._list(inner, _List(levels, own.counter, own.depth + 1))
                elif name not in ("p", "h"):
                    yield from self.paragraphs([inner])
                    continue
                elif is_numbered:
                    number = own.counter.next_number(levels, own.depth, _start_value(item))
                    yield from self._paragraph(inner, number)
                else:
                    yield from self._paragraph(inner, "")
                is_numbered = False

    def _rows(self, parent: Element, *, is_first_header: bool = False) -> Iterator[Row]:
        for element in parent:
            if name_of(element) == "table-row":
                self._package.file.note_progress()
                is_header = is_first_header or name_of(parent) == "table-header-rows"
                yield Row(list(self._cells(element)), is_header)
                is_first_header = False
            else:
                yield from self._rows(element)

    def _cells(self, row: Element) -> Iterator[Cell]:
        column = 0
        for cell in row:
            repeats = integer(cell, "number-columns-repeated", 1)
            if name_of(cell) == "table-cell":
                span = integer(cell, "number-columns-spanned", repeats)
                yield Cell(column, span, self.paragraphs(cell))
            column += repeats

    def _embedded(self, element: Element | None) -> Element | None:
        """The XML of a formula, a chart or a sheet, which is within `element` or in a folder."""
        if element is None or not (url := attribute(element, "href")):
            return None if element is None else next(iter(element), None)
        path = self._package.resolve("", f"{url}/{CONTENT_PATH}")
        return None if path == CONTENT_PATH else self._package.optional_xml(path)

    def _formula(self, element: Element | None) -> str:
        """As it was typed, if the file has that. Else the symbols of its MathML."""
        root = self._embedded(element)
        if root is None or name_of(root) != "math":
            return ""
        typed = text_of(next(descendants(root, "annotation"), None))
        return typed or " ".join(map(text_of, root.iter("{*}mi", "{*}mn", "{*}mo", "{*}mtext")))

    def _object(self, element: Element) -> Iterator[Paragraph]:
        body = child(self._embedded(element), "body")
        if (drawn := child(body, "chart")) is None:
            return asides([Paragraph(self._formula(element))])
        labels = (
            paragraph
            for paragraph in descendants(drawn, "p")
            if attribute(paragraph.getparent(), "value-type", "string") == "string"
        )
        return chart(map(text_of, labels))


def _add_text(text: str | None, style: Style, runs: Runs) -> None:
    if text:
        runs.add(_WHITE_SPACE.sub(" ", text), style)


def _start_value(element: Element) -> int | None:
    return integer(element, "start-value", 1) if attribute(element, "start-value") else None
