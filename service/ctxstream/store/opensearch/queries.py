"""A plan's query and order in OpenSearch's query language.

Scores come from scripts, because OpenSearch's own BM25 takes its statistics from a whole shard.
"""

from collections import Counter
from collections.abc import Collection, Iterable

from ctxstream.ranking.bm25 import Bm25, Statistics
from ctxstream.ranking.order import Order
from ctxstream.store.opensearch import filter_hashes
from ctxstream.store.opensearch.clauses import all_of, any_of, none_of
from ctxstream.store.opensearch.cluster import Json
from ctxstream.store.opensearch.records import ROW_NUMBER
from ctxstream.store.opensearch.rows import BY_ARRIVAL
from ctxstream.text.query import AllOf, Feature, Lacks, Query, Requirement

_SATURATED = "worth * _score / (_score + fixed + per_word * doc['{field}_length'].value)"
_WEIGHTED = "min(_score * doc['weight'].value, 3e38)"  # a score is a 32-bit float
_META_ORDER = """
    for (String key : doc['meta_order']) { if (key.startsWith(params.prefix)) { return key } }
    return 'z'"""
# After the prefix comes 0 for a number and 1 for a string. Numbers stay first, so they get a 2.
_DESCENDING_META_ORDER = """
    int at = params.prefix.length();
    for (String key : doc['meta_order']) {
        if (key.startsWith(params.prefix)) {
            return key.startsWith('0', at) ? '2' + key.substring(at) : key.substring(at)
        }
    }
    return '0'"""


def having(feature: Feature) -> Json:
    """Matches the passages that have the feature."""
    field, text = f"{feature.field}_terms", b" ".join(feature.terms).decode()
    kind = "term" if feature.is_term else "prefix" if feature.is_prefix else "match_phrase"
    return {kind: {field: text}}


def having_words_of(phrase: Feature) -> Json:
    """Matches the passages that have each word at least as often as the phrase has it.

    The index's similarity makes a term query's score the term's count.
    """

    def at_least(count: int, word: bytes) -> Json:
        query = having(Feature(phrase.field, (word,)))
        return {"function_score": {"query": query, "min_score": count}}

    return all_of(*(at_least(count, word) for word, count in Counter(phrase.terms).items()))


def having_any(features: Collection[Feature]) -> Json:
    """Matches the passages that have any of the features. Single terms share a clause."""
    clauses = [having(feature) for feature in features if not feature.is_term]
    for field in ("content", "title"):
        if terms := [f.terms[0].decode() for f in features if f.is_term and f.field == field]:
            clauses.append({"terms": {f"{field}_terms": terms}})
    return any_of(*clauses)


def tagged(wanted: Iterable[str]) -> Json:
    """Matches the passages that have any of these tags. See filter_hashes.py."""
    return {"terms": {"tags": list(wanted)}}


def scoring(query: Query, bm25: Bm25, statistics: Statistics, filters: list[Json]) -> Json:
    """The query that scores by BM25. With a clause a feature, only their postings are read."""

    def present(features: Iterable[Feature]) -> list[Feature]:
        return [feature for feature in features if statistics.frequencies.get(feature)]

    def meeting(requirement: Requirement) -> Json:
        if isinstance(requirement, tuple):
            return having_any(present(requirement))
        if isinstance(requirement, Lacks):
            return none_of(meeting(requirement.group))
        combine = all_of if isinstance(requirement, AllOf) else any_of
        return combine(*map(meeting, requirement.parts))

    worth = statistics.worth(query)
    shares = [
        _share(feature, worth[feature], bm25, statistics.mean_length(feature))
        for feature in present(query.scored)
        if worth[feature] > 0
    ]
    matching = {
        # Beside a filter, `should` adds to the score and rules nothing out.
        "should" if query.is_boolean else "must": any_of(*shares),
        "filter": [*filters, *map(meeting, query.required)],
        "must_not": having_any(present(query.excluded)),
    }
    return _rescored({"bool": matching}, _WEIGHTED, {})


def _share(feature: Feature, worth: float, bm25: Bm25, mean_length: float) -> Json:
    """One feature's part of the score: `Bm25.scores` as a script over the feature's count."""
    count = having(feature) if feature.is_term else {"constant_score": {"filter": having(feature)}}
    params = {
        "worth": worth * (bm25.k1 + 1),
        "fixed": bm25.k1 * (1 - bm25.b),
        "per_word": bm25.k1 * bm25.b / mean_length,
    }
    return _rescored(count, _SATURATED.format(field=feature.field), params)


def _rescored(query: Json, expression: str, params: dict[str, float]) -> Json:
    script = {"lang": "expression", "source": expression, "params": params}
    return {"script_score": {"query": query, "script": script}}


def sorting(order: Order) -> list[Json | str]:
    """`Order.key` as a sort."""
    if order.by == "score":
        return ["_score", *BY_ARRIVAL]
    if order.by in ("newest", "oldest"):
        return [{"arrived_us": "desc" if order.by == "newest" else "asc"}, "_score", ROW_NUMBER]
    source, way = (_DESCENDING_META_ORDER, "desc") if order.is_descending else (_META_ORDER, "asc")
    script = {"source": source, "params": {"prefix": filter_hashes.order_prefix(order.meta_key)}}
    return [{"_script": {"type": "string", "script": script, "order": way}}, "_score", *BY_ARRIVAL]
