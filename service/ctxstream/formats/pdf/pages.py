"""What each page holds by itself. Half the pages of a long PDF are read in a second process."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, NamedTuple

from ctxstream.formats.pdf.annotations import Annotations
from ctxstream.formats.pdf.bookmarks import Bookmark, sections_of
from ctxstream.formats.pdf.characters import characters_of
from ctxstream.formats.pdf.document import Document
from ctxstream.formats.pdf.geometry import Line
from ctxstream.formats.pdf.layout import text_of
from ctxstream.formats.pdf.lines import lines_of
from ctxstream.formats.pdf.second_process import in_second_process, opened_again
from ctxstream.formats.pdf.unread import Condition, is_picture
from ctxstream.formats.sections import Heading

_FEWEST_SHARED_PAGES = 200


class PageText(NamedTuple):
    headings: list[Heading | None]
    texts: list[str]
    """One for each of `headings`."""
    notes: list[str]
    condition: Condition


def pages_of(document: Document, bookmarks: dict[int, list[Bookmark]]) -> Iterator[PageText]:
    """The same pages, whether or not a second process can be had."""
    odd, even = (_every_other_page(document, bookmarks, first) for first in (1, 2))
    with ExitStack() as stack:
        if document.page_count >= _FEWEST_SHARED_PAGES and (data := opened_again(document.data)):
            work = partial(_reading_from, stack.enter_context(data), document, even)
            even = stack.enter_context(in_second_process(work))
        for index in range(document.page_count):
            yield next(even if index % 2 else odd)


def _reading_from(
    data: IO[bytes], document: Document, pages: Iterator[PageText]
) -> Iterator[PageText]:
    document.data = data  # or both processes would move one position in the file
    return pages


def _every_other_page(
    document: Document, bookmarks: dict[int, list[Bookmark]], first: int
) -> Iterator[PageText]:
    annotations = Annotations()
    for number in range(first, document.page_count + 1, 2):
        yield _page(document, number, bookmarks.get(number, []), annotations)


def _page(
    document: Document, number: int, bookmarks: list[Bookmark], annotations: Annotations
) -> PageText:
    lines: list[Line] = []
    turns, notes = 0, list[str]()
    condition: Condition = "damaged"
    with document.page(number) as page:
        if page:
            with characters_of(page) as characters:
                lines, turns = lines_of(characters), characters.turns
            notes = annotations.texts_on(page, document.forms)
            if not document.is_page_corrupt:
                condition = "picture" if not lines and is_picture(page) else "sound"
    sections = sections_of(lines, [each.turned(turns) for each in bookmarks])
    texts = [text_of(some) for _, some in sections]
    return PageText([heading for heading, _ in sections], texts, notes, condition)
