"""Text to terms. The index, queries, snippets and both stores all go through here.

Terms travel as one bytes object with a space before each, which is what the index is fed.
A text's terms are its *sequence*, one term a word in order, which phrases are matched against and
which gives the length; and then its *extras*, which make it findable in more ways.
"""

from collections.abc import Iterable
from functools import lru_cache
from operator import add
from typing import NamedTuple

import xxhash

from ctxstream.model.passage import Passage
from ctxstream.text.words import (
    CONNECTORS,
    MAX_TERM_CHARS,
    STEMMER_VERSION,
    Word,
    fold,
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
_GAP = b" ."  # no word has this term, so no phrase runs from the sequence into the extras
_MEMO_TOKENS = 250_000
_MEMO_TOKEN_BYTES = 48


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
        content += _GAP + terms_of(passage.keywords)[0]
    if not passage.title:
        return Terms(content, length)
    return Terms(content, length, *_title_terms(passage.title))


def terms_of(text: str) -> tuple[bytes, int]:
    """The terms of a text, and its length in words."""
    terms = b"".join(map(_memo.__getitem__, text.encode().translate(_SEPARATE).split()))
    if _EXTRAS not in terms:
        return terms, terms.count(b" ")
    pieces = terms.split(_EXTRAS)
    sequence = b"".join(pieces[::2])
    return sequence + _GAP + b"".join(pieces[1::2]), sequence.count(b" ")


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
        folded = fold(text[:MAX_TERM_CHARS])
        if previous and 0 < len(before) <= 3 and not before.strip(CONNECTORS):
            terms.joints.append(previous + before + folded)
        if after == "++" or (after[:1] == "#" and len(text) == 1):  # C++ and C#
            terms.parts.append(folded + ("++" if after == "++" else "#"))
        previous = folded
    return terms


@lru_cache(maxsize=1024)
def _title_terms(title: str) -> tuple[bytes, int]:
    terms, length = terms_of(title)
    return (terms + b" " + whole_title_term(title), length) if length else (b"", 0)


class _Memo(dict[bytes, bytes]):
    """From a token to its sequence, followed by any extras between two markers."""

    def __missing__(self, token: bytes) -> bytes:
        if token.isdigit():
            return b" " + token[:MAX_TERM_CHARS]
        if token.isalnum() and token[1:].islower() and token[:1].isalpha():
            terms = b" " + stem(token.decode()).encode()
        elif (bare := token.lstrip(_PUNCTUATION).rstrip(b"._-/:='")) != token:
            terms = self[bare]
        else:
            sequence, parts, joints = token_terms(words_of(token.decode()))
            terms = _spaced(sequence)
            if parts or joints:
                terms += _EXTRAS + _spaced(parts + joints) + _EXTRAS
        if len(token) <= _MEMO_TOKEN_BYTES and len(terms) <= 3 * _MEMO_TOKEN_BYTES:
            if len(self) >= _MEMO_TOKENS:
                self.clear()
            self[token] = terms
        return terms


def _spaced(terms: list[str]) -> bytes:
    return b" " + " ".join(terms).encode() if terms else b""


_memo = _Memo()
