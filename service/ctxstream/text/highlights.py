"""Finds the places in a text where a query matches."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex

from ctxstream.text.escapes import has_escapes, places_as_written, readable, words_as_written
from ctxstream.text.numbers import SPELLING_MARK, with_timestamps_divided
from ctxstream.text.other_spellings import of_hyphenated
from ctxstream.text.query import Feature, Query
from ctxstream.text.snippets import Match, Span
from ctxstream.text.tokens import token_terms
from ctxstream.text.words import WORD_CHARACTER, fold, stem, words_of

_MAX_MATCHES = 2000
_MAX_TERMS = 64
_MAX_WORD_CHARS = 200
_NOT_IN_A_WORD = regex.compile(rf"(?V1)[^{WORD_CHARACTER}]")
_ADDED_END = regex.compile(r"(?<=..)(?:(?<=b)le?|[eiy])$")
_MARK = SPELLING_MARK.encode()
_VERSION = re.compile(r"v[0-9]+\.[0-9]")
_HYPHENATED = re.compile(r"(?<![^\W_])[^\W\d_]++(?:-[^\W\d_]++)+")
_LETTERS = re.compile(r"\w+")
_GROUPED = re.compile(r"(?<!\d)[1-9]\d{0,2}([,._' \u066c’])(?:\d{2,3}\1){0,4}\d{3}(?!\d)")
_ASCII_WORDS = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))


class _Needle(NamedTuple):
    """What to search a text for, to find one term of the query."""

    text: str
    """A substring that any match has once it is `_simplified`."""
    term: bytes
    spelling: bytes
    """The term for its other spellings, if some passage has that. It may be `term` itself."""
    worth: int
    is_literal: bool
    """Whether any occurrence of `text` is a match, with no need for the analyzer to confirm it."""
    is_prefix: bool


class Highlighter:
    """Finds candidates by plain substring search, and lets the analyzer confirm each one.

    That is several times faster than analysing every word of every hit.
    """

    def __init__(self, query: Query, worth: Mapping[Feature, float]) -> None:
        # A spelling that no passage has is worth nothing.
        present = (f for f in query.scored if f.field == "content" and worth.get(f) != 0)
        features = {f: worth.get(f, 1.0) for f in present if len(f.terms) == 1}
        spelled = set()
        for other, typed in query.typed_forms.items():
            if other in features and typed in features and other.terms[0] == typed.terms[0] + _MARK:
                spelled.add(typed)  # one search serves both
                del features[other]
        best = sorted(features, key=lambda feature: -features[feature])[:_MAX_TERMS]
        self._needles = [_needle(f, features[f], f in spelled) for f in best]
        self._verdicts: list[dict[str, bool]] = [{} for _ in best]
        """For each needle, whether the words that were found by it match."""
        self._spellings = {
            needle.spelling: (key, needle.worth)
            for key, needle in enumerate(self._needles)
            if needle.spelling
        }
        self._has_numbers = any(needle.text.lstrip("v")[:1].isdigit() for needle in self._needles)
        self._total = sum(needle.worth for needle in self._needles)
        self._compounds = {_simplified(typed): terms for typed, terms in query.compounds.items()}
        self._phrases = [plain for each in query.phrases if (plain := _simplified(readable(each)))]

    def matches(self, text: str) -> list[Match]:
        """The matches in `text`, sorted by their start."""
        if not has_escapes(text):
            return self._matches(text)
        starts, ends = places_as_written(text)
        found = self._matches(readable(text))
        found = [(starts[start], ends[end - 1], key, worth) for start, end, key, worth in found]
        for word in words_as_written(text) if self._spellings else ():
            if key_and_worth := self._spellings.get(stem(word[0]).encode() + _MARK):
                found.append((*word.span(), *key_and_worth))
        return sorted(found)

    def _matches(self, text: str) -> list[Match]:
        plain = _simplified(text)
        divided, needs_context = plain, self._has_numbers or "\\" in plain
        if self._has_numbers:
            divided = with_timestamps_divided(plain.encode(errors="replace")).decode()
        words = _words_alone(divided)
        ends = _ends_in_simplified(text, plain)
        found: list[Match] = []
        covered: set[bytes] = set()
        for key, (typed, terms) in enumerate(self._compounds.items(), _MAX_TERMS):
            for start in _occurrences(plain, typed):
                end = start + len(typed)
                if _stands_alone(plain, words, start, end):
                    found.append((start, end, key, 2 * self._total + 1))
                    covered.update(terms)
        for key, phrase in enumerate(self._phrases, 1):
            if (start := plain.find(phrase)) >= 0:
                found.append((start, start + len(phrase), -key, self._total))

        unhyphenated = plain.replace("-", "") if self._spellings else plain
        for key, (needle, term, spelling, worth, is_literal, is_prefix) in enumerate(self._needles):
            if not needle or term in covered or len(found) > _MAX_MATCHES:
                continue
            if is_literal:
                found += [
                    (at, at + len(needle), key, worth)
                    for at in _occurrences(plain, needle)
                    if term != spelling or _stands_alone(plain, words, at, at + len(needle))
                ]
                continue
            if spelling and (needle.isdigit() or unhyphenated.count(needle) > plain.count(needle)):
                wanted = (term if is_prefix else spelling).decode()
                apart = _grouped(plain) if needle.isdigit() else _hyphenated(plain)
                found += [(*span, key, worth) for each, span in apart if each.startswith(wanted)]
            end, verdicts = 0, self._verdicts[key]
            while (start := words.find(needle, end)) >= 0:
                start, end = words.rfind(" ", 0, start) + 1, words.find(" ", start)
                word = text[slice(*_original(ends, start, end))] if ends else text[start:end]
                if needs_context:
                    word = _in_context(word, plain, start, end)
                if (verdict := verdicts.get(word)) is None:
                    verdict = _has_term(word[:_MAX_WORD_CHARS], term, spelling, is_prefix)
                    verdicts[word] = verdict
                if verdict:
                    found.append((start, end, key, worth))
        if ends:
            found = [(*_original(ends, start, end), key, worth) for start, end, key, worth in found]
        return sorted(found)


def _needle(feature: Feature, worth: float, has_other_spellings: bool) -> _Needle:
    [term] = feature.terms
    is_spelled = has_other_spellings or term.endswith(_MARK) or feature.is_prefix
    spelling = term.removesuffix(_MARK) + _MARK if is_spelled else b""
    text, is_literal = _substring_for(term, feature.is_prefix)
    whole_worth = 1 + int(1000 * worth)  # an integer, so that sums compare exactly
    return _Needle(text, term, spelling, whole_worth, is_literal, feature.is_prefix)


@lru_cache(maxsize=1024)
def _substring_for(term: bytes, is_prefix: bool) -> tuple[str, bool]:
    """A needle's `text` and `is_literal`."""
    text = term.removesuffix(_MARK).decode()
    is_literal = _NOT_IN_A_WORD.search(text) is not None
    if not (is_literal or is_prefix or text.isdigit()):
        # A stem may end in letters that its word lacks: "happi", "hope" of "hoping", "die" of
        # "dying", "possibl" of "possibility". Other scripts' stemmers add no letters.
        text = text[0] if text[1:] == "ie" else _ADDED_END.sub("", text) or text
    return _simplified(text), is_literal


def _in_context(word: str, plain: str, start: int, end: int) -> str:
    """The word with those of its neighbouring characters that change its terms."""
    before = "\\" if plain[start - 1 : start] == "\\" else ""
    after = plain[end : end + 2] if word[0] in "vV" and _VERSION.match(plain, start) else ""
    return before + word + after


@lru_cache(maxsize=8192)
def _has_term(word: str, term: bytes, spelling: bytes, is_prefix: bool) -> bool:
    terms = [each.encode() for part in token_terms(words_of(word)) for each in part]
    if is_prefix:
        return any(each.startswith(term) for each in terms)
    return term in terms or spelling in terms


def _stands_alone(plain: str, words: str, start: int, end: int) -> bool:
    """Whether a compound found there is no part of longer words. A version may have a `v`."""
    before = start - 1 - bool(start and _VERSION.match(plain, start - 1))
    return words[before] == words[end] == " "


def _grouped(plain: str) -> Iterator[tuple[str, Span]]:
    """The numbers with thousands separators, each with its term."""
    for number in _GROUPED.finditer(plain):
        yield number[0].replace(number[1], "") + SPELLING_MARK, number.span()


def _hyphenated(plain: str) -> Iterator[tuple[str, Span]]:
    """The words that hyphens join, each with its term."""
    for run in _HYPHENATED.finditer(plain):
        words = list(_LETTERS.finditer(plain, *run.span()))
        spans = [(a.start(), b.end()) for a, b in pairwise(words)] + [run.span()]
        yield from zip(of_hyphenated([word[0] for word in words]), spans, strict=False)


def _occurrences(text: str, needle: str) -> Iterator[int]:
    start = text.find(needle)
    while start >= 0:
        yield start
        start = text.find(needle, start + 1)


def _words_alone(plain: str) -> str:
    """Replace all but word characters with spaces. One more space serves index -1 and the end."""
    if plain.isascii():
        return plain.encode().translate(_ASCII_WORDS).decode() + " "
    return plain.translate(_word_forms) + " "


class _Translation(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __init__(self, form_of: Callable[[str], str]) -> None:
        self._form_of = form_of

    def __missing__(self, code: int) -> str:
        form = self._form_of(chr(code))
        if len(self) < 50_000:
            self[code] = form
        return form


def _simple_form(char: str) -> str:
    if char in "\xad\u0640\u200c\u200d":  # invisible, and found inside words
        return ""
    return " " if char == "\n" else unicodedata.normalize("NFD", fold(char)).replace("\u2010", "-")


_simple_forms = _Translation(_simple_form)
_word_forms = _Translation(lambda char: _NOT_IN_A_WORD.sub(" ", char))


def _simplified(text: str) -> str:
    """Remove case and accents one character at a time, so that offsets can be mapped back."""
    return text.lower().replace("\n", " ") if text.isascii() else text.translate(_simple_forms)


def _ends_in_simplified(text: str, plain: str) -> list[int] | None:
    """Where each character of `text` ends in `plain`; None if they line up one to one."""
    if text.isascii():
        return None
    if len(text) == len(plain) and all(map(_simple_forms.__getitem__, map(ord, set(text)))):
        return None
    return list(accumulate(map(len, map(_simple_forms.__getitem__, map(ord, text)))))


def _original(ends: list[int], start: int, end: int) -> tuple[int, int]:
    """Map a range of the simplified text back to the original text."""
    return bisect_right(ends, start), max(bisect_left(ends, end) + 1, bisect_right(ends, end))
