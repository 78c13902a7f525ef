"""How is a table laid out? Its first rows tell the separator and where the column names are."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile

from ctxstream.formats.csv.rows import Cells, Record, may_lack_quoting, read_records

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
    """Counted from 0, with empty rows."""
    has_row_names: bool = False
    """As R writes a table: the header is one cell short, and names all columns but the first."""


def find_layout(lines: list[str]) -> Layout:
    declared = _DECLARED.fullmatch(lines[0]) if lines else None
    tables = {
        separator: _without_preamble(list(_records(lines, separator)))
        for separator in (declared[1] if declared else _SEPARATORS)
    }
    if declared:
        tables[declared[1]][0] = Record([], [])
    separator = max(tables, key=lambda separator: _regularity(tables[separator]))
    if not declared and _is_one_column([record.cells for record in tables[separator]]):
        separator = "\t"
    records = tables[separator]
    header_row = _header_row([record.cells for record in records])
    return Layout(
        separator, header_row, header_row is not None and _names_rows(records[header_row:])
    )


def _records(lines: list[str], separator: str) -> Iterator[Record]:
    for record in read_records(lines, separator):
        is_text = record.quoting == "stray" and may_lack_quoting(separator)
        yield from record.unquoted(separator) if is_text else [record]


def _without_preamble(records: list[Record]) -> list[Record]:
    """Empties the comments above a table, but for the last: it may hold the column names."""
    top = takewhile(lambda record: not record.cells or _COMMENT.match(record.cells[0]), records)
    comments = [index for index, record in enumerate(top) if record.cells]
    last = comments[-1] if comments and len(records) > comments[-1] + 1 else 0
    return [Record([], []) if index < last else record for index, record in enumerate(records)]


def _regularity(records: list[Record]) -> tuple[int, int]:
    """How many lines are in rows that agree on a width above one, and that width.

    Counting rows would favour a wrong separator, which makes a row of each line of a long cell.
    """
    lines: Counter[int] = Counter()
    cut_off = 0
    for record in records:
        if record.quoting == "open":  # the sample ends in it, so its width is not known
            cut_off = len(record.lines)
        elif len(record.cells) > 1:
            lines[len(record.cells)] += len(record.lines)
    return max(((count + cut_off, width) for width, count in lines.items()), default=(0, 1))


def _is_one_column(rows: list[Cells]) -> bool:
    widths = [len(row) for row in rows if row]
    return widths.count(1) * 2 > len(widths) and widths[-1] == 1


def _header_row(rows: list[Cells]) -> int | None:
    """The first row that is about as full as the rest. Titles and notes above it are shorter."""
    filled = [(index, row) for index, row in enumerate(rows) if _width(row)]
    if not filled:
        return None
    widths = Counter(_width(row) for _, row in filled)
    usual = max(widths, key=lambda width: (width > 1, widths[width], width))
    is_double_spaced = all(later[0] > earlier[0] + 1 for earlier, later in pairwise(filled))
    for place, (index, row) in enumerate(filled[:_MAX_TITLE_ROWS]):
        below = [row for _, row in filled[place + 1 : place + 3]]
        stands_apart = bool(below) and filled[place + 1][0] > index + 1 and not is_double_spaced
        cells = sum(1 for cell in row if cell.strip())
        if (stands_apart or cells < usual) and len(below) == 2 and _heads_numbers(*below):
            continue
        lacks_one_name = cells >= max(usual - 1, 3) and not stands_apart
        if lacks_one_name or (_width(row) >= usual and cells * 2 >= usual):
            return None if below and _are_both_data(row, below[0]) else index
    return filled[0][0]


def _names_rows(records: list[Record]) -> bool:
    header = records[0].cells
    below = [record.cells for record in records[1:] if record.cells and record.quoting != "open"]
    widths = {len(row) for row in below} | set(map(_width, below))
    return len(below) > 1 and widths == {len(header) + 1} and _width(header) == len(header)


def _width(row: Cells) -> int:
    return max((index for index, cell in enumerate(row, 1) if cell.strip()), default=0)


def _number_columns(row: Cells) -> set[int]:
    return {index for index, cell in enumerate(row) if _NUMBER.fullmatch(cell.strip())}


def _heads_numbers(first: Cells, second: Cells) -> bool:
    columns = _number_columns(second)
    names = [cell for index, cell in enumerate(first) if index in columns]
    return bool(names) and all(names) and not _number_columns(first)


def _are_both_data(first: Cells, second: Cells) -> bool:
    """They have numbers in the same columns. Years do not count, since they can be names."""
    columns = _number_columns(first)
    return columns == _number_columns(second) and any(
        not _YEAR.fullmatch(first[index].strip()) for index in columns
    )
