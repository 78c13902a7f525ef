"""A single timestamp's time, as values.py gives that of many. For a few, this is much quicker."""

from datetime import UTC, datetime, timedelta
from itertools import islice

from ctxstream.lines.times.places import SHAPE_BYTES, TO_SHAPE
from ctxstream.lines.times.spellings import ABSENT, FIELD_DIGITS, DateOrder, Layout, Year, layout_of
from ctxstream.lines.times.values import (
    DAY_US,
    EARLIEST_NUMBER_US,
    FIRST_SHORT_YEAR,
    FIRST_YEAR,
    LAST_YEAR,
    SECOND_US,
)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def leading_time(text: bytes, arrived_us: int, order: DateOrder | None) -> tuple[int, bool] | None:
    """If the text starts with a date and a clock: their time, and whether the date is ambiguous."""
    head = (text[: SHAPE_BYTES + 1].removeprefix(b"[") + b"\n").splitlines()[0] + b"\n"
    layout = layout_of(head[: SHAPE_BYTES - 1].translate(TO_SHAPE), order)
    us = time_in(head, layout, arrived_us) if layout.has_clock and not layout.is_number else None
    return None if us is None else (us, layout.is_ambiguous)


def time_in(text: bytes, layout: Layout, arrived_us: int) -> int | None:
    """Microseconds since 1970 in UTC, or None if there is no such date or time of day."""
    digits = (b"0" if at == ABSENT else text[at : at + 1] for at in layout.columns)
    fields = {name: int(b"".join(islice(digits, size))) for name, size in FIELD_DIGITS.items()}
    if (clock_us := _clock_us(fields, layout)) is None:
        return None

    def in_year(year: int) -> int | None:
        try:
            day = datetime(year, layout.named_month or fields["month"], fields["day"], tzinfo=UTC)
        except ValueError:
            return None
        return (
            (day - _EPOCH) // _MICROSECOND + clock_us if FIRST_YEAR <= year <= LAST_YEAR else None
        )

    year, us = fields["year"], None
    if layout.is_epoch:
        us = fields["epoch"] * SECOND_US + fields["fraction"]
    elif layout.year == Year.TWO_DIGITS:
        us = in_year(year + (2000 if year < FIRST_SHORT_YEAR else 1900))
    elif layout.year == Year.FULL or _EPOCH.year <= year <= LAST_YEAR:
        us = in_year(year)
    else:
        year = (_EPOCH + arrived_us * _MICROSECOND).year
        times = filter(None, map(in_year, range(year + 1, year - 9, -1)))
        us = next((each for each in times if each <= arrived_us + DAY_US), None)
    is_plausible = us is not None and EARLIEST_NUMBER_US <= us <= arrived_us + 366 * DAY_US
    return us if is_plausible or not layout.is_number else None


def _clock_us(fields: dict[str, int], layout: Layout) -> int | None:
    hour, minute, second = fields["hour"], fields["minute"], fields["second"]
    if layout.half_day and hour <= 12:
        hour = hour % 12 + 12 * (layout.half_day - 1)
    seconds = (hour * 60 + minute) * 60 + second
    if minute > 59 or second > 60 or seconds * SECOND_US > DAY_US:
        return None
    if fields["zone_hour"] <= 14 and fields["zone_minute"] < 60:
        seconds -= layout.zone_sign * 60 * (fields["zone_hour"] * 60 + fields["zone_minute"])
    return (seconds - 3600 * layout.named_zone_hours) * SECOND_US + fields["fraction"]
