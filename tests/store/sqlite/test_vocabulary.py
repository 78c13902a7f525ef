"""A session's filter of terms loses none, however far its scan and the index have come."""

import random
from collections import Counter

import pytest

from ctxstream.store.sqlite import term_lookup, vocabulary
from tests.api_calls import eventually

TERMS = [f"{a}{b}{c}x" for a in "bkzж" for b in "lmnp" for c in "dfgh"]


async def test_sessions_whose_filters_do_not_fit_are_counted_too(serve):
    api = await serve(store={"cache_bytes": 48_000})
    for term in TERMS[:4]:
        await api.fill([term, "walrus"], session=term)
    store, terms = api.engine.searches._store, [b"walrus", TERMS[3].encode()]
    for _ in range(2):
        assert await store.term_frequencies(TERMS[:5], terms) == {terms[0]: 4, terms[1]: 1}


@pytest.mark.parametrize("catch_up_passages", [0, 256])
async def test_term_frequencies_equal_a_count(api, monkeypatch, catch_up_passages):
    monkeypatch.setattr(term_lookup, "_MIN_GROUP", 3)
    monkeypatch.setattr(term_lookup, "_OCCURRENCES_A_TERM", 1)
    monkeypatch.setattr(vocabulary, "_TERMS_A_STEP", 5)
    monkeypatch.setattr(vocabulary, "_SCANNED_AT_ONCE_WORDS", 0)
    monkeypatch.setattr(vocabulary, "_CATCH_UP_PASSAGES", catch_up_passages)
    rng, store, documents = random.Random(1), api.engine.searches._store, {}
    await api.fill(TERMS, session="other")

    async def check():
        words = (word for some in documents.values() for each in some for word in each.values())
        expected = Counter(word.encode() for word in words)
        assert await store.term_frequencies(["s"], [term.encode() for term in TERMS]) == expected

    async def is_indexed():
        return not await store.unindexed("s")

    async def is_scanned():
        await check()
        return store._vocabulary_scans is None or store._vocabulary_scans.done()

    for step in range(24):
        name = rng.choice("abcdefgh")
        documents[name] = [
            {"title": rng.choice(TERMS), "content": rng.choice(TERMS)} for _ in range(3)
        ]
        await api.fill(documents[name], name, replace=True)
        if step % 3 == 0:
            await eventually(is_indexed)
        if step == 12:
            await store.reindex()
        await check()
        if step % 4 == 0:
            await eventually(is_scanned)
            await check()

    await eventually(is_indexed)
    await eventually(is_scanned)
    monkeypatch.setattr(vocabulary, "terms_in_index", None)  # a whole filter needs no look there
    await check()
