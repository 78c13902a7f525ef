"""Which words of a query may be corrected, and how a correction is written into it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from ctxstream.text.clauses import clauses_of
from ctxstream.text.query import Feature, Query
from ctxstream.text.query_parsing import clause_features, word_features
from ctxstream.text.words import CONNECTORS, WORD_CHARACTER, fold, stem, words_of

MIN_LETTERS, MAX_LETTERS = 4, 32
MAX_WORDS = 16
"""Of a query's distinct unknown words, only the first so many are corrected."""

_JOINING = regex.escape(CONNECTORS + "'’%", special_only=False)
_RUN = regex.compile(rf"(?V1){WORD_CHARACTER}++")
_TOKEN = regex.compile(
    rf"(?V1)[#@/\\%_$]?{WORD_CHARACTER}++(?:[{_JOINING}]++{WORD_CHARACTER}++)*+[*_]?"
)
_PROSE = regex.compile(r"[\p{L}\p{M}'’-]+")
"""A token with anything else is a number, an id, a path or a prefix."""
_HEXADECIMAL = regex.compile(r"(?i)[a-f]{6,}")
_RANDOM_CASE = regex.compile(r"\p{Ll}\p{Lu}(?!\p{Ll}{2})")
"""As in `xKqPz` and `tokenA`, but not `NullPointer`."""
_NO_LETTER = regex.compile(rb"[^a-z\x80-\xff]")
_OPERATORS = ("AND", "OR", "NOT")


class TypedWord(NamedTuple):
    start: int
    text: str


def unknown_words(query: Query, frequencies: Mapping[Feature, int]) -> list[TypedWord]:
    """The words that may be corrected, and that no passage has by the query's own statistics."""
    missing = missing_terms(query, frequencies)
    found: list[TypedWord] = []
    distinct: set[str] = set()
    for clause in clauses_of(query.text) if missing else ():
        words = [] if clause.is_phrase else list(_plain_words(clause.text, clause.start))
        words = [word for word in words if stem(word.text) in missing]
        if not words or any(map(frequencies.get, clause_features(query, clause))):
            continue
        for word in words:
            spellings = (f for each in words_of(word.text) for f in word_features(query, each))
            has_room = len(distinct) < MAX_WORDS or word.text.lower() in distinct
            if has_room and not any(map(frequencies.get, spellings)):
                distinct.add(word.text.lower())
                found.append(word)
    return found


def missing_terms(query: Query, frequencies: Mapping[Feature, int]) -> set[str]:
    """The terms of the query's words that no passage has. If there are none, no word is unknown."""
    return {
        feature.terms[0].decode()
        for feature in query.features
        if feature.field == "content"
        and not frequencies.get(feature)
        and feature.is_term
        and not _NO_LETTER.search(feature.terms[0])
        and not frequencies.get(feature._replace(field="title"))
    }


def _plain_words(text: str, start: int) -> Iterator[TypedWord]:
    for token in _TOKEN.finditer(text):
        for run in _RUN.finditer(token[0]) if _PROSE.fullmatch(token[0]) else ():
            word = run[0]
            is_id = _HEXADECIMAL.fullmatch(word) or _RANDOM_CASE.search(word, 1)
            if MIN_LETTERS <= len(fold(word)) <= MAX_LETTERS and not is_id:
                yield TypedWord(start + token.start() + run.start(), word)


def respelled(text: str, words: Sequence[TypedWord], real_words: Mapping[str, str]) -> str:
    """The query with these words replaced. `real_words` is by the typed word in lower case."""
    for start, typed in reversed(words):
        if real := real_words.get(typed.lower()):
            text = text[:start] + _in_case_of(typed, real) + text[start + len(typed) :]
    return text


def _in_case_of(typed: str, real: str) -> str:
    if typed.isupper():
        cased = real.upper()
    elif typed.islower():
        cased = real.lower()
    elif typed[1:].islower():
        cased = real.capitalize()
    else:
        cased = real
    if cased in _OPERATORS:
        return cased.lower()
    return cased if stem(cased) == stem(real) else real
