"""Cuts text in which some ranges are tagged as data, and gives each passage their offsets.

Records and rows are stored without quotes, so a comma or a line break in a value would look like
syntax. Their parsers put `TAG` at both ends of such text, and it ends up in `Passage.literals`.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain

from ctxstream.formats.text.parser import TextParser
from ctxstream.model.passage import FROM_BEFORE, Passage
from ctxstream.text.escapes import without_terminal_codes

TAG = b"\xff"
"""UTF-8 never has it."""
TAG_ERRORS = "surrogateescape"
"""The error handler that keeps a tag between bytes and a string."""
_TAG_CHARACTER = TAG.decode(errors=TAG_ERRORS)

_STEP_BYTES = 64 * 1024
_HEAD_BYTES = 32
_RETURN, _ESCAPE = b"\r\x1b"
_RETURN_BEFORE_LINE_FEED = re.compile(rb"\r(?=\xff?\n)")
_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]*+m")
_FROM_ESCAPE = re.compile(rb"\x1b\][^\a\x1b\n]*+\x1b\\|\x1b[^\x1b\n]*+")
"""A terminal code, and any text up to where the next could be."""


def as_data(text: str) -> str:
    return f"{_TAG_CHARACTER}{text}{_TAG_CHARACTER}"


def without_tags(tagged: str) -> str:
    return tagged.replace(_TAG_CHARACTER, "")


def encoded(tagged: str) -> bytes:
    return tagged.encode(errors=TAG_ERRORS)


def cut_tagged(tagged: bytes, first_line: int) -> Iterable[Passage]:
    """Cut a whole text."""
    parser = TextParser(first_line)
    if len(tagged) > _STEP_BYTES:
        stepwise = TaggedTextParser(parser)
        return chain(stepwise.feed(tagged), stepwise.close())
    pieces = tagged.split(TAG) if TAG[0] in tagged else [tagged]
    text = b"".join(pieces)
    passages = [*parser.feed(text), *parser.close()]
    if passages and (offsets := list(accumulate(map(len, pieces[:-1])))):
        content = passages[0].content.encode()
        if offsets[-1] <= len(content) and text.startswith(content):  # as is usual, and quicker
            passages[0].literals = offsets
        else:
            _note_literals(passages, tagged, is_within_value=False)
    return passages


class TaggedTextParser:
    """Gives the passages that its `TextParser` gives for the text without its tags."""

    def __init__(self, parser: TextParser) -> None:
        self._parser = parser
        self._held = b""
        """What the parser holds, with its tags."""
        self._is_within_value = False

    @property
    def held_bytes(self) -> int:
        return len(self._held)

    def feed(self, tagged: bytes) -> Iterator[Passage]:
        for start in range(0, len(tagged), _STEP_BYTES):
            step = tagged[start : start + _STEP_BYTES]
            self._held += step
            yield from self._with_literals(self._parser.feed(step.replace(TAG, b"")))

    def close(self) -> Iterator[Passage]:
        yield from self._with_literals(self._parser.close())

    def _with_literals(self, cut: Iterator[Passage]) -> list[Passage]:
        passages = list(cut)
        end = _start_of_last(self._held, self._parser.held_bytes)
        used, self._held = self._held[:end], self._held[end:]
        if TAG in used or self._is_within_value:
            self._is_within_value = _note_literals(passages, used, self._is_within_value)
        return passages


def _start_of_last(tagged: bytes, size_bytes: int) -> int:
    """Where the last so many bytes of the text start, with any tags just before them."""
    end, start = len(tagged), len(tagged) - size_bytes
    while tags := tagged.count(TAG, start, end):
        end, start = start, start - tags
    return len(tagged[:start].rstrip(TAG))


def _note_literals(passages: list[Passage], tagged: bytes, is_within_value: bool) -> bool:
    """Returns whether a range is still open at the end."""
    text, offsets = _as_stored(tagged)
    if is_within_value:
        offsets.insert(0, FROM_BEFORE)
    end = 0
    for passage in passages:
        content = passage.content.encode()
        start = end + text.startswith(b"\n", end)
        if not text.startswith(content, start):
            start = _start_of(content, text, end)
        if start < 0:  # it was cut within a terminal code, of which it has kept a part
            continue
        end = start + len(content)
        first, last = bisect_left(offsets, start), bisect_left(offsets, end)
        if first == last and not first % 2:
            continue
        own = [each - start for each in offsets[first:last]] if start else offsets[first:last]
        passage.literals = [FROM_BEFORE] * (first % 2) + own + [len(content)] * (last % 2)
    return len(offsets) % 2 == 1


def _start_of(content: bytes, text: bytes, least: int) -> int:
    """Only white space lies between two passages, so the first place that fits is the one."""
    indent = len(content) - len(content.lstrip())
    start = text.find(content[: indent + _HEAD_BYTES], least)
    return start if start >= 0 and text.startswith(content, start) else -1


def _as_stored(tagged: bytes) -> tuple[bytes, list[int]]:
    """The text as `TextParser` alters it, and the offsets of the tags in that."""
    if _RETURN in tagged:
        tagged = _RETURN_BEFORE_LINE_FEED.sub(b"", tagged)
    if _ESCAPE in tagged and _ESCAPE not in (colourless := _COLOUR_CODE.sub(b"", tagged)):
        tagged = colourless
    pieces = tagged.split(TAG)
    text, offsets = b"".join(pieces), list(accumulate(map(len, pieces)))
    offsets.pop()
    if _ESCAPE in text:
        text, offsets = _without_terminal_codes(text, offsets)
    return text.replace(b"\0", b" "), offsets


def _without_terminal_codes(text: bytes, offsets: list[int]) -> tuple[bytes, list[int]]:
    parts: list[bytes] = []
    moved: list[int] = []
    kept_from = dropped = 0
    for found in _FROM_ESCAPE.finditer(text):
        start = found.start()
        parts.append(text[kept_from:start])
        rest = without_terminal_codes(found[0].decode(errors=TAG_ERRORS))
        kept_from = found.end() - len(encoded(rest))
        passed = offsets[len(moved) : bisect_left(offsets, kept_from)]
        moved += [min(offset, start) - dropped for offset in passed]
        dropped += kept_from - start
    moved += [offset - dropped for offset in offsets[len(moved) :]]
    return b"".join([*parts, text[kept_from:]]), moved
