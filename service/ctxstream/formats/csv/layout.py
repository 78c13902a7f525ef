"""Infers a table's separator and header row from its first lines."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from ctxstream.formats.csv.header import Header, find_header, width_of
from ctxstream.formats.csv.rows import Cells, Row, may_lack_quoting, read_rows

SAMPLE_BYTES = 16 * 1024

_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'"?sep=([^\w\s"]|\t)"?\s*')
_COMMENT = re.compile(r"#(?:[#\s]|$)")


@dataclass(frozen=True, slots=True)
class Layout:
    separator: str
    header: Header | None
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
    header = find_header([row.cells for row in rows])
    return Layout(separator, header, header is not None and _has_row_names(rows[header.row :]))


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


def _has_row_names(rows: list[Row]) -> bool:
    header = rows[0].cells
    below = [row.cells for row in rows[1:] if row.cells and row.quoting != "open"]
    widths = {len(cells) for cells in below} | set(map(width_of, below))
    return len(below) > 1 and widths == {len(header) + 1} and width_of(header) == len(header)
