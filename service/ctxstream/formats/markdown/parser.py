"""Markdown: a section for each heading, cut further like text."""

from collections.abc import Iterator

from ctxstream.formats.markdown.blocks import MAX_MARKUP_BYTES, HeadingFinder
from ctxstream.formats.markdown.front_matter import front_matter_bytes, needs_more_bytes
from ctxstream.formats.markdown.inline import plain_text
from ctxstream.formats.protocol import Parser, ParserSetup
from ctxstream.formats.text.data_uris import FilteredParser
from ctxstream.formats.text.parser import TextParser
from ctxstream.formats.titles import HeadingTrail
from ctxstream.model.passage import Passage


def new_parser(setup: ParserSetup) -> Parser:
    return FilteredParser(MarkdownParser())


class MarkdownParser:
    """A passage's title is the trail of headings above it. Its content is the source, unchanged."""

    def __init__(self) -> None:
        self._finder = HeadingFinder()
        self._trail = HeadingTrail()
        self._section = TextParser()
        self._unread = b""
        self._body = bytearray()
        """Lines that have been read and not yet given to a section."""
        self._at_start = True
        self._in_long_line = False

    @property
    def held_bytes(self) -> int:
        return self._section.held_bytes + len(self._body) + len(self._unread)

    def feed(self, data: bytes) -> Iterator[Passage]:
        self._unread += data
        if self._at_start and needs_more_bytes(self._unread):
            return
        if not self._at_start:
            yield from self._skip_blank_lines()
        lines = self._take_lines()
        if lines and not lines[-1].endswith(b"\n"):
            self._unread = lines.pop()
        yield from self._read(lines)
        if len(self._unread) > MAX_MARKUP_BYTES + 1:
            # The last byte stays, since it may be half of a CR LF.
            yield from self._read([self._unread[:-1]])
            self._unread, self._in_long_line = self._unread[-1:], True
        yield from self._give_body(keep_bytes=self._finder.undecided_bytes)

    def close(self) -> Iterator[Passage]:
        yield from self._read(self._take_lines())
        yield from self._give_body(keep_bytes=0)
        yield from self._section.close()

    salvage = close

    def _skip_blank_lines(self) -> Iterator[Passage]:
        """Pass a run of blank lines on in one step: only the first can affect the blocks."""
        unread = self._unread
        end = unread.rfind(b"\n", 0, len(unread) - len(unread.lstrip(b" \t\r\n"))) + 1
        if unread.count(b"\n", 0, end) > 2:
            start = unread.index(b"\n", unread.index(b"\n") + 1) + 1
            yield from self._read(unread[:start].splitlines(keepends=True))
            self._body += unread[start:end]
            self._unread = unread[end:]

    def _take_lines(self) -> list[bytes]:
        start = front_matter_bytes(self._unread) if self._at_start else 0
        self._body += self._unread[:start]
        lines = self._unread[start:].splitlines(keepends=True)
        self._unread, self._at_start = b"", False
        return lines

    def _read(self, lines: list[bytes]) -> Iterator[Passage]:
        body, read_line = self._body, self._finder.read_line
        for line in lines:
            body += line
            if self._in_long_line:
                self._in_long_line = False
                self._finder.read_more_of_line(line)
            elif heading := read_line(line):
                yield from self._give_body(keep_bytes=heading.earlier_bytes + len(line))
                yield from self._section.close()
                self._trail.enter(heading.level, plain_text(heading.source))
                self._section = TextParser(
                    self._section.line, self._trail.title, self._trail.heading
                )

    def _give_body(self, keep_bytes: int) -> Iterator[Passage]:
        end = len(self._body) - keep_bytes
        given = bytes(self._body[:end])
        del self._body[:end]
        return self._section.feed(given)
