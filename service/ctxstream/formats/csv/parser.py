"""CSV and TSV: each row as `column: value` pairs, packed and cut like text."""

from collections.abc import Iterator
from itertools import accumulate

from ctxstream.errors import BadContent, CtxstreamError, TooLarge
from ctxstream.formats.csv.labels import RowLabeller
from ctxstream.formats.csv.layout import SAMPLE_BYTES, Layout, find_layout
from ctxstream.formats.csv.rows import Row, may_lack_quoting, read_rows
from ctxstream.formats.protocol import Parser, ParserSetup
from ctxstream.formats.text.parser import TextParser
from ctxstream.formats.text.tagged import TAG_ERRORS, TaggedTextParser
from ctxstream.model.passage import Passage

_MAX_ROW_BYTES = 4 * 1024 * 1024
"""A row of tiny cells or lines takes thirty times its size in memory."""


def new_parser(setup: ParserSetup) -> Parser:
    return CsvParser(setup.max_string_bytes)


class CsvParser:
    """A row keeps its line breaks, so the text parser's line numbers are the file's."""

    def __init__(self, max_string_bytes: int) -> None:
        self._max_row_bytes = min(max_string_bytes, _MAX_ROW_BYTES)
        self._text = TaggedTextParser(TextParser())
        self._held = bytearray()
        self._wanted_bytes = SAMPLE_BYTES + 1
        self._layout: Layout | None = None
        self._labeller = RowLabeller(None)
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

    def _read(self, *, at_end: bool) -> Iterator[Passage]:
        if self._layout is None:
            self._layout = find_layout(self._sample())
            self._labeller = RowLabeller(self._layout.header, self._layout.has_row_names)
        texts = [self._take_blank_lines()]
        try:
            for row in self._take_whole_rows(self._layout.separator, at_end):
                text = self._labeller.tagged_text(row.cells).encode("utf-8", TAG_ERRORS)
                if len(row.lines) == 1 and row.lines[0][-1] == "\n":
                    breaks, ending = 1, b"\n"
                else:
                    breaks = "".join(row.lines).count("\n")
                    ending = b"\n" * (breaks - text.count(b"\n")) or b"\r"
                self._line += breaks
                texts.append(text + ending)
        except CtxstreamError:
            yield from self._text.feed(b"".join(texts))
            yield from self._text.close()
            raise
        # Try again only once the held bytes have grown by half, so a long row takes linear time.
        self._wanted_bytes = min(len(self._held) * 3 // 2, self._max_row_bytes + 1)
        yield from self._text.feed(b"".join(texts))

    def _take_blank_lines(self) -> bytes:
        """Consume leading blank lines in one step: a small gzip body can hold millions of them."""
        if self._labeller.awaits_header:
            return b""
        blank = self._held[: len(self._held) - len(self._held.lstrip())]
        blank = blank[: blank.rfind(b"\n", 0, self._max_row_bytes) + 1]
        if blank.count(b"\r") != blank.count(b"\r\n"):
            return b""
        del self._held[: len(blank)]
        breaks = blank.count(b"\n")
        self._line += breaks
        return b"\n" * breaks

    def _take_whole_rows(self, separator: str, at_end: bool) -> Iterator[Row]:
        """Yield the complete rows, and then remove them from the held bytes."""
        lines = bytes(self._held).splitlines(keepends=True)
        if lines and not at_end and not lines[-1].endswith(b"\n"):
            lines.pop()
        ends = list(accumulate(map(len, lines), initial=0))
        taken = 0
        for row in read_rows(list(map(bytes.decode, lines)), separator):
            last = taken + len(row.lines)
            is_unfinished = row.quoting == "open" and not at_end
            if is_unfinished or ends[last] - ends[taken] > self._max_row_bytes:
                break
            taken = last
            if row.quoting == "sound":
                yield row
            elif may_lack_quoting(separator):
                yield from row.unquoted(separator)
            else:
                self._held.clear()
                raise self._misquoted(row)
        del self._held[: ends[taken]]
        if len(self._held) > self._max_row_bytes:
            raise TooLarge(
                "too_large",
                f"The row at line {self._line} is longer than {self._max_row_bytes} bytes. Look "
                "for a quote that is never closed, or send the file with format=text.",
            )

    def _misquoted(self, row: Row) -> BadContent:
        fault = "is never closed" if row.quoting == "open" else "ends within a later line's cell"
        return BadContent(
            "bad_document",
            f"A quote in the row at line {self._line} {fault}. Close it, write a "
            'quote inside a field as "", or send the file with format=text.',
        )

    def _sample(self) -> list[str]:
        lines = self._held[:SAMPLE_BYTES].splitlines(keepends=True)
        if len(self._held) > SAMPLE_BYTES and len(lines) > 1:
            lines.pop()
        return [line.decode(errors="ignore") for line in lines]
