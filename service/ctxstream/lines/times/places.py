"""Where in a text a timestamp could begin, and the shapes that are found there."""

from itertools import pairwise
from string import ascii_letters, digits
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ctxstream.lines.entries import Entries, Indexes, Mask
from ctxstream.lines.times.spellings import MONTHS, SIGNS, WORDS, YEAR_SIGN

Bytes = NDArray[np.uint8]

HEAD_BYTES = 120
"""A timestamp begins within this many bytes of its entry's start."""
SHAPE_BYTES = 48
BEFORE_BYTES = 16

_LINE_FEED = ord("\n")
# NumPy's strings drop a NUL at their end, so another control character stands for it.
TO_SHAPE = bytes.maketrans(b"123456789\0", b"000000000\1")

_CLASSES = {
    "0": digits,
    "-": "-/.",
    "_": "-/. ",
    "M": "JFMASONDjfmasond",
    "L": "IWEF",
    "s": "snrt",
    "t": "tdh",
}
_OPENINGS = [
    *(
        [_CLASSES.get(sign, sign) for sign in opening]
        for opening in (
            *(
                "00000000",
                "000000 0",
                "000000  ",
                "0000-0-0",
                "0000-00-",
                "0000_M",
                "0000" + YEAR_SIGN,
                "L0000",
                "00-00 ",
            ),
            *("0-0-00", "0-00-00", "00-0-00", "00-00-00"),
            *("0_M", "00_M", "0. M", "00. M", "0st_M", "00st_M"),
        )
    ),
    *([letter.upper() + letter.lower() for letter in month[:3]] for month in MONTHS),
]
"""How the spellings begin: for each of the first bytes, the characters that it may be."""


def _opening_bits() -> NDArray[np.uint32]:
    """For each offset and byte, a bit for each opening that allows that byte there."""
    table = np.zeros((max(map(len, _OPENINGS)), 256), np.uint32)
    for number, opening in enumerate(_OPENINGS):
        table[len(opening) :] |= 1 << number
        for offset, allowed in enumerate(opening):
            table[offset, list(allowed.encode("latin-1"))] |= 1 << number
    return table


def _foreign_pairs() -> Mask:
    """For two bytes of a shape, as a little-endian number: whether no spelling has them in turn."""
    known = {(sign, after) for sign in SIGNS for after in SIGNS}
    for word in WORDS:
        known.update(pairwise(word))
        known.update(pair for sign in SIGNS for pair in ((sign, word[0]), (word[-1], sign)))
    table = np.ones(1 << 16, np.bool_)
    table[[ord(first) | ord(second) << 8 for first, second in known]] = False
    return table


_OPENING_BITS = _opening_bits()
_FOREIGN_PAIRS = _foreign_pairs()
_JOINS, _MAY_OPEN = 1, 2
_KINDS = bytes(
    _JOINS * (chr(byte) in ascii_letters + digits + "._-/\\+%")
    | _MAY_OPEN * bool(_OPENING_BITS[0, byte])
    for byte in range(256)
)
_LAST_BYTES = np.array(
    [
        ord("x" if sign in ascii_letters else "\n" if sign in "\r\n" else "|")
        for sign in map(chr, range(256))
    ],
    np.uint8,
)
_KEPT = np.tri(SHAPE_BYTES, SHAPE_BYTES, -1, np.uint8) * np.uint8(255)


class Shapes(NamedTuple):
    distinct: list[bytes]
    which: Indexes
    """For each place, the index of its shape in `distinct`."""


class Heads:
    """The first lines of some entries. A place is an offset in `text`."""

    def __init__(self, entries: Entries) -> None:
        first, last = int(entries.starts.min()), int(entries.ends.max())
        margin = b"\n" * (HEAD_BYTES + SHAPE_BYTES)
        text = b"".join([margin, memoryview(entries.text)[first:last], margin])
        self.text = np.frombuffer(text, np.uint8)
        self.starts = entries.starts + (len(margin) - first)
        breaks = np.flatnonzero(self.text == _LINE_FEED)
        self._ends = breaks[np.searchsorted(breaks, self.starts)]
        self._windows = sliding_window_view(self.text, HEAD_BYTES)

    def openings(self, rows: Indexes, low: int, high: int) -> tuple[Indexes, Indexes]:
        """The tokens that begin like a timestamp, from `low` up to `high` bytes into the first
        lines of the entries `rows`. Gives the entry and the place of each, in order."""
        rows = rows[self._ends[rows] - self.starts[rows] > low]
        band = self._windows[self.starts[rows] + (low - 2), : high - low + 2]
        found = np.flatnonzero(_starts_token(band))
        index = found // band.shape[1]
        owners = rows[index]
        places = self.starts[owners] + (found - index * band.shape[1] + (low - 2))
        bits = np.full(len(places), ~np.uint32(0))
        for offset, allowed in enumerate(_OPENING_BITS):
            bits &= allowed.take(self.text[offset:].take(places))
        opens = np.flatnonzero(bits)
        owners, places = owners[opens], places[opens]
        is_in_line = places < self._ends[owners]
        return owners[is_in_line], places[is_in_line]

    def shapes_at(self, places: Indexes) -> Shapes:
        """The shapes that start at these places, each cut where no spelling could go on."""
        shapes = _translated(self._windows[places, :SHAPE_BYTES], TO_SHAPE)
        flat = shapes.ravel()
        is_foreign = np.ones(len(flat), np.bool_)
        pairs = np.ndarray(len(flat) - 1, "<u2", flat, strides=(1,))
        _FOREIGN_PAIRS.take(pairs, out=is_foreign[:-1], mode="wrap")
        by_place = is_foreign.reshape(shapes.shape)
        by_place[:, -2] = True
        cuts = by_place.argmax(axis=1) + 1
        kept = shapes & _KEPT.take(cuts, axis=0)
        last = np.arange(0, len(flat), SHAPE_BYTES) + cuts
        kept.ravel()[last] = _LAST_BYTES.take(flat[last])
        return _distinct(kept)

    def shapes_before(self, owners: Indexes, places: Indexes) -> Shapes:
        """The shapes that end at these places, with line feeds for what is before the entry."""
        shapes = _translated(self._windows[places - BEFORE_BYTES, :BEFORE_BYTES], TO_SHAPE)
        is_outside = np.arange(BEFORE_BYTES, 0, -1) > (places - self.starts[owners])[:, None]
        return _distinct(np.where(is_outside, np.uint8(_LINE_FEED), shapes))


def _translated(matrix: Bytes, table: bytes) -> Bytes:
    return np.frombuffer(matrix.tobytes().translate(table), np.uint8).reshape(matrix.shape)


def _starts_token(band: Bytes) -> Mask:
    """Where a token starts with a byte that a timestamp may. Two columns only give the context."""
    text, kinds = band.ravel(), _translated(band, _KINDS).ravel()
    follows_colour_code = (text[1:-1] == ord("m")) & (text[:-2] - np.uint8(ord("0")) < 10)
    is_free = ((kinds[1:-1] & _JOINS) == 0) | follows_colour_code
    starts = np.zeros(band.shape, np.bool_)
    starts.ravel()[2:] = is_free & (kinds[2:] >= _MAY_OPEN)
    starts[:, 0] = starts[:, 1] = False
    return starts


def _distinct(matrix: Bytes) -> Shapes:
    texts = matrix.view(f"S{matrix.shape[1]}").ravel().tolist()
    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    return Shapes(list(numbers), np.fromiter(map(numbers.__getitem__, texts), np.intp, len(texts)))
