"""Writes a table as the CSV reader does: a row on a line, each cell after its column's name."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from typing import NamedTuple

from ctxstream.formats.csv.header import Header
from ctxstream.formats.csv.labels import RowLabeller
from ctxstream.formats.office.paragraphs import Paragraph

_LONG_CELL_CHARS = 300
_SAMPLE_ROWS = 8
_MAX_HEADER_ROWS = 3
_MAX_NAMED_COLUMNS = 256
_NUMBER = re.compile(r"\W{0,2}\d[\d\s.,:/-]*\W{0,2}")


class Cell:
    def __init__(self, column: int, span: int, paragraphs: Iterable[Paragraph]) -> None:
        self.columns = range(
            min(column, _MAX_NAMED_COLUMNS), min(column + span, _MAX_NAMED_COLUMNS)
        )
        self.paragraphs = list(paragraphs)
        own = [p for p in self.paragraphs if p.kind in ("text", "row")]
        self.text = " ".join(" ".join(p.text for p in own).split())
        self.is_bold = all(p.is_bold for p in own)
        self.is_layout = any(p.kind == "row" for p in own) or (
            len(own) > 1 and (len(self.text) > _LONG_CELL_CHARS or own[0].level is not None)
        )
        """Whether it holds a table or a stretch of the document, and so does not fit on a line."""


class Row(NamedTuple):
    cells: list[Cell]
    """A merged cell is here once, where it starts."""
    is_header: bool = False
    """Whether the file marks or styles it as one."""

    @property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.text]


def table(rows: Iterable[Row]) -> Iterator[Paragraph]:
    rows = (row for row in rows if any(cell.paragraphs for cell in row.cells))
    sample = list(islice(rows, _SAMPLE_ROWS))
    titles = list(takewhile(lambda row: len(row.cells) == 1, sample))
    header = _header(sample[len(titles) :])
    for row in titles + header:
        yield from _row(row, RowLabeller(None))
    labeller = _labeller(header)
    for row in chain(sample[len(titles) + len(header) :], rows):
        yield from _row(row, labeller)


def _header(rows: list[Row]) -> list[Row]:
    """A plain first row is no header: forms and layouts are tables too."""
    if len(rows) < 2 or any(cell.is_layout for cell in rows[0].cells):
        return []
    marked = list(takewhile(lambda row: row.is_header, rows))
    bold = list(takewhile(lambda row: all(cell.is_bold for cell in row.filled), rows))
    for header in (marked, bold):
        if header and len(header) < len(rows):
            has_groups = any(len(cell.columns) > 1 for cell in header[0].cells)
            return header[: _MAX_HEADER_ROWS if has_groups or header is marked else 1]
    return rows[:1] if marked or _heads_numbers(rows[0], rows[1:]) else []


def _heads_numbers(first: Row, below: list[Row]) -> bool:
    """Whether `first` has no numbers, and has a name above a column of numbers."""
    if len(below) < 2 or _number_columns(first):
        return False
    named = {cell.columns.start for cell in first.filled}
    return bool(named.intersection(*map(_number_columns, below)))


def _number_columns(row: Row) -> set[int]:
    return {cell.columns.start for cell in row.cells if _NUMBER.fullmatch(cell.text)}


def _labeller(header: list[Row]) -> RowLabeller:
    """A name that spans columns is a part of each one's name, as in `Sales Q1`."""
    cells = [cell for row in header for cell in row.filled]
    names = [""] * max((cell.columns.stop for cell in cells), default=0)
    for cell in cells:
        for column in cell.columns:
            names[column] += " " + cell.text.removesuffix(":")
    labeller = RowLabeller(Header(0, []))
    labeller.text(names)
    return labeller


def _row(row: Row, labeller: RowLabeller) -> Iterator[Paragraph]:
    if len(row.cells) == 1:  # it spans the table, so it belongs to no column
        yield from row.cells[0].paragraphs
    elif any(cell.is_layout for cell in row.cells):
        for cell in row.cells:
            yield from _stretch(cell, labeller)
    else:
        texts: list[str] = []
        for cell in row.filled:
            texts += [""] * (cell.columns.start - len(texts)) + [cell.text]
        yield from [Paragraph(labeller.text(texts), "row")] if texts else ()
        yield from (p for cell in row.cells for p in cell.paragraphs if p.kind != "text")


def _stretch(cell: Cell, labeller: RowLabeller) -> Iterator[Paragraph]:
    """A cell's paragraphs as they are, with the column's name before the first."""
    for first in cell.paragraphs[:1]:
        yield first._replace(text=labeller.text([""] * cell.columns.start + [first.text]))
    yield from cell.paragraphs[1:]
