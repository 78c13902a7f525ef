"""A cache of each token's terms, because computing them takes far longer than a look-up."""

from collections.abc import Callable
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from ctxstream.text.tokens import KEY_BYTES, SLOTS, Indexes, Tokens
from ctxstream.text.words import are_hex_numbers

EncodedTerms = tuple[bytes, bytes, bytes]
"""A token's terms as bytes: its sequence, its extras, and the extras that go last in a text.

Those last are the joined pairs of a `PLAIN_TOKEN`. analysis.py explains these words.
"""

_MAX_BYTES = 16 * 2**20
_MAX_ENTRY_BYTES = 512
_ENTRY_OVERHEAD_BYTES = 210
_FIELD = f"S{KEY_BYTES}"


class Lexicon(dict[bytes, EncodedTerms]):
    """Maps a token to its terms, in bounded memory. Threads may share it.

    Short tokens are also cached in a hash table with one token to a slot. NumPy reads that table
    for a whole text at once, so that only a few tokens in a hundred reach the dictionary.
    """

    def __init__(self, compute: Callable[[bytes], EncodedTerms]) -> None:
        self._compute = compute
        self._size_bytes = 0
        self._table = np.zeros((SLOTS, 3), _FIELD)
        """A row holds a token, its sequence and its extras."""
        self._table_lock = Lock()

    def __missing__(self, token: bytes) -> EncodedTerms:
        terms = self._compute(token)
        if (size_bytes := len(token) + sum(map(len, terms))) <= _MAX_ENTRY_BYTES:
            self._size_bytes += size_bytes + _ENTRY_OVERHEAD_BYTES
            if self._size_bytes > _MAX_BYTES:
                self._size_bytes = 0
                self.clear()
            self[token] = terms
        return terms

    def look_up_few(self, tokens: list[bytes]) -> list[bytes]:
        """The three fields of `EncodedTerms`, each joined over all the tokens."""
        found = map(self.__getitem__, tokens)
        return list(map(b"".join, zip((b"", b"", b""), *found, strict=True)))

    def look_up_many(self, tokens: Tokens) -> tuple[bytes, bytes]:
        """The sequence and the extras of all the tokens, which come from `split_compounds`.

        A token that is not in the table gets a `%s`, to be filled in afterwards. No term has a `%`.
        """
        with self._table_lock:
            rows = self._table.take(tokens.slots, axis=0)
        held, wanted = rows.view(np.uint64), tokens.keys
        absent = np.flatnonzero((held[:, 0] != wanted[:, 0]) | (held[:, 1] != wanted[:, 1]))
        words = wanted[absent].view(_FIELD)[:, 0]
        is_number = are_hex_numbers(words)  # too many to cache, and each is its own term
        sequences, extras = rows[:, 1], rows[:, 2]
        sequences[absent] = np.where(is_number, np.strings.add(b" ", words), b"%s")
        extras[absent] = np.where(is_number, b"", b"%s")
        has_extras = np.flatnonzero(extras[:, None].view(np.uint64)[:, 0])
        other_sequences, other_extras = self._learn(tokens, absent[~is_number])
        return _joined(sequences) % other_sequences, _joined(extras[has_extras]) % other_extras

    def _learn(self, tokens: Tokens, which: Indexes) -> tuple[tuple[bytes, ...], tuple[bytes, ...]]:
        """Look these tokens up in the dictionary, and put those that fit in the table."""
        if not (picked := tokens.pick(which)):
            return (), ()
        sequences, extras, _ = zip(*map(self.__getitem__, picked), strict=True)
        rows = np.array([picked, sequences, extras], _FIELD)
        fitting = np.flatnonzero(np.strings.str_len(rows).max(axis=0) < KEY_BYTES)
        slots, firsts = np.unique(tokens.slots[which[fitting]], return_index=True)
        with self._table_lock:
            self._table[slots] = rows.T[fitting[firsts]]
        return sequences, extras


def _joined(fields: NDArray[np.bytes_]) -> bytes:
    return fields.tobytes().translate(None, b"\0")
