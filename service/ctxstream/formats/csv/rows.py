"""Splits lines into rows of cells, and finds rows whose quotes are wrong.

A quoted cell may hold line breaks, so one stray quote can merge many rows into one.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal

# The csv module limits a field to 128 KiB, for the whole process. `CsvParser` limits rows instead.
csv.field_size_limit(2**31 - 1)

Cells = list[str]
Quoting = Literal["sound", "open", "stray"]
"""`open`: a quote is never closed. `stray`: it is closed on a later line, in mid-cell."""


@dataclass(slots=True)
class Row:
    cells: Cells
    lines: list[str]
    quoting: Quoting = "sound"

    def unquoted(self, separator: str) -> list["Row"]:
        """Read this row's lines again, a row to a line, with quotes as ordinary characters."""
        return [
            Row(text.split(separator) if (text := line.rstrip("\r\n")) else [], [line])
            for line in self.lines
        ]


def read_rows(lines: list[str], separator: str) -> Iterator[Row]:
    # An extra line makes an empty row of its own, unless a quote is open and swallows it.
    rows = csv.reader(chain(lines, ["\n"]), delimiter=separator, skipinitialspace=True)
    used = 0
    for cells in rows:
        own, used = lines[used : rows.line_num], rows.line_num
        if used > len(lines):
            yield from [Row(cells, own, "open")] if own else ()
        else:
            is_sound = len(own) == 1 or _is_well_quoted(own, separator)
            yield Row(cells, own, "sound" if is_sound else "stray")


def may_lack_quoting(separator: str) -> bool:
    """Many programs write TSV without quoting, so a quote in it may be ordinary text."""
    return separator == "\t"


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    unpadded = (_padding(separator).sub("", line) if '" ' in line else line for line in lines)
    try:
        next(csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _padding(separator: str) -> re.Pattern[str]:
    return re.compile(rf'(?<=") ++(?={re.escape(separator)}|\r|$)')
