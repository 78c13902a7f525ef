"""The features that stand for a query's word, compound or clause, in each of its spellings."""

import re
from collections.abc import Sequence

from ctxstream.text.analysis import scannable
from ctxstream.text.clauses import Clause
from ctxstream.text.english import stems_cut_short
from ctxstream.text.escapes import readable
from ctxstream.text.numbers import SPELLING_MARK, grouped_numbers
from ctxstream.text.other_spellings import may_start_an_id, with_a_hyphen
from ctxstream.text.query import Feature, Group, Query
from ctxstream.text.tokens import VERSION_START, compounds_of, runs_of, token_terms
from ctxstream.text.words import MAX_TERM_CHARS, Word, fold, stem

_THREE_DIGITS = re.compile(r"\d\d\d")
_FRACTION = re.compile(r"[0-9]{4,}\.[0-9]+")
_MIN_UNHYPHENATED_DIGITS = 7
"""A date or a telephone number has as many. `1-2` is not `12`."""


def in_content(*terms: str, is_prefix: bool = False) -> Feature:
    return Feature("content", tuple(map(str.encode, terms)), is_prefix)


def in_fields(query: Query, *features: Feature) -> Group:
    """These features of the content, and the same of the title if that counts."""
    if not query.title_weight:
        return features
    return *features, *[Feature("title", each.terms, each.is_prefix) for each in features]


def word_features(query: Query, word: Word) -> Group:
    """The features by which a passage has the whole word, in any of its spellings."""
    sequence = token_terms([word]).sequence
    others = [] if word.unspaced else other_spellings(word, sequence[0], may_go_on=True)
    return in_fields(query, in_content(*sequence), *others)


def clause_features(query: Query, clause: Clause) -> Group:
    """The features that stand for a whole clause. A passage with any of them has the clause."""
    words = clause.words
    if clause.is_prefix:
        return in_fields(query, *_last_pair_as_prefix(words) or prefix_features(words[-1]))
    terms = token_terms(words)
    if len(words) == 1 and terms.parts and terms.parts[-1][-1] in "+#":
        return in_fields(query, in_content(terms.parts[-1]))
    others = _other_numbers(clause)
    if len(words) > 1:
        others += _other_phrases(clause, terms.sequence)
    elif not words[0].unspaced:
        others += other_spellings(words[0], terms.sequence[0], clause.may_go_on)
    return in_fields(query, *dict.fromkeys([in_content(*terms.sequence), *others]))


def other_spellings(word: Word, term: str, may_go_on: bool) -> list[Feature]:
    """What else a text may have for a word: `Wi-Fi` for `wifi`, a whole hash for its start."""
    if len(term) < 2:
        return []
    others = [in_content(term + SPELLING_MARK)]
    if not word.text.isalpha():
        pairs = with_a_hyphen(word.text)
        others += [in_content(pair + mark) for pair in pairs for mark in (SPELLING_MARK, "")]
    if may_go_on and may_start_an_id(word.text):
        others.append(in_content(word.text[:MAX_TERM_CHARS].lower(), is_prefix=True))
    return others


def _other_phrases(clause: Clause, sequence: list[str]) -> list[Feature]:
    last = clause.words[-1].text
    others = [in_content(*without_hyphens(clause.words))]
    if VERSION_START.fullmatch(last):  # `"api v2"` in `api v2.4`
        others.append(in_content(*sequence[:-1], last[1:]))
    if clause.may_go_on and may_start_an_id(last):
        others += _last_pair_as_prefix(clause.words)
    return others


def _other_numbers(clause: Clause) -> list[Feature]:
    """If the clause is one number: its terms with and without thousands separators."""
    if _FRACTION.fullmatch(clause.text):
        return [in_content(clause.text + SPELLING_MARK)]
    digits = "".join(word.text for word in clause.words).replace("'", "")
    numbers = (number.removesuffix(SPELLING_MARK) for number in numbers_in(clause.text))
    whole = [number for number in numbers if number.replace(".", "") == digits]
    return [in_content(number + mark) for number in whole for mark in (SPELLING_MARK, "")]


def numbers_in(text: str) -> list[str]:
    """The terms of its numbers with thousands separators."""
    return grouped_numbers(scannable(readable(text))) if _THREE_DIGITS.search(text) else []


def without_hyphens(words: Sequence[Word]) -> list[str]:
    """The sequence that the words have where those that hyphens join are written as one."""
    sequence = []
    for compound in compounds_of(words):
        closed = "".join(word.text for word in compound)
        is_hyphenated = {word.before for word in compound[1:]} == {"-"}
        if is_hyphenated and (len(closed) >= _MIN_UNHYPHENATED_DIGITS or not closed.isdigit()):
            sequence.append(stem(closed))
        else:
            sequence += token_terms(compound).sequence
    return sequence


def prefix_features(word: Word) -> list[Feature]:
    prefix = fold(word.text[:MAX_TERM_CHARS]) or word.text
    return [in_content(prefix, is_prefix=True), *map(in_content, stems_cut_short(prefix))]


def _last_pair_as_prefix(words: Sequence[Word]) -> list[Feature]:
    """Empty unless the last word is joined to the one before."""
    last_two = list(compounds_of(words))[-1][-2:]
    return [in_content(*run.pairs, is_prefix=True) for run in runs_of(last_two)]


def compound_features(words: Sequence[Word]) -> list[Feature]:
    """The compound as typed, and then as it is within a longer one, or without a version's `v`."""
    if len(runs := list(runs_of(words))) > 1:
        # A name at either end may be part of a longer one, whose own term then follows its pairs.
        starts = [runs[0].terms, []] if runs[0].name else [runs[0].terms]
        ends = [runs[-1].terms, runs[-1].pairs] if runs[-1].name else [runs[-1].terms]
        middle = [term for run in runs[1:-1] for term in run.terms]
        return [in_content(*start, *middle, *end) for start in starts for end in ends]
    [(pairs, name)] = runs
    if not name:
        return [in_content(*pairs)]
    without_v = [] if name.startswith(pairs[0]) else [in_content(name[1:] + SPELLING_MARK)]
    return [in_content(name + SPELLING_MARK), in_content(*pairs), *without_v]
