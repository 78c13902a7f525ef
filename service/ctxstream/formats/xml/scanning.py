"""Turns XML into events, in memory that does not grow with the file.

expat would not do. It refuses what real feeds and logs hold: a bare `&`, control characters, a
second root. It expands the entities of an attribute before any limit can be checked, and before
version 2.6 takes quadratic time on a long tag. Nothing here can open a file or an address.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ctxstream.errors import BadContent, TooLarge
from ctxstream.formats.xml.entities import BREAK, Entities

_STEP_BYTES = 16 * 1024
_OR_AS_TEXT = ", or send the file with format=text."

_NAME = rb"[A-Za-z_:\x80-\xff][\w.:\x80-\xff-]{0,1023}+"
_QUOTED = rb""""[^"]*+"|'[^']*+'"""
_MARKUP_START = re.compile(rb"<[A-Za-z_:/!?\x80-\xff]")
_TAG = re.compile(
    rb"<(%b)((?:\s*+%b\s*+=\s*+(?:%b)|(?!))*+)\s*+(/?)>|</(%b)\s*+>"
    % (_NAME, _NAME, _QUOTED, _NAME)
)
_ATTRIBUTE = re.compile(rb"\s*+(%b)\s*+=\s*+(%b)" % (_NAME, _QUOTED))
_ANY_MARKUP = re.compile(rb"""<(?:[^<>\["']++|%b|(?!))*+[<>\[]""" % _QUOTED)
_DECLARATIONS = (b"<!DOCTYPE", b"<!ENTITY", b"<!ELEMENT", b"<!ATTLIST", b"<!NOTATION")
_SECTION_START = re.compile(rb"<!--|<!\[CDATA\[|<\?")
_SECTIONS = {  # by how each starts: what an error calls it, and how it ends
    b"<!--": ("comment", b"-->"),
    b"<![CDATA[": ("CDATA section", b"]]>"),
    b"<?": ("processing instruction", b"?>"),
}
_STEP = re.compile(rb".+(?=\s)|.+(?=&)|.+(?=[^\x80-\xbf])|.+", re.DOTALL)


@dataclass(slots=True)
class Start:
    name: str
    attributes: list[tuple[str, str]]
    line: int
    end_line: int


@dataclass(slots=True)
class End:
    line: int


@dataclass(slots=True)
class Text:
    """Decoded, with the line feeds of the source. Long text comes in steps that split no word."""

    text: str
    line: int


@dataclass(slots=True)
class Comment:
    text: str
    line: int


Event = Start | End | Text | Comment


class XmlScanner:
    """Takes any number of roots, declarations and stretches of text in a row."""

    def __init__(self, max_tag_bytes: int, max_depth: int) -> None:
        self._max_tag_bytes = max_tag_bytes
        self._max_depth = max_depth
        self._entities = Entities()
        self._held = bytearray()
        self._wanted_bytes = 0
        self._line = 1
        self._offset = 0
        self._open: list[tuple[bytes, int]] = []
        """The name and line of each open element."""
        self._section = b""
        """A key of `_SECTIONS`, while within one."""
        self._section_line = 0
        self._in_dtd = False
        self._events: list[Event] = []

    @property
    def held_bytes(self) -> int:
        return len(self._held)

    def feed(self, data: bytes) -> Iterator[Event]:
        self._held += data
        if len(self._held) >= self._wanted_bytes:
            yield from self._scan(more_follows=True)

    def salvage(self) -> Iterator[Event]:
        return self._scan(more_follows=False)

    def close(self) -> Iterator[Event]:
        yield from self._scan(more_follows=False)
        if self._section:
            what, line = _SECTIONS[self._section][0], self._section_line
        elif self._held or self._in_dtd:
            what, line = "tag" if self._held else "DOCTYPE", self._line
        elif self._open:
            what, line = f"<{self._open[-1][0].decode()}>", self._open[-1][1]
        else:
            return
        last_line = self._line + self._held.count(b"\n")
        raise BadContent(
            "bad_document",
            f"The XML breaks off at line {last_line}, inside the {what} of line {line}. "
            "Send the whole file, or use format=text.",
        )

    def _scan(self, *, more_follows: bool) -> Iterator[Event]:
        data, start, events = bytes(self._held), 0, self._events
        while start < len(data):
            if self._section:
                end = self._within_section(data, start, more_follows)
            elif tag := _TAG.match(data, start, start + self._max_tag_bytes):
                end = self._tag(tag)
            elif _MARKUP_START.match(data, start):
                end = self._other_markup(data, start)
            else:
                end = self._text(data, start, more_follows)
            if end == start:
                break
            self._line += data.count(b"\n", start, end)
            self._offset += end - start
            start = end
            yield from events
            events.clear()
        del self._held[:start]
        # Scan again only once the held bytes have grown by half, so a long tag takes linear time.
        self._wanted_bytes = min(len(self._held) * 3 // 2, self._max_tag_bytes + 1)

    # Each of these reads one token and returns its end, or its start if more input is needed.

    def _tag(self, tag: re.Match[bytes]) -> int:
        name, attributes, is_empty, closed_name = tag.groups()
        end_line = self._line + tag[0].count(b"\n")
        if closed_name:
            if not self._open or self._open[-1][0] != closed_name:
                raise self._wrong_end(closed_name.decode())
        elif len(self._open) >= self._max_depth:
            raise TooLarge(
                "too_deep",
                f"The XML at line {self._line} is nested more than {self._max_depth} levels deep. "
                f"Flatten it{_OR_AS_TEXT}",
            )
        else:
            pairs = _ATTRIBUTE.findall(attributes)
            values = [(key.decode(), self._decoded(value[1:-1])) for key, value in pairs]
            self._open.append((name, self._line))
            self._events.append(Start(name.decode(), values, self._line, end_line))
            self._in_dtd = False
        if closed_name or is_empty:
            self._open.pop()
            self._events.append(End(end_line))
        return tag.end()

    def _other_markup(self, data: bytes, start: int) -> int:
        if section := _SECTION_START.match(data, start):
            self._section, self._section_line = section[0], self._line
            return section.end()
        if len(data) - start < len(b"<![CDATA[") and b"<![CDATA[".startswith(data[start:]):
            return start
        found = _ANY_MARKUP.match(data, start, start + self._max_tag_bytes)
        if found is None:
            if len(data) - start <= self._max_tag_bytes:
                return start
            raise TooLarge(
                "too_large",
                f"The tag at line {self._line} is longer than {self._max_tag_bytes} bytes. "
                f"Look for a missing > or quote{_OR_AS_TEXT}",
            )
        markup = found[0]
        if not markup[:10].upper().startswith(_DECLARATIONS) or markup.endswith(b"<"):
            raise BadContent(
                "bad_document",
                f"Line {self._line} has {markup[:60].decode(errors='ignore')!r}, which is not an "
                f"XML tag. Correct it{_OR_AS_TEXT}",
            )
        self._in_dtd = self._in_dtd or markup.endswith(b"[")
        self._entities.declare(markup.decode(), self._line)
        return found.end()

    def _text(self, data: bytes, start: int, more_follows: bool) -> int:
        markup = _MARKUP_START.search(data, start, start + _STEP_BYTES + 1)
        end = markup.start() if markup else _end_of_step(data, start, more_follows)
        if self._in_dtd:
            if (closer := data.find(b">", start, end)) >= 0:
                self._in_dtd, end = False, closer + 1
        elif end > start:
            self._events.append(Text(self._decoded(data[start:end]), self._line))
        return end

    def _within_section(self, data: bytes, start: int, more_follows: bool) -> int:
        section, closer = self._section, _SECTIONS[self._section][1]
        if (stop := data.find(closer, start, start + _STEP_BYTES + len(closer))) >= 0:
            self._section, end = b"", stop + len(closer)
        else:
            stop = end = _end_of_step(data, start, more_follows)
        if stop > start and section != b"<?" and not self._in_dtd:
            text = data[start:stop].decode()
            if section == b"<!--":
                self._events.append(Comment(text, self._line))
            else:
                self._events.append(Text(text.replace("\n", BREAK + "\n"), self._line))
        return end

    def _decoded(self, source: bytes) -> str:
        text = source.decode()
        return self._entities.decode(text, self._line, self._offset) if "&" in text else text

    def _wrong_end(self, name: str) -> BadContent:
        state = "no element is open"
        if self._open:
            state = f"the <{self._open[-1][0].decode()}> of line {self._open[-1][1]} is still open"
        return BadContent(
            "bad_document", f"Line {self._line} has </{name}>, but {state}. Correct it{_OR_AS_TEXT}"
        )


def _end_of_step(data: bytes, start: int, more_follows: bool) -> int:
    """Where to pause in text that does not end within a step."""
    stop = start + _STEP_BYTES
    if len(data) >= stop + len(b"-->") and (step := _STEP.match(data, start, stop)):
        return step.end()
    return start if more_follows else len(data)
