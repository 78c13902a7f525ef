"""Small pieces of OpenSearch's query language."""

from collections.abc import Collection
from typing import Any

from ctxstream.store.opensearch.cluster import Json
from ctxstream.store.opensearch.records import ROW_NUMBER, Lane

_MAX_RANGE_CLAUSES = 16

# A binary search. `bounds` holds every lane's `first` and `end`, ascending, so a row number is
# inside a lane if an odd number of bounds are at or below it.
_IS_WITHIN_BOUNDS = """
    long number = doc[params.field].value; List bounds = params.bounds;
    int low = 0; int high = bounds.size();
    while (low < high) {
        int middle = (low + high) >>> 1;
        if ((long) bounds.get(middle) <= number) { low = middle + 1 } else { high = middle }
    }
    return low % 2 == 1"""

# The same search, for the place of a row's number in `numbers`.
_GIVEN_SCORE = """
    long number = doc[params.field].value; List numbers = params.numbers;
    int low = 0; int high = numbers.size() - 1;
    while (low < high) {
        int middle = (low + high) >>> 1;
        if ((long) numbers.get(middle) < number) { low = middle + 1 } else { high = middle }
    }
    return (double) params.scores.get(low)"""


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


def numbered(numbers: list[int]) -> Json:
    return {"terms": {ROW_NUMBER: numbers}}


def with_scores(numbers: list[int], scores: list[float]) -> Json:
    """Matches the rows with these ascending numbers, and gives each its score."""
    params = {"field": ROW_NUMBER, "numbers": numbers, "scores": scores}
    script = {"source": _GIVEN_SCORE, "params": params}
    return {"script_score": {"query": numbered(numbers), "script": script}}


def rows_in(lanes: Collection[Lane], session_keys: Collection[str]) -> Json:
    """Matches the committed rows of these lanes. records.py explains lanes and row numbers.

    Many lanes are matched by a script, since OpenSearch limits the clauses in a query.
    """
    if len(lanes) <= _MAX_RANGE_CLAUSES:
        counted = any_of(*(within(ROW_NUMBER, gte=lane.first, lt=lane.end) for lane in lanes))
    else:
        bounds = sorted(bound for lane in lanes for bound in (lane.first, lane.end))
        params = {"field": ROW_NUMBER, "bounds": bounds}
        counted = {"script": {"script": {"source": _IS_WITHIN_BOUNDS, "params": params}}}
    return all_of({"terms": {"session_key": list(session_keys)}}, counted)


def passages_in(lanes: Collection[Lane], session_keys: Collection[str]) -> Json:
    """Like `rows_in`, without the blank rows: unlisted passages, pieces and lone digests."""
    return without_blanks(rows_in(lanes, session_keys))


def without_blanks(rows: Json) -> Json:
    return {"bool": {"filter": rows, "must_not": term("is_blank", True)}}
