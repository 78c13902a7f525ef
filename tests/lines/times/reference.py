"""An entry's time, by trying the spellings at each of its tokens, with `datetime`'s calendar."""

import re
from datetime import UTC, datetime, timedelta
from itertools import islice

from ctxstream.lines.times.places import BEFORE_BYTES, HEAD_BYTES, SHAPE_BYTES
from ctxstream.lines.times.spellings import (
    ABSENT,
    DATE_ORDERS,
    FIELD_DIGITS,
    Year,
    layout_of,
    setting_of,
)

DAY_US = 86_400 * 10**6
TOKEN = re.compile(rb"(?:(?<![\w.\-/\\+%])|(?<=\dm))(?=\w)")


def microseconds(moment):
    return (moment - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)


def time_of(text, arrived_us, order):
    line = b"\n" * BEFORE_BYTES + text.encode().split(b"\n")[0] + b"\n"
    shape, date = re.sub(rb"\d", b"0", line).replace(b"\r", b"\n"), None
    for token in TOKEN.finditer(line, 0, BEFORE_BYTES + HEAD_BYTES):
        at = token.start()
        for each in (order, None, *DATE_ORDERS):
            layout = layout_of(shape[at : at + SHAPE_BYTES - 1], each)
            if layout.is_timestamp and setting_of(shape[at - BEFORE_BYTES : at]) >= layout.needs:
                if (us := value_of(line[at:], layout, arrived_us)) is None:
                    continue
                if layout.has_clock and (date is None or not layout.is_number):
                    return us
                date = us if date is None else date
                break
    return date


def value_of(text, layout, arrived_us):
    digits = ("0" if at == ABSENT else chr(text[at]) for at in layout.columns)
    field = {name: int("".join(islice(digits, size))) for name, size in FIELD_DIGITS.items()}
    hour, minute, second = field["hour"], field["minute"], field["second"]
    if layout.half_day and hour <= 12:
        hour = hour % 12 + (12 if layout.half_day == 2 else 0)
    clock = timedelta(hours=hour, minutes=minute, seconds=second)
    if minute > 59 or second > 60 or clock > timedelta(days=1):
        return None
    clock += timedelta(microseconds=field["fraction"], hours=-layout.named_zone_hours)
    if field["zone_hour"] <= 14 and field["zone_minute"] < 60:
        clock -= layout.zone_sign * timedelta(0, 0, 0, 0, field["zone_minute"], field["zone_hour"])

    def in_year(year):
        try:
            day = datetime(year, layout.named_month or field["month"], field["day"], tzinfo=UTC)
        except ValueError:
            return None
        return microseconds(day + clock) if 1900 <= year < 2200 else None

    year = field["year"]
    if layout.is_epoch:
        us = field["epoch"] * 10**6 + field["fraction"]
    elif layout.year == Year.TWO_DIGITS:
        us = in_year(datetime.strptime(f"{year:02}", "%y").year)
    elif layout.year == Year.FULL or 1970 <= year < 2200:
        us = in_year(year)
    else:
        times = filter(None, map(in_year, range(2040, 2000, -1)))
        us = next((us for us in times if us <= arrived_us + DAY_US), None)
    if layout.is_number and not (us and 10**15 <= us <= arrived_us + 366 * DAY_US):
        return None
    return us
