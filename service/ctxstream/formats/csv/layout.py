"""Infers a table's separator and header row from its first lines."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile

from ctxstream.formats.csv.rows import Cells, Row, may_lack_quoting, read_rows

SAMPLE_BYTES = 16 * 1024

_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'"?sep=([^\w\s"]|\t)"?\s*')
_COMMENT = re.compile(r"#(?:[#\s]|$)")
_NUMBER = re.compile(r"[-+]?\d[\d.,:/-]*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_MAX_TITLE_ROWS = 20


@dataclass(frozen=True, slots=True)
class Layout:
    separator: str
    header_row: int | None
    """The header's index among all rows, empty ones included. None if there is no header."""
    has_row_names: bool = False
    """As R writes a table: the header is one cell short, and names all columns but the first."""


def find_layout(lines: list[str]) -> Layout:
    declared = _DECLARED.fullmatch(lines[0]) if lines else None
    tables = {
        separator: _without_preamble(list(_rows(lines, separator)))
        for separator in (declared[1] if declared else _SEPARATORS)
    }
    if declared:
        tables[declared[1]][0] = Row([], [])
    separator = max(tables, key=lambda separator: _regularity(tables[separator]))
    if not declared and _is_one_column([row.cells for row in tables[separator]]):
        separator = "\t"
    rows = tables[separator]
    header_row = _header_row([row.cells for row in rows])
    return Layout(
        separator, header_row, header_row is not None and _has_row_names(rows[header_row:])
    )


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    for row in read_rows(lines, separator):
        is_text = row.quoting == "stray" and may_lack_quoting(separator)
        yield from row.unquoted(separator) if is_text else [row]


def _without_preamble(rows: list[Row]) -> list[Row]:
    """Blank out the comment rows above a table, except the last, which may be the header."""
    top = takewhile(lambda row: not row.cells or _COMMENT.match(row.cells[0]), rows)
    comments = [index for index, row in enumerate(top) if row.cells]
    last = comments[-1] if comments and len(rows) > comments[-1] + 1 else 0
    return [Row([], []) if index < last else row for index, row in enumerate(rows)]


def _regularity(rows: list[Row]) -> tuple[int, int]:
    """Score a separator: the most lines in rows of one width above 1, and then that width.

    Counting rows would favour a wrong separator, which makes a row of each line of a long cell.
    """
    lines: Counter[int] = Counter()
    cut_off = 0
    for row in rows:
        if row.quoting == "open":  # the sample ends inside this row, so its width is not known
            cut_off = len(row.lines)
        elif len(row.cells) > 1:
            lines[len(row.cells)] += len(row.lines)
    return max(((count + cut_off, width) for width, count in lines.items()), default=(0, 1))


def _is_one_column(table: list[Cells]) -> bool:
    widths = [len(cells) for cells in table if cells]
    return widths.count(1) * 2 > len(widths) and widths[-1] == 1


def _header_row(table: list[Cells]) -> int | None:
    """The first row that is about as full as the rest. Titles and notes above it are shorter."""
    filled = [(index, cells) for index, cells in enumerate(table) if _width(cells)]
    if not filled:
        return None
    widths = Counter(_width(cells) for _, cells in filled)
    usual = max(widths, key=lambda width: (width > 1, widths[width], width))
    is_double_spaced = all(later[0] > earlier[0] + 1 for earlier, later in pairwise(filled))
    for place, (index, cells) in enumerate(filled[:_MAX_TITLE_ROWS]):
        below = [cells for _, cells in filled[place + 1 : place + 3]]
        stands_apart = bool(below) and filled[place + 1][0] > index + 1 and not is_double_spaced
        count = sum(1 for cell in cells if cell.strip())
        if (stands_apart or count < usual) and len(below) == 2 and _heads_numbers(*below):
            continue
        lacks_one_name = count >= max(usual - 1, 3) and not stands_apart
        if lacks_one_name or (_width(cells) >= usual and count * 2 >= usual):
            return None if below and _are_both_data(cells, below[0]) else index
    return filled[0][0]


def _has_row_names(rows: list[Row]) -> bool:
    header = rows[0].cells
    below = [row.cells for row in rows[1:] if row.cells and row.quoting != "open"]
    widths = {len(cells) for cells in below} | set(map(_width, below))
    return len(below) > 1 and widths == {len(header) + 1} and _width(header) == len(header)


def _width(cells: Cells) -> int:
    """The number of cells up to the last one that is not blank."""
    return max((index for index, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _number_columns(cells: Cells) -> set[int]:
    return {index for index, cell in enumerate(cells) if _NUMBER.fullmatch(cell.strip())}


def _heads_numbers(first: Cells, second: Cells) -> bool:
    """Whether `first` has no numbers, and has a label above each number of `second`."""
    columns = _number_columns(second)
    names = [cell for index, cell in enumerate(first) if index in columns]
    return bool(names) and all(names) and not _number_columns(first)


def _are_both_data(first: Cells, second: Cells) -> bool:
    """Whether both rows have numbers in the same columns, other than years, which can be labels."""
    columns = _number_columns(first)
    return columns == _number_columns(second) and any(
        not _YEAR.fullmatch(first[index].strip()) for index in columns
    )
