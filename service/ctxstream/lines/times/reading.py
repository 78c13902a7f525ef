"""Which of the timestamps near an entry's start is its time."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.lines.entries import Entries, Indexes, Mask
from ctxstream.lines.times.one_by_one import leading_time
from ctxstream.lines.times.places import HEAD_BYTES, Heads
from ctxstream.lines.times.spellings import DATE_ORDERS, DateOrder, layout_of, setting_of
from ctxstream.lines.times.values import NO_TIME, Layouts, Numbers, times_at

__all__ = ["NO_TIME", "DateOrder", "Times", "read_times"]

_BANDS = (0, 2, 48, HEAD_BYTES)
"""Heads are searched a band at a time, since most timestamps are at the very start."""
_FEW_ENTRIES = 24
_BLOCK_ENTRIES = 8192
"""So many are read at once. It bounds the memory, and the time for which a call holds the GIL."""


class Times(NamedTuple):
    us: NDArray[np.int64]
    """Microseconds since 1970 in UTC, or NO_TIME."""
    is_ambiguous: Mask
    """Whether the date is numbers in an order that its spelling does not fix, as 03/04/2024 is."""


class Stamps(NamedTuple):
    """What was read at some places."""

    places: Indexes
    us: Numbers
    is_ambiguous: Mask
    has_clock: Mask
    is_number: Mask


def read_times(
    entries: Entries, arrived_us: NDArray[np.int64], order: DateOrder | None = None
) -> Times:
    """Each entry's time. `arrived_us`, when each was uploaded, supplies a missing year.

    An ambiguous date is read in `order`, or in its spelling's usual one. If there is no such
    date, it is read in an order that gives one.
    """
    if 0 < len(entries) <= _FEW_ENTRIES:
        each = zip(entries.texts(), arrived_us.tolist(), strict=True)
        found = [leading_time(text, arrived, order) for text, arrived in each]
        if None not in found:
            return Times(*map(np.array, zip(*found, strict=True)))
    times = Times(np.full(len(entries), NO_TIME), np.zeros(len(entries), np.bool_))
    for start in range(0, len(entries), _BLOCK_ENTRIES):
        block = np.arange(start, min(start + _BLOCK_ENTRIES, len(entries)))
        stamps = choose_stamps(Heads(entries.only(block)), arrived_us[block], order)
        times.us[block], times.is_ambiguous[block] = stamps.us, stamps.is_ambiguous
    return times


def choose_stamps(heads: Heads, arrived_us: Numbers, order: DateOrder | None) -> Stamps:
    """For each entry, its first timestamp with a clock, or else its first date.

    A bare number, which may be an id, does not count after a date.
    """
    count = len(heads.starts)
    chosen = Stamps(np.zeros(count, np.intp), np.full(count, NO_TIME), *np.zeros((3, count), bool))
    for low, high in pairwise(_BANDS):
        if not len(rows := np.flatnonzero(~chosen.has_clock)):
            break
        owners, places = heads.openings(rows, low, high)
        # An entry's first opening is nearly always its time, and then its others need no reading.
        is_first = np.diff(owners, prepend=-1) != 0
        for turn in (is_first, ~is_first):
            if len(some := np.flatnonzero(turn & ~chosen.has_clock[owners])):
                whose = owners[some]
                found = _read_in_any_order(heads, whose, places[some], arrived_us[whose], order)
                _choose(chosen, found, whose)
    return chosen


def _choose(chosen: Stamps, found: Stamps, owners: Indexes) -> None:
    is_time = found.us != NO_TIME
    _choose_first(chosen, found, owners, is_time & (chosen.us[owners] == NO_TIME))
    is_better = is_time & found.has_clock & ~found.is_number & ~chosen.has_clock[owners]
    _choose_first(chosen, found, owners, is_better)


def _choose_first(chosen: Stamps, found: Stamps, owners: Indexes, is_eligible: Mask) -> None:
    eligible = np.flatnonzero(is_eligible)
    firsts = eligible[np.diff(owners[eligible], prepend=-1) != 0]
    rows = owners[firsts]
    for column, values in zip(chosen, found, strict=True):
        column[rows] = values[firsts]


def _read_in_any_order(
    heads: Heads, owners: Indexes, places: Indexes, arrived_us: Numbers, order: DateOrder | None
) -> Stamps:
    found = read_stamps(heads, owners, places, arrived_us, order)
    for other in (None, *DATE_ORDERS):
        again = np.flatnonzero(found.is_ambiguous & (found.us == NO_TIME))
        if other != order and len(again):
            retried = read_stamps(heads, owners[again], places[again], arrived_us[again], other)
            for column, values in zip(found, retried, strict=True):
                column[again] = values
    return found


def read_stamps(
    heads: Heads, owners: Indexes, places: Indexes, arrived_us: Numbers, order: DateOrder | None
) -> Stamps:
    """What is written at each place, if ambiguous dates are in just this order."""
    shapes = heads.shapes_at(places)
    layouts = Layouts([layout_of(shape, order) for shape in shapes.distinct], shapes.which)
    us = times_at(heads.text, places, layouts, arrived_us)
    needs = layouts.numbers("needs")
    if len(doubtful := np.flatnonzero((needs > 0) & (us != NO_TIME))):
        before = heads.shapes_before(owners[doubtful], places[doubtful])
        settings = np.array([setting_of(shape) for shape in before.distinct])[before.which]
        us[doubtful[settings < needs[doubtful]]] = NO_TIME
    return Stamps(
        places.copy(), us, *map(layouts.flags, ("is_ambiguous", "has_clock", "is_number"))
    )
