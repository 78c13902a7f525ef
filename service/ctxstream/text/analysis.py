"""The analyzer: turns text into terms, for the index, queries, snippets and both stores alike.

A text is split into *tokens* at white space and most punctuation. A token is one word or, like
`foo.barBaz`, a *compound* of several. The text's terms come in two groups:

- The *sequence* has one term for each word, in order: `foo barbaz`. Phrases are matched against
  it, and its length is the text's length for BM25.
- The *extras* make the text findable in more ways. They are the *parts* of words, `bar baz`; each
  *joined pair* of neighbouring words in a compound; each *name* in it as a whole, `foo.barbaz=`;
  and *other spellings*, such as `wifi=` for `Wi-Fi`.

Terms are passed on as one bytes object with a space before each term, as the index takes them.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, count, starmap
from operator import is_not

import xxhash

from ctxstream.model.passage import Passage
from ctxstream.text.definitions import definition_terms
from ctxstream.text.escapes import has_escapes, readable, words_as_written
from ctxstream.text.numbers import SPELLING_MARK, with_ascii_thousands
from ctxstream.text.reference import GAP, EncodedTerms, spaced
from ctxstream.text.scanning import Scanner
from ctxstream.text.short_cuts import common_terms
from ctxstream.text.tokenizing import PLAIN_TOKEN
from ctxstream.text.tokens import token_terms, word_extras
from ctxstream.text.words import (
    STEMMER_VERSION,
    UNSPACED_RUN,
    fold,
    normalized,
    stem,
    words_of,
)

ANALYZER_VERSION = f"2+snowball-{STEMMER_VERSION}"
"""Stored with an index. Raise it whenever any text would get other terms."""

_LEXICON_BYTES = 24 * 2**20
_SLICE_CHARS = 128 * 1024
_FIRST_LOOK_CHARS = 100
"""A text with no unspaced script so far is mostly ASCII, and quicker to search without that."""
_ASCII = bytes(range(128))
_WORD_OF_NAME = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+")


@dataclass(slots=True)
class Terms:
    """A passage's terms, and the length of the sequence, for its content and for its title."""

    content: bytes
    length: int
    title: bytes = b""
    title_length: int = 0


def analyze(passages: Iterable[Passage]) -> list[Terms]:
    """The terms of each passage. One call for many is much faster than a call for each."""
    return [terms for some in _slices(passages) for terms in _analyze(some)]


def _slices(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    some, chars = [], 0
    for passage in passages:
        some.append(passage)
        chars += len(passage.content) + len(passage.keywords) + len(passage.title)
        if chars > _SLICE_CHARS:
            yield some
            some, chars = [], 0
    if some:
        yield some


def _analyze(passages: list[Passage]) -> list[Terms]:
    # Neighbouring passages often have the same title or keywords, so each is analyzed only once.
    titles = {passage.title for passage in passages if passage.title}
    shared = [*titles.union([passage.keywords for passage in passages if passage.keywords])]
    found = _terms_of_all([passage.content for passage in passages] + shared)
    if not shared and not any(passage.defines for passage in passages):
        return list(starmap(Terms, found))
    terms_by_text = dict(zip(shared, found[len(passages) :], strict=True))
    terms_by_title = {title: _as_title(title, *terms_by_text[title]) for title in titles}
    analyzed = []
    for passage, (content, length) in zip(passages, found, strict=False):
        if passage.keywords:
            content += GAP + terms_by_text[passage.keywords][0]
        title = terms_by_title.get(passage.title, (b"", 0))
        if passage.defines is not None:
            title = _as_title_of_code(passage, *terms_by_text.get(passage.title, (b"", 0)))
        analyzed.append(Terms(content, length, *title))
    return analyzed


def _as_title_of_code(passage: Passage, terms: bytes, length: int) -> tuple[bytes, int]:
    """A name of one word gives no words, or `upload` would outrank all prose about uploads.

    A longer one is as a whole the words that it is made of: `delete document`.
    """
    words = _WORD_OF_NAME.findall(passage.title)
    if len(words) < 2:
        terms = b""
    elif passage.title in (passage.defines or ()):
        terms += b" " + whole_title_term(" ".join(words))
    terms += definition_terms(passage)
    return terms, max(length, 1) if terms else 0  # a store skips titles if none has a length


def _as_title(title: str, terms: bytes, length: int) -> tuple[bytes, int]:
    return (terms + b" " + whole_title_term(title), length) if length else (b"", 0)


def terms_of(text: str) -> tuple[bytes, int]:
    """The terms of a text, and its length in words."""
    return _terms_of_all([text])[0]


def terms_of_encoded(texts: list[bytes]) -> list[bytes]:
    """The terms of each of many short texts in UTF-8."""
    if has_escapes(b"\n".join(texts).decode("latin-1")):
        return [terms for terms, _ in _terms_of_all([text.decode() for text in texts])]
    ready = [text if text.isascii() else scannable(text.decode()) for text in texts]
    return [terms for terms, _ in _scanner.terms_of(ready)]


def _terms_of_all(texts: list[str]) -> list[tuple[bytes, int]]:
    unescaped = list(map(readable, texts))
    found = _scanner.terms_of(list(map(scannable, unescaped)))
    for index in compress(count(), map(is_not, texts, unescaped)):
        if words := [stem(word[0]) + SPELLING_MARK for word in words_as_written(texts[index])]:
            terms, length = found[index]
            found[index] = terms + GAP + spaced(words), length
    return found


def scannable(text: str) -> bytes:
    """A `readable` text as the scanner takes it.

    The rules normalise each token that they are asked about. They are not asked about runs of an
    unspaced script, so a text that has one is normalised here.
    """
    if text.isascii():
        return text.encode()
    text = with_ascii_thousands(text)
    if not UNSPACED_RUN.search(text, 0, _FIRST_LOOK_CHARS):
        encoded = text.encode()
        if not UNSPACED_RUN.search(encoded.translate(None, _ASCII).decode()):
            return encoded
    return normalized(text).encode()


def whole_title_term(title: str) -> bytes:
    """A hash of a whole title as one term, which matches only a query for exactly that title."""
    return b"=" + xxhash.xxh3_64_hexdigest(" ".join(fold(title).split()).encode()).encode()


def encoded_terms(token: bytes) -> EncodedTerms:
    """The rules, as the scanner asks them."""
    if terms := common_terms(token):
        return terms
    if token.isalnum():
        word = token.decode()
        return b" " + stem(word).encode(), spaced(word_extras(word)), b""
    sequence, parts, joined = token_terms(words_of(token.decode()))
    if PLAIN_TOKEN.fullmatch(token):
        return spaced(sequence), spaced(parts), spaced(joined)
    return spaced(sequence), spaced(parts + joined), b""


_scanner = Scanner(encoded_terms, _LEXICON_BYTES)
