"""Text to terms. The index, queries, snippets and both stores all go through here.

Terms travel as one bytes object with a space before each, which is what the index is fed.
A text's terms are its *sequence*, one term a word in order, which phrases are matched against and
which gives the length; and then its *extras*, which make it findable in more ways.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from operator import add, itemgetter
from typing import NamedTuple

import numpy as np
import xxhash

from ctxstream.model.passage import Passage
from ctxstream.text.words import (
    CONNECTORS,
    HEX_NUMBER,
    MAX_TERM_CHARS,
    STEMMER_VERSION,
    UNSPACED_RUN,
    Word,
    fold,
    normalized,
    parts_of,
    stem,
    words_of,
)

ANALYZER_VERSION = f"1+snowball-{STEMMER_VERSION}"
"""Stored with an index. Raise it whenever any text would get other terms."""

TERM_PUNCTUATION = CONNECTORS + "'"
"""All the ASCII punctuation that a term may hold."""

_PUNCTUATION = TERM_PUNCTUATION.encode()
_SEPARATE = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in _PUNCTUATION else 32 for byte in range(256)
)
_EXTRAS = b"\0"
_RUN_STAND_IN = b"\xff"  # no text has this byte; its term is a place for the run's own
_GAP = b" ."  # no word has this term, so no phrase runs from the sequence into the extras
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_JOINT = re.compile(rb"([._/:@=-]+)")
_NUMERIC_ID = re.compile(f"{HEX_NUMBER}(?:[.:-]{HEX_NUMBER})++".encode())
_PLAIN_COMPOUND = re.compile(rb"[A-Za-z0-9]{1,64}+(?:[._/:@=-]{1,3}+[A-Za-z0-9]{1,64}+)++")
_MEMO_BYTES = 48 * 2**20
_MEMO_ENTRY_BYTES = 512
_MEMO_OVERHEAD_BYTES = 130


class Terms(NamedTuple):
    content: bytes
    length: int
    title: bytes = b""
    title_length: int = 0


class TokenTerms(NamedTuple):
    sequence: list[str]
    parts: list[str]
    """Parts of identifiers, and pairs of characters in unspaced scripts."""
    joints: list[str]
    """Each two words that punctuation joins, as typed. In a row, they spell the compound."""


def analyze(passage: Passage) -> Terms:
    content, length = terms_of(passage.content)
    if passage.keywords:
        is_short = len(passage.keywords) < 1024  # such as the ancestors that siblings share
        content += _GAP + (_recent_terms if is_short else terms_of)(passage.keywords)[0]
    if not passage.title:
        return Terms(content, length)
    return Terms(content, length, *_title_terms(passage.title))


def terms_of(text: str) -> tuple[bytes, int]:
    """The terms of a text, and its length in words."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if text.isascii() or not UNSPACED_RUN.search(text):
        sequence, extras = _look_up(text.encode())
    else:  # such runs are whole clauses, which would only flood the memo
        pieces = UNSPACED_RUN.split(normalized(text))
        runs = pieces[1::2]
        sequence, extras = _look_up(_RUN_STAND_IN.center(3).join(map(str.encode, pieces[::2])))
        sequence %= tuple(map(str.encode, map(" ".join, runs)))
        extras += _pairs_in(runs)
    return (sequence + _GAP + extras if extras else sequence), sequence.count(b" ")


def _look_up(text: bytes) -> tuple[bytes, bytes]:
    tokens = text.translate(_SEPARATE).split()
    # `itemgetter` is the quickest way through a dictionary, but needs two keys to give a tuple.
    pieces = b"".join(itemgetter(b".", b".", *tokens)(_memo)).split(_EXTRAS)
    return b"".join(pieces[::2]), b"".join(pieces[1::2])


def _pairs_in(runs: list[str]) -> bytes:
    codes = np.frombuffer(" ".join(runs).encode("utf-32-le"), "<u4")
    pairs = np.full((max(len(codes) - 1, 0), 3), ord(" "), "<u4")
    pairs[:, 1], pairs[:, 2] = codes[:-1], codes[1:]
    is_within_run = (codes[:-1] != ord(" ")) & (codes[1:] != ord(" "))
    return pairs.compress(is_within_run, 0).tobytes().decode("utf-32-le").encode()


def whole_title_term(title: str) -> bytes:
    """One term for all of a title, so that an exact name can be told from one that contains it."""
    return b"=" + xxhash.xxh3_64_hexdigest(" ".join(fold(title).split()).encode()).encode()


def token_terms(words: Iterable[Word]) -> TokenTerms:
    """The terms of words that no white space divides."""
    terms = TokenTerms([], [], [])
    previous = ""
    for text, unspaced, before, after in words:
        if unspaced:
            terms.sequence.extend(text)
            terms.parts.extend(map(add, text, text[1:]))
            previous = ""
            continue
        terms.sequence.append(stem(text))
        terms.parts.extend(map(stem, parts_of(text)))
        if before.endswith("\\") and text[0] in "nrt" and len(text) > 2:  # after an escape
            terms.parts.append(stem(text[1:]))
        folded = fold(text[:MAX_TERM_CHARS])
        if previous and 0 < len(before) <= 3 and not before.strip(CONNECTORS):
            terms.joints.append(previous + before + folded)
        if after == "++" or (after[:1] == "#" and len(text) == 1):  # C++ and C#
            terms.parts.append(folded + ("++" if after == "++" else "#"))
        previous = folded
    return terms


_recent_terms = lru_cache(maxsize=64)(terms_of)


@lru_cache(maxsize=256)
def _title_terms(title: str) -> tuple[bytes, int]:
    terms, length = terms_of(title)
    return (terms + b" " + whole_title_term(title), length) if length else (b"", 0)


class _Memo(dict[bytes, bytes]):
    """From a token to its sequence, followed by any extras between two markers.

    The first four cases are short cuts to what the last would give.
    """

    size_bytes = 0

    def __missing__(self, token: bytes) -> bytes:
        if token.isalnum():
            word = token.decode()
            terms = b" " + stem(word).encode()
            if parts := parts_of(word):
                terms += _EXTRAS + _spaced(list(map(stem, parts))) + _EXTRAS
        elif (bare := token.lstrip(b"._-/:@=+#'").rstrip(b"._-/:='")) != token:
            terms = self[bare]
        elif _NUMERIC_ID.fullmatch(token):  # a UUID or an address, which seldom comes again
            pieces = _JOINT.split(token)
            return b" %s\0 %s\0" % (b" ".join(pieces[::2]), _joints(pieces))
        elif _PLAIN_COMPOUND.fullmatch(token):
            words = b"".join(map(self.__getitem__, _JOINT.split(token)[::2]))
            terms = b"%s\0 %s\0" % (words, _joints(_JOINT.split(token.lower())))
        elif token == _RUN_STAND_IN:
            terms = b" %s"
        else:
            sequence, parts, joined = token_terms(words_of(token.decode()))
            terms = _spaced(sequence)
            if parts or joined:
                terms += _EXTRAS + _spaced(parts + joined) + _EXTRAS
        if (size_bytes := len(token) + len(terms)) <= _MEMO_ENTRY_BYTES:
            self.size_bytes += size_bytes + _MEMO_OVERHEAD_BYTES
            if self.size_bytes > _MEMO_BYTES:
                self.size_bytes = 0
                self.clear()
            self[token] = terms
        return terms


def _joints(pieces: list[bytes]) -> bytes:
    """From words and what joins them, in turn."""
    return b" ".join(map(add, map(add, pieces[::2], pieces[1::2]), pieces[2::2]))


def _spaced(terms: list[str]) -> bytes:
    return b" " + " ".join(terms).encode() if terms else b""


_memo = _Memo()
