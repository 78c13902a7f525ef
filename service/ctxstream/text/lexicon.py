"""Remembers each token's terms, because working them out takes a hundred times as long."""

from collections.abc import Callable
from operator import not_
from threading import Lock

import numpy as np

from ctxstream.text.tokens import KEY_BYTES, SLOTS, Tokens
from ctxstream.text.words import are_hex_numbers

Spelling = tuple[bytes, bytes, bytes]
"""What a token adds to a text's sequence, to its extras, and to the joints that end those."""

_MAX_BYTES = 24 * 2**20
_MAX_ENTRY_BYTES = 512
_ENTRY_OVERHEAD_BYTES = 210
_FIELD = f"S{KEY_BYTES}"


class Lexicon(dict[bytes, Spelling]):
    """From a token to its spelling, in bounded memory. Threads may share it.

    In front of the dictionary stands a table of short, plain words, one to a slot. NumPy reads
    that for a whole text at once, and leaves the dictionary a few tokens in a hundred.
    """

    def __init__(self, spell: Callable[[bytes], Spelling]) -> None:
        self._spell = spell
        self._size_bytes = 0
        self._table = np.zeros((SLOTS, 2), _FIELD)
        self._table_lock = Lock()

    def __missing__(self, token: bytes) -> Spelling:
        spelling = self._spell(token)
        if (size_bytes := len(token) + sum(map(len, spelling))) <= _MAX_ENTRY_BYTES:
            self._size_bytes += size_bytes + _ENTRY_OVERHEAD_BYTES
            if self._size_bytes > _MAX_BYTES:
                self._size_bytes = 0
                self.clear()
            self[token] = spelling
        return spelling

    def spell_few(self, tokens: list[bytes]) -> list[bytes]:
        """Each part of the spellings, joined."""
        spellings = map(self.__getitem__, tokens)
        return list(map(b"".join, zip((b"", b"", b""), *spellings, strict=True)))

    def spell_many(self, tokens: Tokens) -> tuple[bytes, bytes]:
        """The sequence and the extras, of tokens that have no joints."""
        with self._table_lock:
            rows = self._table.take(tokens.slots, axis=0)
        held, wanted = rows.view(np.uint64), tokens.keys
        absent = np.flatnonzero((held[:, 0] != wanted[:, 0]) | (held[:, 1] != wanted[:, 1]))
        words = wanted[absent].view(_FIELD)[:, 0]
        is_number = are_hex_numbers(words)  # too many to remember, and their own terms
        rows[:, 1][absent] = np.where(is_number, np.strings.add(b" ", words), b"%s")
        absent = absent[~is_number]
        sequence = rows[:, 1].tobytes().translate(None, b"\0")
        if not len(absent):
            return sequence, b""

        picked = tokens.pick(absent)
        sequences, extras, _ = zip(*map(self.__getitem__, picked), strict=True)
        rows = np.array([picked, sequences], _FIELD).T
        fits = np.array(list(map(not_, extras)))
        fits &= np.strings.str_len(rows).max(axis=1) < KEY_BYTES
        with self._table_lock:
            self._table[tokens.slots[absent[fits]]] = rows[fits]
        return sequence % sequences, b"".join(extras)
