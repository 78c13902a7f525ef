"""Turns a query's clauses into features, and says what each is worth."""

from collections.abc import Sequence
from itertools import combinations

import regex

from ctxstream.text.analysis import TokenTerms, token_terms, whole_title_term
from ctxstream.text.clauses import Clause, clauses_of
from ctxstream.text.english import is_stop_word, stems_cut_short
from ctxstream.text.query import Feature, Query
from ctxstream.text.words import MAX_TERM_CHARS, Word, fold

_MEANINGFUL_ALONE = regex.compile(r"[\p{Han}\p{Hangul}]")
_HAN_WORD = regex.compile(r"\p{Han}{2}")
_HYPHENATED = regex.compile(r"\p{L}+-\w+|\w+-\p{L}+")

# Each is a multiple of an ordinary term's score.
_HYPHENATED_BOOST = 0.3
_IDENTIFIER_BOOST_PER_WORD = 1.5
_EXACT_TITLE_BOOST_PER_WORD = 3.0
_TITLE_WITHIN_BOOST_PER_WORD = 2.0

_MAX_CLAUSES_FOR_TITLE_WITHIN = 6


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
    for clause in wanted:
        is_needed = _is_required(clause) and clause.is_all_stop_words
        _score_words(query, clause, keep_stop_words or is_needed)
        if len(clause.words) > 1:
            _score_compounds(query, clause)
        if clause.is_phrase:
            query.phrases.append(clause.text)
    if len(wanted) > 1:
        query.phrases.append(" ".join(clause.text for clause in wanted))
    if wanted and title_weight:
        _score_whole_titles(query, wanted)
    return query


def _is_required(clause: Clause) -> bool:
    return clause.sign == "+" or clause.is_phrase


def word_features(query: Query, word: Word) -> tuple[Feature, ...]:
    """The features by which a passage has the whole word, in any of its spellings."""
    return _in_fields(query, token_terms([word]).sequence)


def _in_fields(query: Query, terms: list[str], is_prefix: bool = False) -> tuple[Feature, ...]:
    encoded = tuple(map(str.encode, terms))
    in_content, in_title = (
        Feature("content", encoded, is_prefix),
        Feature("title", encoded, is_prefix),
    )
    return (in_content, in_title) if query.title_weight else (in_content,)


def clause_features(query: Query, clause: Clause) -> tuple[Feature, ...]:
    """The features that stand for a whole clause. A passage with any of them has the clause."""
    if clause.is_prefix:
        joined_pairs = token_terms(clause.words[-2:]).joined_pairs
        if joined_pairs:
            return _in_fields(query, joined_pairs, is_prefix=True)
        return _prefix_features(query, clause.words[-1])
    terms = token_terms(clause.words)
    if len(clause.words) == 1 and terms.parts and terms.parts[-1][-1] in "+#":
        return _in_fields(query, terms.parts[-1:])
    return _in_fields(query, terms.sequence)


def _prefix_features(query: Query, word: Word) -> tuple[Feature, ...]:
    prefix = fold(word.text[:MAX_TERM_CHARS]) or word.text
    stems = (feature for term in stems_cut_short(prefix) for feature in _in_fields(query, [term]))
    return (*_in_fields(query, [prefix], is_prefix=True), *stems)


def _score(query: Query, features: tuple[Feature, ...], boost: float = 1.0) -> None:
    for feature in features:
        weighted = boost * query.title_weight if feature.field == "title" else boost
        query.scored[feature] = max(weighted, query.scored.get(feature, 0.0))


def _score_words(query: Query, clause: Clause, keep_stop_words: bool) -> None:
    words = clause.words
    if clause.is_prefix:
        _score(query, _prefix_features(query, words[-1]))
        words = words[:-1]
    for word in words:
        if word.unspaced or keep_stop_words or not is_stop_word(word.text):
            for term in _terms_for(word):
                _score(query, _in_fields(query, [term]))


def _terms_for(word: Word) -> list[str]:
    terms = token_terms([word])
    if word.unspaced:
        return _unspaced_terms(word.text, terms)
    return terms.sequence + [part for part in terms.parts if not is_stop_word(part)]


def _unspaced_terms(run: str, terms: TokenTerms) -> list[str]:
    if len(run) == 1:
        return terms.sequence
    if _HAN_WORD.fullmatch(run):  # two Han characters are one word, so only the pair counts
        return terms.parts
    return terms.parts + _MEANINGFUL_ALONE.findall(run)


def _score_compounds(query: Query, clause: Clause) -> None:
    """Boost a compound that is found as typed: an identifier enough to outrank its words apart."""
    words = clause.words[:-1] if clause.is_prefix else clause.words
    runs: list[list[Word]] = []
    for word in words:
        if runs and token_terms([runs[-1][-1], word]).joined_pairs:
            runs[-1].append(word)
        else:
            runs.append([word])
    for run in runs:
        if len(run) > 1:
            terms = token_terms(run)
            typed = run[0].text + "".join(word.before + word.text for word in run[1:])
            is_prose = _HYPHENATED.fullmatch(typed)
            boost = _HYPHENATED_BOOST if is_prose else _IDENTIFIER_BOOST_PER_WORD * len(run)
            _score(query, _in_fields(query, terms.joined_pairs), boost)
            query.compounds[typed] = [term.encode() for term in terms.sequence]


def _score_whole_titles(query: Query, clauses: Sequence[Clause]) -> None:
    """Boost a title that equals the query, and less so one that equals a part of a short query."""

    def score(name: str, boost: float) -> None:
        _score(query, (Feature("title", (whole_title_term(name),)),), boost)

    word_count = sum(len(clause.words) for clause in clauses)
    typed = query.text.strip()
    score(typed, _EXACT_TITLE_BOOST_PER_WORD * word_count)
    if typed[0] == typed[-1] == '"':  # only a pair: a single quote mark may mean inches
        score(typed.strip('"'), _EXACT_TITLE_BOOST_PER_WORD * word_count)
    if len(clauses) <= _MAX_CLAUSES_FOR_TITLE_WITHIN:
        texts = [clause.text for clause in clauses]
        counts = [sum(not is_stop_word(word.text) for word in c.words) for c in clauses]
        for start, end in combinations(range(len(clauses) + 1), 2):
            if count := sum(counts[start:end]):
                score(" ".join(texts[start:end]), _TITLE_WITHIN_BOOST_PER_WORD * count)
