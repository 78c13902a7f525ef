"""`did_you_mean`: finds the words that a query's unknown words were likeliest meant as."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from ctxstream.model.passage import Passage
from ctxstream.ranking.bm25 import Statistics
from ctxstream.ranking.order import Order
from ctxstream.ranking.plan import Plan
from ctxstream.store.protocol import Store
from ctxstream.text.query import Feature, Query
from ctxstream.text.spelling import Misspelling, RealWord
from ctxstream.text.typed_words import missing_terms, respelled, unknown_words

T = TypeVar("T")

_LOOKS = ((1, 3), (3, 32))
"""At how many of a word's likeliest terms to look, and in how many passages of each.

The second look is only for a word of which the first found no neighbour.
"""
_LOOKS_AT_ONCE = 2
# Past these sizes, the work moves to a thread so as not to hold the event loop.
_ON_LOOP_QUERY_CHARS, _ON_LOOP_LETTERS, _ON_LOOP_TEXT_CHARS = 200, 20, 20_000


class Suggestion(NamedTuple):
    text: str | None
    deciding_terms: bytes = b""
    """With spaces between them. A new passage that has none of them leaves the text as it is."""


async def suggestion(store: Store, plan: Plan, statistics: Statistics) -> Suggestion:
    """`statistics` are those of the plan's query. Without an unknown word, it asks nothing."""
    query, frequencies = plan.query, statistics.frequencies
    if not (query and statistics.passages and missing_terms(query, frequencies)):
        return Suggestion(None)
    is_short = len(query.text) <= _ON_LOOP_QUERY_CHARS
    words = await _done(partial(unknown_words, query, frequencies), is_short)
    if not (typed := {word.text.lower() for word in words}):
        return Suggestion(None)
    are_few = sum(len(word.encode()) for word in typed) <= _ON_LOOP_LETTERS
    misspellings = await _done(lambda: {word: Misspelling(word) for word in typed}, are_few)
    terms = {term for each in misspellings.values() for term in each.odds}
    found = await store.term_frequencies(plan.sessions, terms)
    real_words = await _real_words(store, plan.sessions, misspellings, found)
    corrected = respelled(query.text, words, real_words)
    absent = (feature for feature in query.features if not frequencies.get(feature))
    terms.update(term for feature in absent if feature.field == "content" for term in feature.terms)
    return Suggestion(None if corrected == query.text else corrected, b" ".join(terms))


async def _real_words(
    store: Store,
    sessions: tuple[str, ...],
    misspellings: Mapping[str, Misspelling],
    frequencies: Mapping[bytes, int],
) -> dict[str, str]:
    """By typed word, for those that have one. `frequencies` are of their neighbours' terms."""
    unsettled = {typed: each.likeliest_terms(frequencies) for typed, each in misspellings.items()}
    found: dict[str, RealWord] = {}
    for most_terms, most_passages in _LOOKS:
        looks = [(typed, term) for typed, terms in unsettled.items() for term in terms[:most_terms]]
        if not looks:
            break
        passages = await _first_with(store, sessions, [term for _, term in looks], most_passages)
        work = [partial(misspellings[t].nearest_word, term, passages[term]) for t, term in looks]
        chars = sum(len(each.content) for some in passages.values() for each in some)
        nearest = await _done(partial(_results, work), chars <= _ON_LOOP_TEXT_CHARS)
        best: dict[str, RealWord] = {}
        for (typed, _), word in zip(looks, nearest, strict=True):
            if word and (typed not in best or word.is_neighbour > best[typed].is_neighbour):
                best[typed] = word
        found |= best
        settled = {typed for typed, word in best.items() if word.is_neighbour}
        unsettled = {typed: terms for typed, terms in unsettled.items() if typed not in settled}
    return {typed: word.text for typed, word in found.items()}


async def _first_with(
    store: Store, sessions: tuple[str, ...], terms: Sequence[bytes], limit: int
) -> dict[bytes, list[Passage]]:
    """For each term, the earliest passages that have it. Later arrivals do not change those."""
    at_once = asyncio.Semaphore(_LOOKS_AT_ONCE)

    async def look(term: bytes) -> list[Passage]:
        scored = {Feature("content", (term,)): 1.0, Feature("title", (term,)): 1.0}
        plan = Plan(sessions, Query("", 1, scored), limit, order=Order("oldest"))
        async with at_once:
            return [hit.stored.passage for hit in (await store.rank(plan)).hits]

    distinct = list(dict.fromkeys(terms))
    return dict(zip(distinct, await asyncio.gather(*map(look, distinct)), strict=True))


def _results(work: Sequence[Callable[[], T]]) -> list[T]:
    return [each() for each in work]


async def _done(work: Callable[[], T], is_quick: bool) -> T:
    return work() if is_quick else await asyncio.to_thread(work)
