"""Where in a text a query matches."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import regex

from ctxstream.text.analysis import terms_of
from ctxstream.text.query import Feature, Query
from ctxstream.text.words import WORD_CHARACTER, fold

_MAX_MATCHES = 2000
_MAX_TERMS = 64
_MAX_WORD_CHARS = 200
_WORD_REST = regex.compile(rf"(?V1){WORD_CHARACTER}*")
_NOT_A_WORD = regex.compile(rf"(?V1)[^{WORD_CHARACTER}]")


class Match(NamedTuple):
    start: int
    end: int
    key: int
    """The same for all matches of one part of the query."""
    worth: float
    is_shown: bool = True


class _Needle(NamedTuple):
    text: str
    """Simplified text that any match must contain."""
    term: bytes
    worth: float
    is_literal: bool
    is_prefix: bool


class Highlighter:
    """Finds candidates by plain substring search, and lets the analyzer confirm each one.

    That is several times faster than analysing every word of every hit.
    """

    def __init__(self, query: Query, worth: Mapping[Feature, float]) -> None:
        features = [f for f in query.scored if f.field == "content" and len(f.terms) == 1]
        features.sort(key=lambda feature: -worth.get(feature, 0.0))
        self._needles = [_needle(f, worth.get(f, 1.0)) for f in features[:_MAX_TERMS]]
        self._total = sum(needle.worth for needle in self._needles)
        self._compounds = {_simplified(typed): terms for typed, terms in query.compounds.items()}
        self._phrases = [_simplified(phrase) for phrase in query.phrases]

    def matches(self, text: str) -> list[Match]:
        plain = _simplified(text)
        ends = _ends_in_simplified(text, plain)
        found: list[Match] = []

        def note(start: int, end: int, key: int, worth: float, is_shown: bool = True) -> None:
            found.append(Match(*_original(ends, start, end), key, worth, is_shown))

        covered: set[bytes] = set()
        for key, (typed, terms) in enumerate(self._compounds.items(), _MAX_TERMS):
            for start in _occurrences(plain, typed):
                end = start + len(typed)
                if _word_round(plain, start, end) == (start, end):
                    note(start, end, key, 2 * self._total + 1)
                    covered.update(terms)
        for key, phrase in enumerate(self._phrases, 1):
            if (start := plain.find(phrase)) >= 0:
                note(start, start + len(phrase), -key, self._total, is_shown=False)
        for key, needle in enumerate(self._needles):
            if needle.term in covered or len(found) > _MAX_MATCHES:
                continue
            for start in _occurrences(plain, needle.text):
                end = start + len(needle.text)
                if not needle.is_literal:
                    start, end = _word_round(plain, start, end)
                    first, last = _original(ends, start, end)
                    if not _has_term(text[first:last], needle.term, needle.is_prefix):
                        continue
                note(start, end, key, needle.worth)
        return sorted(set(found))


def _needle(feature: Feature, worth: float) -> _Needle:
    term = feature.terms[0].decode()
    is_literal = _NOT_A_WORD.search(term) is not None
    if not (is_literal or feature.is_prefix or term.isdigit()):
        # Stemming rewrites at most the last two letters that it keeps: "dying" becomes "die".
        term = term[: max(len(term) - 2, 1 if term.endswith("ie") else 2)]
    return _Needle(_simplified(term), feature.terms[0], worth, is_literal, feature.is_prefix)


@lru_cache(maxsize=8192)
def _has_term(word: str, term: bytes, is_prefix: bool) -> bool:
    return b" " + term + (b"" if is_prefix else b" ") in terms_of(word)[0] + b" "


def _occurrences(text: str, needle: str) -> Iterator[int]:
    start = text.find(needle) if needle else -1
    while start >= 0:
        yield start
        start = text.find(needle, start + 1)


def _word_round(text: str, start: int, end: int) -> tuple[int, int]:
    if start and text[start - 1] != " ":
        start -= _letters_at(text[max(start - _MAX_WORD_CHARS, 0) : start][::-1], 0)
    return start, end + _letters_at(text, end)


def _letters_at(text: str, start: int) -> int:
    match = _WORD_REST.match(text, start, start + _MAX_WORD_CHARS)
    return match.end() - start if match else 0


class _SimpleForms(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = chr(code)
        form = "" if char in "\xad\u200c\u200d" else unicodedata.normalize("NFD", fold(char))
        if len(self) < 50_000:
            self[code] = form
        return form


_simple_forms = _SimpleForms({ord("\n"): " "})


def _simplified(text: str) -> str:
    """Fold character by character, so that places can be traced back."""
    return text.lower().replace("\n", " ") if text.isascii() else text.translate(_simple_forms)


def _ends_in_simplified(text: str, plain: str) -> list[int] | None:
    """Where each character of `text` ends in `plain`; None if they line up one to one."""
    if text.isascii() or (
        len(text) == len(plain) and all(_simple_forms[ord(c)] for c in set(text))
    ):
        return None
    return list(accumulate(map(len, map(_simple_forms.__getitem__, map(ord, text)))))


def _original(ends: list[int] | None, start: int, end: int) -> tuple[int, int]:
    if ends is None:
        return start, end
    return bisect_right(ends, start), max(bisect_left(ends, end) + 1, bisect_right(ends, end))
