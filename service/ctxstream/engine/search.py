"""From a search's options to its ranking."""

import asyncio
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from ctxstream.engine import references, relations
from ctxstream.engine.budgets import Allowance
from ctxstream.engine.presentation import full_passage, hits_within
from ctxstream.engine.writer import no_such_session
from ctxstream.errors import BadRequest, NotFound, TooLarge
from ctxstream.metrics import Metrics
from ctxstream.model.options import ReadOptions, SearchOptions
from ctxstream.model.passage import PassageId
from ctxstream.model.replies import FullPassage, Ranking
from ctxstream.ranking.bm25 import Bm25
from ctxstream.ranking.plan import Filter, Plan, Ranked
from ctxstream.ranking.rolling import can_roll
from ctxstream.ranking.sources import aggregate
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

    @property
    def can_roll(self) -> bool:
        options = self.options
        return can_roll(self.plan) and not (options.expand or options.rerank or options.cursor)


class Searches:
    def __init__(self, store: Store, settings: Settings, metrics: Metrics) -> None:
        self._store = store
        self._limits = settings.limits
        self._metrics = metrics
        self._running = Allowance(settings.limits.max_searches, "searches")

    async def prepare(self, sessions: Sequence[str], options: SearchOptions) -> Search:
        wanted = Filter(
            documents=tuple(options.document),
            role=options.role,
            kind=options.kind,
            meta=options.meta,
            complete_only=options.state == "complete",
            ids=references.referenced_ids(options.context_ref) if options.context_ref else None,
            under=tuple(name for given in options.under for name in _selected(given)),
            descendants=options.descendants,
        )
        plan = Plan(
            sessions=tuple(dict.fromkeys(sessions)),
            query=await self._parse(options),
            limit=options.k,
            offset=references.page_offset(options.cursor),
            bm25=Bm25(options.k1, options.b),
            filter=wanted,
            order=options.order,
        )
        return Search(options, plan)

    async def run(self, search: Search, may_wait: bool = False) -> Ranking:
        """`may_wait` is for a search that another limit has already admitted."""
        with (
            nullcontext() if may_wait else self._running.one(),
            self._metrics.search_seconds.time(),
        ):
            ranked = await self.rank(search)
            if ranked.absent_sessions and not may_wait:
                raise no_such_session(ranked.absent_sessions[0])
            return await self.present(search, ranked, is_final=True)

    async def rank(self, search: Search) -> Ranked:
        return await self._store.rank(search.plan)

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
        arguments = (options.max_chars, ranked.hits, highlighter, trails, related)
        if len(ranked.hits) * (10 + len(query.scored if query else ())) > _ON_LOOP_HIT_FEATURES:
            hits = await asyncio.to_thread(hits_within, *arguments)
        else:
            hits = hits_within(*arguments)
        end = search.plan.offset + len(hits)
        return {
            "query": options.q or "",
            "final": is_final,
            "complete": ranked.complete and not ranked.absent_sessions,
            "passages": ranked.statistics.passages,
            "matches": ranked.matches,
            "hits": hits,
            "sources": aggregate(hits),
            "next_cursor": references.page_cursor(end) if hits and end < ranked.matches else None,
            "context_ref": references.context_ref(
                hit.stored.id for hit in ranked.hits[: len(hits)]
            ),
        }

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
        if not text and (options.under or options.context_ref or options.order != "score"):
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


def _selected(given: str) -> set[str]:
    """Node ids may come as one list with commas, as they do in Figma's own API."""
    return {given} if given.startswith("/") else {given, *map(str.strip, given.split(","))}
