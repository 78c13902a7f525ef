"""Reads a PDF page by page, so that its first passages come long before its last."""

from collections.abc import Iterator
from contextlib import closing

from ctxstream.formats.pdf.annotations import Annotations
from ctxstream.formats.pdf.bookmarks import bookmarks_by_page, sections_of
from ctxstream.formats.pdf.characters import characters_of
from ctxstream.formats.pdf.document import Document, Handle
from ctxstream.formats.pdf.geometry import Line
from ctxstream.formats.pdf.hyphens import Hyphens
from ctxstream.formats.pdf.layout import text_of
from ctxstream.formats.pdf.lines import lines_of
from ctxstream.formats.pdf.unread import UnreadPages
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.sections import Block, Place, passages_of
from ctxstream.model.passage import Passage


def read(file: WholeFile) -> Iterator[Passage]:
    hyphens = Hyphens()
    for passage in passages_of(_blocks(file, hyphens)):
        passage.keywords = hyphens.other_spellings(passage)
        yield passage


def _blocks(file: WholeFile, hyphens: Hyphens) -> Iterator[Block]:
    unread, annotations = UnreadPages(), Annotations()
    with closing(Document(file.data, file.note_progress)) as document:
        bookmarks = bookmarks_by_page(document.handle, file.note_progress)
        for number in range(1, document.page_count + 1):
            file.note_progress()
            yield Place(page=number)
            with document.page(number) as page:
                lines, turns = _lines_on(page) if page else ([], 0)
                notes = annotations.texts_on(page, document.forms) if page else []
                unread.has_any_text |= bool(lines or notes)
                if not page or document.is_page_corrupt:
                    unread.note_damaged(number)
                elif not lines:
                    unread.note_textless(number, page)
            sections = sections_of(
                lines, [each.turned(turns) for each in bookmarks.get(number, ())]
            )
            texts = hyphens.mended(number, [text_of(some) for _, some in sections])
            for (heading, _), text in zip(sections, texts, strict=True):
                if heading:
                    yield heading
                yield text
            yield from notes
        unread.report(file, was_repaired=document.was_repaired)


def _lines_on(page: Handle) -> tuple[list[Line], int]:
    """Also the quarter turns that made them upright."""
    with characters_of(page) as characters:
        return lines_of(characters), characters.turns
