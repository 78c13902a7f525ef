"""Counts the entries that have one plain word, without analysing them.

Where the word stands by itself, in any case, in a text with no escapes, it certainly gives the
query's term. If a passage has as many such places as the index has occurrences of the term, and no
other spelling of it, it has no others.
"""

import re

import numpy as np
from numpy.typing import NDArray

from ctxstream.lines.entries import Indexes, Mask, Syntax
from ctxstream.lines.splitting import entry_ranges
from ctxstream.text.escapes import escape_starts
from ctxstream.text.query import Query
from ctxstream.text.words import MAX_TERM_CHARS

_PLAIN_WORD = re.compile("[0-9]+|[a-z][a-z0-9]*")
"""Not one such as `01z`, which a timestamp would divide."""
_CASE_BIT = 0x20
_APOSTROPHE = ord("'")
_MAY_BE_IN_A_WORD = np.array([byte > 127 or chr(byte).isalnum() for byte in range(256)])


def plain_word(query: Query) -> bytes | None:
    """The query in lower case, if it is one ASCII word with a single term as typed."""
    word = query.text.strip(' +"').lower()
    typed = [f for f in query.features if f.field == "content" and f not in query.typed_forms]
    is_plain = _PLAIN_WORD.fullmatch(word) and len(word) <= MAX_TERM_CHARS
    return word.encode() if len(typed) == 1 and is_plain else None


def count_word(
    text: bytes, firsts: Indexes, syntax: Syntax, word: bytes
) -> tuple[Indexes, Indexes]:
    """For each block of the text, as in `entry_ranges`: the word's places, and their entries."""
    places = _places(np.frombuffer(text, np.uint8), word)
    if escapes := escape_starts(text.decode("latin-1")):
        # Their blocks get no places, and so disagree with the index.
        escaped = firsts.searchsorted(escapes, "right")
        places = places[~np.isin(firsts.searchsorted(places, "right"), escaped)]
    entries = entry_ranges(text, firsts, syntax)[0].searchsorted(places, "right")
    blocks = firsts.searchsorted(places, "right") - 1
    of_entries = blocks[np.diff(entries, prepend=-1) > 0]
    return np.bincount(blocks, minlength=len(firsts)), np.bincount(of_entries, None, len(firsts))


def _places(data: NDArray[np.uint8], word: bytes) -> Indexes:
    lower, last = data | _CASE_BIT, len(word) - 1
    end = max(len(data) - last, 0)
    places = np.flatnonzero((lower[:end] == word[0]) & (lower[last:] == word[last]))
    for offset, byte in enumerate(word):
        source = lower if chr(byte).isalpha() else data
        places = places[source[places + offset] == byte]
    return places[_is_edge(data, places - 1, -1) & _is_edge(data, places + len(word), +1)]


def _is_edge(data: NDArray[np.uint8], at: Indexes, step: int) -> Mask:
    """Whether a word ends at these bytes. The text's last byte, a line feed, serves both ends."""
    near, beyond = data.take(at, mode="wrap"), data.take(at + step, mode="wrap")
    return np.asarray(~_MAY_BE_IN_A_WORD[np.where(near == _APOSTROPHE, beyond, near)])
