"""From a search's options to its ranking."""

import asyncio
import re
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

from ctxstream.clock import now_us
from ctxstream.engine.refusals import no_such_session
from ctxstream.engine.scheduling import ConcurrencyLimit, Scheduler
from ctxstream.engine.search import cursors, relations, stages
from ctxstream.engine.search.embeddings import Embeddings
from ctxstream.engine.search.presentation import full_passage, hits_within
from ctxstream.errors import BadRequest, NotFound, TooLarge
from ctxstream.metrics import Metrics
from ctxstream.model.passage import PassageId
from ctxstream.model.replies import FullPassage, Ranking
from ctxstream.ranking.blending import Blended
from ctxstream.ranking.bm25 import Bm25, Statistics
from ctxstream.ranking.plan import Filter, Plan, Ranked
from ctxstream.ranking.rolling import can_roll
from ctxstream.ranking.sources import aggregate
from ctxstream.request.options import ReadOptions, SearchOptions
from ctxstream.settings import Settings
from ctxstream.store.protocol import Store
from ctxstream.text.highlights import Highlighter
from ctxstream.text.query import Query, parse_query

# Past these, the work moves to a thread so that it cannot hold the event loop.
_ON_LOOP_QUERY_CHARS = 200
_ON_LOOP_HIT_FEATURES = 1000


@dataclass(frozen=True, slots=True)
class Search:
    """A search that has been found valid, ready to run any number of times."""

    options: SearchOptions
    plan: Plan
    as_of_us: int | None = None
    """When the first page was made, where that matters."""

    @property
    def can_roll(self) -> bool:
        options = self.options
        has_stages = options.expand or options.rerank or options.blend
        return can_roll(self.plan) and not (has_stages or options.cursor)


class Searches:
    def __init__(
        self, store: Store, settings: Settings, metrics: Metrics, scheduler: Scheduler
    ) -> None:
        self._scheduler = scheduler
        self._store = store
        self._limits = settings.limits
        self._metrics = metrics
        self._running = ConcurrencyLimit(settings.limits.max_searches, "searches")
        self._embeddings = Embeddings(settings.rerank)

    async def prepare(self, sessions: Sequence[str], options: SearchOptions) -> Search:
        """The options are taken as they are: a mode's preset must already be in them."""
        _check_stages(options)
        offset, as_of_us = cursors.page_start(options.cursor)
        plan = Plan(
            sessions=tuple(dict.fromkeys(sessions)),
            query=await self._parse(options),
            limit=options.k,
            offset=offset,
            bm25=Bm25(options.k1, options.b),
            filter=_filter(options),
            order=options.order,
        )
        if options.rerank:
            await self._embeddings.load()  # to fail now, and not once an answer has begun
        return Search(options, await self._with_selected_passages(plan), as_of_us)

    async def run(self, search: Search, may_wait: bool = False) -> Ranking:
        """`may_wait` is for a search that another limit has already admitted."""
        with (
            nullcontext() if may_wait else self._running.slot(),
            self._metrics.search_seconds.time(),
            self._scheduler.searching(),
        ):
            ranked = await self.rank(search)
            if ranked.absent_sessions and not (may_wait or search.options.all_sessions):
                raise no_such_session(ranked.absent_sessions[0])
            return await self.present(search, ranked, is_final=True)

    async def rank(self, search: Search) -> Ranked:
        if not search.plan.sessions:
            return Ranked([], 0, Statistics(), complete=True)
        rank: stages.Rank = self._store.rank
        if search.options.expand:
            rank = partial(stages.expanded, rank)
        if search.options.rerank:
            rank = partial(stages.reranked, rank, self._embeddings)
        if search.options.blend:
            rank = partial(stages.blended, rank, search.as_of_us or now_us())
        return await rank(search.plan)

    async def present(self, search: Search, ranked: Ranked, is_final: bool) -> Ranking:
        options, query = search.options, search.plan.query
        passages = [hit.stored for hit in ranked.hits]
        related = {}
        if options.related != "none":
            find = relations.near if options.related == "near" else relations.tree
            related = {stored.id: await find(self._store, stored) for stored in passages}
            passages += [other for found in related.values() for _, other in found]
        trails = await relations.trails(self._store, passages)

        highlighter = Highlighter(query, ranked.statistics.worth(query)) if query else None
        arguments = (
            options.max_chars,
            ranked.hits,
            highlighter,
            trails,
            related,
            options.snippet_chars,
        )
        if len(ranked.hits) * (10 + len(query.scored if query else ())) > _ON_LOOP_HIT_FEATURES:
            hits = await asyncio.to_thread(hits_within, *arguments)
        else:
            hits = hits_within(*arguments)
        ranking: Ranking = {
            "query": options.q or "",
            "final": is_final,
            "complete": ranked.complete and not ranked.absent_sessions,
            "passages": ranked.statistics.passages,
            "matches": ranked.matches,
            "hits": hits,
            "sources": aggregate(hits),
            "next_cursor": _cursor_at(search.plan.offset + len(hits), ranked) if hits else None,
            "context_ref": cursors.context_ref(hit.stored.id for hit in ranked.hits[: len(hits)]),
        }
        if isinstance(ranked, Blended):
            ranking["weights"] = ranked.weights
        return ranking

    async def read(self, session: str, passage_id: str, options: ReadOptions) -> list[FullPassage]:
        wanted = PassageId.parse(passage_id)
        found = wanted and await self._store.around(session, wanted, options.before, options.after)
        if not found:
            raise NotFound(
                "unknown_passage",
                f"Session {session} has no such passage. If it was replaced, search again.",
            )
        trails = await relations.trails(self._store, found)
        return [full_passage(stored, trails) for stored in found]

    async def _parse(self, options: SearchOptions) -> Query | None:
        text = options.q
        selects = options.under or options.passage_id or options.context_ref
        if not text and (selects or options.order != "score"):
            return None
        if text is None:
            raise BadRequest("bad_parameter", "q is missing. Say what to search for.")
        if len(text) > self._limits.max_query_chars:
            raise TooLarge(
                "query_too_long",
                f"A query may have {self._limits.max_query_chars} characters. Keep its key words.",
            )
        if len(text) > _ON_LOOP_QUERY_CHARS:
            return await asyncio.to_thread(parse_query, text, options.title_weight)
        return parse_query(text, options.title_weight)

    async def _with_selected_passages(self, plan: Plan) -> Plan:
        """A selection may hold passage ids. Only the store can tell them from node ids like 1.2."""
        ids = tuple(filter(None, map(PassageId.parse, plan.filter.under)))
        if not ids or not plan.sessions:
            return plan
        if not (await self._store.rank(Plan(plan.sessions, None, 1, filter=Filter(ids=ids)))).hits:
            return plan
        if any("," not in name and not PassageId.parse(name) for name in plan.filter.under):
            raise BadRequest("bad_parameter", "Select passages or nodes, not both at once.")
        return replace(
            plan, filter=replace(plan.filter, under=(), ids=_among(ids, plan.filter.ids))
        )


def _check_stages(options: SearchOptions) -> None:
    for name in ("expand", "rerank", "blend"):
        if getattr(options, name) and not options.q:
            raise BadRequest("bad_parameter", f"q is missing, and {name} needs it.")
    if (options.rerank or options.blend) and options.order != "score":
        raise BadRequest("bad_parameter", "rerank and blend order by score. Send order=score.")
    if options.blend and options.kind:
        raise BadRequest("bad_parameter", "blend mixes all kinds of passage. Leave out kind.")


def _filter(options: SearchOptions) -> Filter:
    ids = cursors.referenced_ids(options.context_ref) if options.context_ref else None
    if options.passage_id:
        named = list(map(PassageId.parse, options.passage_id))
        if None in named:
            raise BadRequest("bad_parameter", "Pass the passage_id of a hit, unchanged.")
        ids = _among(filter(None, named), ids)
    return Filter(
        documents=tuple(options.document),
        role=options.role,
        kind=options.kind,
        meta=options.meta,
        complete_only=options.state == "complete",
        ids=ids,
        under=tuple(name for given in options.under for name in _selected(given)),
        descendants=options.descendants,
    )


def _among(ids: Iterable[PassageId], allowed: Iterable[PassageId] | None) -> tuple[PassageId, ...]:
    return tuple(ids if allowed is None else set(ids).intersection(allowed))


def _cursor_at(offset: int, ranked: Ranked) -> str | None:
    last, as_of_us = ranked.matches, None
    if isinstance(ranked, Blended):
        last, as_of_us = min(last, stages.MAX_BLENDED_HITS), ranked.as_of_us
    return cursors.page_cursor(offset, as_of_us) if offset < last else None


def _selected(given: str) -> set[str]:
    """Node ids may come as one list with commas, as in Figma's API, or as its URLs' `1-2`."""
    if given.startswith("/"):
        return {given}
    names = {given, *map(str.strip, given.split(","))}
    return names | {name.replace("-", ":") for name in names if re.fullmatch(r"\d+-\d+", name)}
