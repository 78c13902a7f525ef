"""Reads a PDF page by page, so that its first passages come long before its last."""

from collections.abc import Iterator
from contextlib import closing

from ctxstream.formats.pdf.bookmarks import bookmarks_by_page
from ctxstream.formats.pdf.document import Document
from ctxstream.formats.pdf.hyphens import Hyphens
from ctxstream.formats.pdf.pages import pages_of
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
    unread = UnreadPages()
    with closing(Document(file.data, file.note_progress)) as document:
        bookmarks = bookmarks_by_page(document.handle, file.note_progress)
        for number, page in enumerate(pages_of(document, bookmarks), 1):
            file.note_progress()
            unread.note(number, page.condition, has_text=any(page.texts) or bool(page.notes))
            yield Place(page=number)
            texts = hyphens.mended(number, page.texts)
            for heading, text in zip(page.headings, texts, strict=True):
                if heading:
                    yield heading
                yield text
            yield from page.notes
        unread.report(file, was_repaired=document.was_repaired)
