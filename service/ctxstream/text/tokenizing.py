"""Where the tokens of a text lie: one by one, or in a long text all at once."""

import re

import numpy as np

from ctxstream.text.tokens import Tokens, padded, places_within, runs
from ctxstream.text.words import CONNECTORS, MAX_JOINT_CHARS, MAX_TERM_CHARS

TERM_PUNCTUATION = CONNECTORS + "'"
"""All the ASCII punctuation that a term may hold."""

_JOINERS = b"._-/:@="
"""The connectors that have no other meaning."""
PLAIN_TOKEN = re.compile(rb"[A-Za-z0-9%s]{1,%d}" % (re.escape(_JOINERS), MAX_TERM_CHARS))

_SEPARATOR, _JOINER, _ALPHANUMERIC, _OTHER = range(4)


def _kind(byte: int) -> int:
    if byte in _JOINERS:
        return _JOINER
    if byte > 127 or chr(byte) in TERM_PUNCTUATION:
        return _OTHER
    return _ALPHANUMERIC if chr(byte).isalnum() else _SEPARATOR


_KINDS = bytes(map(_kind, range(256)))
_SEPARATE = bytes(ord(" ") if _KINDS[byte] == _SEPARATOR else byte for byte in range(256))


def split_tokens(text: bytes) -> list[bytes]:
    """What white space divides, and any punctuation that no term holds."""
    return text.translate(_SEPARATE).split()


def split_compounds(text: bytes, mark: bytes) -> tuple[Tokens, bytes]:
    """The words of each `PLAIN_TOKEN` among the other tokens whole, and the joints of those words.

    Words come again and again, and paths or addresses seldom do, so this leaves the lexicon little
    to work out. `mark` is a token of one byte, which is repeated at its place among the joints.
    """
    text = padded(text)
    codes, kinds = np.frombuffer(text, np.uint8), np.frombuffer(text.translate(_KINDS), np.uint8)
    starts, ends = runs(kinds != _SEPARATOR)
    stays_whole = ends - starts > MAX_TERM_CHARS
    stays_whole[ends.searchsorted(runs(kinds == _OTHER)[1])] = True
    is_kept = kinds == _ALPHANUMERIC
    is_kept[places_within(starts[stays_whole], ends[stays_whole])] = True
    starts, ends = runs(is_kept)

    left = np.flatnonzero(kinds.take(ends[:-1]) == _JOINER)
    gap_starts, gap_ends = ends[left], starts[left + 1]
    is_joint = gap_ends - gap_starts <= MAX_JOINT_CHARS
    for offset in range(1, MAX_JOINT_CHARS):
        is_joint &= kinds[np.minimum(gap_starts + offset, gap_ends - 1)] == _JOINER
    firsts = np.concatenate([left[is_joint], np.flatnonzero(codes.take(starts) == ord(mark))])
    firsts.sort()
    low = starts[firsts] - 1
    high = ends[firsts + (codes[low + 1] != ord(mark))]
    joints = codes.take(places_within(low, high))
    joints[(high - low).cumsum() - (high - low)] = ord(" ")
    return Tokens(text, starts, ends), joints.tobytes().lower()
