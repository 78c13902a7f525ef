"""Finds the row that names a table's columns, in CSV and spreadsheets alike."""

import re
from bisect import bisect_left
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from ctxstream.formats.csv.rows import Cells

_NUMBER = re.compile(r"[-+]?\d[\d.,:/-]*(?:[ T]\d\d?:\d[\d:.]*)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DIGIT = re.compile(r"\d")
_PLAIN_NAME = re.compile(r"[^\s\d:]+(?:\s+[^\s\d:]+){0,2}")
_MAX_TITLE_ROWS = 20
_COMPARED_ROWS = 50
_FEWEST_CATEGORY_VALUES = 6


class Header(NamedTuple):
    row: int
    """Its index among all rows, empty ones included."""
    upper_names: Cells
    """The first row of a header of two. It names the columns that the second leaves empty."""


class _Row(NamedTuple):
    number: int
    cells: Cells
    """Stripped, and only those in the table's own columns."""


def find_header(table: list[Cells]) -> Header | None:
    """Judges by a table's first rows. None if they are all data."""
    rows = _filled_rows(table)
    if not rows:
        return None
    widths = Counter(width_of(row.cells) for row in rows)
    usual = max(widths, key=lambda width: (width > 1, widths[width], width))
    step = 2 if all(b.number > a.number + 1 for a, b in pairwise(rows)) else 1
    place = _names_over_numbers(rows, usual) or _first_full_row(rows, usual, step)
    if place is None:
        return Header(rows[0].number, [])
    if _follows_names(rows, place, usual, step) and _has_header_with_gaps_above(rows, place):
        place -= 1
    elif place + 1 < len(rows) and _are_both_data(rows[place].cells, rows[place + 1].cells):
        return None
    has_upper = _follows_names(rows, place, usual, step) and _completes(
        rows[place - 1], rows[place]
    )
    return Header(rows[place].number, table[rows[place - 1].number] if has_upper else [])


def width_of(cells: Cells) -> int:
    """The number of cells up to the last one that is not blank."""
    return max((index for index, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _filled_rows(table: list[Cells]) -> list[_Row]:
    """Without empty columns, and without those left of the table that hold only titles."""
    used = [[index for index, cell in enumerate(cells) if cell.strip()] for cells in table]
    margin = min((indexes[0] for indexes in used if len(indexes) > 1), default=0)
    columns = sorted({index for indexes in used for index in indexes if index >= margin})
    rows = (
        _Row(
            number, [cells[index].strip() for index in columns[: bisect_left(columns, len(cells))]]
        )
        for number, cells in enumerate(table)
    )
    return [row for row in rows if any(row.cells)]


def _names_over_numbers(rows: list[_Row], usual: int) -> int | None:
    """The first row with no gap, if it names the first numbers. Notes above may be of any width."""
    top = enumerate(rows[: min(_MAX_TITLE_ROWS, len(rows) - 1)])
    place = next((place for place, row in top if _count(row.cells) >= usual), None)
    if not place or not _heads_numbers(rows[place].cells, rows[place + 1].cells):
        return None
    columns = _number_columns(rows[place + 1].cells)
    if any(_number_columns(row.cells) >= columns for row in rows[:place]):
        return None
    return place if _oddness(rows, place) > 0 else None


def _first_full_row(rows: list[_Row], usual: int, step: int) -> int | None:
    """The first row that is about as full as the rest. Titles and notes above it are shorter."""
    for place, (number, cells) in enumerate(rows[:_MAX_TITLE_ROWS]):
        below = [row.cells for row in rows[place + 1 : place + 3]]
        stands_apart = bool(below) and step == 1 and rows[place + 1].number > number + 1
        count = _count(cells)
        if (stands_apart or count < usual) and len(below) == 2 and _heads_numbers(*below):
            continue
        lacks_one_name = count >= max(usual - 1, 3) and not stands_apart
        if lacks_one_name or (width_of(cells) >= usual and count * 2 >= usual):
            return place
    return None


def _follows_names(rows: list[_Row], place: int, usual: int, step: int) -> bool:
    """Whether the row directly above could name some columns. A title fills one cell."""
    if place == 0 or rows[place].number > rows[place - 1].number + step:
        return False
    cells = rows[place - 1].cells
    return (
        len(cells) >= usual
        and (_count(cells) > 1 or width_of(cells) >= usual)
        and all(_YEAR.fullmatch(cells[index]) for index in _number_columns(cells))
        and not any(cell.endswith(":") for cell in cells)
    )


def _has_header_with_gaps_above(rows: list[_Row], place: int) -> bool:
    """Whether the first full row is data, which makes the row above it the header."""
    if oddness := _oddness(rows, place):
        return oddness < 0
    is_in_list_of_notes = any(
        row.number == rows[place - 1].number - 1 and _count(row.cells) > 1 for row in rows[:place]
    )
    names = filter(None, rows[place - 1].cells)
    return not is_in_list_of_notes and all(map(_PLAIN_NAME.fullmatch, names))


def _oddness(rows: list[_Row], place: int) -> int:
    """How many more of a row's cells are unlike the values below them than are like them."""
    below = [row.cells for row in rows[place + 1 : place + 1 + _COMPARED_ROWS]]
    oddness = 0
    for index, cell in enumerate(rows[place].cells):
        values = [row[index] for row in below if index < len(row) and row[index]]
        if not (cell and values) or _YEAR.fullmatch(cell):
            continue
        kinds = set(map(_kind, values))
        are_categories = len(values) >= max(_FEWEST_CATEGORY_VALUES, len(set(values)) * 2)
        if cell in values or (_kind(cell) in kinds and _DIGIT.search(cell)):
            oddness -= 1
        elif are_categories or _kind(cell) not in kinds:
            oddness += 1
    return oddness


def _kind(cell: str) -> str:
    if _DIGIT.search(cell):
        return "number" if _NUMBER.fullmatch(cell) else "code"
    return "address" if "@" in cell else "capitalized" if cell[0].isupper() else "words"


def _completes(upper: _Row, lower: _Row) -> bool:
    """Whether `upper` has a name over each gap in `lower`, as cells merged downwards leave them."""
    gaps = [above for above, own in zip(upper.cells, lower.cells, strict=False) if not own]
    return bool(gaps) and all(gaps)


def _count(cells: Cells) -> int:
    return len(cells) - cells.count("")


def _number_columns(cells: Cells) -> set[int]:
    return {index for index, cell in enumerate(cells) if _NUMBER.fullmatch(cell)}


def _heads_numbers(first: Cells, second: Cells) -> bool:
    """Whether `first` has no numbers, and has a label above each number of `second`."""
    columns = _number_columns(second)
    names = [cell for index, cell in enumerate(first) if index in columns]
    return bool(names) and all(names) and not _number_columns(first)


def _are_both_data(first: Cells, second: Cells) -> bool:
    """Whether both rows have numbers in the same columns, other than years, which can be labels."""
    columns = _number_columns(first)
    return columns == _number_columns(second) and any(
        not _YEAR.fullmatch(first[index]) for index in columns
    )
