"""Reads a PDF's bookmarks, and starts a section at the line that each one points to."""

import ctypes
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from pypdfium2 import raw as pdfium

from ctxstream.formats.pdf import geometry
from ctxstream.formats.pdf.document import Handle, string_from
from ctxstream.formats.pdf.geometry import Line
from ctxstream.formats.sections import Heading
from ctxstream.formats.titles import shortened

_MAX_LEVEL = 32
_MAX_BOOKMARKS = 100_000
_NEAR_POINTS = 60
_MAX_HEADER_LINES = 1
_NOT_A_LETTER = re.compile(r"[\W\d_]+")


class Bookmark(NamedTuple):
    """`left` and `top` are the corner of the view that it opens, or infinite if it names none."""

    heading: Heading
    left: float
    top: float

    def turned(self, turns: int) -> "Bookmark":
        x, y, _, _ = geometry.turned((self.left, self.top, self.left, self.top), turns)
        return Bookmark(
            self.heading, x if math.isfinite(x) else -math.inf, y if math.isfinite(y) else math.inf
        )


def bookmarks_by_page(
    document: Handle, note_progress: Callable[[], None]
) -> dict[int, list[Bookmark]]:
    """One with no destination, such as a book's part, starts with its first child that has one."""
    if pdfium.FPDFBookmark_GetFirstChild(document, None):
        _visit_pages(document, note_progress)
    by_page: dict[int, list[Bookmark]] = defaultdict(list)
    unplaced: list[Heading] = []
    for level, item in _walk(document):
        note_progress()
        unplaced = [each for each in unplaced if each.level < level]
        unplaced.append(Heading(level, shortened(string_from(pdfium.FPDFBookmark_GetTitle, item))))
        if (destination := _destination(document, item)) and (
            page := pdfium.FPDFDest_GetDestPageIndex(document, destination) + 1
        ):
            by_page[page] += [Bookmark(each, *_corner(destination)) for each in unplaced]
            unplaced = []
    return by_page


def sections_of(
    lines: list[Line], bookmarks: list[Bookmark]
) -> list[tuple[Heading | None, list[Line]]]:
    """A page's lines, divided where its bookmarks point. The first part has no heading."""
    starts = [_start(lines, each) for each in bookmarks]
    for n in reversed(range(len(starts) - 1)):
        if bookmarks[n].heading.level < bookmarks[n + 1].heading.level:
            starts[n] = min(starts[n], starts[n + 1])  # a parent never starts after its child
    order = sorted(range(len(starts)), key=starts.__getitem__)
    headings = [None, *(bookmarks[n].heading for n in order)]
    edges = pairwise([0, *sorted(starts), len(lines)])
    return [(each, lines[start:end]) for each, (start, end) in zip(headings, edges, strict=True)]


def _visit_pages(document: Handle, note_progress: Callable[[], None]) -> None:
    """For a destination on a page that it has not seen yet, PDFium searches the whole page tree."""
    size = pdfium.FS_SIZEF()
    for index in range(pdfium.FPDF_GetPageCount(document)):
        note_progress()
        pdfium.FPDF_GetPageSizeByIndexF(document, index, size)


def _walk(document: Handle) -> Iterator[tuple[int, Handle]]:
    """Each bookmark once, with its level, even if their links form a cycle."""
    seen: set[int] = set()
    pending = [(1, pdfium.FPDFBookmark_GetFirstChild(document, None))]
    while pending and len(seen) < _MAX_BOOKMARKS:
        level, item = pending.pop()
        if item and (address := ctypes.addressof(item.contents)) not in seen:
            seen.add(address)
            yield level, item
            pending.append((level, pdfium.FPDFBookmark_GetNextSibling(document, item)))
            if level < _MAX_LEVEL:
                pending.append((level + 1, pdfium.FPDFBookmark_GetFirstChild(document, item)))


def _destination(document: Handle, item: Handle) -> Handle | None:
    """PDFium also gives that of an action, even if the action opens another file."""
    action = pdfium.FPDFBookmark_GetAction(item)
    if action and pdfium.FPDFAction_GetType(action) != pdfium.PDFACTION_GOTO:
        return None
    return pdfium.FPDFBookmark_GetDest(document, item)


def _corner(destination: Handle) -> tuple[float, float]:
    left, top = -math.inf, math.inf
    count, numbers = ctypes.c_ulong(), (pdfium.FS_FLOAT * 4)()
    kind = pdfium.FPDFDest_GetView(destination, count, numbers)
    if kind == pdfium.PDFDEST_VIEW_XYZ:
        left, top = numbers[0] or left, numbers[1] or top  # PDFium gives 0 for null
    elif kind in (pdfium.PDFDEST_VIEW_FITH, pdfium.PDFDEST_VIEW_FITBH):
        top = numbers[0] or top
    elif kind == pdfium.PDFDEST_VIEW_FITR:
        left, top = numbers[0], max(numbers[1], numbers[3]) or top
    return left, top


def _start(lines: list[Line], bookmark: Bookmark) -> int:
    """Destinations can be off by a line or more, so a line with the title is preferred."""
    heading, left, top = bookmark
    below = [n for n, line in enumerate(lines) if line.bottom + line.height / 8 < top]
    in_view = [n for n in below if lines[n].right > left] or below
    title = _letters(heading.text)
    near = [n for n in in_view if lines[n].top > top - _NEAR_POINTS]
    is_whole_page = len(lines) - len(below) <= _MAX_HEADER_LINES
    for n in in_view if is_whole_page else near:
        if _is_title(_letters(lines[n].text), title, is_near=n in near):
            return n
    return in_view[0] if in_view else len(lines)


def _is_title(line: str, title: str, is_near: bool) -> bool:
    """A title may be wrapped. Near its destination, it may also run into the text."""
    is_first_line = len(line) > 20 and title.startswith(line)
    is_all = title in (line, line[1:])  # an appendix's sections are numbered with a letter
    return bool(title) and (is_all or is_first_line or (is_near and line.startswith(title)))


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text).casefold()
