"""`did_you_mean`: finds the words that a query's unknown words were likeliest meant as."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import NamedTuple, TypeVar

from ctxstream.model.passage import Passage
from ctxstream.ranking.bm25 import Statistics
from ctxstream.ranking.order import Order
from ctxstream.ranking.plan import Plan
from ctxstream.store.protocol import Store
from ctxstream.text.misspellings import Misspelling, RealWord, misspellings_of
from ctxstream.text.query import Query, in_both_fields
from ctxstream.text.typed_words import missing_terms, respelled, unknown_words

T = TypeVar("T")

_Passages = dict[bytes, list[Passage]]
"""By term, passages that may have it."""

_SPARE_PASSAGES, _PASSAGES_A_TERM = 2, 32
# Past these sizes, the work moves to a thread so as not to hold the event loop.
_ON_LOOP_QUERY_CHARS, _ON_LOOP_LETTERS, _ON_LOOP_TEXT_CHARS = 200, 20, 20_000


class Suggestion(NamedTuple):
    text: str | None
    real_words: Mapping[str, str] = {}
    """What it has for each word that it changes. The keys are in lower case."""
    deciding_terms: bytes = b""
    """With spaces between them. A new passage that has none of them leaves the text as it is."""


async def suggestion(store: Store, plan: Plan, statistics: Statistics) -> Suggestion:
    """`statistics` are those of the plan's query. Without an unknown word, it asks nothing."""
    query, frequencies = plan.query, statistics.frequencies
    if not (query and statistics.passages and missing_terms(query, frequencies)):
        return Suggestion(None)
    is_short = len(query.text) <= _ON_LOOP_QUERY_CHARS
    if not (typed := await _computed(partial(unknown_words, query, frequencies), is_short)):
        return Suggestion(None)
    are_few = sum(len(word.encode()) for word in typed) <= _ON_LOOP_LETTERS
    misspellings = await _computed(partial(misspellings_of, typed), are_few)
    terms = {term for each in misspellings.values() for term in each.odds}
    found = await store.term_frequencies(plan.sessions, terms)
    real_words = await _real_words(store, plan.sessions, misspellings, found)
    text = await corrected_text(query.text, real_words) if real_words else query.text
    absent = (feature for feature in query.features if not frequencies.get(feature))
    terms.update(term for feature in absent if feature.field == "content" for term in feature.terms)
    return Suggestion(None if text == query.text else text, real_words, b" ".join(terms))


async def corrected_text(typed: str, real_words: Mapping[str, str]) -> str:
    is_short = len(typed) <= _ON_LOOP_QUERY_CHARS
    return await _computed(partial(respelled, typed, real_words), is_short)


async def _real_words(
    store: Store,
    sessions: tuple[str, ...],
    misspellings: Mapping[str, Misspelling],
    frequencies: Mapping[bytes, int],
) -> dict[str, str]:
    """By typed word, for those that have one. `frequencies` are of their neighbours' terms."""
    likeliest = {typed: each.likeliest_terms(frequencies) for typed, each in misspellings.items()}
    found: dict[str, RealWord] = {}
    for lookup in _LOOKUPS:
        wanted = [
            (typed, term)
            for typed, terms in likeliest.items()
            if not (typed in found and found[typed].is_neighbour)
            for term in terms[lookup.ranks]
        ]
        if not wanted:
            break
        passages = await lookup.read(store, sessions, sorted({term for _, term in wanted}))
        chars = sum(len(each.content) for some in passages.values() for each in some)
        finding = partial(_nearest_words, misspellings, wanted, passages)
        nearest = await _computed(finding, chars <= _ON_LOOP_TEXT_CHARS)
        for (typed, _), word in zip(wanted, nearest, strict=True):
            if word and (typed not in found or word.is_neighbour > found[typed].is_neighbour):
                found[typed] = word
    return {typed: word.text for typed, word in found.items()}


def _nearest_words(
    misspellings: Mapping[str, Misspelling], wanted: list[tuple[str, bytes]], passages: _Passages
) -> list[RealWord | None]:
    return [misspellings[typed].nearest_word(term, passages[term]) for typed, term in wanted]


async def _best_for_all(store: Store, sessions: tuple[str, ...], terms: list[bytes]) -> _Passages:
    """A query's words tend to occur together, so one search finds most of them."""
    plan = Plan(sessions, _query_for(terms), len(terms) + _SPARE_PASSAGES)
    passages = [hit.stored.passage for hit in (await store.rank(plan)).hits]
    return dict.fromkeys(terms, passages)


async def _first_with_each(
    store: Store, sessions: tuple[str, ...], terms: list[bytes]
) -> _Passages:
    """For each term, the earliest passages that have it. Later arrivals do not change those."""
    found = {}
    for term in terms:
        plan = Plan(sessions, _query_for([term]), _PASSAGES_A_TERM, order=Order("oldest"))
        found[term] = [hit.stored.passage for hit in (await store.rank(plan)).hits]
    return found


class _Lookup(NamedTuple):
    """One try at finding real words in passages."""

    ranks: slice
    """Which of a word's likeliest terms it is for."""
    read: Callable[[Store, tuple[str, ...], list[bytes]], Awaitable[_Passages]]


_LOOKUPS = (
    _Lookup(ranks=slice(0, 1), read=_best_for_all),
    _Lookup(ranks=slice(0, 1), read=_first_with_each),
    _Lookup(ranks=slice(1, 3), read=_first_with_each),
)
"""Cheapest first. A word is left out of the rest once one has found a neighbour of it."""


def _query_for(terms: list[bytes]) -> Query:
    return Query("", 1, dict.fromkeys(in_both_fields(terms), 1.0))


async def _computed(compute: Callable[[], T], on_loop: bool) -> T:
    return compute() if on_loop else await asyncio.to_thread(compute)
