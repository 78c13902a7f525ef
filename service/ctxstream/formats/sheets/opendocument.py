"""The rows of an ODS spreadsheet, read from its XML as a stream.

calamine would not do: one stray cell far from the rest makes it refuse the whole file, and it
drops error values.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import groupby
from operator import itemgetter
from typing import IO

from lxml import etree
from lxml.etree import _Element as Element

from ctxstream.formats.csv.rows import Cells
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.refusals import encrypted
from ctxstream.formats.sheets.table import NumberedRow, Sheet
from ctxstream.formats.sheets.values import boolean_text, duration_text, moment_text, number_text

_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)
_SHEET, _ROW = _TABLE + "table", _TABLE + "table-row"
_CELLS = (_TABLE + "table-cell", _TABLE + "covered-table-cell")
_ROW_REPEATS, _CELL_REPEATS = _TABLE + "number-rows-repeated", _TABLE + "number-columns-repeated"
_VALUE_TYPE, _NUMBER, _FORMULA = _OFFICE + "value-type", _OFFICE + "value", _TABLE + "formula"
_PARAGRAPHS = (_TEXT + "p", _TEXT + "h")
_SPACES = (_TEXT + "s", _TEXT + "tab", _TEXT + "line-break")
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_TRUTHS = {"of:=TRUE()": "TRUE", "of:=FALSE()": "FALSE"}
"""LibreOffice saves the booleans of an Excel file as these formulas, with numbers as results."""
_MANIFEST = "META-INF/manifest.xml"

# The size of LibreOffice's largest sheets.
_MAX_ROWS = 2**24
_MAX_COLUMNS = 2**14


def opendocument_sheets(file: WholeFile) -> Iterator[Sheet]:
    """Each sheet's rows must be taken before the next sheet."""
    archive = file.open_zip()
    if _MANIFEST in archive.namelist() and b"encryption-data" in archive.read(_MANIFEST):
        raise encrypted("OpenDocument spreadsheet")
    with archive.open("content.xml") as content:
        for name, rows in groupby(_rows(content), itemgetter(0)):
            yield Sheet(name, map(itemgetter(1), rows))


def _rows(content: IO[bytes]) -> Iterator[tuple[str, NumberedRow]]:
    name, number, depth = "", 1, 0
    events = etree.iterparse(content, ("start", "end"), tag=(_SHEET, _ROW), resolve_entities=False)
    for event, element in events:
        if element.tag == _SHEET:
            depth += 1 if event == "start" else -1  # a drawing can hold a table
            if event == "start" and depth == 1:
                name, number = element.get(_TABLE + "name", ""), 1
        elif event == "end" and depth == 1:
            end = number + _repeats(element, _ROW_REPEATS)
            if cells := _cells(element):
                if end - 1 > _MAX_ROWS:
                    raise ValueError(f"{name} has more than {_MAX_ROWS} rows")
                for repeat in range(number, end):
                    yield name, (repeat, cells)
            number = end
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]


def _cells(row: Element) -> Cells:
    """Up to the last one that is not blank. The rest is often repeated to the sheet's edge."""
    cells: Cells = []
    end = 0
    for cell in row.iterchildren(*_CELLS):
        start, end = end, end + _repeats(cell, _CELL_REPEATS)
        if text := _value_text(cell).strip():
            if end > _MAX_COLUMNS:
                raise ValueError(f"a row has more than {_MAX_COLUMNS} columns")
            cells += [""] * (start - len(cells)) + [text] * (end - start)
    return cells


def _repeats(element: Element, attribute: str) -> int:
    count = element.get(attribute)
    return max(int(count), 1) if count else 1


def _value_text(cell: Element) -> str:
    kind = cell.get(_VALUE_TYPE)
    if kind and kind != "string":
        with suppress(ValueError, OverflowError):  # then it reads as it is shown
            return _typed_text(cell, kind)
    shown = " ".join([_paragraph_text(child) for child in cell if child.tag in _PARAGRAPHS])
    if kind:
        return shown or cell.get(_OFFICE + "string-value", "")
    return shown or cell.get(_FORMULA, "").removeprefix("of:")


def _typed_text(cell: Element, kind: str) -> str:
    if kind == "date":
        return moment_text(datetime.fromisoformat(cell.get(_OFFICE + "date-value", "")))
    if kind == "boolean":
        return boolean_text(cell.get(_OFFICE + "boolean-value") in ("true", "1"))
    if kind == "time" and (found := _DURATION.fullmatch(cell.get(_OFFICE + "time-value", ""))):
        days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[1:])
        duration = timedelta(days, seconds, minutes=minutes, hours=hours)
        return duration_text(-duration if found[1] else duration)
    return _TRUTHS.get(cell.get(_FORMULA, "")) or number_text(float(cell.get(_NUMBER, "")))


def _paragraph_text(element: Element) -> str:
    text = element.text or ""
    for child in element:
        text += (" " if child.tag in _SPACES else _paragraph_text(child)) + (child.tail or "")
    return text
