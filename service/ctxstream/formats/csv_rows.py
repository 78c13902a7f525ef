"""CSV and TSV: each row as `column: value` pairs, packed and cut like text."""

import csv
from collections.abc import Iterator
from itertools import chain

from ctxstream.errors import BadContent, TooLarge
from ctxstream.formats.csv_layout import SAMPLE_BYTES, Layout, Row, find_layout, read_rows
from ctxstream.formats.strings import shortened
from ctxstream.formats.text import TextParser
from ctxstream.model.passage import Passage

_MAX_LABEL_CHARS = 64
_MAX_ROW_BYTES = 4 * 1024 * 1024
"""A row of tiny cells or lines takes thirty times its size in memory."""

# The module's own limit is 128 KiB and can only be set for the process. Rows are limited below.
csv.field_size_limit(2**31 - 1)


class CsvParser:
    """A row keeps its line breaks, so the text parser's line numbers are the file's."""

    def __init__(self, max_string_bytes: int) -> None:
        self._max_row_bytes = min(max_string_bytes, _MAX_ROW_BYTES)
        self._text = TextParser()
        self._held = bytearray()
        self._wanted_bytes = SAMPLE_BYTES + 1
        self._layout: Layout | None = None
        self._labels: list[str] = []
        self._rows_read = 0
        self._line = 1

    @property
    def held_bytes(self) -> int:
        return len(self._held) + self._text.held_bytes

    def feed(self, data: bytes) -> Iterator[Passage]:
        self._held += data
        if len(self._held) >= self._wanted_bytes:
            yield from self._read(at_end=False)

    def salvage(self) -> Iterator[Passage]:
        yield from self._read(at_end=False)
        yield from self._text.close()

    def close(self) -> Iterator[Passage]:
        yield from self._read(at_end=True)
        yield from self._text.close()
        if self._held:
            raise BadContent(
                "bad_document",
                f"A quote in the row at line {self._line} is never closed. Close it, write a "
                'quote inside a field as "", or send the file with format=text.',
            )

    def _read(self, *, at_end: bool) -> Iterator[Passage]:
        self._layout = self._layout or find_layout(self._sample())
        lines = bytes(self._held).splitlines(keepends=True)
        if lines and not at_end and not lines[-1].endswith(b"\n"):
            lines.pop()
        used = used_bytes = 0
        texts = []
        # An extra line makes an empty row of its own, unless a quote is open and swallows it.
        rows = read_rows(chain(map(bytes.decode, lines), ["\n"]), self._layout.separator)
        too_long = False
        for row in rows:
            end: int = rows.line_num  # type: ignore[attr-defined]
            if end > len(lines):
                break
            source = b"".join(lines[used:end])
            if too_long := len(source) > self._max_row_bytes:
                break
            text = self._readable(row, self._layout)
            breaks = source.count(b"\n")
            self._line += breaks
            texts.append(text + ("\n" * (breaks - text.count("\n")) or "\r"))
            used, used_bytes = end, used_bytes + len(source)
        del self._held[:used_bytes]
        # Waiting for half as much again keeps the work on a long row linear.
        self._wanted_bytes = min(len(self._held) * 3 // 2, self._max_row_bytes + 1)
        yield from self._text.feed("".join(texts).encode())
        if too_long or len(self._held) > self._max_row_bytes:
            yield from self._text.close()
            raise TooLarge(
                "too_large",
                f"The row at line {self._line} is longer than {self._max_row_bytes} bytes. Look "
                "for a quote that is never closed, or send the file with format=text.",
            )

    def _sample(self) -> list[str]:
        lines = self._held[:SAMPLE_BYTES].splitlines(keepends=True)
        if len(self._held) > SAMPLE_BYTES and len(lines) > 1:
            lines.pop()
        return [line.decode(errors="ignore") for line in lines]

    def _readable(self, row: Row, layout: Layout) -> str:
        is_header = self._rows_read == layout.header_row
        self._rows_read += 1
        cells = list(map(str.strip, row))
        pairs = [label + cell for label, cell in zip(self._labels, cells, strict=False) if cell]
        pairs += filter(None, cells[len(self._labels) :])
        if is_header:
            names = (shortened(" ".join(cell.split()), _MAX_LABEL_CHARS) for cell in cells)
            self._labels = [name and name + ": " for name in names]
        return "; ".join(pairs)
