"""The text of a Markdown heading as a reader sees it."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ctxstream.formats.html.superscripts import separator
from ctxstream.text.escapes import without_terminal_codes

_MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 5}).enable("strikethrough")
"""The work on a run of brackets grows with `maxNesting`. A linked image needs 3."""
_MARKUP = re.compile(r"[\\`*<]|\]\(|~~|&#?\w+;|(?<![^\W_])_")
"""Signs of inline markup. Most headings have none, and so need no parsing."""
_ANCHOR = re.compile(r"\{#[^{}]*+\}\s*+$")
_LINE_BREAK_TAG = re.compile(r"<br\b", re.IGNORECASE)
_SCRIPT_TAG = re.compile(r"<(/?su[pb])[\s>]", re.IGNORECASE)
_TAG_EDGE = "\0"
"""Encloses such a tag's name until the text on both of its sides is known."""
_TYPE_PARAMETER = re.compile(r"<([A-Z]\w*)>")


def plain_text(source: bytes) -> str:
    text = source.decode(errors="ignore")  # a long line is cut at any byte
    text = _ANCHOR.sub("", without_terminal_codes(text).replace("\0", " "))
    if not _MARKUP.search(text):
        return text
    parts = _visible_parts(_MARKDOWN.inline.parse(text, _MARKDOWN, {}, []), text)
    shown, *rest = "".join(parts).split(_TAG_EDGE)
    for tag, after in zip(rest[::2], rest[1::2], strict=False):
        shown += separator(tag, shown, after) + after
    return shown


def _visible_parts(tokens: list[Token], source: str) -> Iterator[str]:
    for token in tokens:
        if token.type == "image":
            yield from _visible_parts(token.children or [], source)
        elif token.type in ("softbreak", "hardbreak"):
            yield " "
        elif token.type == "html_inline":
            yield _tag_text(token.content, source)
        else:
            yield token.content


def _tag_text(tag: str, source: str) -> str:
    """What to show for an HTML tag. `<String>` in `List<String>` parses as one, but is kept."""
    if _LINE_BREAK_TAG.match(tag):
        return " "
    if script := _SCRIPT_TAG.match(tag):
        return _TAG_EDGE + script[1].lower() + _TAG_EDGE
    parameter = _TYPE_PARAMETER.fullmatch(tag)
    return tag if parameter and f"</{parameter[1]}>" not in source else ""
