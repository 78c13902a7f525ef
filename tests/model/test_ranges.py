from hypothesis import given
from hypothesis import strategies as st

from ctxstream.model.ranges import IdRanges


@given(st.lists(st.integers(0, 30), unique=True))
def test_ranges_behave_as_a_set(values):
    ranges = IdRanges()
    for value in values:
        ranges.add(value)

    absent = [n for n in range(32) if n not in values]
    assert [n for n in range(32) if n not in ranges] == absent
    assert (ranges.count, ranges.lowest_absent(0)) == (len(values), absent[0])
    assert [n for low, high in ranges.gaps(0, 31) for n in range(low, high + 1)] == absent


def test_an_extended_copy_keeps_its_gaps_and_leaves_the_original():
    ranges = IdRanges([(0, 1), (4, 5)])

    assert (ranges.extended_to(9).ranges, ranges.ranges) == ([[0, 1], [4, 9]], [[0, 1], [4, 5]])
