"""What each order means. tests/store/test_filters.py holds the stores to it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxstream.ranking.order import BY_SCORE, NEWEST_FIRST, OLDEST_FIRST, Order

# In order of arrival: a score and a meta.
HITS = [(1, {"v": "a"}), (2, None), (2, {"v": 10}), (3, {"v": True}), (1, {"v": 9}), (2, {"v": 9})]


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("score", [3, 1, 2, 5, 0, 4]),
        ("newest", [5, 4, 3, 2, 1, 0]),
        ("oldest", [0, 1, 2, 3, 4, 5]),
        ("-meta.v", [2, 5, 4, 0, 3, 1]),
        ("meta.v", [5, 4, 2, 0, 3, 1]),
        ("meta.newest", [3, 1, 2, 5, 0, 4]),
    ],
)
def test_ties_go_to_the_higher_score_and_then_the_earlier_arrival(option, expected):
    key = Order.parse(option).key

    assert sorted(range(len(HITS)), key=lambda n: key(HITS[n][0], n, HITS[n][1])) == expected


@given(
    st.sampled_from([BY_SCORE, NEWEST_FIRST, OLDEST_FIRST]),
    st.lists(st.integers(0, 3)),
    st.integers(1, 5),
)
def test_the_best_of_an_array_are_the_first_by_key(order, scores, limit):
    expected = sorted(range(len(scores)), key=lambda n: order.key(scores[n], n, None))[:limit]

    assert order.best(np.array(scores), np.arange(len(scores)), limit).tolist() == expected


@given(st.lists(st.text("\0abé\U0010ffff", max_size=3)))
def test_descending_strings_are_the_ascending_ones_reversed(values):
    key = Order.parse("-meta.a.b").key

    assert sorted(values, key=lambda v: key(0, 0, {"a.b": v})) == sorted(values, reverse=True)
