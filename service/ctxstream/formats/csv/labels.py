"""Writes a table's rows as `column: value` pairs, for CSV and spreadsheets alike."""

from itertools import compress, zip_longest
from operator import add

from ctxstream.formats.csv.header import Header
from ctxstream.formats.csv.rows import Cells
from ctxstream.formats.titles import shortened

_MAX_LABEL_CHARS = 64


class RowLabeller:
    """Takes each row in order. Down to the header, that includes the empty ones."""

    def __init__(self, header: Header | None, has_row_names: bool = False) -> None:
        self._header = header
        self._has_row_names = has_row_names
        self._rows_read = 0
        self._labels: list[str] = []

    @property
    def awaits_header(self) -> bool:
        return self._header is not None

    def text(self, cells: Cells) -> str:
        cells = list(map(str.strip, cells))
        pairs = list(compress(map(add, self._labels, cells), cells))  # without the empty cells
        if len(cells) > len(self._labels):
            pairs += filter(None, cells[len(self._labels) :])
        if self._header:
            if self._rows_read == self._header.row:
                names = zip_longest(cells, self._header.upper_names, fillvalue="")
                self._labels = [""] * self._has_row_names
                self._labels += (label_of(own or upper) for own, upper in names)
                self._header = None
            self._rows_read += 1
        return "; ".join(pairs)


def label_of(name: str) -> str:
    """What stands before each value of the column with this name."""
    name = shortened(" ".join(name.split()), _MAX_LABEL_CHARS)
    return name and name + ": "
