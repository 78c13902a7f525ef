"""Holds and searches a long text's tokens in NumPy arrays, with no Python object for each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

KEY_BYTES = 16
SLOTS = 1 << 18
MIN_BULK_BYTES = 6 * 1024
"""For a shorter text, NumPy's cost for each call outweighs what it saves."""

Indexes = NDArray[np.intp]

_KEY_MASKS = (np.tri(KEY_BYTES + 1, KEY_BYTES, -1, np.uint8) * 0xFF).view(np.uint64)
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_SLOT_SHIFT = np.uint64(65 - SLOTS.bit_length())


class Tokens:
    """Tokens given by their starts and ends in a `padded` text. None may hold a zero byte."""

    def __init__(self, text: bytes, starts: Indexes, ends: Indexes) -> None:
        self._text, self.starts, self._ends = text, starts, ends
        windows = np.ndarray(len(text) - KEY_BYTES, f"V{KEY_BYTES}", text, strides=1)
        self.keys = windows[starts].view(np.uint64).reshape(-1, 2)
        """Each token's first `KEY_BYTES` bytes, padded with zeros."""
        self.keys &= _KEY_MASKS.take(ends - starts, axis=0, mode="clip")
        hashes = self.keys[:, 0] * _MIXERS[0]
        hashes += self.keys[:, 1] * _MIXERS[1]
        hashes >>= _SLOT_SHIFT
        self.slots = hashes.view(np.int64)
        """A hash of each key, below `SLOTS`."""

    def pick(self, indexes: Indexes) -> list[bytes]:
        text, starts, ends = self._text, self.starts[indexes], self._ends[indexes]
        return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


class Finder:
    """Finds every occurrence of the given terms in a string of space-separated terms."""

    def __init__(self, terms: list[bytes]) -> None:
        self._numbers = {term: number for number, term in enumerate(terms)}
        wanted = _between_spaces(b" ".join(terms))
        self._keys = wanted.keys
        self._is_wanted = np.zeros(SLOTS, bool)
        self._is_wanted[wanted.slots] = True
        self._slots, self._firsts = np.unique(wanted.slots, return_index=True)
        self._is_short = np.array([len(term) < KEY_BYTES for term in terms])

    def find(self, text: bytes) -> tuple[Indexes, Indexes]:
        """For each occurrence: its offset in `text` plus 1, and its term's index in `terms`."""
        tokens = _between_spaces(text)
        likely = np.flatnonzero(self._is_wanted.take(tokens.slots))
        numbers = self._firsts[self._slots.searchsorted(tokens.slots[likely])]
        differs = tokens.keys.take(likely, axis=0) != self._keys.take(numbers, axis=0)
        unsure = np.flatnonzero(differs[:, 0] | differs[:, 1] | ~self._is_short[numbers])
        numbers[unsure] = [self._numbers.get(term, -1) for term in tokens.pick(likely[unsure])]
        return tokens.starts[likely[numbers >= 0]], numbers[numbers >= 0]


def _between_spaces(text: bytes) -> Tokens:
    text = padded(text)
    return Tokens(text, *runs(np.frombuffer(text, np.uint8) != ord(" ")))


def padded(text: bytes) -> bytes:
    """Add spaces, so that no token touches an end and a whole key can be read at each one."""
    return b"".join([b" ", text, b" " * KEY_BYTES])


def runs(flags: NDArray[Any]) -> tuple[Indexes, Indexes]:
    """The starts and ends of the runs of true flags. The first and last flags must be false."""
    edges = np.flatnonzero(flags[1:] != flags[:-1])
    edges += 1
    return edges[::2], edges[1::2]


def places_within(starts: Indexes, ends: Indexes) -> Indexes:
    """Every index from each start up to its end, in one array."""
    sizes = ends - starts
    places: Indexes = (ends - sizes.cumsum()).repeat(sizes)
    places += np.arange(len(places))
    return places
