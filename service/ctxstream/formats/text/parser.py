"""Cuts plain text and logs into passages. Other formats use it for the text that they extract."""

from collections.abc import Iterator
from typing import Any

from ctxstream.formats.passage_text import without_surrogates
from ctxstream.formats.protocol import LineParser, ParserSetup
from ctxstream.formats.text.boundaries import WINDOW_BYTES, find_cuts
from ctxstream.formats.text.data_uris import FilteredLineParser, without_data_uris
from ctxstream.model.passage import MAX_PASSAGE_BYTES, Passage
from ctxstream.text.escapes import without_terminal_codes

_CARRIAGE_RETURN, _ESCAPE = b"\r\x1b"
_STEP_CHARS = 64 * 1024


def new_parser(setup: ParserSetup) -> LineParser:
    return FilteredLineParser(TextParser(setup.first_line))


class TextParser:
    """Holds text until `find_cuts` has enough of it, and counts the bytes and lines consumed."""

    def __init__(self, line: int = 1, title: str = "", heading: list[Any] | None = None) -> None:
        """`title` goes to every passage, and `heading` to the first."""
        self.line = line
        self.consumed_bytes = 0
        self._title = title
        self._heading = heading
        self._held = b""

    @property
    def held_bytes(self) -> int:
        return len(self._held)

    @property
    def has_waiting_line(self) -> bool:
        return b"\n" in self._held

    def feed(self, data: bytes) -> Iterator[Passage]:
        self._held += data
        return self._cut(self._held, keep_bytes=WINDOW_BYTES)

    def close(self) -> Iterator[Passage]:
        return self._cut(self._held, keep_bytes=0)

    def salvage(self) -> Iterator[Passage]:
        """Yield the complete lines. Reading may go on afterwards."""
        return self._cut(self._held[: self._held.rfind(b"\n") + 1], keep_bytes=0)

    def _cut(self, data: bytes, keep_bytes: int) -> Iterator[Passage]:
        if len(data) <= keep_bytes:
            return
        has_controls = _ESCAPE in data or 0 in data
        start = 0
        for end in find_cuts(data, len(data) - keep_bytes):
            block, start = data[start:end], end
            if _CARRIAGE_RETURN in block:
                block = block.replace(b"\r\n", b"\n")
            text = block.decode("utf-8", "replace")
            line, self.line = self.line, self.line + block.count(b"\n")
            if len(text) * 3 > MAX_PASSAGE_BYTES and len(text.encode()) > MAX_PASSAGE_BYTES:
                # Each undecodable byte has become the three bytes of U+FFFD, so cut it again.
                yield from TextParser(line, self._title)._cut(text.encode(), keep_bytes=0)
                continue
            if has_controls:
                text = without_terminal_codes(text).replace("\0", " ")
            if content := text.rstrip():
                trimmed = text[len(content) :]
                if content[0].isspace():
                    content, line = _without_leading_blank_lines(content, line)
                rest = None if trimmed.startswith("\n") else trimmed.partition("\n")[0]
                passage = Passage(
                    content, self._title, "", line, self.line - trimmed.count("\n"), rest
                )
                if self._heading:
                    passage.heading, self._heading = self._heading, None
                yield passage
        self._held = self._held[start:]
        self.consumed_bytes += start


def _without_leading_blank_lines(content: str, line: int) -> tuple[str, int]:
    start = content.rfind("\n", 0, len(content) - len(content.lstrip())) + 1
    return content[start:], line + content.count("\n", 0, start)


def split_text(text: str, first_line: int = 1) -> Iterator[Passage]:
    """Cut a string as a text file is cut. Blank text gives nothing."""
    return cut_text(without_data_uris(text), first_line)


def cut_text(text: str, first_line: int = 1) -> Iterator[Passage]:
    """As `split_text`, but data URIs stay whole."""
    parser = TextParser(first_line)
    for start in range(0, len(text), _STEP_CHARS):
        yield from parser.feed(without_surrogates(text[start : start + _STEP_CHARS]).encode())
    yield from parser.close()


def passage_contents(text: str) -> list[str]:
    """`text` as the contents of passages: one if it is short, and none if it is blank."""
    if len(text) * 4 > MAX_PASSAGE_BYTES:
        return [passage.content for passage in cut_text(text)]
    text = without_terminal_codes(text)
    return [without_surrogates(text)] if text.strip() else []
