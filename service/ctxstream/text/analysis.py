"""Text to terms. The index, queries, snippets and both stores all go through here.

Terms travel as one bytes object with a space before each, which is what the index is fed.
A text's terms are its *sequence*, one term a word in order, which phrases are matched against and
which gives the length; and then its *extras*, which make it findable in more ways.
"""

from collections.abc import Iterable, Iterator, Sequence
from operator import add
from typing import NamedTuple

import xxhash

from ctxstream.model.passage import Passage
from ctxstream.text.lexicon import Lexicon, Spelling
from ctxstream.text.tokenizing import PLAIN_TOKEN, split_compounds, split_tokens
from ctxstream.text.tokens import MIN_BULK_BYTES
from ctxstream.text.unspaced import characters_and_pairs
from ctxstream.text.words import (
    CONNECTORS,
    MAX_JOINT_CHARS,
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

# UTF-8 has neither byte, so each can stand in a text as a token of its own.
_TEXT_END, _RUN = b"\xfe", b"\xff"
_MARKS = {_TEXT_END: (b"\n", b"\n", b" " + _TEXT_END), _RUN: (_RUN, b"", b"")}
_GAP = b" ."  # no word has this term, so no phrase runs from the sequence into the extras
_SLICE_CHARS = 128 * 1024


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


def analyze(passages: Iterable[Passage]) -> list[Terms]:
    """Many at once take much less time than one by one."""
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


def _analyze(passages: list[Passage]) -> Iterator[Terms]:
    # Siblings share their keywords, and a section's passages their title.
    titles = {passage.title for passage in passages if passage.title}
    shared = [*titles.union(passage.keywords for passage in passages if passage.keywords)]
    found = _terms_of_all([*(passage.content for passage in passages), *shared])
    terms_by_text = dict(zip(shared, found[len(passages) :], strict=True))
    terms_by_title = {title: _as_title(title, *terms_by_text[title]) for title in titles}
    for passage, (content, length) in zip(passages, found, strict=False):
        if passage.keywords:
            content += _GAP + terms_by_text[passage.keywords][0]
        yield Terms(content, length, *terms_by_title.get(passage.title, ()))


def _as_title(title: str, terms: bytes, length: int) -> tuple[bytes, int]:
    return (terms + b" " + whole_title_term(title), length) if length else (b"", 0)


def terms_of(text: str) -> tuple[bytes, int]:
    """The terms of a text, and its length in words."""
    return _terms_of_all([text])[0]


def _terms_of_all(texts: Sequence[str]) -> list[tuple[bytes, int]]:
    encoded: list[bytes] = []
    unspaced: dict[int, list[str]] = {}
    for text in texts:
        if "\x1b" in text:
            text = without_terminal_codes(text)
        if text.isascii() or not UNSPACED_RUN.search(text):
            encoded.append(text.encode())
        else:  # such runs are whole clauses, which would only flood the lexicon
            pieces = UNSPACED_RUN.split(normalized(text))
            if len(pieces) > 1:
                unspaced[len(encoded)] = pieces[1::2]
            encoded.append(_RUN.center(3).join(map(str.encode, pieces[::2])))
    sequence, extras, joints = _spell_out(_TEXT_END.center(3).join(encoded))
    all_extras = list(map(add, extras.split(b"\n"), joints.split(b" " + _TEXT_END)))
    if unspaced:
        characters, all_pairs = characters_and_pairs([*unspaced.values()])
        sequence = sequence.replace(_RUN, b"%s") % tuple(characters)
        for index, pairs in zip(unspaced, all_pairs, strict=True):
            all_extras[index] += pairs
    return [
        (terms + _GAP + more if more else terms, terms.count(b" "))
        for terms, more in zip(sequence.split(b"\n"), all_extras, strict=True)
    ]


def _spell_out(text: bytes) -> Sequence[bytes]:
    if len(text) < MIN_BULK_BYTES:
        return _lexicon.spell_few(split_tokens(text))
    words, joints = split_compounds(text, _TEXT_END)
    return *_lexicon.spell_many(words), joints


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
        if previous and 0 < len(before) <= MAX_JOINT_CHARS and not before.strip(CONNECTORS):
            terms.joints.append(previous + before + folded)
        if after == "++" or (after[:1] == "#" and len(text) == 1):  # C++ and C#
            terms.parts.append(folded + ("++" if after == "++" else "#"))
        previous = folded
    return terms


def _spell(token: bytes) -> Spelling:
    if token.isalnum():  # a short cut
        word = token.decode()
        parts = parts_of(word)
        return b" " + stem(word).encode(), _spaced(list(map(stem, parts))) if parts else b"", b""
    if token in _MARKS:
        return _MARKS[token]
    sequence, parts, joints = token_terms(words_of(token.decode()))
    if PLAIN_TOKEN.fullmatch(token):  # in the order that `split_compounds` leads to
        return _spaced(sequence), _spaced(parts), _spaced(joints)
    return _spaced(sequence), _spaced(parts + joints), b""


def _spaced(terms: list[str]) -> bytes:
    return b" " + " ".join(terms).encode() if terms else b""


_lexicon = Lexicon(_spell)
