"""An entry's time: the timestamp near its start, or that in a field."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ctxstream.lines.entries import PLAIN, Entries, Mask
from ctxstream.lines.fields.values import values_of
from ctxstream.lines.times.reading import NO_TIME, DateOrder, Times, read_times

TIME_FIELDS = ("time", "timestamp", "@timestamp", "ts")

Given = Sequence[Mapping[str, object] | None]
"""For each of a batch's passages, the fields that its entries have besides their text."""


def times_of(
    entries: Entries, given: Given, arrived_us: NDArray[np.int64], order: DateOrder | None = None
) -> Times:
    """A record's field counts before other timestamps in it, and a line's after its own."""
    times = Times(np.full(len(entries), NO_TIME), np.zeros(len(entries), bool))
    is_record = _are_records(entries, given)

    def read(which: Mask, key: str | None) -> None:
        if not len(rows := np.flatnonzero(which & (times.us == NO_TIME))):
            return
        some = entries.only(rows)
        if key:
            values = values_of(some, key, given)
            rows = rows[np.array([value is not None for value in values], bool)]
            some = Entries.of(str(value) for value in values if value is not None)
        if len(rows):
            times.us[rows], times.is_ambiguous[rows] = read_times(some, arrived_us[rows], order)

    read(~is_record, None)
    for key in TIME_FIELDS:
        read(np.ones_like(is_record), key)
    read(is_record, None)
    return times


def timestamps_in(entries: Entries, given: Given) -> list[str]:
    """For each entry, the text that its time would be read from."""
    columns = [values_of(entries, key, given) for key in TIME_FIELDS]
    return [
        str(next((value for value in values if value is not None and is_record), text.decode()))
        for text, is_record, *values in zip(
            entries.texts(), _are_records(entries, given).tolist(), *columns, strict=True
        )
    ]


def _are_records(entries: Entries, given: Given) -> Mask:
    if entries.syntax not in PLAIN:
        return np.ones(len(entries), bool)
    is_record: Mask = np.frombuffer(entries.text, np.uint8)[entries.starts] == ord("{")
    if any(given):
        is_record |= np.array(list(map(bool, given)))[entries.owners]
    return is_record
