"""Turns a query's clauses into features, and says what each is worth."""

import re
from collections.abc import Sequence
from itertools import combinations

import regex

from ctxstream.text.analysis import scannable, whole_title_term
from ctxstream.text.clauses import Clause, clauses_of
from ctxstream.text.english import is_stop_word, stems_cut_short
from ctxstream.text.numbers import SPELLING_MARK, grouped_numbers
from ctxstream.text.other_spellings import may_start_an_id, with_a_hyphen
from ctxstream.text.query import Feature, Query
from ctxstream.text.tokens import Run, TokenTerms, compounds_of, runs_of, token_terms, word_terms
from ctxstream.text.words import MAX_TERM_CHARS, Word, fold, stem

_MEANINGFUL_ALONE = regex.compile(r"[\p{Han}\p{Hangul}]")
_HAN_WORD = regex.compile(r"\p{Han}{2}")
_THREE_DIGITS = re.compile(r"\d\d\d")
_HYPHENATED = regex.compile(r"\p{L}+-\w+|\w+-\p{L}+")

# Each is a multiple of an ordinary term's score.
_HYPHENATED_BOOST = 0.3
_ENDING_BOOST = 0.1
_IDENTIFIER_BOOST_PER_WORD = 1.5
_EXACT_TITLE_BOOST_PER_WORD = 3.0
_TITLE_WITHIN_BOOST_PER_WORD = 2.0

_MAX_CLAUSES_FOR_TITLE_WITHIN = 6
_MIN_UNHYPHENATED_DIGITS = 7
"""A date or a telephone number has as many. `1-2` is not `12`."""


def parse_query(text: str, title_weight: float = 0.75) -> Query:
    """Any text is a query. One with no words in it matches nothing."""
    clauses = list(clauses_of(text))
    if all(clause.sign == "-" for clause in clauses):
        clauses = [clause._replace(sign="") for clause in clauses]
    wanted = [clause for clause in clauses if clause.sign != "-"]
    query = scoring_query(text, wanted, title_weight)
    for clause in clauses:
        if clause.sign == "-":
            query.excluded.extend(clause_features(query, clause))
        elif _is_required(clause):
            query.required.append(clause_features(query, clause))
    return query


def scoring_query(text: str, wanted: Sequence[Clause], title_weight: float) -> Query:
    """A query that scores these clauses, and neither requires nor excludes anything."""
    query = Query(text, title_weight)
    keep_stop_words = all(clause.is_all_stop_words for clause in wanted)
    word_count = sum(len(clause.words) for clause in wanted)
    for clause in wanted:
        is_needed = _is_required(clause) and clause.is_all_stop_words
        _score_words(query, clause, keep_stop_words or is_needed)
        if len(clause.words) > 1:
            _score_compounds(query, clause, word_count)
        if clause.is_phrase:
            query.phrases.append(clause.text)
    for number in _numbers_in(text):  # not by clause, since spaces may group one too
        _score_spellings(query, _term(number), [_term(number[:-1])], len(number) // 3 + 1)
    if len(wanted) > 1:
        query.phrases.append(" ".join(clause.text for clause in wanted))
    if wanted and title_weight:
        _score_whole_titles(query, wanted, word_count)
    return query


def _is_required(clause: Clause) -> bool:
    return clause.sign == "+" or clause.is_phrase


def word_features(query: Query, word: Word) -> tuple[Feature, ...]:
    """The features by which a passage has the whole word, in any of its spellings."""
    sequence = token_terms([word]).sequence
    others = [] if word.unspaced else _other_spellings(word, sequence[0], is_quoted=False)
    return _in_fields(query, sequence) + _each_in_fields(query, others)


def clause_features(query: Query, clause: Clause) -> tuple[Feature, ...]:
    """The features that stand for a whole clause. A passage with any of them has the clause."""
    words = clause.words
    if clause.is_prefix:
        if len(last := list(compounds_of(words))[-1]) > 1:
            return _in_fields(query, next(runs_of(last[-2:])).pairs, is_prefix=True)
        return _prefix_features(query, words[-1])
    terms = token_terms(words)
    if len(words) == 1 and terms.parts and terms.parts[-1][-1] in "+#":
        return _in_fields(query, terms.parts[-1:])
    others = [_term(number[:-1]) for number in _numbers_in(clause.text, of_words=words)]
    if len(words) == 1 and not words[0].unspaced:
        others += _other_spellings(words[0], terms.sequence[0], clause.is_phrase)
    elif len(words) > 1 and (closed := _without_hyphens(words)) != terms.sequence:
        others.append(_phrase(closed))
    return _in_fields(query, terms.sequence) + _each_in_fields(query, others)


def _term(term: str, is_prefix: bool = False) -> Feature:
    return Feature("content", (term.encode(),), is_prefix)


def _phrase(terms: list[str], is_prefix: bool = False) -> Feature:
    return Feature("content", tuple(map(str.encode, terms)), is_prefix)


def _in_fields(query: Query, terms: list[str], is_prefix: bool = False) -> tuple[Feature, ...]:
    return _each_in_fields(query, [_phrase(terms, is_prefix)])


def _each_in_fields(query: Query, in_content: list[Feature]) -> tuple[Feature, ...]:
    if not query.title_weight:
        return tuple(in_content)
    return *in_content, *[Feature("title", each.terms, each.is_prefix) for each in in_content]


def _other_spellings(word: Word, term: str, is_quoted: bool) -> list[Feature]:
    """What else a text may have for a word: `Wi-Fi` for `wifi`, a whole hash for its start."""
    if len(term) < 2:
        return []
    others = [_term(term + SPELLING_MARK)]
    if not word.text.isalpha():
        pairs = with_a_hyphen(word.text)
        others += [_term(pair + mark) for pair in pairs for mark in (SPELLING_MARK, "")]
    if not is_quoted and may_start_an_id(word.text):
        others.append(_term(word.text[:MAX_TERM_CHARS].lower(), is_prefix=True))
    return others


def _numbers_in(text: str, of_words: Sequence[Word] | None = None) -> list[str]:
    """The terms of its numbers with thousands separators; or of the one that is all these words."""
    numbers = grouped_numbers(scannable(text)) if _THREE_DIGITS.search(text) else []
    if of_words is None or not numbers:
        return numbers
    digits = "".join(word.text for word in of_words).replace("'", "")
    return [number for number in numbers if number[:-1] == digits]


def _without_hyphens(words: Sequence[Word]) -> list[str]:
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


def _prefix_features(query: Query, word: Word) -> tuple[Feature, ...]:
    prefix = fold(word.text[:MAX_TERM_CHARS]) or word.text
    stems = (feature for term in stems_cut_short(prefix) for feature in _in_fields(query, [term]))
    return (*_in_fields(query, [prefix], is_prefix=True), *stems)


def _score(query: Query, features: tuple[Feature, ...], boost: float = 1.0) -> None:
    for feature in features:
        query.typed_forms.pop(feature, None)
        weighted = boost * query.title_weight if feature.field == "title" else boost
        query.scored[feature] = max(weighted, query.scored.get(feature, 0.0))


def _score_spellings(query: Query, typed: Feature, others: list[Feature], boost: float) -> None:
    _score(query, _each_in_fields(query, [typed]), boost)
    _score_instead(query, typed, others, boost)


def _score_instead(query: Query, typed: Feature, others: list[Feature], boost: float) -> None:
    """Score other spellings, which count for less once some passage has the typed one."""
    new = tuple(each for each in _each_in_fields(query, others) if each not in query.scored)
    _score(query, new, boost)
    query.typed_forms.update(dict.fromkeys(new, typed))


def _score_words(query: Query, clause: Clause, keep_stop_words: bool) -> None:
    words = clause.words
    if clause.is_prefix:
        _score(query, _prefix_features(query, words[-1]))
        words = words[:-1]
    for word in words:
        if word.unspaced:
            for term in _unspaced_terms(word.text, token_terms([word])):
                _score(query, _in_fields(query, [term]))
        elif keep_stop_words or not is_stop_word(word.text):
            _score_word(query, word, clause.is_phrase)


def _score_word(query: Query, word: Word, is_quoted: bool) -> None:
    """Its own other spellings are left out: `E1043` must not find `E1042`, nor `node1` `node2`."""
    term, parts = word_terms(word)
    _score_spellings(query, _term(term), _other_spellings(word, term, is_quoted), 1.0)
    for part in parts:
        if ":" in part:  # how an Arabic word ends
            _score(query, _in_fields(query, [part]), _ENDING_BOOST)
        elif not (is_stop_word(part) or part.endswith(SPELLING_MARK)):
            _score(query, _in_fields(query, [part]))


def _unspaced_terms(run: str, terms: TokenTerms) -> list[str]:
    if len(run) == 1:
        return terms.sequence
    if _HAN_WORD.fullmatch(run):  # two Han characters are one word, so only the pair counts
        return terms.parts
    return terms.parts + _MEANINGFUL_ALONE.findall(run)


def _score_compounds(query: Query, clause: Clause, words_in_query: int) -> None:
    """Boost a compound that is found as typed: an identifier enough to outrank its words apart."""
    for words in compounds_of(clause.words[:-1] if clause.is_prefix else clause.words):
        if len(words) == 1:
            continue
        terms = token_terms(words)
        typed = words[0].text + "".join(word.before + word.text for word in words[1:])
        is_prose = words_in_query > len(words) + 1 and _HYPHENATED.fullmatch(typed)
        boost = _HYPHENATED_BOOST if is_prose else _IDENTIFIER_BOOST_PER_WORD * len(words)
        for run in runs_of(words):
            as_typed, others = _features_of(run)
            _score_spellings(query, as_typed, others, boost * len(run.pairs) / (len(words) - 1))
        if len(closed := _without_hyphens(words)) == 1:
            _score_instead(query, as_typed, [_term(closed[0])], len(words))
        query.compounds[typed] = [term.encode() for term in terms.sequence]


def _features_of(run: Run) -> tuple[Feature, list[Feature]]:
    """The run as typed; and within a longer name, or without a version's `v`."""
    within = _phrase(run.pairs)
    if not run.name:
        return within, []
    name = run.name + SPELLING_MARK
    return _term(name), [within] if name.startswith(run.pairs[0]) else [within, _term(name[1:])]


def _score_whole_titles(query: Query, clauses: Sequence[Clause], word_count: int) -> None:
    """Boost a title that equals the query, and less so one that equals a part of a short query."""
    typed = query.text.strip()
    boosts = [(typed, _EXACT_TITLE_BOOST_PER_WORD * word_count)]
    if typed[0] == typed[-1] == '"':  # only a pair: a single quote mark may mean inches
        boosts.append((typed.strip('"'), boosts[0][1]))
    if len(clauses) <= _MAX_CLAUSES_FOR_TITLE_WITHIN:
        texts = [clause.text for clause in clauses]
        counts = [sum(not is_stop_word(word.text) for word in c.words) for c in clauses]
        for start, end in combinations(range(len(clauses) + 1), 2):
            if count := sum(counts[start:end]):
                boosts.append((" ".join(texts[start:end]), _TITLE_WITHIN_BOOST_PER_WORD * count))
    for title, boost in boosts:
        _score(query, (Feature("title", (whole_title_term(title),)),), boost)
