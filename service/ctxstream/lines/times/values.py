"""The times that timestamps of known layout stand for."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctxstream.lines.entries import Indexes, Mask
from ctxstream.lines.times.spellings import ABSENT, FIELD_DIGITS, Layout, Year

Numbers = NDArray[np.int64]

NO_TIME = int(np.iinfo(np.int64).max)
SECOND_US = 1_000_000
DAY_US = 86_400 * SECOND_US

FIRST_YEAR, LAST_YEAR = 1900, 2199
FIRST_SHORT_YEAR = 69
"""As in POSIX, 69 is 1969 and 68 is 2068."""
EARLIEST_NUMBER_US = 1_000_000_000 * SECOND_US
_MONTH_STARTS = (
    np.arange(f"{FIRST_YEAR}-01", f"{LAST_YEAR + 1}-02", dtype="datetime64[M]")
    .astype("datetime64[D]")
    .astype(np.int64)
)
_MONTH_DAYS = np.diff(_MONTH_STARTS)
_YEAR_STARTS_US = _MONTH_STARTS[::12] * DAY_US


class Layouts:
    """The layouts at some places, with each of their fields as a column."""

    def __init__(self, distinct: Sequence[Layout], which: Indexes) -> None:
        numbers = {layout: number for number, layout in enumerate(dict.fromkeys(distinct))}
        self._which = np.array([numbers[layout] for layout in distinct], np.intp)[which]
        self._fields = dict(zip(Layout._fields, zip(*numbers, strict=True), strict=True))

    def numbers(self, name: str) -> Numbers:
        return np.array(self._fields[name], np.int64).take(self._which)

    def flags(self, name: str) -> Mask:
        return np.array(self._fields[name], np.bool_).take(self._which)

    def has(self, name: str) -> bool:
        return any(self._fields[name])

    def read(self, text: NDArray[np.uint8], places: Indexes) -> dict[str, Numbers]:
        """The value of each of `FIELD_DIGITS` at each place."""
        digits = iter(zip(*self._fields["columns"], strict=True))
        values = {}
        for name, size in FIELD_DIGITS.items():
            value = values[name] = np.zeros(len(places), np.int64)
            for power in reversed(range(size)):
                offsets = next(digits)
                if max(offsets) != ABSENT:
                    value += self._digit(text, places, offsets) * np.int64(10**power)
        return values

    def _digit(
        self, text: NDArray[np.uint8], places: Indexes, offsets: tuple[int, ...]
    ) -> NDArray[np.uint8]:
        if min(offsets) == max(offsets):
            return text[offsets[0] :].take(places) & np.uint8(15)
        each = np.array(offsets).take(self._which)
        return np.where(each == ABSENT, np.uint8(0), text.take(places + each) & np.uint8(15))


def times_at(
    text: NDArray[np.uint8], places: Indexes, layouts: Layouts, arrived_us: Numbers
) -> Numbers:
    """Microseconds since 1970 in UTC, or NO_TIME where there is no such date or time of day."""
    fields = layouts.read(text, places)
    clock_us, is_valid = _clock(fields, layouts)
    month, day = fields["month"] + layouts.numbers("named_month"), fields["day"]
    year, kind = fields["year"], layouts.numbers("year")
    year += (kind == Year.TWO_DIGITS) * np.where(year < FIRST_SHORT_YEAR, 2000, 1900)
    is_no_year = (kind == Year.TRAILING) & ((year < 1970) | (year > LAST_YEAR))
    us = _on_date(year, month, day, clock_us)
    if len(rows := np.flatnonzero((kind == Year.MISSING) | is_no_year)):
        us[rows] = _in_latest_year(month[rows], day[rows], clock_us[rows], arrived_us[rows])
    if layouts.has("is_number"):
        us = np.where(layouts.flags("is_epoch"), fields["epoch"] * SECOND_US + clock_us, us)
        is_plausible = (us >= EARLIEST_NUMBER_US) & (us <= arrived_us + 366 * DAY_US)
        is_valid &= is_plausible | ~layouts.flags("is_number")
    return np.where(is_valid & layouts.flags("is_timestamp"), us, NO_TIME)


def _clock(fields: dict[str, Numbers], layouts: Layouts) -> tuple[Numbers, Mask]:
    """The time since the date's midnight in UTC, and whether a clock can show it."""
    hour, minute, second = fields["hour"], fields["minute"], fields["second"]
    if layouts.has("half_day"):
        half = layouts.numbers("half_day")
        hour = np.where((half > 0) & (hour <= 12), hour % 12 + 12 * (half - 1), hour)
    seconds = (hour * 60 + minute) * 60 + second
    is_valid = (minute < 60) & (second <= 60) & (seconds <= 86_400)
    zone_hour, zone_minute = fields["zone_hour"], fields["zone_minute"]
    # A signed number after the clock that no zone has is a part of the message.
    is_zone = (zone_hour <= 14) & (zone_minute < 60)
    zone_minutes = (zone_hour * 60 + zone_minute) * is_zone * layouts.numbers("zone_sign")
    seconds -= 60 * zone_minutes + 3600 * layouts.numbers("named_zone_hours")
    return seconds * SECOND_US + fields["fraction"], is_valid


def _on_date(year: Numbers, month: Numbers, day: Numbers, clock_us: Numbers) -> Numbers:
    index = (year - FIRST_YEAR) * 12 + month - 1
    exists = (year >= FIRST_YEAR) & (year <= LAST_YEAR) & (month >= 1) & (month <= 12)
    exists &= (day >= 1) & (day <= _MONTH_DAYS.take(index, mode="clip"))
    days = _MONTH_STARTS.take(index, mode="clip") + day - 1
    return np.where(exists, days * DAY_US + clock_us, NO_TIME)


def _in_latest_year(
    month: Numbers, day: Numbers, clock_us: Numbers, arrived_us: Numbers
) -> Numbers:
    """The time in the last year that puts it at most a day after its arrival."""
    latest_us = arrived_us + DAY_US
    year = FIRST_YEAR - 1 + np.searchsorted(_YEAR_STARTS_US, latest_us - clock_us, "right")
    us = _on_date(year, month, day, clock_us)
    for years_back in range(1, 9):  # Leap years are up to eight years apart.
        if not len(rows := np.flatnonzero(us > latest_us)):
            break
        us[rows] = _on_date(year[rows] - years_back, month[rows], day[rows], clock_us[rows])
    return us
