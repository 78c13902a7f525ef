"""How is a table laid out? Its first rows tell the separator and where the column names are."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

SAMPLE_BYTES = 16 * 1024

_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'"?sep=([^\w\s"]|\t)"?\s*')
_COMMENT = re.compile(r"#(?:[#\s]|$)")
_NUMBER = re.compile(r"[-+]?\d[\d.,:/-]*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_MAX_TITLE_ROWS = 20

Row = list[str]


@dataclass(frozen=True, slots=True)
class Layout:
    separator: str
    header_row: int | None
    """Counted from 0, with empty rows."""


def read_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_layout(lines: list[str]) -> Layout:
    declared = _DECLARED.fullmatch(lines[0]) if lines else None
    tables = {
        separator: _without_preamble(list(read_rows(lines, separator)))
        for separator in (declared[1] if declared else _SEPARATORS)
    }
    if declared:
        tables[declared[1]][0] = []
    separator = max(tables, key=lambda separator: _regularity(tables[separator]))
    if not declared and _is_one_column(tables[separator]):
        return Layout("\t", _header_row(tables["\t"]))
    return Layout(separator, _header_row(tables[separator]))


def _without_preamble(rows: list[Row]) -> list[Row]:
    """Empties the comments above a table, but for the last: it may hold the column names."""
    top = takewhile(lambda row: not row or _COMMENT.match(row[0]), rows)
    comments = [index for index, row in enumerate(top) if row]
    last = comments[-1] if comments and len(rows) > comments[-1] + 1 else 0
    return [[] if index < last else row for index, row in enumerate(rows)]


def _regularity(rows: list[Row]) -> tuple[int, int]:
    """How many rows agree on a width above one, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _is_one_column(rows: list[Row]) -> bool:
    widths = [len(row) for row in rows if row]
    return widths.count(1) * 2 > len(widths) and widths[-1] == 1


def _header_row(rows: list[Row]) -> int | None:
    """The first row that is about as full as the rest. Titles and notes above it are shorter."""
    filled = [(index, row) for index, row in enumerate(rows) if _width(row)]
    if not filled:
        return None
    widths = Counter(_width(row) for _, row in filled)
    usual = max(widths, key=lambda width: (width > 1, widths[width], width))
    for place, (index, row) in enumerate(filled[:_MAX_TITLE_ROWS]):
        below = [row for _, row in filled[place + 1 : place + 3]]
        stands_apart = bool(below) and filled[place + 1][0] > index + 1
        cells = sum(1 for cell in row if cell.strip())
        if (stands_apart or cells < usual) and len(below) == 2 and _heads_numbers(*below):
            continue
        lacks_one_name = cells >= max(usual - 1, 3) and not stands_apart
        if lacks_one_name or (_width(row) >= usual and cells * 2 >= usual):
            return None if below and _are_both_data(row, below[0]) else index
    return filled[0][0]


def _width(row: Row) -> int:
    return max((index for index, cell in enumerate(row, 1) if cell.strip()), default=0)


def _number_columns(row: Row) -> set[int]:
    return {index for index, cell in enumerate(row) if _NUMBER.fullmatch(cell.strip())}


def _heads_numbers(first: Row, second: Row) -> bool:
    columns = _number_columns(second)
    names = [cell for index, cell in enumerate(first) if index in columns]
    return bool(names) and all(names) and not _number_columns(first)


def _are_both_data(first: Row, second: Row) -> bool:
    """They have numbers in the same columns. Years do not count, since they can be names."""
    columns = _number_columns(first)
    return columns == _number_columns(second) and any(
        not _YEAR.fullmatch(first[index].strip()) for index in columns
    )
