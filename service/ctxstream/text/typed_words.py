"""Which words of a query may be corrected, and how a correction is written into it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import regex

from ctxstream.text.boolean import OPERATORS
from ctxstream.text.clauses import Clause, clauses_of
from ctxstream.text.features import clause_features, word_features
from ctxstream.text.other_spellings import may_start_an_id
from ctxstream.text.query import Feature, Query
from ctxstream.text.words import CONNECTORS, WORD_CHARACTER, fold, stem, words_of

MIN_LETTERS, MAX_LETTERS = 4, 32
MAX_WORDS = 16
"""Of a query's distinct unknown words, only the first so many are corrected."""

_JOINING = regex.escape(CONNECTORS + "'’%", special_only=False)
_RUN = regex.compile(rf"(?V1){WORD_CHARACTER}++")
_TOKEN = regex.compile(
    rf"(?V1)[#@/\\%_$]?{WORD_CHARACTER}++(?:[{_JOINING}]++{WORD_CHARACTER}++|(?!))*+[*_]?"
)
_PROSE = regex.compile(r"[\p{L}\p{M}'’-]+")
"""A token with anything else is a number, an id, a path or a prefix."""
_HEXADECIMAL = regex.compile(r"(?i)[a-f]{6,}")
_CAPITAL_WITHIN = regex.compile(r"\p{Ll}\p{Lu}")
_SYLLABLE = regex.compile(r"\p{Ll}{3}")
_NO_LETTER = regex.compile(rb"[^a-z\x80-\xff]")


class _TypedWord(NamedTuple):
    start: int
    text: str


def unknown_words(query: Query, frequencies: Mapping[Feature, int]) -> list[str]:
    """The words that may be corrected, and that no passage has by the query's own statistics.

    Each comes once, in lower case. A word that is negated or found at one place in the query is
    corrected at none, so the words alone say what a correction changes.
    """
    if not (missing := missing_terms(query, frequencies)):
        return []
    clauses = list(clauses_of(query.text))
    spared = _negated_words(query, clauses)
    found: dict[str, None] = {}
    for clause in clauses:
        words = [word.text for word in _plain_words(clause) if stem(word.text) in missing]
        is_found = words and any(map(frequencies.get, clause_features(query, clause)))
        for word in words:
            spellings = (f for each in words_of(word) for f in word_features(query, each))
            if is_found or any(map(frequencies.get, spellings)):
                spared.add(word.lower())
            found[word.lower()] = None
    return [word for word in found if word not in spared][:MAX_WORDS]


def _negated_words(query: Query, clauses: list[Clause]) -> set[str]:
    """It is normal that no passage has one, and to exclude another word would hide matches."""
    if query.unnegated_text is None:
        negated = [clause.text for clause in clauses if query.excluded and clause.sign == "-"]
        return set(_word_counts(" ".join(negated)))
    return set(_word_counts(query.text) - _word_counts(query.unnegated_text))


def _word_counts(text: str) -> Counter[str]:
    return Counter(map(str.lower, _RUN.findall(text)))


def missing_terms(query: Query, frequencies: Mapping[Feature, int]) -> set[str]:
    """The scored terms that no passage has. If there are none, no word is unknown."""
    if query.asked and any(each.is_definition and frequencies.get(each) for each in query.scored):
        return set()  # as `getuser`, which finds `get_user`
    return {
        feature.terms[0].decode()
        for feature in query.scored
        if feature.field == "content"
        and not frequencies.get(feature)
        and feature.is_term
        and not _NO_LETTER.search(feature.terms[0])
        and not frequencies.get(feature._replace(field="title"))
    }


def _plain_words(clause: Clause) -> Iterator[_TypedWord]:
    for token in () if clause.is_phrase else _TOKEN.finditer(clause.text):
        for run in _RUN.finditer(token[0]) if _PROSE.fullmatch(token[0]) else ():
            word = run[0]
            fits = len(word) <= MAX_LETTERS and MIN_LETTERS <= len(fold(word)) <= MAX_LETTERS
            if fits and not _is_id(word):
                yield _TypedWord(clause.start + token.start() + run.start(), word)


def _is_id(word: str) -> bool:
    """As `deadbeef`, `xKqPz` and `tokenA`, but not `findByName`."""
    if may_start_an_id(word) or _HEXADECIMAL.fullmatch(word):
        return True
    is_lettered = _CAPITAL_WITHIN.fullmatch(word[-2:])
    return bool(is_lettered or (_CAPITAL_WITHIN.search(word) and not _SYLLABLE.search(word)))


def respelled(text: str, real_words: Mapping[str, str]) -> str:
    """The query with words replaced. `real_words` is by the typed word in lower case."""
    words = [word for clause in clauses_of(text) for word in _plain_words(clause)]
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
    if cased in OPERATORS:
        return cased.lower()
    return cased if stem(cased) == stem(real) else real
