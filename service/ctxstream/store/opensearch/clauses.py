"""Small pieces of OpenSearch's query language."""

from collections.abc import Collection
from typing import Any

from ctxstream.store.opensearch.cluster import Json
from ctxstream.store.opensearch.records import Lane

_MAX_RANGE_CLAUSES = 16

# `bounds` holds where each lane starts and ends, ascending, so a mark inside has an odd rank.
_IS_WITHIN_BOUNDS = """
    long mark = doc['mark'].value; List bounds = params.bounds;
    int low = 0; int high = bounds.size();
    while (low < high) {
        int middle = (low + high) >>> 1;
        if ((long) bounds.get(middle) <= mark) { low = middle + 1 } else { high = middle }
    }
    return low % 2 == 1"""


def term(field: str, value: object) -> Json:
    return {"term": {field: value}}


def within(field: str, **bounds: Any) -> Json:
    return {"range": {field: bounds}}


def all_of(*clauses: Json) -> Json:
    return {"bool": {"filter": clauses}}


def any_of(*clauses: Json) -> Json:
    return {"bool": {"should": clauses}} if clauses else {"match_none": {}}


def none_of(*clauses: Json) -> Json:
    return {"bool": {"must_not": clauses}}


def rows_in(lanes: Collection[Lane], session_keys: Collection[str]) -> Json:
    """The rows that these lanes count. A query may have only so many clauses, hence the script."""
    if len(lanes) <= _MAX_RANGE_CLAUSES:
        counted = any_of(*(within("mark", gte=lane.first, lt=lane.end) for lane in lanes))
    else:
        bounds = sorted(mark for lane in lanes for mark in (lane.first, lane.end))
        counted = {
            "script": {"script": {"source": _IS_WITHIN_BOUNDS, "params": {"bounds": bounds}}}
        }
    return all_of({"terms": {"session_key": list(session_keys)}}, counted)


def passages_in(lanes: Collection[Lane], session_keys: Collection[str]) -> Json:
    return {"bool": {"filter": rows_in(lanes, session_keys), "must_not": term("is_blank", True)}}
