"""Reads a workbook sheet by sheet."""

from collections.abc import Iterator

from ctxstream.errors import CtxstreamError
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.sheets.excel import UnreadableSheet, excel_sheets
from ctxstream.formats.sheets.opendocument import opendocument_sheets
from ctxstream.formats.sheets.table import sheet_passages
from ctxstream.model.passage import Passage


def read(file: WholeFile) -> Iterator[Passage]:
    """A sheet that cannot be read is skipped, unless that leaves nothing."""
    sheets = opendocument_sheets(file) if file.spec.format == "ods" else excel_sheets(file)
    failures: list[tuple[str, CtxstreamError]] = []
    has_text = False
    for sheet in sheets:
        file.note_progress()
        try:
            for passage in sheet_passages(sheet):
                has_text = True
                yield passage
        except UnreadableSheet as error:
            failures.append((sheet.name, error))
    if failures and not has_text:
        raise failures[0][1]
    for name, failure in failures:
        file.skip(f"sheet {name}", failure)
