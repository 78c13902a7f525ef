"""The optional stages of a search: `expand`, `rerank`, `blend`, and one for qualified names.

A stage takes a function that ranks a plan, the store's or an earlier stage's, and builds its own
ranking from one or more calls to it.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from ctxstream.engine.search.embeddings import Embeddings
from ctxstream.model.passage import Kind
from ctxstream.ranking.blending import (
    MAX_BLENDED_HITS,
    RECENT_EVENTS,
    RERANKED_HITS,
    Blended,
    adaptive_weights,
    blend,
    with_similarity,
)
from ctxstream.ranking.feedback import FEEDBACK_HITS, frequent_terms, with_feedback
from ctxstream.ranking.filters import HasKind
from ctxstream.ranking.modules import namesakes, with_module_first
from ctxstream.ranking.order import BY_SCORE, NEWEST_FIRST
from ctxstream.ranking.plan import Plan, Ranked

Rank = Callable[[Plan], Awaitable[Ranked]]


async def by_module(rank: Rank, plan: Plan) -> Ranked:
    """If the name in `module.name` has several definitions, put that module's first."""
    ranked, asked = await rank(plan), plan.query and plan.query.asked
    if not asked or (count := namesakes(asked, ranked.statistics)) <= max(plan.offset, 1):
        return ranked
    end = plan.offset + plan.limit
    if plan.offset or count > end:
        ranked = await rank(replace(plan, offset=0, limit=max(count, end)))
    hits = with_module_first(ranked.hits[:count], asked) + ranked.hits[count:]
    return replace(ranked, hits=hits[plan.offset : end])


async def expanded(rank: Rank, plan: Plan) -> Ranked:
    """Rank again with terms from the top hits added to the query."""
    if (query := plan.query) is None:
        return await rank(plan)
    top = replace(plan, offset=0, limit=FEEDBACK_HITS, order=BY_SCORE)
    shares = await asyncio.to_thread(frequent_terms, (await rank(top)).hits)
    counted = await rank(replace(top, query=query.with_terms(shares), limit=1))
    return await rank(replace(plan, query=with_feedback(query, shares, counted.statistics)))


async def reranked(rank: Rank, embeddings: Embeddings, plan: Plan) -> Ranked:
    """Reorder the top hits by a mix of their scores and their embedding similarity."""
    if plan.query is None:
        return await rank(plan)
    if plan.offset >= RERANKED_HITS:
        first, ranked = await rank(replace(plan, offset=0, limit=1)), await rank(plan)
        return replace(ranked, hits=with_similarity(ranked.hits, [], _best_score(first)))
    end = plan.offset + plan.limit
    ranked = await rank(replace(plan, offset=0, limit=max(end, RERANKED_HITS)))
    passages = (hit.stored.passage for hit in ranked.hits[:RERANKED_HITS])
    texts = [f"{passage.title}\n{passage.content}" for passage in passages]
    similarities = await embeddings.similarities(plan.query.subject, texts)
    hits = with_similarity(ranked.hits, similarities, _best_score(ranked))
    return replace(ranked, hits=hits[plan.offset : end])


async def blended(rank: Rank, as_of_us: int, plan: Plan) -> Ranked:
    """Rank documents, recent events and chat apart, and merge the three by weight."""
    assert plan.query is not None
    end = min(plan.offset + plan.limit, MAX_BLENDED_HITS)

    def only(kind: Kind) -> Plan:
        return replace(plan, filters=(HasKind(kind), *plan.filters), offset=0, limit=end)

    documents, chat = await rank(only("document")), await rank(only("chat"))
    turns = await rank(replace(only("chat"), query=None, limit=1))
    recent = replace(only("event"), limit=RECENT_EVENTS, order=NEWEST_FIRST)
    # The latest events need none of a plain query's words, but a boolean one holds for every hit.
    events = await rank(recent if plan.query.is_boolean else replace(recent, query=None))
    age_s = (as_of_us - events.hits[0].stored.arrived_us) / 1e6 if events.hits else None
    weights = adaptive_weights(plan.query.subject, age_s, turns.matches)
    return Blended(
        hits=blend(weights, documents.hits, events.hits, chat.hits)[plan.offset : end],
        matches=documents.matches + len(events.hits) + chat.matches,
        statistics=documents.statistics,
        complete=documents.complete and events.complete,
        absent_sessions=documents.absent_sessions,
        notes=documents.notes,
        weights=weights,
        as_of_us=as_of_us,
    )


def _best_score(ranked: Ranked) -> float:
    return ranked.hits[0].score if ranked.hits else 0.0
