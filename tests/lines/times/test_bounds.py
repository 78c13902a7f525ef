"""`since` and `until`, and times in replies."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxstream.errors import BadRequest
from ctxstream.lines.times.bounds import iso, parse_bound

NOW_US = 1_709_647_629 * 10**6  # 2024-03-05T14:07:09Z


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-03-01", "2024-03-01T00:00:00Z"),
        ("2024-03-01T10:05", "2024-03-01T10:05:00Z"),
        (" 2024-03-01 10:05 ", "2024-03-01T10:05:00Z"),
        ("2024-03-01t10:05:30,5z", "2024-03-01T10:05:30.500Z"),
        ("2024-03-01 10:05:30.123456789 UTC", "2024-03-01T10:05:30.123456Z"),
        ("2024-03-01T10:05:30+01:00", "2024-03-01T09:05:30Z"),
        ("2024-03-01T10:05:30 01:00", "2024-03-01T09:05:30Z"),
        ("2024-03-01 10:05  0530", "2024-03-01T04:35:00Z"),
        ("2024-03-01 10:05 -08", "2024-03-01T18:05:00Z"),
        ("20240301T100530Z", "2024-03-01T10:05:30Z"),
        ("1969-12-31T23:59:59.999Z", "1969-12-31T23:59:59.999Z"),
        ("9999-12-31T23:59-12", "9999-12-31T23:59:59.999999Z"),
        ("90s", "2024-03-05T14:05:39Z"),
        ("15m", "2024-03-05T13:52:09Z"),
        ("1h30m", "2024-03-05T12:37:09Z"),
        ("1.5h", "2024-03-05T12:37:09Z"),
        ("1w 1d", "2024-02-26T14:07:09Z"),
        ("9" * 40 + "w", "0001-01-01T00:00:00Z"),
    ],
)
def test_a_bound_is_a_time_or_a_span_back_from_now(text, expected):
    assert iso(parse_bound("since", text, NOW_US)) == expected


@pytest.mark.parametrize(
    "text",
    ["", "yesterday", "15", "1M", "-1h", "10:05", "03/04/2024", "2024-03-01T10+25", "1s" * 5000],
    ids=lambda text: text[:20],
)
def test_a_malformed_bound_is_refused_with_the_forms(text):
    with pytest.raises(BadRequest, match=r"^until is .{2,110} such as 2024-03-01.*15m"):
        parse_bound("until", text, NOW_US)


@pytest.mark.parametrize("text", ["2023-02-29", "2024-03-01T25:00"])
def test_an_impossible_bound_is_called_that(text):
    with pytest.raises(BadRequest, match="no such date or time"):
        parse_bound("since", text, NOW_US)


@given(st.integers(-(10**15), 10**16), st.sampled_from([1, 1000, 10**6]))
def test_a_time_in_a_reply_can_be_sent_back_as_a_bound(us, unit):
    us -= us % unit

    assert parse_bound("since", iso(us), NOW_US) == us
