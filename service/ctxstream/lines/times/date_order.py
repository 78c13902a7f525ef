"""Whether a document's 03/04/05 starts with the day, the month or the year."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ctxstream.lines.entries import Entries
from ctxstream.lines.times.places import Heads
from ctxstream.lines.times.reading import choose_stamps, read_stamps
from ctxstream.lines.times.spellings import DATE_ORDERS, DateOrder, usual_order
from ctxstream.lines.times.values import DAY_US, NO_TIME, Numbers

_Readings = dict[DateOrder, Numbers]


class Settled(NamedTuple):
    order: DateOrder | None
    """None if the sample has no ambiguous dates."""
    is_certain: bool
    example: str
    """One of the dates, as it is written."""


_NOTHING_TO_SETTLE = Settled(None, True, "")


def settle(sample: Entries, arrived_us: int) -> Settled:
    """The order of a document's dates, from entries that are spread over it, in file order."""
    if not len(sample):
        return _NOTHING_TO_SETTLE
    heads, arrivals = Heads(sample), np.full(len(sample), arrived_us)
    stamps = choose_stamps(heads, arrivals, None)
    if not len(rows := np.flatnonzero(stamps.is_ambiguous)):
        return _NOTHING_TO_SETTLE
    places = stamps.places[rows]
    readings = {
        order: read_stamps(heads, rows, places, arrivals[rows], order).us for order in DATE_ORDERS
    }
    possible = _possible(readings, arrived_us)
    shapes = heads.shapes_at(places)
    usual = [usual_order(shape) for shape in shapes.distinct]
    votes = Counter(usual[index] for index in shapes.which.tolist())
    by_habit = dict(sorted(possible.items(), key=lambda reading: -votes[reading[0]]))
    # The example is one that the order matters to, if there is any.
    shown = int(np.argmax(np.ptp(list(possible.values()), axis=0) != 0))
    size = _date_bytes(shapes.distinct[shapes.which[shown]])
    example = heads.text[places[shown] :][:size].tobytes().decode()
    return Settled(_likeliest(by_habit, arrived_us), len(possible) == 1, example)


def _date_bytes(shape: bytes) -> int:
    mark = shape.lstrip(b"0")[:1]
    numbers = shape[: len(shape) - len(shape.lstrip(b"0" + mark))].split(mark)
    return len(mark.join(numbers[:3]))


def _possible(readings: _Readings, arrived_us: int) -> _Readings:
    """The orders in which most dates exist; of those, the ones with none in the future, if any."""
    counts = {order: np.count_nonzero(us != NO_TIME) for order, us in readings.items()}
    most = max(counts.values())
    existing = {order: us for order, us in readings.items() if counts[order] == most}
    past = {order: us for order, us in existing.items() if _times(us).max() <= arrived_us + DAY_US}
    return past or existing


def _likeliest(readings: _Readings, arrived_us: int) -> DateOrder:
    """The order that makes a monthly series, or has far smaller jumps, or ends near the upload.

    Failing those, the first.
    """
    times = {order: _times(us) for order, us in readings.items()}
    for order, us in times.items():
        if _is_monthly(us):
            return order
    jumps = {order: int(np.abs(np.diff(us // DAY_US)).sum()) for order, us in times.items()}
    smooth = [order for order in times if jumps[order] <= 4 * min(jumps.values())]
    age_days = {order: abs(arrived_us - int(times[order].max())) / DAY_US for order in smooth}
    return min(smooth, key=lambda order: (age_days[order] > 2, age_days[order] > 366))


def _is_monthly(us: Numbers) -> bool:
    moments = np.unique(us).astype("datetime64[us]")
    return len(moments) > 2 and bool((moments == moments.astype("datetime64[M]")).all())


def _times(us: Numbers) -> Numbers:
    return us.compress(us != NO_TIME)
