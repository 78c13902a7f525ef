"""Settling whether the day, the month or the year comes first."""

import pytest

from ctxstream.lines.entries import Entries
from ctxstream.lines.times.bounds import parse_bound
from ctxstream.lines.times.date_order import settle


def settled(*texts):
    return settle(Entries.of(texts), parse_bound("arrived", "2025-06-01", 0))


@pytest.mark.parametrize(
    "texts", [[], ["no date"], ["2024-03-04 10:00:00", "03.04.2024", "Mar 4 10:00:00"], ["3.11.12"]]
)
def test_dates_with_one_reading_leave_nothing_to_settle(texts):
    assert settled(*texts).order is None


@pytest.mark.parametrize(
    ("texts", "order"),
    [
        (["03/04/2024", "25/04/2024"], "dmy"),
        (["03-04-2024", "04-25-2024"], "mdy"),
        (["98/04/03 10:00:00"], "ymd"),
        (["12/31/24 10:00:00"], "mdy"),
        (["[03.04 10:00:00]", "[30.04 10:00:00]"], "dmy"),
        (["11/03/2025"], "dmy"),
        (["28/05/25 10:00:00"], "dmy"),
        (["25/04/2024", "26/04/2024", "04/27/2024"], "dmy"),
        (["25/12/2030"], "dmy"),
    ],
)
def test_impossible_and_future_dates_rule_an_order_out(texts, order):
    assert settled(*texts)[:2] == (order, True)


@pytest.mark.parametrize(
    ("texts", "order"),
    [
        (["03/04/2024"], "mdy"),
        (["03-04-2024"], "dmy"),
        (["17/06/09 20:10:40"], "ymd"),
        (["03/04/2030"], "mdy"),
        (["03/04/2024", "04/04/2024", "05/04/2024"], "dmy"),
        (["15/09/22 10:00:00", "16/09/22 10:00:00"], "dmy"),
        (["15/09/22 10:00:00", "15/09/23 10:00:00"], "ymd"),
        (["01/01/2024", "02/01/2024", "03/01/2024"], "mdy"),
        (["01/01/2024", "01/02/2024", "01/03/2024"], "dmy"),
        (["01/06/2025 00:00:00"], "dmy"),
        (["03/03/25 10:00:00"], "mdy"),
    ],
)
def test_otherwise_the_likeliest_order_is_not_certain(texts, order):
    assert settled(*texts)[:2] == (order, False)


@pytest.mark.parametrize(
    ("texts", "example"),
    [
        (["up", "at 04/04/2024 10:00", "at 3/4/2024 10:00"], "3/4/2024"),
        (["17-06-09-10:00:00"], "17-06-09"),
        (["[03.04 10:00:00]"], "03.04"),
        (["on 03/04/2024."], "03/04/2024"),
    ],
)
def test_the_example_is_a_date_as_written_that_the_order_matters_to(texts, example):
    assert settled(*texts).example == example
