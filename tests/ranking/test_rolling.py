"""The pool against a full sort of everything."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxstream.model.passage import Passage, PassageId, StoredPassage
from ctxstream.ranking.bm25 import Statistics, best_first
from ctxstream.ranking.plan import Plan, Ranked
from ctxstream.ranking.rolling import Arrivals, Pool
from ctxstream.text.query import parse_query


def rolled(q, batches, size):
    pool = Pool(Plan(("s",), parse_query(q), size), Ranked([], 0, Statistics(), False))
    place = 0
    for texts in batches:
        stored = [
            StoredPassage(PassageId(1, n), "s", "doc", n + 1, Passage(text))
            for n, text in enumerate(texts, place)
        ]
        place += len(texts)
        pool.add(Arrivals.of(stored, pool.features))
    return pool


def places(pool, k):
    return [hit.stored.id.place for hit in pool.top(k)]


@given(st.integers(0, 900), st.integers(1, 8), st.sampled_from([2, 50, 5000]))
def test_best_first_equals_a_stable_sort(size, limit, spread):
    keys = np.random.default_rng(size).integers(0, spread, size).tolist()
    expected = sorted(range(len(keys)), key=lambda index: -keys[index])[:limit]

    assert best_first(np.array(keys), limit).tolist() == expected


def test_candidates_are_rescored_as_a_word_becomes_common():
    start = [["ant ant", "yak"]]

    assert places(rolled("ant yak", start, 2), 1) == [0]
    assert places(rolled("ant yak", [*start, ["ant and more"] * 50], 2), 1) == [1]


@pytest.mark.parametrize(
    ("q", "expected"),
    [('"disk full"', [0]), ("disk -scan", [0, 2]), ("+full disk", [0, 1]), ("sca*", [1])],
)
def test_the_pool_heeds_every_operator(q, expected):
    pool = rolled(q, [["disk full"], ["full disk scan", "a disk of some kind", "other"]], 10)

    assert (places(pool, 10), pool.matches) == (expected, len(expected))


def test_the_pool_stays_bounded_and_counts_all_matches():
    pool = rolled("ant", [["ant"] * 100] * 5, 7)

    assert (places(pool, 1000), pool.matches) == (list(range(7)), 500)
