"""Writes a table's rows as `column: value` pairs, for CSV and spreadsheets alike."""

from itertools import compress, zip_longest
from operator import add

from ctxstream.formats.csv.header import Header
from ctxstream.formats.csv.rows import Cells
from ctxstream.formats.text.tagged import as_data, without_tags
from ctxstream.formats.titles import shortened

_MAX_LABEL_CHARS = 64


class RowLabeller:
    """Takes each row in order. Down to the header, that includes the empty ones."""

    def __init__(self, header: Header | None, has_row_names: bool = False) -> None:
        self._header = header
        self._has_row_names = has_row_names
        self._rows_read = 0
        self._labels: list[str] = []
        self._unnamed: list[bool] = []
        """For each column, if any has no name."""

    @property
    def awaits_header(self) -> bool:
        return self._header is not None

    def text(self, cells: Cells) -> str:
        return without_tags(self.tagged_text(cells))

    def tagged_text(self, cells: Cells) -> str:
        """With tags round the cells that seem to hold a label, or the end of a cell or a row."""
        cells = list(map(str.strip, cells))
        labels, text = self._labels, ""
        if labels:
            labelled = map(add, labels, cells)
            pairs = list(labelled if all(cells) else compress(labelled, cells))
            text = "; ".join(pairs)
            if (
                text.count(";") >= len(pairs)
                or "\n" in text
                or "\r" in text
                or (self._unnamed and any(map(_may_hold_label, compress(cells, self._unnamed))))
            ):
                text = "; ".join(compress(map(_tagged_pair, labels, cells), cells))
        if len(cells) > len(labels) and (rest := "; ".join(filter(None, cells[len(labels) :]))):
            rest = as_data(rest) if _may_hold_label(rest) else rest
            text = f"{text}; {rest}" if text else rest
        if self._header:
            self._count_row(self._header, cells)
        return text

    def _count_row(self, header: Header, cells: Cells) -> None:
        if self._rows_read == header.row:
            names = zip_longest(cells, header.upper_names, fillvalue="")
            labels = [""] * self._has_row_names + [label_of(own or upper) for own, upper in names]
            self._labels = list(map(_tagged_label, labels))
            self._unnamed = [] if all(labels) else [not label for label in labels]
            self._header = None
        self._rows_read += 1


def _may_hold_label(text: str) -> bool:
    """A control character may be a line break, or become a space."""
    return ": " in text or not text.isprintable()


def _tagged_pair(label: str, cell: str) -> str:
    is_like_syntax = ";" in cell or "\n" in cell or "\r" in cell
    return label + (as_data(cell) if is_like_syntax or (not label and ":" in cell) else cell)


def _tagged_label(label: str) -> str:
    name = label.removesuffix(": ")
    return as_data(name) + ": " if ";" in name or _may_hold_label(name) else label


def label_of(name: str) -> str:
    """What stands before each value of the column with this name."""
    name = shortened(" ".join(name.split()), _MAX_LABEL_CHARS)
    return name and name + ": "
