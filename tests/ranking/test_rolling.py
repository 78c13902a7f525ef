"""The pool against a full sort of everything."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxstream.model.passage import Passage, PassageId, StoredPassage
from ctxstream.ranking.bm25 import Statistics, best_first
from ctxstream.ranking.filters import InDocuments, PassageFilter
from ctxstream.ranking.order import OLDEST_FIRST
from ctxstream.ranking.plan import Plan, Ranked
from ctxstream.ranking.rolling import Arrivals, Pool
from ctxstream.text.query_parsing import parse_query


def commits_of(batches):
    place = 0
    for texts in batches:
        stored = [
            StoredPassage(PassageId(1, n), "s", "doc", n + 1, Passage(text))
            for n, text in enumerate(texts, place)
        ]
        place += len(texts)
        yield Arrivals.of(stored)


def new_pool(q, size, newest_us=0):
    exact = Ranked([], 0, Statistics(), False, newest_us=newest_us)
    return Pool(Plan(("s",), parse_query(q), size), exact)


def rolled(q, batches, size):
    pool = new_pool(q, size)
    for commit in commits_of(batches):
        pool.add(commit)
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


def test_the_pool_applies_any_filter_that_the_passage_alone_decides():
    class IsLong(PassageFilter):
        def admits(self, stored):
            return len(stored.passage.content) > 3

    plan = Plan(("s",), parse_query("ant"), 10, filters=(IsLong(), InDocuments({"doc"})))
    pool = Pool(plan, Ranked([], 0, Statistics(), False))
    pool.add(*commits_of([["ant", "ant hill"], ["yak", "ant"]]))

    assert (places(pool, 10), pool.matches, pool.statistics.passages) == ([1], 1, 4)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [((), False), ((InDocuments({"doc"}),), False), ((InDocuments({"other"}),), True)],
)
def test_a_ranking_stays_complete_only_while_other_documents_grow(filters, expected):
    plan = Plan(("s",), parse_query("ant"), 10, filters=filters)
    pool = Pool(plan, Ranked([], 0, Statistics(), complete=True))
    pool.add(*commits_of([["yak"]]))

    assert pool.ranked(10).complete == expected


def test_the_pool_stays_bounded_and_counts_all_matches():
    pool = rolled("ant", [["ant"] * 100] * 5, 7)

    assert (places(pool, 1000), pool.matches) == (list(range(7)), 500)


@given(st.lists(st.lists(st.text("ab ", max_size=6), min_size=1, max_size=4), max_size=4))
def test_commits_together_rank_as_they_do_one_by_one(batches):
    together, single = new_pool("a b", 20), rolled("a b", batches, 20)
    together.add(*commits_of(batches))

    assert (together.top(20), together.matches) == (single.top(20), single.matches)


def test_commits_that_the_exact_ranking_saw_are_not_counted_twice():
    pool = new_pool("ant", 10, newest_us=2)
    pool.add(*commits_of([["ant", "ant"], ["yak", "ant"], ["ant ant"]]))

    assert (places(pool, 10), pool.matches) == ([4, 3], 2)


def test_the_oldest_matches_stay_in_the_pool():
    plan = Plan(("s",), parse_query("ant"), 2, order=OLDEST_FIRST)
    pool = Pool(plan, Ranked([], 0, Statistics(), False))
    for commit in commits_of([["yak", "ant and more"], ["an ant", "ant"], ["ant ant"]]):
        pool.add(commit)

    assert (places(pool, 10), pool.matches) == ([1, 2], 4)
