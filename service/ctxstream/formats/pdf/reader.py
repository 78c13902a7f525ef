"""Reads a PDF page by page, so that its first passages come long before its last."""

from collections.abc import Iterator
from contextlib import closing

from ctxstream.formats.pdf.annotations import Annotations
from ctxstream.formats.pdf.bookmarks import bookmarks_by_page, sections_of
from ctxstream.formats.pdf.characters import characters_of
from ctxstream.formats.pdf.document import Document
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
                if page is None:
                    unread.note_damaged(number)
                    sections, notes = sections_of([], bookmarks.get(number, [])), []
                else:
                    with characters_of(page) as characters:
                        lines = lines_of(characters)
                    marks = [each.turned(characters.turns) for each in bookmarks.get(number, [])]
                    sections = sections_of(lines, marks)
                    notes = annotations.texts_on(page, document.forms)
                    if not lines:
                        unread.note_textless(number, page)
                    unread.has_any_text |= bool(lines or notes)
            texts = hyphens.mended(number, [text_of(lines) for _, lines in sections])
            for (heading, _), text in zip(sections, texts, strict=True):
                if heading:
                    yield heading
                yield text
            yield from notes
        unread.report(file, was_repaired=document.was_repaired)
