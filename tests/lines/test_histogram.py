"""Counting times in steps."""

from collections import Counter
from datetime import datetime

from hypothesis import given
from hypothesis import strategies as st

from ctxstream.lines.histogram import MAX_STEPS, TimeCounts
from ctxstream.lines.times.reading import NO_TIME

SPANS = st.sampled_from([10, 10**4, 10**7, 10**10])
SECONDS = SPANS.flatmap(lambda span: st.integers(-span, span))


@given(st.lists(st.lists(SECONDS, min_size=1), min_size=1))
def test_batches_give_the_counts_of_all_times_at_once(batches):
    counts = TimeCounts()
    for batch in batches:
        counts.add([NO_TIME, *(second * 10**6 + 999_999 for second in batch)])
    histogram = counts.histogram()
    start, step_s = datetime.fromisoformat(histogram["start"]).timestamp(), histogram["step_s"]
    expected = Counter((second - start) // step_s for batch in batches for second in batch)
    assert {n: count for n, count in enumerate(histogram["counts"]) if count} == expected
    assert len(histogram["counts"]) <= MAX_STEPS


def test_without_a_time_there_is_no_histogram():
    counts = TimeCounts()
    counts.add([NO_TIME])
    assert counts.histogram() is None
