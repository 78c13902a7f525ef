"""Cuts text in which some bytes are tagged as data, and gives each passage their offsets.

Records and rows are stored without quotes, so a comma or a line break in a value would look like
syntax. Their parsers put `TAG` before such a byte, and it ends up in `Passage.literals`.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from ctxstream.formats.text.parser import TextParser
from ctxstream.model.passage import BREAK_BEFORE, Passage
from ctxstream.text.words import without_terminal_codes

TAG = b"\xff"
"""UTF-8 never has it."""
TAG_CHARACTER = TAG.decode(errors="surrogateescape")

_STEP_BYTES = 64 * 1024
_HEAD_BYTES = 32
_DROPPED = re.compile(rb"\r(?=\n)|\x1b\][^\a\x1b\n]*+\x1b\\|\x1b[^\x1b\r\n]*+")
"""From a byte that `TextParser` drops, up to where the next such byte could be."""


def encoded(tagged: str) -> bytes:
    return tagged.encode(errors="surrogateescape")


class TaggedTextParser:
    """Gives the passages that its `TextParser` gives for the text without its tags."""

    def __init__(self, parser: TextParser) -> None:
        self._parser = parser
        self._held = b""
        """What the parser holds."""
        self._offsets: list[int] = []
        """Those of the tagged bytes in `_held`."""
        self._is_within_value = False

    @property
    def held_bytes(self) -> int:
        return len(self._held)

    def feed(self, tagged: bytes) -> Iterator[Passage]:
        for start in range(0, len(tagged), _STEP_BYTES):
            text = self._hold(tagged[start : start + _STEP_BYTES])
            yield from self._with_literals(self._parser.feed(text))

    def close(self) -> Iterator[Passage]:
        return self._with_literals(self._parser.close())

    def _hold(self, tagged: bytes) -> bytes:
        if TAG in tagged:
            pieces = tagged.split(TAG)
            self._offsets += list(accumulate(map(len, pieces), initial=len(self._held)))[1:-1]
            tagged = b"".join(pieces)
        self._held += tagged
        return tagged

    def _with_literals(self, passages: Iterator[Passage]) -> Iterator[Passage]:
        if not (self._offsets or self._is_within_value):
            yield from passages
        elif cut := list(passages):
            self._note_literals(cut)
            yield from cut
        if used := len(self._held) - self._parser.held_bytes:
            first = bisect_left(self._offsets, used)
            self._is_within_value |= first > 0 and self._held[:used].isspace()
            self._held = self._held[used:]
            self._offsets = [offset - used for offset in self._offsets[first:]]

    def _note_literals(self, passages: list[Passage]) -> None:
        """Between two passages there is only white space, so each is found where it was."""
        used = len(self._held) - self._parser.held_bytes
        text, offsets = self._held[:used], self._offsets[: bisect_left(self._offsets, used)]
        if 0x0D in text or 0x1B in text or 0 in text:
            text, offsets = _as_stored(text, offsets)
        end = noted = 0
        for passage in passages:
            content = passage.content.encode()
            start = end if text.startswith(content, end) else _start_of(content, text, end)
            if start < 0:  # it was cut within a terminal code, of which it has kept a part
                continue
            end = start + len(content)
            first, last = bisect_left(offsets, start), bisect_left(offsets, end)
            own = [offset - start for offset in offsets[first:last]] if start else offsets[:last]
            if first > noted or self._is_within_value:
                own.insert(0, BREAK_BEFORE)
            passage.literals, noted, self._is_within_value = own or None, last, False
        self._is_within_value = noted < len(offsets)


def _start_of(content: bytes, text: bytes, least: int) -> int:
    indent = len(content) - len(content.lstrip())
    start = text.find(content[: indent + _HEAD_BYTES], least)
    return start if start >= 0 and text.startswith(content, start) else -1


def _as_stored(text: bytes, offsets: list[int]) -> tuple[bytes, list[int]]:
    """Without what `TextParser` drops: terminal codes, and a CR before a line feed."""
    parts, moved = [], []
    kept_from = dropped = done = 0
    for found in _DROPPED.finditer(text):
        start, size = found.start(), 1
        if text[start] == 0x1B:
            rest = without_terminal_codes(found[0].decode(errors="surrogateescape"))
            size = len(found[0]) - len(encoded(rest))
        parts.append(text[kept_from:start])
        if done < len(offsets) and offsets[done] < start + size:
            moved += [each - dropped for each in offsets[done : bisect_left(offsets, start)]]
            done = bisect_left(offsets, start + size)
        kept_from, dropped = start + size, dropped + size
    moved += [each - dropped for each in offsets[done:]]
    return b"".join([*parts, text[kept_from:]]).replace(b"\0", b" "), moved
