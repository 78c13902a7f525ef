"""Lines to cells. A quoted cell may hold line breaks, so a stray quote can swallow whole rows."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple

# The module's own limit is 128 KiB and can only be set for the process. The parser limits rows.
csv.field_size_limit(2**31 - 1)

Cells = list[str]
Quoting = Literal["sound", "open", "stray"]
"""`open` reaches the end of the lines. `stray` ends on a later line, in the middle of a cell."""


class Record(NamedTuple):
    cells: Cells
    lines: list[str]
    quoting: Quoting = "sound"

    def unquoted(self, separator: str) -> list["Record"]:
        """Each line as a row, in which a quote is a character like any other."""
        return [
            Record(text.split(separator) if (text := line.rstrip("\r\n")) else [], [line])
            for line in self.lines
        ]


def read_records(lines: list[str], separator: str) -> Iterator[Record]:
    # An extra line makes an empty row of its own, unless a quote is open and swallows it.
    rows = csv.reader(chain(lines, ["\n"]), delimiter=separator, skipinitialspace=True)
    used = 0
    for cells in rows:
        own, used = lines[used : rows.line_num], rows.line_num
        if used > len(lines):
            yield from [Record(cells, own, "open")] if own else ()
        else:
            is_sound = len(own) == 1 or _is_well_quoted(own, separator)
            yield Record(cells, own, "sound" if is_sound else "stray")


def may_lack_quoting(separator: str) -> bool:
    """Many programs write tab-separated cells as they are, since none holds a tab."""
    return separator == "\t"


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    padding = re.compile(rf'(?<=") ++(?={re.escape(separator)}|\r|$)')
    unpadded = (padding.sub("", line) for line in lines)
    try:
        next(csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True
