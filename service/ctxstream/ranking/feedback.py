"""Pseudo-relevance feedback, for `expand`: which terms of the best hits join the query."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from heapq import nlargest

from ctxstream.ranking.bm25 import Statistics
from ctxstream.ranking.plan import Scored
from ctxstream.text.analysis import terms_of
from ctxstream.text.english import STOP_WORDS
from ctxstream.text.query import Feature, Query
from ctxstream.text.words import stem

FEEDBACK_HITS = 10
_CANDIDATES = 100
_TERMS = 20
_SHARE_OF_QUERY = 0.5
_STOP_TERMS = frozenset(stem(word).encode() for word in STOP_WORDS)


def frequent_terms(hits: Sequence[Scored]) -> dict[bytes, float]:
    """The hits' most frequent terms, each with its share of their words, weighted by hit.

    BM25 is a sum of log odds, so a hit's weight is exp(score - best score). A clear winner then
    dominates, and hits with close scores count about the same.
    """
    shares: dict[bytes, float] = defaultdict(float)
    for score, stored in hits:
        odds = math.exp(score - hits[0].score)
        terms, length = terms_of(stored.passage.content)
        for term, count in Counter(terms.split()).items():
            if term not in _STOP_TERMS and len(term.decode()) > 1:
                shares[term] += odds * count / max(length, 1)
    return {term: shares[term] for term in nlargest(_CANDIDATES, shares, key=shares.__getitem__)}


def with_feedback(query: Query, shares: Mapping[bytes, float], statistics: Statistics) -> Query:
    """Add the frequent terms of highest share times IDF. Together they weigh half the query.

    The query's own terms may be chosen too, which keeps the query from drifting off its subject.
    """
    features = {Feature("content", (term,)): share for term, share in shares.items() if share}
    for feature in query.negated.difference(query.scored):  # hits of `a OR NOT b` may have b
        features.pop(feature, None)
    # A term that only one passage has cannot find any other passage.
    shared = [feature for feature in features if statistics.frequencies.get(feature, 0) > 1]
    chosen = nlargest(_TERMS, shared, key=lambda each: features[each] * statistics.idf(each))
    as_typed = (each for each in query.scored if each not in query.typed_forms)
    words = max(sum(each.field == "content" and each.is_term for each in as_typed), 1)
    total = sum(features[feature] for feature in chosen)
    scored = dict(query.scored)
    for feature in chosen:
        boost = _SHARE_OF_QUERY * words * features[feature] / total
        scored[feature] = scored.get(feature, 0.0) + boost
    return replace(query, scored=scored)
