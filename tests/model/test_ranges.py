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
