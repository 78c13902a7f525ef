"""Which parts of an entry obviously vary? The reference for `text/compiled/shapes.pxi`.

A shape is an entry's first line with `VALUE` for each value, single spaces and no colours. `CUT`
ends it if it was too long. A line feed and the type of the entry's exception may follow.
"""

import re
from array import array
from collections.abc import Iterable

from ctxstream.lines.patterns import tokens

VALUE, CUT = tokens.VALUE.encode(), tokens.CUT.encode()

MAX_SHAPE_BYTES = 1024
MAX_WORD_BYTES = 120
"""A longer word is a value, and a longer value is not remembered."""
MAX_REMEMBERED_VALUES = 64
MAX_VALUES_IN_A_ROW = 8
"""The last takes in the rest, so that lists of any length come to a few shapes."""

_LETTER = rb"[\w\x80-\xdf]"
_NARROW = rb"%b+(?:[-./\\@$+~#%%]%b+)*" % (_LETTER, _LETTER)
_WIDE = rb"(?:[\xe0-\xff][\x80-\xbf]*)+"  # these scripts may put no space around a number
WORD = re.compile(rb"%b|%b" % (_WIDE, _NARROW))
_TOKEN = re.compile(
    rb"(?P<colour>\x1b\[[0-9;]*m)|(?P<space>[\0- ])|(?P<wide>%b)|(?P<narrow>(?:-(?=\d))?%b)"
    rb"""|(?P<path>[/\\][\w\x80-\xdf./\\][^\0- "'<>()\[\]{},;|?\xe0-\xff]*(?:\?[^\0- "]*)?)|."""
    % (_WIDE, _NARROW)
)
_DIGIT = re.compile(rb"\d")
_HEX_LETTERS = re.compile(rb"[a-fA-F]+")
_CALENDAR = b"Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun".split()
_GLOG_LEVEL = re.compile(rb"[IWEF]\d{4} ")
_HTTP_STATUS = re.compile(rb"(?<=HTTP/...\" )\d{3}")
_EXCEPTION = re.compile(rb"\n([\w.$]{0,%d})(?=[:\r\n]|\Z)" % MAX_WORD_BYTES)


class ShapeTable:
    """Numbers shapes from 0, and remembers those of their values that have never varied."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}
        self._rows: list[tuple[bytes, list[bytes | None]]] = []
        self._size_bytes = 0
        self._vocabulary: frozenset[bytes] = frozenset()

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, number: int) -> tuple[bytes, list[bytes | None]]:
        """A shape and its first values, with None for those that have varied."""
        return self._rows[number]

    def set_vocabulary(self, words: Iterable[bytes]) -> None:
        self._vocabulary = frozenset(words)

    def number(
        self,
        text: bytes,
        spans: bytes,
        max_words: int,
        masks_unknown: bool,
        max_shapes: int,
        max_bytes: int,
    ) -> bytes:
        """Each entry's shape number, or -1 if the shape is new and the table has reached a bound.

        `spans` has each entry's start and end. These and the result are 64-bit integers.
        With `masks_unknown`, words that are not in the vocabulary are values.
        """
        places, numbers = array("q", spans), array("q")
        vocabulary = self._vocabulary if masks_unknown else None
        for start, end in zip(places[::2], places[1::2], strict=True):
            if not 0 <= start <= end <= len(text):
                raise ValueError("An entry lies outside its text.")
            shape, values = masked(text[start:end], max_words, vocabulary)
            values = values[:MAX_REMEMBERED_VALUES]
            if (number := self._numbers.get(shape)) is not None:
                known = self._rows[number][1]
                known[:] = [a if a == b else None for a, b in zip(known, values, strict=True)]
            elif len(self) < max_shapes and self._size_bytes < max_bytes:
                number = self._add(shape, values)
            numbers.append(-1 if number is None else number)
        return numbers.tobytes()

    def _add(self, shape: bytes, values: list[bytes]) -> int:
        self._numbers[shape] = len(self)
        self._rows.append((shape, [v if len(v) <= MAX_WORD_BYTES else None for v in values]))
        self._size_bytes += len(shape)
        return len(self) - 1


def masked(
    entry: bytes, max_words: int, vocabulary: frozenset[bytes] | None
) -> tuple[bytes, list[bytes]]:
    """An entry's shape, and the values that were taken out of it."""
    line = entry.partition(b"\n")[0]
    shape = bytearray(line[:1] if max_words and _GLOG_LEVEL.match(line) else b"")
    spans: list[tuple[int, int]] = []
    words = in_a_row = after_value = 0
    for token in _TOKEN.finditer(line, len(shape)):
        kind, (start, end) = token.lastgroup, token.span()
        if kind == "colour":
            continue
        if kind == "space":
            shape += b" " if shape and not shape.endswith(b" ") else b""
            continue
        if words >= max_words or len(shape) >= MAX_SHAPE_BYTES:
            shape += CUT
            break
        is_joined = in_a_row > 0 and start == spans[-1][1] + 1 and line[start - 1] in b":,"
        if kind is None:
            shape += token[0]
        elif _is_value(token, is_joined) or (vocabulary is not None and token[0] not in vocabulary):
            if is_joined or in_a_row == MAX_VALUES_IN_A_ROW:
                spans[-1] = (spans[-1][0], end)
                del shape[after_value:]
            else:
                spans.append((start, end))
                shape += VALUE
                in_a_row, after_value = in_a_row + 1, len(shape)
        else:
            shape += token[0][: MAX_SHAPE_BYTES - len(shape)]
            words, in_a_row = words + 1, 0
    ending = _exception_type(entry) if max_words else b""
    return bytes(shape.rstrip(b" ")) + ending, [line[start:end] for start, end in spans]


def _is_value(token: re.Match[bytes], is_joined: bool) -> bool:
    if token.lastgroup != "narrow":
        return token.lastgroup == "path"
    word, line = token[0], token.string
    if _DIGIT.search(word):
        return not _HTTP_STATUS.fullmatch(line, *token.span())
    if word in _CALENDAR:
        return True
    if _HEX_LETTERS.fullmatch(word):
        opens_address = len(word) == 2 and line[token.end() : token.end() + 4 : 3] == b"::"
        return len(word) >= 8 or opens_address or (is_joined and len(word) <= 4)
    return len(word) > MAX_WORD_BYTES


def _exception_type(entry: bytes) -> bytes:
    names = (found[0] for found in _EXCEPTION.finditer(entry))
    return next((name for name in names if name.endswith((b"Error", b"Exception"))), b"")
