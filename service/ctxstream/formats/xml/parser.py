"""XML: text and attribute values, under the path of their element."""

import re
from collections.abc import Iterator

from ctxstream.errors import CtxstreamError
from ctxstream.formats.protocol import Parser, ParserSetup
from ctxstream.formats.text.data_uris import FilteredParser
from ctxstream.formats.xml.feeds import may_hold_html, visible_parts
from ctxstream.formats.xml.packing import XmlPacker
from ctxstream.formats.xml.parts import text_part, value_part
from ctxstream.formats.xml.scanning import Comment, End, Event, Start, Text, XmlScanner
from ctxstream.model.passage import Passage

_MAX_HTML_CHARS = 1024 * 1024
"""The HTML in an element is read in stretches of this size."""
_TAG_IN_COMMENT = re.compile(r"</[\w.:-]++>|<(\w[^<>]*+)>")


def new_parser(setup: ParserSetup) -> Parser:
    return FilteredParser(XmlParser(setup.max_string_bytes, setup.max_depth), line_feeds="kept")


class XmlParser:
    def __init__(self, max_tag_bytes: int, max_depth: int) -> None:
        self._ready: list[Passage] = []
        self._scanner = XmlScanner(max_tag_bytes, max_depth)
        self._packer = XmlPacker(self._ready.append)
        self._root = ""
        self._depth = 0
        self._line = 1
        self._may_be_html = False
        self._html: list[Text] = []
        self._html_chars = 0

    @property
    def held_bytes(self) -> int:
        return self._scanner.held_bytes + self._packer.held_chars + self._html_chars

    def feed(self, data: bytes) -> Iterator[Passage]:
        return self._read(self._scanner.feed(data))

    def close(self) -> Iterator[Passage]:
        yield from self._read(self._scanner.close())
        yield from self._leave_all()

    def salvage(self) -> Iterator[Passage]:
        yield from self._read(self._scanner.salvage())
        yield from self._leave_all()

    def _read(self, events: Iterator[Event]) -> Iterator[Passage]:
        try:
            for event in events:
                self._take(event)
                if self._ready:
                    yield from self._ready
                    self._ready.clear()
        except CtxstreamError:
            yield from self._leave_all()
            raise

    def _take(self, event: Event) -> None:
        if isinstance(event, Text):
            self._text(event)
            return
        if self._html:
            self._add_html()
        self._line = event.line
        if isinstance(event, Start):
            self._start(event)
        elif isinstance(event, End):
            self._depth, self._may_be_html = self._depth - 1, False
            self._packer.close(event.line)
        else:
            self._comment(event)

    def _start(self, event: Start) -> None:
        self._root = self._root if self._depth else event.name
        self._depth, self._line = self._depth + 1, event.end_line
        self._may_be_html = may_hold_html(event, self._root)
        self._packer.open(event.name, event.line)
        for name, value in event.attributes:
            if value.strip() and name != "xmlns" and not name.startswith("xmlns:"):
                self._packer.add(value_part(name, value, event.line, event.end_line))

    def _text(self, event: Text) -> None:
        if not event.text.isspace():
            self._line = event.line + event.text.rstrip().count("\n")
        if not self._may_be_html:
            self._packer.add_text(text_part(event.text, event.line))
            return
        self._html.append(event)
        self._html_chars += len(event.text)
        if self._html_chars > _MAX_HTML_CHARS:
            self._add_html()

    def _comment(self, event: Comment) -> None:
        self._line += event.text.count("\n")
        if (text := _TAG_IN_COMMENT.sub(r" \1 ", event.text)).strip():
            self._packer.add(value_part("comment", text, event.line, self._line))

    def _add_html(self) -> None:
        texts, self._html, self._html_chars = self._html, [], 0
        for part in visible_parts("".join(each.text for each in texts), texts[0].line):
            self._packer.add_text(part)

    def _leave_all(self) -> Iterator[Passage]:
        if self._html:
            self._add_html()
        self._packer.close_all(self._line)
        yield from self._ready
        self._ready.clear()
