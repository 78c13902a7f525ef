"""Accounts for the pages whose text is missing: scans, and those that are damaged."""

from collections.abc import Iterator
from typing import Literal

from pypdfium2 import raw as pdfium

from ctxstream.errors import BadContent
from ctxstream.formats.pdf.document import Handle
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.refusals import damaged

Condition = Literal["sound", "picture", "damaged"]

_MIN_OUTLINES = 50
"""A page with this many shapes and no text may have its letters drawn as shapes."""


class UnreadPages:
    def __init__(self) -> None:
        self._has_any_text = False
        self._scanned: list[range] = []
        self._damaged: list[range] = []

    def note(self, number: int, condition: Condition, *, has_text: bool) -> None:
        self._has_any_text |= has_text
        if condition != "sound":
            _add(self._scanned if condition == "picture" else self._damaged, number)

    def report(self, file: WholeFile, was_repaired: bool) -> None:
        """Raise if no page had text. Otherwise name each run of unread pages as skipped."""
        if not self._has_any_text:
            if self._damaged or (was_repaired and not self._scanned):
                raise damaged("PDF", "its pages cannot be read")
            raise BadContent(
                "no_text",
                "This PDF has no text. If it is a scan, run OCR on it, for example `ocrmypdf in.pdf"
                " out.pdf`, and send the result.",
            )
        scan = BadContent(
            "no_text",
            "There is a picture here and no text. If it is a scan, run OCR on the file, for example"
            " `ocrmypdf --skip-text in.pdf out.pdf`, and send the result.",
        )
        damage = damaged("part of the PDF", "text may be missing")
        runs = [(run, scan) for run in self._scanned] + [(run, damage) for run in self._damaged]
        for run, error in sorted(runs, key=lambda each: each[0].start):
            file.skip(f"pages {run[0]}-{run[-1]}" if len(run) > 1 else f"page {run[0]}", error)


def _add(runs: list[range], number: int) -> None:
    start = runs.pop().start if runs and runs[-1].stop == number else number
    runs.append(range(start, number + 1))


def is_picture(page: Handle) -> bool:
    shapes = 0
    for index in range(pdfium.FPDFPage_CountObjects(page)):
        for kind in _kinds_in(pdfium.FPDFPage_GetObject(page, index)):
            shapes += kind == pdfium.FPDF_PAGEOBJ_PATH
            if kind == pdfium.FPDF_PAGEOBJ_IMAGE or shapes == _MIN_OUTLINES:
                return True
    return False


def _kinds_in(drawn: Handle) -> Iterator[int]:
    """PDFium bounds the nesting of the groups that it calls forms."""
    yield (kind := pdfium.FPDFPageObj_GetType(drawn))
    if kind == pdfium.FPDF_PAGEOBJ_FORM:
        for index in range(pdfium.FPDFFormObj_CountObjects(drawn)):
            yield from _kinds_in(pdfium.FPDFFormObj_GetObject(drawn, index))
