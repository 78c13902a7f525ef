"""Cuts a chapter's HTML at its headings, and where the table of contents points into it."""

import html
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from ctxstream.formats.html.scanning import HtmlScanner, Token

_RANKS = {f"h{rank}": rank for rank in range(1, 7)}
_MATH_TOKENS = ("mi", "mn", "mo", "mtext")
_UNSHOWN = ("title", "annotation", "annotation-xml")
_ANCHOR = re.compile(rb"""\s(?:xml:)?(?:id|name)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
_NOTE_LINK = re.compile(rb"noteref|footnote-?ref", re.IGNORECASE)


@dataclass(slots=True)
class Part:
    rank: int | None = None
    """If it is a heading: 1 for `h1`, and so on."""
    anchors: list[str] = field(default_factory=list)
    source: bytearray = field(default_factory=bytearray)
    has_pictures: bool = False


def parts_of(data: bytes, anchors: Container[str], max_tag_bytes: int) -> Iterator[Part]:
    """`data` is UTF-8."""
    part = Part()
    for tag, source in _shown(_tokens(data, max_tag_bytes)):
        found = [anchor for anchor in _anchors(source) if anchor in anchors] if tag else []
        ends_heading = part.rank and tag and (tag == "p" or tag.removeprefix("/") in _RANKS)
        if tag in _RANKS or ends_heading or (found and not part.rank):
            yield part
            part = Part(_RANKS.get(tag or "") if not source.endswith(b"/>") else None)
        if tag in _MATH_TOKENS or (tag == "a" and _NOTE_LINK.search(source)):
            part.source += b" "  # only its layout sets it apart from the word before it
        part.anchors += found
        part.source += source
        part.has_pictures |= tag in ("img", "image")
    yield part


def _tokens(data: bytes, max_tag_bytes: int) -> Iterator[Token]:
    scanner = HtmlScanner(max_tag_bytes)
    yield from scanner.feed(data)
    yield from scanner.close()


def _shown(tokens: Iterator[Token]) -> Iterator[Token]:
    """Without the `title`, which is often the file's name, and the second forms of formulas."""
    end = None
    for token in tokens:
        if end and token.tag != "body":
            end = None if token.tag == end else end
        elif token.tag in _UNSHOWN:
            end = None if token.source.endswith(b"/>") else f"/{token.tag}"
        else:
            end = None
            yield token


def _anchors(tag: bytes) -> Iterator[str]:
    return (
        html.unescape((found[1] or found[2] or b"").decode()) for found in _ANCHOR.finditer(tag)
    )
