"""Splits HTML into tokens: tags, text, and what is not shown (comments, scripts and styles).

The standard library's parser holds a whole script, takes quadratic time on unclosed tags and cuts
text where the input was cut. Only these three kinds of token are needed here.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxstream.errors import BadContent, TooLarge

_TEXT_STEP_BYTES = 16 * 1024
_END_MARK_BYTES = len(b"</script>")

_MARKUP_START = re.compile(rb"<[a-zA-Z/!?]")
_TAG = re.compile(
    rb"""<(/?[a-zA-Z][^\s/>]*+)(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+'|(?!["']))|(?!))*+>"""
    rb"|<!\[CDATA\["  # in XHTML and SVG, what follows is shown
    rb"|<(?:!(?!--)|\?|/(?![a-zA-Z]))[^>]*+>"
)
_TEXT_STEP = re.compile(rb".+(?=[\s&])|.+(?=[^\x80-\xbf])|.+", re.DOTALL)
_SKIPPED_END = {
    "comment": re.compile(rb"--!?>"),
    "script": re.compile(rb"</script[\s/>]", re.IGNORECASE),
    "style": re.compile(rb"</style[\s/>]", re.IGNORECASE),
}


class Token(NamedTuple):
    tag: str | None
    """Such as `p` or `/p`. Empty for other markup and for what is not shown; None for text."""
    source: bytes


class HtmlScanner:
    def __init__(self, max_tag_bytes: int) -> None:
        self._max_tag_bytes = max_tag_bytes
        self._held = bytearray()
        self._wanted_bytes = 0
        self._line = 1
        self._skipping = ""
        """`comment`, `script` or `style`, while one is being skipped."""
        self._skipping_line = 0

    @property
    def held_bytes(self) -> int:
        return len(self._held)

    def feed(self, data: bytes) -> Iterator[Token]:
        self._held += data
        if len(self._held) >= self._wanted_bytes:
            yield from self._scan(more_follows=True)

    def salvage(self) -> Iterator[Token]:
        return self._scan(more_follows=False)

    def close(self) -> Iterator[Token]:
        yield from self._scan(more_follows=False)
        if self._skipping or self._held:
            line = self._skipping_line if self._skipping else self._line
            raise BadContent(
                "bad_document",
                f"The {self._skipping or 'tag'} at line {line} is never closed. Send the whole "
                "file, or use format=text.",
            )

    def _scan(self, *, more_follows: bool) -> Iterator[Token]:
        data, start = bytes(self._held), 0
        while start < len(data):
            if self._skipping:
                token = self._skip(data, start)
            elif _MARKUP_START.match(data, start):
                token = self._markup(data, start)
            else:
                token = _text(data, start, more_follows)
            if token is None:
                break
            yield token
            start += len(token.source)
            self._line += token.source.count(b"\n")
        del self._held[:start]
        # Scan again only once the held bytes have grown by half, so a long tag takes linear time.
        self._wanted_bytes = min(len(self._held) * 3 // 2, self._max_tag_bytes + 1)

    def _skip(self, data: bytes, start: int) -> Token | None:
        if found := _SKIPPED_END[self._skipping].search(data, start):
            end = found.end() if self._skipping == "comment" else found.start()
            self._skipping = ""
            return Token("", data[start:end])
        end = len(data) - _END_MARK_BYTES
        return Token("", data[start:end]) if end > start else None

    def _markup(self, data: bytes, start: int) -> Token | None:
        if data.startswith(b"<!--", start):
            self._skipping, self._skipping_line = "comment", self._line
            return Token("", b"<!")  # the dashes stay, since they also end `<!-->`
        found = _TAG.match(data, start, start + self._max_tag_bytes)
        if found is None:
            if len(data) - start > self._max_tag_bytes:
                raise TooLarge(
                    "too_large",
                    f"The tag at line {self._line} is longer than {self._max_tag_bytes} bytes. "
                    "Look for a missing > or quote, or send the file with format=text.",
                )
            return None
        tag = (found[1] or b"").decode().lower()
        if tag in ("script", "style") and not found[0].endswith(b"/>"):
            self._skipping, self._skipping_line = tag, self._line
        return Token(tag, found[0])


def _text(data: bytes, start: int, more_follows: bool) -> Token | None:
    """The text up to the next markup. Long text comes in steps that split no word or entity."""
    stop = start + _TEXT_STEP_BYTES
    if found := _MARKUP_START.search(data, start, stop + 1):
        return Token(None, data[start : found.start()])
    if len(data) > stop and (found := _TEXT_STEP.match(data, start, stop)):
        return Token(None, found[0])
    return None if more_follows else Token(None, data[start:])
