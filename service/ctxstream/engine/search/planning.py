"""Planning: checks a search's options and turns them into a `Plan` for the store. No I/O."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ctxstream.clock import now_us
from ctxstream.engine.search import cursors
from ctxstream.errors import BadRequest, TooLarge
from ctxstream.lines.fields.conditions import Condition, parse_condition
from ctxstream.lines.times.bounds import parse_bound
from ctxstream.model.passage import PassageId
from ctxstream.ranking.bm25 import Bm25
from ctxstream.ranking.filters import HasId, Under, filters_of
from ctxstream.ranking.order import BY_SCORE, Order
from ctxstream.ranking.plan import Plan
from ctxstream.ranking.rolling import can_roll
from ctxstream.request.options import SEARCH_OPTION_PURPOSES, By, Purpose, SearchOptions
from ctxstream.text.boolean import parse_boolean
from ctxstream.text.query import Query
from ctxstream.text.query_parsing import parse_query

_ROLLING_PURPOSES: set[Purpose] = {
    *("scoring", "filter", "unit", "order", "limit", "presentation", "preset")
}
"""What a rolling ranking can honour. Each filter and the order must allow it too."""

SCORING_OPTIONS = ("k1", "b", "title_weight")
_FOR_PASSAGES = ("related", "expand", "rerank", "blend")
_FOR_LINES = ("context_lines", "pattern_id", "histogram")
_UNFIT = {
    "passage": _FOR_LINES,
    "line": _FOR_PASSAGES,
    "pattern": (*_FOR_PASSAGES, "context_lines", "pattern_id"),
    "auto": (),
}
_PATTERN_ORDERS = ("count", "rarest")
_DEFAULTS = {name: each.default for name, each in SearchOptions.model_fields.items()}


@dataclass(frozen=True, slots=True)
class Search:
    """A search that has been found valid, ready to run any number of times."""

    options: SearchOptions
    plan: Plan
    as_of_us: int | None = None
    """On a later page of a blend, the time of its first page."""
    by: By = "passage"
    """`auto` only if it is the documents that decide."""
    conditions: tuple[Condition, ...] = ()
    after: cursors.LineCursor | None = None
    real_words: Mapping[str, str] = field(default_factory=dict)
    """If the plan's query is a correction of `options.q`, what it has for each changed word."""

    @property
    def filters_entries(self) -> bool:
        return "entry_filter" in _purposes_in_use(self.options)

    @property
    def needs_times(self) -> bool:
        """Whether it needs the time of every match, and not only of those that it shows."""
        options = self.options
        return bool(options.since or options.until or options.histogram or options.order == "time")

    @property
    def is_scan(self) -> bool:
        """Whether it reads passages entry by entry."""
        return self.by != "passage" or self.filters_entries or self.options.order == "time"

    @property
    def may_follow_lines(self) -> bool:
        """Whether a watch of it gets every new line, if it turns out to be by line."""
        options = self.options
        return self.by in ("line", "auto") and options.order == "newest" and not options.cursor

    def bounds_us(self, now_us: int) -> tuple[int | None, int | None]:
        """`since` and `until`."""
        given = {"since": self.options.since, "until": self.options.until}
        since, until = (parse_bound(n, text, now_us) if text else None for n, text in given.items())
        return since, until

    @property
    def can_roll(self) -> bool:
        """Whether a watch can update its ranking from new passages, without asking the store."""
        purposes = _purposes_in_use(self.options)
        return _ROLLING_PURPOSES.issuperset(purposes) and not self.is_scan and can_roll(self.plan)


def plan_search(sessions: Sequence[str], options: SearchOptions, max_query_chars: int) -> Search:
    """A mode's preset must already have been applied to the options."""
    _check_stages(options)
    by = _unit(options)
    _check_unit(options, by)
    after = cursors.line_cursor(options.cursor) if by == "line" and options.cursor else None
    offset, as_of_us = cursors.page_start(None if after else options.cursor)
    is_stores_order = options.order not in ("time", *_PATTERN_ORDERS)
    query = _query(options, max_query_chars)
    referenced = cursors.referenced_ids(options.context_ref) if options.context_ref else None
    plan = Plan(
        sessions=tuple(dict.fromkeys(sessions)),
        query=query,
        limit=options.k,
        offset=offset,
        bm25=Bm25(options.k1, options.b),
        filters=tuple(filters_of(options, referenced)),
        order=Order.parse(options.order) if is_stores_order else BY_SCORE,
    )
    search = Search(options, plan, as_of_us, by, tuple(map(parse_condition, options.where)), after)
    since, until = search.bounds_us(now_us())
    if since is not None and until is not None and since > until:
        raise BadRequest("bad_parameter", "since is later than until. Swap them.")
    return search


def _unit(options: SearchOptions) -> By:
    if options.by != "auto":
        return options.by
    if options.order in _PATTERN_ORDERS:
        return "pattern"
    if in_use(options, _FOR_LINES) or cursors.is_line_cursor(options.cursor or ""):
        return "line"
    names = (*_FOR_PASSAGES, *SCORING_OPTIONS, "cursor")
    is_for_passages = in_use(options, names) or "selection" in _purposes_in_use(options)
    return "passage" if is_for_passages else "auto"


def _check_unit(options: SearchOptions, by: By) -> None:
    if names := in_use(options, _UNFIT[by]):
        fitting = "passage" if names[0] in _FOR_PASSAGES else "line"
        raise BadRequest("bad_parameter", f"{names[0]} is for by={fitting}, not by={by}.")
    if options.order in _PATTERN_ORDERS and by != "pattern":
        raise BadRequest("bad_parameter", f"order={options.order} is for by=pattern.")
    if "meta." in options.order and by == "pattern":
        raise BadRequest(
            "bad_parameter", "Patterns have no fields. Order by count, rarest, newest or oldest."
        )


def _check_stages(options: SearchOptions) -> None:
    for name in _options_in_use(options):
        if SEARCH_OPTION_PURPOSES.get(name) == "stage" and not options.q:
            raise BadRequest("bad_parameter", f"q is missing, and {name} needs it.")
    if (options.rerank or options.blend) and options.order != "score":
        raise BadRequest("bad_parameter", "rerank and blend order by score. Send order=score.")
    if options.expand and options.order == "time":
        raise BadRequest("bad_parameter", "expand cannot go with order=time. Leave out one.")
    if options.blend and options.kind:
        raise BadRequest("bad_parameter", "blend mixes all kinds of passage. Leave out kind.")


def _query(options: SearchOptions, max_chars: int) -> Query | None:
    text = options.q
    if not text:
        purposes = _purposes_in_use(options)
        if purposes & {"selection", "order", "entry_filter"} or options.by in ("line", "pattern"):
            return None
    if text is None:
        if in_use(options, _FOR_LINES) or ("filter" in purposes and not options.mode):
            return None
        raise BadRequest("bad_parameter", "q is missing. Say what to search for.")
    if len(text) > max_chars:
        raise TooLarge(
            "query_too_long", f"A query may have {max_chars} characters. Keep its key words."
        )
    if options.syntax == "plain":
        return parse_query(text, options.title_weight)
    query = parse_boolean(text, options.title_weight)
    if not query.unnegated_text and (names := in_use(options, ("expand", "rerank"))):
        raise BadRequest(
            "bad_parameter", f"{names[0]} needs a word that is not negated. Add one to q."
        )
    return query


def in_use(options: SearchOptions, names: Iterable[str]) -> list[str]:
    """Those of these options that differ from their defaults."""
    return [name for name in names if getattr(options, name) != _DEFAULTS.get(name)]


def _purposes_in_use(options: SearchOptions) -> set[Purpose | None]:
    return set(map(SEARCH_OPTION_PURPOSES.get, _options_in_use(options)))


def _options_in_use(options: SearchOptions) -> list[str]:
    return in_use(options, sorted(options.model_fields_set))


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
