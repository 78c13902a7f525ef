"""HTML: the visible text, with a section for each heading."""

import html
import re
from collections.abc import Iterator

from ctxstream.errors import CtxstreamError
from ctxstream.formats.html.scanning import HtmlScanner, Token
from ctxstream.formats.html.superscripts import CONTEXT_CHARS, separator
from ctxstream.formats.protocol import Parser, ParserSetup
from ctxstream.formats.text.data_uris import FilteredParser
from ctxstream.formats.text.parser import TextParser
from ctxstream.formats.titles import HeadingTrail
from ctxstream.model.passage import Passage

_SHORT_CHARS = 600
"""A passage of at least this length ends at the next block tag."""
_MAX_HEADING_CHARS = 1024
_MAX_HELD_CHARS = 16 * 1024

# The text keeps the source's line feeds until it is cut, for the sake of line numbers.
# Until then, this character marks where a browser would start a new line.
_BREAK = "\f"

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = frozenset(
    """address article aside blockquote body br caption dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre
    section summary table title tr ul""".split()
)
_WORD_ENDS = frozenset({"button", "img", "input", "label", "td", "text", "textarea", "th"})
_ALT = re.compile(
    rb"""\salt\s*+=\s*+(?:"([^"]{0,16384}+)"|'([^']{0,16384}+)'|(\w{1,256}+))""", re.IGNORECASE
)
_ENTITY = re.compile(r"&#?\w{1,32};?")
_SPACES = re.compile(r"[ \t\r\f]{2,}|[\t\r\f]")


def new_parser(setup: ParserSetup) -> Parser:
    return FilteredParser(HtmlParser(setup.max_string_bytes), line_feeds="kept")


class HtmlParser:
    """A passage's title is the trail of headings above it; before any, the page's title."""

    def __init__(self, max_tag_bytes: int) -> None:
        self._scanner = HtmlScanner(max_tag_bytes)
        self._trail = HeadingTrail()
        self._cutter = TextParser()
        self._texts: list[str] = []
        self._chars = 0
        """The length of the text that is waiting to go to `_cutter`."""
        self._heading_level = 0
        self._heading = ""
        self._in_pre = False
        self._has_text = False
        self._follows_link = False
        self._last_chars = ""
        self._script_tag = ""
        """The tag of a superscript or subscript, until the text after it shows what it means."""
        self._in_ruby_text = False
        self._ruby_texts: list[str] = []
        """Ruby text (`<rt>`), held to the block's end so as not to split the words it annotates."""

    @property
    def held_bytes(self) -> int:
        return self._scanner.held_bytes + self._cutter.held_bytes + self._chars

    def feed(self, data: bytes) -> Iterator[Passage]:
        return self._read(self._scanner.feed(data))

    def salvage(self) -> Iterator[Passage]:
        yield from self._read(self._scanner.salvage())
        yield from self._end_passage()

    def close(self) -> Iterator[Passage]:
        yield from self._read(self._scanner.close())
        yield from self._end_passage()

    def _read(self, tokens: Iterator[Token]) -> Iterator[Passage]:
        try:
            for tag, source in tokens:
                if tag is None:
                    self._add_text(source)
                else:
                    yield from self._tag(tag, source)
                if self._chars > _MAX_HELD_CHARS:
                    self._add_ruby_texts()
                    self._end_heading()
                    yield from self._cut()
        except CtxstreamError:
            yield from self._end_passage()
            raise

    def _tag(self, tag: str, source: bytes) -> Iterator[Passage]:
        name = tag.removeprefix("/")
        if name in _BLOCKS:
            self._in_ruby_text = False
            self._add_ruby_texts()
            level = _HEADINGS.get(tag) or int(tag == "title" and not self._has_text)
            if name in _HEADINGS or name in ("title", "p"):
                self._end_heading()
            if level or (self._chars >= _SHORT_CHARS and not self._heading_level):
                yield from self._end_passage()
            self._heading_level = level or self._heading_level
            self._in_pre = tag == "pre" or (self._in_pre and tag != "/pre")
            self._add(_BREAK)
        elif name in ("ruby", "rb", "rp", "rt"):
            self._in_ruby_text = tag in ("rp", "rt")
            self._add_text(b" " * self._in_ruby_text)
        elif name in ("sup", "sub"):
            self._script_tag = tag
        elif name == "a":  # a menu's links may have no space between them
            self._add(" " * (self._follows_link and b"href" in source.lower()))
            self._follows_link = tag == "/a"
        elif name in _WORD_ENDS:
            alt = _ALT.search(source) if tag == "img" else None
            self._add_text(b" %b " % b" ".join(alt[alt.lastindex or 0].split()) if alt else b" ")
        if breaks := source.count(b"\n"):
            self._add("\n" * breaks)

    def _add_text(self, source: bytes) -> None:
        text = _SPACES.sub(" ", source.decode().replace("]]>", ""))
        if "&" in text:
            text = _ENTITY.sub(lambda found: html.unescape(found[0]).replace("\n", " "), text)
        self._has_text = self._has_text or bool(text.strip())
        if self._in_ruby_text:
            self._ruby_texts.append(text.replace("\n", " "))
            self._chars += len(text)
            text = "\n" * text.count("\n")
        if self._script_tag and text:
            text, self._script_tag = separator(self._script_tag, self._last_chars, text) + text, ""
        self._follows_link = self._follows_link and not text
        self._add(text.replace("\n", _BREAK + "\n") if self._in_pre else text)

    def _add_ruby_texts(self) -> None:
        text, self._ruby_texts = "".join(self._ruby_texts), []
        self._chars -= len(text)
        self._add(text and text + " ")

    def _add(self, text: str) -> None:
        self._texts.append(text)
        self._chars += len(text)
        self._last_chars = (self._last_chars + text)[-CONTEXT_CHARS:]
        if self._heading_level:
            self._heading += text[: _MAX_HEADING_CHARS - len(self._heading)]

    def _end_heading(self) -> None:
        if self._heading.strip():
            self._trail.enter(self._heading_level, self._heading)
        self._heading_level, self._heading = 0, ""

    def _cut(self) -> Iterator[Passage]:
        text, self._texts, self._chars = "".join(self._texts), [], 0
        return map(self._as_displayed, self._cutter.feed(text.encode()))

    def _end_passage(self) -> Iterator[Passage]:
        self._add_ruby_texts()
        self._end_heading()
        yield from self._cut()
        yield from map(self._as_displayed, self._cutter.close())

    def _as_displayed(self, passage: Passage) -> Passage:
        lines = (" ".join(line.split()) for line in passage.content.split(_BREAK))
        passage.content = "\n".join(filter(None, lines))
        passage.title, passage.line_rest = self._trail.title, None
        passage.heading, self._trail.heading = self._trail.heading, None
        return passage
