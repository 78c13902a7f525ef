"""Reads a PDF page by page."""

from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium

from ctxstream.errors import BadContent
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.refusals import encrypted
from ctxstream.formats.sections import Block, Place, passages_of
from ctxstream.model.passage import Passage


def read(file: WholeFile) -> Iterator[Passage]:
    return passages_of(_blocks(file))


def _blocks(file: WholeFile) -> Iterator[Block]:
    try:
        document = pdfium.PdfDocument(file.data)
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise encrypted("PDF", "Save a copy without the password, and send that.") from error
        raise
    has_text = False
    with closing(document):
        for index in range(len(document)):
            file.note_progress()
            with closing(document[index]) as page:
                text = page.get_textpage().get_text_range()
            has_text = has_text or bool(text.strip())
            yield Place(page=index + 1)
            yield text.replace("\r\n", "\n").replace("\ufffe", "")
    if not has_text:
        raise BadContent("no_text", "This PDF has no text. Run OCR on it, such as ocrmypdf.")
