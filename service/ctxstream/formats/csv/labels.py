"""Writes a table's rows as `column: value` pairs, for CSV and spreadsheets alike."""

import re
from itertools import compress, zip_longest
from operator import add

from ctxstream.formats.csv.header import Header
from ctxstream.formats.csv.rows import Cells
from ctxstream.formats.text.tagged import TAG_CHARACTER
from ctxstream.formats.titles import shortened

_MAX_LABEL_CHARS = 64
_COLON_BEFORE_SPACE = re.compile(r":(?=[\0-\x20\x85\u2028\u2029])")
"""Control characters may become spaces later."""
_CELL_END = "\udcfe"
"""No cell has a lone surrogate."""


class RowLabeller:
    """Takes each row in order. Down to the header, that includes the empty ones."""

    def __init__(self, header: Header | None, has_row_names: bool = False) -> None:
        self._header = header
        self._has_row_names = has_row_names
        self._rows_read = 0
        self._labels: list[str] = []
        self._unnamed: list[int] = []

    @property
    def awaits_header(self) -> bool:
        return self._header is not None

    def text(self, cells: Cells) -> str:
        return self.tagged_text(cells).replace(TAG_CHARACTER, "")

    def tagged_text(self, cells: Cells) -> str:
        """With a tag before what would be taken for the end of a label, a cell or the row."""
        cells = list(map(str.strip, cells))
        labels = self._labels
        for index in self._unnamed:
            if index >= len(cells):
                break
            if ":" in cells[index]:
                cells[index] = _with_colons_tagged(cells[index])
        pairs = list(compress(map(add, labels, cells), cells))  # without the empty cells
        if len(cells) > len(labels):
            further = filter(None, cells[len(labels) :])
            has_colon = _COLON_BEFORE_SPACE.search("!".join(cells[len(labels) :]))
            pairs += map(_with_colons_tagged, further) if has_colon else further
        if self._header:
            self._count_row(self._header, cells)
        text = "; ".join(pairs)
        if text.count(";") < len(pairs) and "\n" not in text and "\r" not in text:
            return text
        text = _CELL_END.join(pairs)
        for mark in ";\n\r":
            text = text.replace(mark, TAG_CHARACTER + mark)
        return text.replace(_CELL_END, "; ")

    def _count_row(self, header: Header, cells: Cells) -> None:
        if self._rows_read == header.row:
            names = zip_longest(cells, header.upper_names, fillvalue="")
            labels = [""] * self._has_row_names + [label_of(own or upper) for own, upper in names]
            self._labels = [label and _with_colons_tagged(label[:-2]) + ": " for label in labels]
            self._unnamed = [index for index, label in enumerate(labels) if not label]
            self._header = None
        self._rows_read += 1


def _with_colons_tagged(text: str) -> str:
    return _COLON_BEFORE_SPACE.sub(TAG_CHARACTER + ":", text)


def label_of(name: str) -> str:
    """What stands before each value of the column with this name."""
    name = shortened(" ".join(name.split()), _MAX_LABEL_CHARS)
    return name and name + ": "
