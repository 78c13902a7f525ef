"""Scores against a BM25 that is written straight from the formula."""

import asyncio
import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.api_calls import numbered

WORDS = ["ant", "cat", "dog", "elk", "fox", "gnu", "yak"]
words = st.sampled_from(WORDS)


def brute_force(chunks, query, k1, b):
    texts = [each["content"].split() for each in chunks]
    mean = sum(map(len, texts)) / len(texts)
    scores = {}
    for each, text in zip(chunks, texts, strict=True):
        for word in set(query) & set(text):
            n, tf = sum(word in other for other in texts), text.count(word)
            idf = math.log(1 + (len(texts) - n + 0.5) / (n + 0.5))
            score = idf * tf * (k1 + 1) / (tf + k1 * (1 - b + b * len(text) / mean))
            scores[each["chunk_id"]] = scores.get(each["chunk_id"], 0) + each["weight"] * score
    return scores


@st.composite
def uploads(draw):
    """A document, and the requests that carry it in some order and with some repeats."""
    item = st.fixed_dictionaries(
        {
            "content": st.lists(words, max_size=12).map(" ".join),
            "weight": st.sampled_from([1, 1, 0.5, 3]),
        }
    )
    chunks = numbered(draw(st.lists(item, min_size=1, max_size=15)))
    sent = draw(st.permutations(chunks + draw(st.lists(st.sampled_from(chunks), max_size=5))))
    cuts = sorted(draw(st.sets(st.integers(0, len(sent)), max_size=4)) | {0, len(sent)})
    return chunks, [sent[start:end] for start, end in itertools.pairwise(cuts)]


async def test_final_scores_equal_brute_force_whatever_else_happens(api):
    sessions = (f"s{n}" for n in itertools.count())
    loop = asyncio.get_running_loop()

    async def scenario(chunks, requests, query, k1, b, noise):
        session, q = next(sessions), " ".join(query)
        await api.fill(noise, "gone", session)
        for request in requests:
            await api.post(request, session=session, q=q)  # which leaves postings in the cache
            await api.fill(noise, session="neighbour", replace=True)
            await api.delete("gone", session)
        await api.post(numbered(noise)[:-1] or [], session=session, replace=True)  # staged
        return await api.search(q, session, k=100, k1=k1, b=b)

    @settings(max_examples=25)
    @given(
        uploads(),
        st.lists(words, min_size=1, max_size=3),
        st.sampled_from([0, 1.2, 3]),
        st.sampled_from([0, 0.75, 1]),
        st.lists(words, min_size=1, max_size=4),
    )
    def check(upload, query, k1, b, noise):
        chunks, requests = upload
        work = scenario(chunks, requests, query, k1, b, noise)
        ranking = asyncio.run_coroutine_threadsafe(work, loop).result()

        found = {hit["chunk_id"]: hit["score"] for hit in ranking["hits"]}
        assert found == pytest.approx(brute_force(chunks, query, k1, b), rel=1e-5)
        assert list(found.values()) == sorted(found.values(), reverse=True)
        assert (ranking["passages"], ranking["complete"]) == (len(chunks), True)

    await asyncio.to_thread(check)
