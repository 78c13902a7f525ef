"""The rows of an XLSX, XLSB or XLS workbook, as calamine reads them."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from olefile import OleFileIO
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from ctxstream.errors import BadContent
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.refusals import damaged, encrypted
from ctxstream.formats.sheets.amending import amended
from ctxstream.formats.sheets.table import NumberedRow, Sheet
from ctxstream.formats.sheets.values import TEXT_BY_TYPE

_RECORD_HEAD = struct.Struct("<HH")
"""Of a record in an XLS file: its type, and the size of its data."""
_FILE_PASS = 0x2F
"""The type of the record after which all are encrypted. It is the second or third."""


class UnreadableSheet(BadContent):
    """The workbook's other sheets may still be readable."""


def excel_sheets(file: WholeFile) -> Iterator[Sheet]:
    row_numbers: dict[str, Sequence[int]] = {}
    with _panics_as_errors():
        if file.spec.format == "xls":
            _refuse_locked(file.data)
            workbook = CalamineWorkbook.from_filelike(file.data)
        else:
            with amended(file) as (data, row_numbers):
                workbook = CalamineWorkbook.from_filelike(data)
    with workbook:
        for sheet in workbook.sheets_metadata:
            if sheet.typ not in (SheetTypeEnum.ChartSheet, SheetTypeEnum.Vba):
                yield Sheet(sheet.name, _rows(workbook, sheet.name, row_numbers.get(sheet.name)))


def _refuse_locked(data: IO[bytes]) -> None:
    """calamine tells a locked XLS file from a damaged one only if it is given a path."""
    container = OleFileIO(data)
    records = container.openstream("Workbook" if container.exists("Workbook") else "Book")
    for _ in range(3):
        kind, size_bytes = _RECORD_HEAD.unpack(records.read(_RECORD_HEAD.size))
        if kind == _FILE_PASS:
            raise encrypted(
                "Excel 97 workbook",
                "Open it with its password, and save a copy that has none. If it asks for no "
                "password, turn off Protect Workbook or save it as .xlsx.",
            )
        records.read(size_bytes)
    data.seek(0)


def _rows(
    workbook: CalamineWorkbook, name: str, numbers: Sequence[int] | None
) -> Iterator[NumberedRow]:
    try:
        with _panics_as_errors():
            sheet = workbook.get_sheet_by_name(name)
            empty = [""] * sheet.width
            # The rows start at the sheet's first, but the columns at the first that is used.
            for index, row in enumerate(sheet.iter_rows()):
                if row != empty:
                    cells = [TEXT_BY_TYPE[type(value)](value) for value in row]
                    yield numbers[index] if numbers else index + 1, cells
    except CalamineError as error:
        if str(error).startswith("Cell limit exceeded"):
            raise UnreadableSheet(
                "bad_document",
                f'The cells of the sheet "{name}" span too large an area. Look for stray ones far '
                "from the rest (Ctrl+End goes to the last), or save the sheet as CSV.",
            ) from None
        refusal = damaged("sheet", f"{name}: {error}")
        raise UnreadableSheet(refusal.code, refusal.message) from None


@contextmanager
def _panics_as_errors() -> Iterator[None]:
    """A panic in Rust arrives as a `BaseException`, of a class that cannot be imported."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        raise CalamineError(str(error)) from None
