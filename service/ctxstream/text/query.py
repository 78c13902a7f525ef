"""Parses a query into the features that a passage must, may and must not contain."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Literal, NamedTuple

import regex

from ctxstream.text.analysis import TokenTerms, token_terms, whole_title_term
from ctxstream.text.english import is_stop_word, stems_cut_short
from ctxstream.text.words import MAX_TERM_CHARS, Word, fold, words_of

Field = Literal["content", "title"]

# A sign counts at the start of a word; a minus only before a letter or a quote.
_CLAUSE = re.compile(
    r"""(?P<sign> (?<!\S) (?: \+ | -(?=[^\W\d_]|["“]) ) )?
        (?: ["“] (?P<phrase>[^"“”]*) ["”] | (?P<word>[^\s"“”]+) )""",
    re.VERBOSE,
)
_MEANINGFUL_ALONE = regex.compile(r"[\p{Han}\p{Hangul}]")
_HAN_WORD = regex.compile(r"\p{Han}{2}")
_HYPHENATED = regex.compile(r"\p{L}+-\w+|\w+-\p{L}+")

# Each is a multiple of an ordinary term's score.
_HYPHENATED_BOOST = 0.3
_IDENTIFIER_BOOST_PER_WORD = 1.5
_EXACT_TITLE_BOOST_PER_WORD = 3.0
_TITLE_WITHIN_BOOST_PER_WORD = 2.0

_MAX_CLAUSES_FOR_TITLE_WITHIN = 6

# An index's own phrase search is fast enough while phrases repeat their terms no more than this.
_MENTIONS_PER_TERM = 4
_FREE_MENTIONS = 16


class Feature(NamedTuple):
    """Something that a passage's field may contain: a term, a phrase, or a prefix of a term."""

    field: Field
    terms: tuple[bytes, ...]
    is_prefix: bool = False

    @property
    def is_term(self) -> bool:
        """A term's count is how often it occurs. Any other feature's is 1 or 0."""
        return len(self.terms) == 1 and not self.is_prefix


def are_repetitive(features: Iterable[Feature]) -> bool:
    """Whether phrases repeat the same terms so often that an index's phrase search is slow.

    The index reads a term's postings again for each mention.
    """
    mentions = [(f.field, term) for f in features if len(f.terms) > 1 for term in f.terms]
    return len(mentions) > _MENTIONS_PER_TERM * len(set(mentions)) + _FREE_MENTIONS


@dataclass(frozen=True, slots=True)
class Query:
    """A parsed query.

    A passage matches if it has a scored feature, a feature of each required group, and no
    excluded feature.
    """

    text: str
    title_weight: float
    scored: dict[Feature, float] = field(default_factory=dict)
    """The features that add to a score, each with its boost, which includes `title_weight`."""
    required: list[tuple[Feature, ...]] = field(default_factory=list)
    excluded: list[Feature] = field(default_factory=list)
    compounds: dict[str, list[bytes]] = field(default_factory=dict)
    """For snippets: each compound as typed, with the terms of its words."""
    phrases: list[str] = field(default_factory=list)
    """For snippets: phrases, and the whole query, whose literal match is the best place for one."""

    @property
    def features(self) -> list[Feature]:
        required = (feature for group in self.required for feature in group)
        return list(dict.fromkeys([*self.scored, *required, *self.excluded]))

    def with_terms(self, boosts: Mapping[bytes, float]) -> "Query":
        """The same query with more optional terms, which are looked for in the content."""
        more = {Feature("content", (term,)): boost for term, boost in boosts.items()}
        return replace(self, scored=more | self.scored)


class _Clause(NamedTuple):
    """A quoted phrase or a run of text between spaces, with its `+` or `-` if it has one."""

    sign: str
    text: str
    words: list[Word]
    is_phrase: bool

    @property
    def is_prefix(self) -> bool:
        last = self.words[-1]
        return not self.is_phrase and last.after.startswith("*") and not last.unspaced

    @property
    def is_all_stop_words(self) -> bool:
        return all(is_stop_word(word.text) for word in self.words)


def parse_query(text: str, title_weight: float = 0.75) -> Query:
    """Any text is a query. One with no words in it matches nothing."""
    clauses = list(_clauses(text))
    if all(clause.sign == "-" for clause in clauses):
        clauses = [clause._replace(sign="") for clause in clauses]
    wanted = [clause for clause in clauses if clause.sign != "-"]
    keep_stop_words = all(clause.is_all_stop_words for clause in wanted)

    query = Query(text, title_weight)
    for clause in clauses:
        if clause.sign == "-":
            query.excluded.extend(_clause_features(query, clause))
            continue
        if is_required := clause.sign == "+" or clause.is_phrase:
            query.required.append(_clause_features(query, clause))
        _score_words(query, clause, keep_stop_words or (is_required and clause.is_all_stop_words))
        if len(clause.words) > 1:
            _score_compounds(query, clause)
        if clause.is_phrase:
            query.phrases.append(clause.text)
    if len(wanted) > 1:
        query.phrases.append(" ".join(clause.text for clause in wanted))
    if wanted and title_weight:
        _score_whole_titles(query, wanted)
    return query


def _clauses(text: str) -> Iterator[_Clause]:
    for match in _CLAUSE.finditer(text):
        body = match["word"] or match["phrase"]
        if words := list(words_of(body)):
            yield _Clause(match["sign"] or "", body, words, match["word"] is None)


def _in_fields(query: Query, terms: list[str], is_prefix: bool = False) -> tuple[Feature, ...]:
    encoded = tuple(map(str.encode, terms))
    in_content, in_title = (
        Feature("content", encoded, is_prefix),
        Feature("title", encoded, is_prefix),
    )
    return (in_content, in_title) if query.title_weight else (in_content,)


def _clause_features(query: Query, clause: _Clause) -> tuple[Feature, ...]:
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


def _score_words(query: Query, clause: _Clause, keep_stop_words: bool) -> None:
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


def _score_compounds(query: Query, clause: _Clause) -> None:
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


def _score_whole_titles(query: Query, clauses: list[_Clause]) -> None:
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
