"""Parses a plain query, and says what each of a query's features is worth."""

from collections.abc import Sequence
from itertools import combinations

import regex

from ctxstream.text.analysis import whole_title_term
from ctxstream.text.clauses import Clause, clauses_of
from ctxstream.text.definitions import Asked, Way, asked_in
from ctxstream.text.english import is_stop_word
from ctxstream.text.features import (
    clause_features,
    compound_features,
    in_content,
    in_fields,
    numbers_in,
    other_spellings,
    prefix_features,
    without_hyphens,
)
from ctxstream.text.numbers import DIVIDER, SPELLING_MARK
from ctxstream.text.query import Feature, Group, Query
from ctxstream.text.tokens import TokenTerms, compounds_of, token_terms, word_terms
from ctxstream.text.words import Word

_MEANINGFUL_ALONE = regex.compile(r"[\p{Han}\p{Hangul}]")
_HAN_WORD = regex.compile(r"\p{Han}{2}")
_HYPHENATED = regex.compile(r"\p{L}+-\w+|\w+-\p{L}+")

# Each is a multiple of an ordinary term's score.
_HYPHENATED_BOOST = 0.3
_ENDING_BOOST = 0.1
_IDENTIFIER_BOOST_PER_WORD = 1.5
_EXACT_TITLE_BOOST_PER_WORD = 3.0
_TITLE_WITHIN_BOOST_PER_WORD = 2.0

_DEFINITION_BOOSTS: dict[Way, float] = {
    "loose": 1,
    "exact": 2,
    "titled": 1,
    "declared": 0.5,
    "outermost": 1,
    "owned": 6,
}
"""Multiples of all the query's other boosts together, so that no use of a name outranks these."""

_MAX_CLAUSES_FOR_TITLE_WITHIN = 6


def parse_query(text: str, title_weight: float = 0.75) -> Query:
    """Any text is a query. One with no words matches nothing, unless it is a name like `$`."""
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
    asked = asked_in(" ".join([each.text for each in wanted]) or text) if title_weight else None
    query = Query(text, title_weight, asked=asked)
    keep_stop_words = all(clause.is_all_stop_words for clause in wanted)
    word_count = sum(len(clause.words) for clause in wanted)
    for clause in wanted:
        is_needed = _is_required(clause) and clause.is_all_stop_words
        _score_words(query, clause, keep_stop_words or is_needed)
        if len(clause.words) > 1:
            _score_compounds(query, clause, word_count)
        if clause.is_phrase:
            query.phrases.append(clause.text)
    for number in numbers_in(text):  # not by clause, since spaces may group one too
        _score_spellings(query, [in_content(number), in_content(number[:-1])], len(number) // 3 + 1)
    if len(wanted) > 1:
        query.phrases.append(" ".join(clause.text for clause in wanted))
    if wanted and title_weight:
        _score_whole_titles(query, wanted, word_count)
    if asked:
        _score_definition(query, asked)
    return query


def _score_definition(query: Query, asked: Asked) -> None:
    others = sum(boost for each, boost in query.scored.items() if each not in query.typed_forms)
    for way in asked.ways:
        feature = Feature("title", (asked.term(way),))
        query.scored[feature] = _DEFINITION_BOOSTS[way] * max(others, 1)


def _is_required(clause: Clause) -> bool:
    return clause.sign == "+" or clause.is_phrase


def _score(query: Query, features: Group, boost: float = 1.0) -> None:
    for feature in features:
        query.typed_forms.pop(feature, None)
        weighted = boost * query.title_weight if feature.field == "title" else boost
        query.scored[feature] = max(weighted, query.scored.get(feature, 0.0))


def _score_spellings(query: Query, spellings: list[Feature], boost: float) -> None:
    """The first is the one that was typed."""
    _score(query, in_fields(query, spellings[0]), boost)
    _score_instead(query, spellings[0], spellings[1:], boost)


def _score_instead(query: Query, typed: Feature, others: list[Feature], boost: float) -> None:
    """Score other spellings, which count for less once some passage has the typed one."""
    new = tuple(each for each in in_fields(query, *others) if each not in query.scored)
    _score(query, new, boost)
    query.typed_forms.update(dict.fromkeys(new, typed))


def _score_words(query: Query, clause: Clause, keep_stop_words: bool) -> None:
    words = clause.words
    if clause.is_prefix:
        _score(query, in_fields(query, *prefix_features(words[-1])))
        words = words[:-1]
    for word in words:
        if word.unspaced:
            for term in _unspaced_terms(word.text, token_terms([word])):
                _score(query, in_fields(query, in_content(term)))
        elif keep_stop_words or not is_stop_word(word.text):
            _score_word(query, word, clause.may_go_on)


def _score_word(query: Query, word: Word, may_go_on: bool) -> None:
    """Its own other spellings are left out: `E1043` must not find `E1042`, nor `node1` `node2`."""
    term, parts = word_terms(word)
    _score_spellings(query, [in_content(term), *other_spellings(word, term, may_go_on)], 1.0)
    for part in parts:
        if ":" in part:  # how an Arabic word ends
            _score(query, in_fields(query, in_content(part)), _ENDING_BOOST)
        elif not (is_stop_word(part) or part.endswith(SPELLING_MARK)):
            _score(query, in_fields(query, in_content(part)))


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
        typed = words[0].text + "".join(word.before + word.text for word in words[1:])
        is_prose = words_in_query > len(words) + 1 and _HYPHENATED.fullmatch(typed)
        boost = _HYPHENATED_BOOST if is_prose else _IDENTIFIER_BOOST_PER_WORD * len(words)
        _score_spellings(query, spellings := compound_features(words), boost)
        if len(closed := without_hyphens(words)) == 1:
            _score_instead(query, spellings[0], [in_content(*closed)], len(words))
        query.compounds[typed] = [term.encode() for term in token_terms(words).sequence]
    if not clause.is_prefix and any(word.before.encode() == DIVIDER for word in clause.words[1:]):
        in_a_row = in_content(*token_terms(clause.words).sequence)  # a date with its time
        _score(query, in_fields(query, in_a_row), _IDENTIFIER_BOOST_PER_WORD * len(clause.words))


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
