"""Finds a Markdown file's headings, by following CommonMark's block structure line by line.

markdown-it's block parser would not do: it needs the whole file.
"""

import re
from typing import NamedTuple

from markdown_it.common.html_blocks import block_names
from markdown_it.common.html_re import HTML_OPEN_CLOSE_TAG_STR

MAX_MARKUP_BYTES = 1024
"""How much of a line is looked at for markup, and the longest paragraph that can be a heading."""
_MAX_CONTAINERS = 20
"""Quotes and lists that are nested deeper are text, which bounds the work on each line."""

_QUOTE = b">"
_QUOTE_MARK = re.compile(rb" {0,3}> ?")
_ELLIPSIS = "…".encode()
_BLOCK_MARKS = frozenset(b" \t\r\n\v\f#>`~*_+-=<0123456789")
"""A line that starts with any other byte is prose."""
_BLOCK_START = re.compile(
    rb" {0,3}+(?:"
    rb"(?P<heading>#{1,6}+)(?: |\xc2\xa0|\xe3\x80\x80|$)"  # also a no-break or ideographic space
    rb"|(?P<quote>> ?)"
    rb"|(?P<fence>`{3,}+(?!.*`)|~{3,})"
    rb"|(?P<rule>(?:- *+){3,}+$|(?:\* *+){3,}+$|(?:_ *+){3,}+$)"
    rb"|(?P<item>[-+*]|(?P<number>\d{1,9})[.)])(?: {1,4}+(?! )| |$)"
    rb"|(?P<html><))"
)
_UNDERLINE = re.compile(rb" {0,3}(?:(=++)|-++)")
_TABLE_ROW = re.compile(rb"^ *(?:\||:?-++:? *\|)", re.MULTILINE)
_LINK_DEFINITIONS = re.compile(
    rb"(?:\s*\[(?:[^\[\]\\]|\\.|(?!))++\]:\s*+(?:<[^<>\n]*+>|\S++)"
    rb"""(?:\s++(?:"(?:[^"\\]|\\.|(?!))*+"|'(?:[^'\\]|\\.|(?!))*+'|\([^()]*+\)))?(?:\n|\Z)|(?!))*+"""
)

_BLANK_LINE = re.compile(rb"\A\Z")
_HTML_BLOCKS = [  # how the first six of CommonMark's seven kinds start and end
    (re.compile(start, re.IGNORECASE), re.compile(end, re.IGNORECASE) if end else _BLANK_LINE)
    for start, end in [
        (rb"<(?:pre|script|style|textarea)(?:[ >]|$)", rb"</(?:pre|script|style|textarea)>"),
        (rb"<!--", rb"-->"),
        (rb"<\?", rb"\?>"),
        (rb"<![a-z]", rb">"),
        (rb"<!\[(?-i:CDATA)\[", rb"\]\]>"),
        (rb"</?(?:%b)(?: |/?>|$)" % "|".join(block_names).encode(), None),
    ]
]
_LONE_TAG = re.compile(HTML_OPEN_CLOSE_TAG_STR.encode() + rb"$")
"""The seventh kind, which cannot interrupt a paragraph."""
_MAX_HTML_END_BYTES = len("</textarea>")


class Heading(NamedTuple):
    level: int
    source: bytes
    """Its text, with the inline markup still in it."""
    earlier_bytes: int = 0
    """For an underlined heading, the size of its lines above the underline."""


class HeadingFinder:
    def __init__(self) -> None:
        self._containers: list[bytes] = []
        """The open quotes and list items, from the outermost in: `>`, or an item's indentation."""
        self._in_empty_item = False
        self._fence = b""
        self._html_end: re.Pattern[bytes] | None = None
        self._line_tail = b""
        self._paragraph: list[bytes] = []
        self._paragraph_bytes = 0

    @property
    def undecided_bytes(self) -> int:
        """The size of the open paragraph, if an underline could still make a heading of it."""
        return self._paragraph_bytes if self._paragraph_bytes <= MAX_MARKUP_BYTES else 0

    def read_line(self, line: bytes) -> Heading | None:
        """Take a whole line, or a start of one that is longer than `MAX_MARKUP_BYTES`."""
        if not self._containers:  # shortcuts for the commonest lines: code, prose and blank ones
            if self._fence:
                if self._fence not in line:
                    return None
            elif not self._html_end:
                if line[0] not in _BLOCK_MARKS:
                    self._add_to_paragraph(line.rstrip(), len(line))
                    return None
                if line == b"\n":
                    self._paragraph, self._paragraph_bytes = [], 0
                    return None
        if len(line) <= MAX_MARKUP_BYTES:
            return self._read(line.rstrip(), len(line))
        # With the ellipsis, the cut line cannot look like a blank line, a rule or a closing fence.
        heading = self._read(line[:MAX_MARKUP_BYTES] + _ELLIPSIS, len(line))
        self._line_tail = b""
        self.read_more_of_line(line[MAX_MARKUP_BYTES - _MAX_HTML_END_BYTES :])
        return heading

    def read_more_of_line(self, piece: bytes) -> None:
        """Take more of a long line, and look in it for the end of an open HTML block."""
        if self._html_end:
            text = self._line_tail + piece
            self._line_tail = text[-_MAX_HTML_END_BYTES:]
            if self._html_end.search(text):
                self._html_end = None

    def _read(self, text: bytes, line_bytes: int) -> Heading | None:
        text, depth = text.expandtabs(4), 0
        if self._containers:
            text, depth = self._without_container_marks(text)
            self._in_empty_item = False
        if depth < len(self._containers):
            self._fence, self._html_end = b"", None
        elif self._fence:
            if self._fence in text and _closes_fence(text, self._fence):
                self._fence = b""
            return None
        elif self._html_end:
            if self._html_end.search(text):
                self._html_end = None
            return None
        elif self._paragraph_bytes and (underline := _UNDERLINE.fullmatch(text)):
            heading = self._underlined_heading(1 if underline[1] else 2)
            self._close_blocks(depth)
            return heading
        return self._open_blocks(text, depth, line_bytes)

    def _without_container_marks(self, text: bytes) -> tuple[bytes, int]:
        """The rest of a line, and the number of open containers that the line continues."""
        for depth, container in enumerate(self._containers):
            if container == _QUOTE:
                if not (mark := _QUOTE_MARK.match(text)):
                    return text, depth
                text = text[mark.end() :]
            elif text.startswith(container):
                text = text[len(container) :]
            elif text or (self._in_empty_item and depth == len(self._containers) - 1):
                return text, depth
        return text, len(self._containers)

    def _open_blocks(self, text: bytes, depth: int, line_bytes: int) -> Heading | None:
        while start := _BLOCK_START.match(text):
            kind, rest = start.lastgroup, text[start.end() :]
            if kind == "heading":
                self._close_blocks(depth)
                return Heading(len(start[kind]), _without_closing_hashes(rest))
            if kind == "rule" or (kind == "fence" and line_bytes <= MAX_MARKUP_BYTES):
                self._close_blocks(depth)
                self._fence = start["fence"] or b""
                return None
            if kind == "html" and (end := self._end_of_html_block(text.lstrip())):
                self._close_blocks(depth)
                self._html_end = None if end.search(text) else end
                return None
            if not (container := self._new_container(start, rest, depth)):
                break
            self._close_blocks(depth)
            self._containers.append(container)
            self._in_empty_item = kind == "item" and not rest
            text, depth = rest, depth + 1
        # A paragraph goes on even in a line that lacks the marks of its containers.
        if not (text and self._paragraph_bytes):
            self._close_blocks(depth)
            if not text or text.startswith(b"    "):  # blank, or indented code
                return None
        self._add_to_paragraph(text, line_bytes)
        return None

    def _add_to_paragraph(self, text: bytes, line_bytes: int) -> None:
        self._paragraph_bytes += line_bytes
        if self._paragraph_bytes <= MAX_MARKUP_BYTES:
            self._paragraph.append(text)

    def _new_container(self, start: re.Match[bytes], rest: bytes, depth: int) -> bytes | None:
        if depth == _MAX_CONTAINERS:
            return None
        if not start["item"]:
            return _QUOTE if start["quote"] else None
        interrupts_paragraph = self._paragraph_bytes and depth == len(self._containers)
        if interrupts_paragraph and (not rest or int(start["number"] or 1) != 1):
            return None
        return b" " * (start.end() if rest else start.end() + 1)

    def _end_of_html_block(self, text: bytes) -> re.Pattern[bytes] | None:
        """The pattern that ends the HTML block that `text` starts, if it starts one."""
        for start, end in _HTML_BLOCKS:
            if start.match(text):
                return end
        return _BLANK_LINE if not self._paragraph_bytes and _LONE_TAG.match(text) else None

    def _underlined_heading(self, level: int) -> Heading | None:
        source = _LINK_DEFINITIONS.sub(b"", b"\n".join(self._paragraph), count=1)
        if source and self.undecided_bytes and not _TABLE_ROW.search(source):
            return Heading(level, source, self.undecided_bytes)
        return None

    def _close_blocks(self, depth: int) -> None:
        """End the paragraph, and all but the `depth` outermost containers."""
        del self._containers[depth:]
        self._paragraph, self._paragraph_bytes = [], 0


def _closes_fence(text: bytes, fence: bytes) -> bool:
    return not text.startswith(b"    ") and not text.lstrip(b" ").strip(fence[:1])


def _without_closing_hashes(source: bytes) -> bytes:
    bare = source.rstrip(b"#")
    return bare if not bare or bare.endswith(b" ") else source
