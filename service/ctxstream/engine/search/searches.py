"""Runs a search: plans it, has the store and any stages rank it, and presents the hits."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from ctxstream.clock import now_us
from ctxstream.engine.refusals import no_such_session
from ctxstream.engine.scheduling import ConcurrencyLimit, Scheduler
from ctxstream.engine.search import corrections, cursors, notes, relations, stages
from ctxstream.engine.search.ancestry import ancestries
from ctxstream.engine.search.corrections import Suggestion
from ctxstream.engine.search.embeddings import Embeddings
from ctxstream.engine.search.globs import with_globs
from ctxstream.engine.search.lines.by_line import LineSearches
from ctxstream.engine.search.lines.by_passage import rank_passages
from ctxstream.engine.search.lines.by_pattern import rank_patterns
from ctxstream.engine.search.lines.context import with_contexts
from ctxstream.engine.search.lines.presentation import ranking_of_entries
from ctxstream.engine.search.lines.ranked import RankedEntries
from ctxstream.engine.search.lines.scans import Scans
from ctxstream.engine.search.names import with_names_found
from ctxstream.engine.search.planning import (
    Search,
    plan_search,
    possible_passage_ids,
    selecting_passages,
)
from ctxstream.engine.search.presentation import full_passage, ranking_of
from ctxstream.errors import NotFound
from ctxstream.metrics import Metrics
from ctxstream.model.passage import PassageId
from ctxstream.model.replies import FullPassage, Ranking
from ctxstream.ranking.bm25 import Statistics
from ctxstream.ranking.plan import Plan, Ranked
from ctxstream.request.options import ReadOptions, SearchOptions
from ctxstream.settings import Settings
from ctxstream.store.protocol import Store

# Past these sizes, planning and presenting move to a thread so as not to hold the event loop.
_ON_LOOP_QUERY_CHARS = 200
_ON_LOOP_HIT_FEATURES = 1000


class Searches:
    def __init__(
        self, store: Store, settings: Settings, metrics: Metrics, scheduler: Scheduler
    ) -> None:
        self._scheduler = scheduler
        self._store = store
        self._limits = settings.limits
        self._metrics = metrics
        self.running = ConcurrencyLimit(settings.limits.max_searches, "searches")
        self._embeddings = Embeddings(settings.rerank)
        self._scans = Scans(store, scheduler, settings.limits.scan_timeout_s)
        self.lines = LineSearches(self._scans)

    async def prepare(self, sessions: Sequence[str], options: SearchOptions) -> Search:
        """Check and plan a search. A mode's preset must already be applied to the options."""
        typed = options.q or ""
        may_be_corrected = options.typos and 0 < len(typed) <= self._limits.max_query_chars
        if may_be_corrected and cursors.has_correction(options.cursor):
            real_words, cursor = cursors.correction_in(options)
            q = await corrections.corrected_text(typed, real_words)
            search = await self._planned(sessions, options, q, cursor)
            search = replace(search, real_words=real_words)
        else:
            search = await self._planned(sessions, options, options.q, options.cursor)
        if options.rerank:
            await self._embeddings.load()  # to fail now, and not once an answer has begun
        if sessions and (passages := possible_passage_ids(search.plan)):
            lookup = Plan(search.plan.sessions, None, limit=1, filters=(passages,))
            if (await self._store.rank(lookup)).hits:
                return selecting_passages(search, passages)
        return search

    async def _planned(
        self, sessions: Sequence[str], options: SearchOptions, q: str | None, cursor: str | None
    ) -> Search:
        """A search for `q`, which may be a correction. Its options stay as they were sent."""
        meant, max_chars = options, self._limits.max_query_chars
        if (q, cursor) != (options.q, options.cursor):
            meant = options.model_copy(update={"q": q, "cursor": cursor})
            max_chars *= 2  # a correction may be longer than what was typed
        planning = partial(plan_search, sessions, meant, max_chars)
        is_long = len(q or "") > _ON_LOOP_QUERY_CHARS
        search = await asyncio.to_thread(planning) if is_long else planning()
        return search if meant is options else replace(search, options=options)

    async def run(self, search: Search, for_receipt: bool = False) -> Ranking:
        """Rank and present a search.

        A ranking `for_receipt` is not refused when `max_searches` are running, and for it an
        absent session counts as empty.
        """
        with (
            nullcontext() if for_receipt else self.running.slot(),
            self._metrics.search_seconds.time(),
            self._scheduler.searching(),
        ):
            search = await self.resolved(search)
            ranked = await self.rank(search)
            if ranked.absent_sessions and not (for_receipt or search.options.all_sessions):
                raise no_such_session(ranked.absent_sessions[0])
            suggestion = Suggestion(None)
            if ranked.is_exact or search.real_words:  # or a word may only seem to be unknown
                suggestion = await self.suggestion(search, ranked.statistics)
            if (corrected := await self.corrected(search, suggestion)) is not search:
                search, ranked = corrected, await self.rank(corrected)
            ranked = replace(ranked, did_you_mean=suggestion.text) if suggestion.text else ranked
            return await self.present(search, ranked, is_final=True)

    async def suggestion(self, search: Search, statistics: Statistics | None) -> Suggestion:
        """For a search as it was prepared. Without its statistics, the store is asked for them."""
        plan = search.plan
        if search.options.typos and search.options.cursor:  # it ranks what its first page did
            text = plan.query.text if plan.query and search.real_words else None
            return Suggestion(text, search.real_words)
        if statistics is None:
            probe = Plan(plan.sessions, plan.query, limit=1)
            statistics = (await self._store.rank(probe)).statistics
        return await corrections.suggestion(self._store, plan, statistics)

    async def corrected(self, search: Search, suggestion: Suggestion) -> Search:
        """With `typos`, a search for the suggestion. Else, or if it is one, the same search."""
        plan, text = search.plan, suggestion.text
        if not (search.options.typos and text and plan.query) or plan.query.text == text:
            return search
        meant = await self._planned(plan.sessions, search.options, text, None)
        plan = replace(plan, query=meant.plan.query)
        return replace(search, plan=plan, real_words=suggestion.real_words)

    async def resolved(self, search: Search) -> Search:
        """The search with `by=auto` decided by the documents that it covers."""
        if search.by != "auto":
            return search
        plan = await with_globs(self._store, search.plan)
        is_by_line = await self._scans.samples.are_all_line_by_line(plan)
        return replace(search, by="line" if is_by_line else "passage")

    async def rank(self, search: Search) -> Ranked:
        """Ask the store, through the stages that the options turn on."""
        if not search.plan.sessions:
            return Ranked([], 0, Statistics(), complete=True)
        if search.by == "line":
            return await self.lines.rank(search)
        if search.by == "pattern":
            return await rank_patterns(self._scans, search)
        rank: stages.Rank = self._store.rank
        if search.is_scan:
            rank = partial(rank_passages, self._scans, search)
        query = search.plan.query
        if query and query.asked and query.asked.owner and search.options.order == "score":
            rank = partial(stages.by_module, rank)
        if search.options.expand:
            rank = partial(stages.expanded, rank)
        if search.options.rerank:
            rank = partial(stages.reranked, rank, self._embeddings)
        if search.options.blend:
            rank = partial(stages.blended, rank, search.as_of_us or now_us())
        return await rank(await with_names_found(self._store, search.plan))

    async def present(self, search: Search, ranked: Ranked, is_final: bool) -> Ranking:
        """Fetch the hits' related passages and ancestry, and build the reply."""
        if isinstance(ranked, RankedEntries):
            return await self._present_entries(search, ranked, is_final)
        options = search.options
        passages = [hit.stored for hit in ranked.hits]
        related = {}
        if options.related != "none":
            find = relations.near if options.related == "near" else relations.tree
            related = {stored.id: await find(self._store, stored) for stored in passages}
            passages += [other for found in related.values() for _, other in found.passages]
        ancestry = await ancestries(self._store, passages)
        unknown = await notes.on_unknown_names(self._store, search, ranked)

        presenting = partial(ranking_of, search, ranked, ancestry, related, is_final, unknown)
        return await _presented(presenting, search, len(ranked.hits))

    async def _present_entries(
        self, search: Search, ranked: RankedEntries, is_final: bool
    ) -> Ranking:
        lines = search.options.context_lines
        ranked, contexts = (
            await with_contexts(self._store, ranked, lines) if lines else (ranked, {})
        )
        found = [hit.found for hit in ranked.entries]
        ancestry = await ancestries(self._store, [each.stored for each in found])
        unknown = await notes.on_unknown_names(self._store, search, ranked)
        presenting = partial(
            ranking_of_entries, search, ranked, ancestry, contexts, is_final, unknown
        )
        return await _presented(presenting, search, len(found) * (1 + lines))

    async def read(self, session: str, passage_id: str, options: ReadOptions) -> list[FullPassage]:
        """A passage in full, with as many neighbours as the options ask for."""
        wanted = PassageId.parse(passage_id)
        found = wanted and await self._store.around(session, wanted, options.before, options.after)
        if not found:
            raise NotFound(
                "unknown_passage",
                f"Session {session} has no such passage. If it was replaced, search again.",
            )
        ancestry = await ancestries(self._store, found)
        return [full_passage(stored, ancestry) for stored in found]


async def _presented(presenting: Callable[[], Ranking], search: Search, hits: int) -> Ranking:
    query = search.plan.query
    if hits * (10 + len(query.scored if query else ())) > _ON_LOOP_HIT_FEATURES:
        return await asyncio.to_thread(presenting)
    return presenting()
