"""A plan in OpenSearch's query language. Its own BM25 is not used: that counts by shard."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from ctxstream.ranking.bm25 import Bm25, Statistics
from ctxstream.ranking.plan import Filter
from ctxstream.store.opensearch import filter_hashes
from ctxstream.store.opensearch.clauses import all_of, any_of, none_of, term
from ctxstream.store.opensearch.cluster import Json
from ctxstream.store.opensearch.rows import BY_ARRIVAL
from ctxstream.text.query import Feature, Query

_SATURATED = "worth * _score / (_score + fixed + per_word * doc['{field}_length'].value)"
_WEIGHTED = "min(_score * doc['weight'].value, 3e38)"  # a score is a 32-bit float
_META_ORDER = """
    for (String key : doc['meta_order']) { if (key.startsWith(params.prefix)) { return key } }
    return 'z'"""


def having(feature: Feature) -> Json:
    field, text = f"{feature.field}_terms", b" ".join(feature.terms).decode()
    kind = "term" if feature.is_term else "prefix" if feature.is_prefix else "match_phrase"
    return {kind: {field: text}}


def having_words_of(phrase: Feature) -> Json:
    """Each word at least as often as the phrase has it. A term query's score is its count."""

    def at_least(count: int, word: bytes) -> Json:
        query = having(Feature(phrase.field, (word,)))
        return {"function_score": {"query": query, "min_score": count}}

    return all_of(*(at_least(count, word) for word, count in Counter(phrase.terms).items()))


def having_any(features: Collection[Feature]) -> Json:
    """All the terms of a field go in one clause."""
    clauses = [having(feature) for feature in features if not feature.is_term]
    for field in ("content", "title"):
        if terms := [f.terms[0].decode() for f in features if f.is_term and f.field == field]:
            clauses.append({"terms": {f"{field}_terms": terms}})
    return any_of(*clauses)


def tagged(wanted: Iterable[str]) -> Json:
    return {"terms": {"tags": list(wanted)}}


def scoring(query: Query, bm25: Bm25, statistics: Statistics, filters: list[Json]) -> Json:
    """A clause for each feature, so that the work grows with the postings that are read."""

    def present(features: Iterable[Feature]) -> list[Feature]:
        return [feature for feature in features if statistics.frequencies.get(feature)]

    worth = statistics.worth(query)
    shares = [
        _share(feature, worth[feature], bm25, statistics.mean_length(feature))
        for feature in present(query.scored)
        if worth[feature] > 0
    ]
    matching = {
        "must": any_of(*shares),
        "filter": [*filters, *(having_any(present(group)) for group in query.required)],
        "must_not": having_any(present(query.excluded)),
    }
    return _rescored({"bool": matching}, _WEIGHTED, {})


def _share(feature: Feature, worth: float, bm25: Bm25, mean_length: float) -> Json:
    """`Bm25.scores`, where the inner query's score is the feature's count."""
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


def passing(wanted: Filter) -> Iterator[Json]:
    """The parts of a filter that a passage's own row decides."""
    if wanted.role:
        yield term("tags", filter_hashes.tag("role", wanted.role))
    if wanted.kind:
        yield term("tags", filter_hashes.tag("kind", wanted.kind))
    if wanted.ids is not None:
        yield tagged(map(filter_hashes.id_tag, wanted.ids))
    for key, value in wanted.meta.items():
        if value is None:
            yield none_of(term("tags", filter_hashes.tag("key", key)))
        else:
            yield term("tags", filter_hashes.meta_tag(key, value))


def sorting(order: str) -> list[Json | str]:
    if order == "score":
        return ["_score", *BY_ARRIVAL]
    if order == "newest":
        return [{"arrived_us": "desc"}, "_score", "mark"]
    prefix = filter_hashes.order_prefix(order.removeprefix("meta."))
    script = {"source": _META_ORDER, "params": {"prefix": prefix}}
    return [{"_script": {"type": "string", "script": script}}, "_score", *BY_ARRIVAL]
