"""Planning: checks a search's options and turns them into a `Plan` for the store. No I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ctxstream.engine.search import cursors
from ctxstream.errors import BadRequest, TooLarge
from ctxstream.model.passage import PassageId
from ctxstream.ranking.bm25 import Bm25
from ctxstream.ranking.filters import HasId, Under, filters_of
from ctxstream.ranking.order import Order
from ctxstream.ranking.plan import Plan
from ctxstream.ranking.rolling import can_roll
from ctxstream.request.options import SEARCH_OPTION_PURPOSES, Purpose, SearchOptions
from ctxstream.text.query import Query, parse_query

_ROLLING_PURPOSES: set[Purpose] = {"scoring", "filter", "order", "limit", "presentation", "preset"}
"""What a rolling ranking can honour. Each filter and the order must allow it too."""


@dataclass(frozen=True, slots=True)
class Search:
    """A search that has been found valid, ready to run any number of times."""

    options: SearchOptions
    plan: Plan
    as_of_us: int | None = None
    """On a later page of a blend, the time of its first page."""

    @property
    def can_roll(self) -> bool:
        """Whether a watch can update its ranking from new passages, without asking the store."""
        purposes = map(SEARCH_OPTION_PURPOSES.get, _options_in_use(self.options))
        return _ROLLING_PURPOSES.issuperset(purposes) and can_roll(self.plan)


def plan_search(sessions: Sequence[str], options: SearchOptions, max_query_chars: int) -> Search:
    """A mode's preset must already have been applied to the options."""
    _check_stages(options)
    offset, as_of_us = cursors.page_start(options.cursor)
    query = _query(options, max_query_chars)
    referenced = cursors.referenced_ids(options.context_ref) if options.context_ref else None
    plan = Plan(
        sessions=tuple(dict.fromkeys(sessions)),
        query=query,
        limit=options.k,
        offset=offset,
        bm25=Bm25(options.k1, options.b),
        filters=tuple(filters_of(options, referenced)),
        order=Order.parse(options.order),
    )
    return Search(options, plan, as_of_us)


def _check_stages(options: SearchOptions) -> None:
    for name in _options_in_use(options):
        if SEARCH_OPTION_PURPOSES.get(name) == "stage" and not options.q:
            raise BadRequest("bad_parameter", f"q is missing, and {name} needs it.")
    if (options.rerank or options.blend) and options.order != "score":
        raise BadRequest("bad_parameter", "rerank and blend order by score. Send order=score.")
    if options.blend and options.kind:
        raise BadRequest("bad_parameter", "blend mixes all kinds of passage. Leave out kind.")


def _query(options: SearchOptions, max_chars: int) -> Query | None:
    text = options.q
    if not text:
        purposes = set(map(SEARCH_OPTION_PURPOSES.get, _options_in_use(options)))
        if purposes & {"selection", "order"}:
            return None
    if text is None:
        raise BadRequest("bad_parameter", "q is missing. Say what to search for.")
    if len(text) > max_chars:
        raise TooLarge(
            "query_too_long", f"A query may have {max_chars} characters. Keep its key words."
        )
    return parse_query(text, options.title_weight)


def _options_in_use(options: SearchOptions) -> Iterator[str]:
    """The names of the options that differ from their defaults."""
    fields = type(options).model_fields
    return (name for name, field in fields.items() if getattr(options, name) != field.default)


# `under` takes passage ids as well as node ids. A name like 1.2 could be either, so the caller
# looks up `possible_passage_ids` in the store, and calls `selecting_passages` if any exists.


def possible_passage_ids(plan: Plan) -> HasId | None:
    """A filter for the names in `under` that have the form of a passage id, if there are any."""
    ids = frozenset(filter(None, map(PassageId.parse, _names_under(plan))))
    return HasId(ids) if ids else None


def selecting_passages(search: Search, passages: HasId) -> Search:
    """The search with its `under` read as these passages."""
    plan = search.plan
    if any("," not in name and not PassageId.parse(name) for name in _names_under(plan)):
        raise BadRequest("bad_parameter", "Select passages or nodes, not both at once.")
    filters = tuple(passages if isinstance(rule, Under) else rule for rule in plan.filters)
    return replace(search, plan=replace(plan, filters=filters))


def _names_under(plan: Plan) -> list[str]:
    return [name for rule in plan.filters if isinstance(rule, Under) for name in rule.names]
