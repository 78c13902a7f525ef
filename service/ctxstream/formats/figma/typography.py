"""Text styles, and the parts of a text that have a style of their own."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ctxstream.formats.figma.paints import keyword, number, paints
from ctxstream.formats.figma.schema import Node

# What a style means by leaving a field out.
_DEFAULTS = {
    "italic": False,
    "textCase": "ORIGINAL",
    "textDecoration": "NONE",
    "textAlignHorizontal": "LEFT",
    "textAlignVertical": "TOP",
    "fontVariantPosition": "NORMAL",
    "textTruncation": "DISABLED",
}
_KEYWORDS = {
    "textCase": "case",
    "textDecoration": "decoration",
    "textAlignHorizontal": "align",
    "textAlignVertical": "vertical-align",
    "fontVariantPosition": "position",
}
_LENGTHS = {
    "letterSpacing": "letter-spacing",
    "paragraphSpacing": "paragraph-spacing",
    "paragraphIndent": "indent",
    "listSpacing": "list-spacing",
    "maxLines": "max-lines",
}


class Span(NamedTuple):
    text: str
    style: Node
    """Only the fields in which it differs from the whole text."""


def spans(node: Node) -> list[Span]:
    """The runs of `characters` that have an entry of `styleOverrideTable`, in order."""
    table, characters = node.get("styleOverrideTable") or {}, node.get("characters", "")
    if not table:
        return []
    base = _DEFAULTS | (node.get("style") or {}) | {"fills": node.get("fills")}
    found, units, end = [], characters.encode("utf-16-le", "surrogatepass"), 0
    for key, run in groupby(node.get("characterStyleOverrides") or ()):
        start, end = end, end + 2 * sum(1 for _ in run)  # Figma counts UTF-16 code units
        if text := units[start:end].decode("utf-16-le", "replace"):
            found.append(Span(text, _differences(table.get(key) or {}, base)))
    return [span for span in found if span.style]


def _differences(style: Node, base: Node) -> Node:
    return {
        key: value
        for key, value in style.items()
        if value != base.get(key) and (key not in _LENGTHS or float(value or 0) or base.get(key))
    }


def font(style: Node) -> str:
    """As `Inter italic 600 24/32`."""
    size, height = (number(style[k]) if k in style else "" for k in ("fontSize", "lineHeightPx"))
    words = [
        style.get("fontFamily"),
        "italic" if style.get("italic") else "",
        number(style["fontWeight"]) if "fontWeight" in style else "",
        f"{size}/{height}" if size and height else size and f"size {size}",
        f"line-height {height}" if height and not size else "",
    ]
    return " ".join(filter(None, words))


def text_details(style: Node, *, with_defaults: bool = False) -> Iterator[str]:
    """All of a style but its font. A span needs `with_defaults`, to undo what the text has."""
    for key, name in _KEYWORDS.items():
        if key in style and (with_defaults or style[key] != _DEFAULTS[key]):
            is_clear_alone = key == "textDecoration" and style[key] != "NONE"
            yield keyword(style[key]) if is_clear_alone else f"{name} {keyword(style[key])}"
    for key, name in _LENGTHS.items():
        if style.get(key) is not None and (with_defaults or number(style[key]) != "0"):
            yield f"{name} {number(style[key])}"
    if with_defaults and style.get("italic") is False:
        yield "not italic"
    if style.get("textTruncation") == "ENDING" or style.get("textAutoResize") == "TRUNCATE":
        yield "ellipsis"
    if features := sorted((style.get("opentypeFlags") or {}).items()):
        yield "features " + " ".join(f"{tag.lower()}={value}" for tag, value in features)
    if link := style.get("hyperlink"):
        yield f"link {link.get('url') or link['nodeID']}"


def span_words(style: Node) -> list[str]:
    """What sets a span apart."""
    words = [font(style), *paints(style.get("fills") or [])]
    return [*filter(None, words), *text_details(style, with_defaults=True)]
