"""The analyzer: turns text into terms, for the index, queries, snippets and both stores alike.

A text is split into *tokens* at white space and most punctuation. A token is one word or, like
`foo.barBaz`, a *compound* of several. The text's terms come in two groups:

- The *sequence* has one term for each word, in order: `foo barbaz`. Phrases are matched against
  it, and its length is the text's length for BM25.
- The *extras* make the text findable in more ways. They are the *parts* of words, `bar baz`, and
  each *joined pair* of neighbouring words in a compound, `foo.barbaz`.

Terms are passed on as one bytes object with a space before each term, as the index takes them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import starmap
from operator import add
from typing import NamedTuple

import xxhash

from ctxstream.model.passage import Passage
from ctxstream.text.reference import GAP, EncodedTerms, spaced
from ctxstream.text.scanning import Scanner
from ctxstream.text.tokenizing import PLAIN_TOKEN
from ctxstream.text.words import (
    CONNECTORS,
    MAX_CONNECTOR_CHARS,
    MAX_TERM_CHARS,
    STEMMER_VERSION,
    UNSPACED_RUN,
    Word,
    fold,
    normalized,
    parts_of,
    stem,
    without_terminal_codes,
    words_of,
)

ANALYZER_VERSION = f"1+snowball-{STEMMER_VERSION}"
"""Stored with an index. Raise it whenever any text would get other terms."""

_LEXICON_BYTES = 24 * 2**20
_SLICE_CHARS = 128 * 1024
_ESCAPE = 0x1B


@dataclass(slots=True)
class Terms:
    """A passage's terms, and the length of the sequence, for its content and for its title."""

    content: bytes
    length: int
    title: bytes = b""
    title_length: int = 0


class TokenTerms(NamedTuple):
    """A token's terms: those that count for phrases, and the two kinds of extras."""

    sequence: list[str]
    parts: list[str]
    """Parts of identifiers, and pairs of characters in unspaced scripts."""
    joined_pairs: list[str]
    """Each two neighbouring words of a compound, unstemmed: `a.b` and `b.c` for `a.b.c`."""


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
    if not shared:
        return list(starmap(Terms, found))
    terms_by_text = dict(zip(shared, found[len(passages) :], strict=True))
    terms_by_title = {title: _as_title(title, *terms_by_text[title]) for title in titles}
    analyzed = []
    for passage, (content, length) in zip(passages, found, strict=False):
        if passage.keywords:
            content += GAP + terms_by_text[passage.keywords][0]
        analyzed.append(Terms(content, length, *terms_by_title.get(passage.title, ())))
    return analyzed


def _as_title(title: str, terms: bytes, length: int) -> tuple[bytes, int]:
    return (terms + b" " + whole_title_term(title), length) if length else (b"", 0)


def terms_of(text: str) -> tuple[bytes, int]:
    """The terms of a text, and its length in words."""
    return _terms_of_all([text])[0]


def terms_of_encoded(texts: list[bytes]) -> list[bytes]:
    """The terms of each of many short texts in UTF-8."""
    ready = [
        text if text.isascii() and _ESCAPE not in text else scannable(text.decode())
        for text in texts
    ]
    return [terms for terms, _ in _scanner.terms_of(ready)]


def _terms_of_all(texts: list[str]) -> list[tuple[bytes, int]]:
    return _scanner.terms_of(list(map(scannable, texts)))


def scannable(text: str) -> bytes:
    """The text as the scanner takes it.

    The rules normalise each token that they are asked about. They are not asked about runs of an
    unspaced script, so a text that has one is normalised here.
    """
    if "\x1b" in text:
        text = without_terminal_codes(text)
    if not text.isascii() and UNSPACED_RUN.search(text):
        text = normalized(text)
    return text.encode()


def whole_title_term(title: str) -> bytes:
    """A hash of a whole title as one term, which matches only a query for exactly that title."""
    return b"=" + xxhash.xxh3_64_hexdigest(" ".join(fold(title).split()).encode()).encode()


def token_terms(words: Iterable[Word]) -> TokenTerms:
    """The terms of the words of one token, or of a query's phrase."""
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
        if before.endswith("\\") and text[0] in "nrt" and len(text) > 2:  # as in `\nfailed`
            terms.parts.append(stem(text[1:]))
        folded = fold(text[:MAX_TERM_CHARS])
        if previous and 0 < len(before) <= MAX_CONNECTOR_CHARS and not before.strip(CONNECTORS):
            terms.joined_pairs.append(previous + before + folded)
        if after == "++" or (after[:1] == "#" and len(text) == 1):  # C++ and C#
            terms.parts.append(folded + ("++" if after == "++" else "#"))
        previous = folded
    return terms


def encoded_terms(token: bytes) -> EncodedTerms:
    """The rules, as the scanner asks them."""
    if token.isalnum():  # the commonest case: one ASCII word
        word = token.decode()
        parts = parts_of(word)
        return b" " + stem(word).encode(), spaced(list(map(stem, parts))) if parts else b"", b""
    sequence, parts, joined_pairs = token_terms(words_of(token.decode()))
    if PLAIN_TOKEN.fullmatch(token):
        return spaced(sequence), spaced(parts), spaced(joined_pairs)
    return spaced(sequence), spaced(parts + joined_pairs), b""


_scanner = Scanner(encoded_terms, _LEXICON_BYTES)
