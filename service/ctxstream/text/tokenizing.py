"""Splits text into tokens: a short text into a list, and a long one into NumPy arrays."""

import re

import numpy as np

from ctxstream.text.tokens import Tokens, padded, places_within, runs
from ctxstream.text.words import CONNECTORS, MAX_CONNECTOR_CHARS, MAX_TERM_CHARS

TERM_PUNCTUATION = CONNECTORS + "'"
"""All the ASCII punctuation that a term may hold."""

_JOINERS = b"._-/:@="
"""The connectors that only join words. `+`, `#` and `\\` have rules of their own too."""
PLAIN_TOKEN = re.compile(rb"[A-Za-z0-9%s]{1,%d}" % (re.escape(_JOINERS), MAX_TERM_CHARS))
"""A token of ASCII words and `_JOINERS` alone, which `split_compounds` splits into its words."""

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
    """Split at white space, and at any ASCII punctuation that no term holds."""
    return text.translate(_SEPARATE).split()


def split_compounds(text: bytes, mark: bytes) -> tuple[Tokens, bytes]:
    """The tokens, with each `PLAIN_TOKEN` split into its words; and those words' joined pairs.

    Words repeat far more often than whole paths or addresses, so the lexicon misses less this way.
    `mark` is a one-byte token that ends each text. It is copied among the pairs to divide them.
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
    is_joined = gap_ends - gap_starts <= MAX_CONNECTOR_CHARS
    for offset in range(1, MAX_CONNECTOR_CHARS):
        is_joined &= kinds[np.minimum(gap_starts + offset, gap_ends - 1)] == _JOINER
    firsts = np.concatenate([left[is_joined], np.flatnonzero(codes.take(starts) == ord(mark))])
    firsts.sort()
    low = starts[firsts] - 1
    high = ends[firsts + (codes[low + 1] != ord(mark))]
    joined_pairs = codes.take(places_within(low, high))
    joined_pairs[(high - low).cumsum() - (high - low)] = ord(" ")
    return Tokens(text, starts, ends), joined_pairs.tobytes().lower()
