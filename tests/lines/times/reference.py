"""An entry's time, by trying the spellings at each of its tokens, with `datetime`'s calendar."""

import re
from datetime import UTC, datetime, timedelta

from ctxstream.lines.times.one_by_one import time_in
from ctxstream.lines.times.places import BEFORE_BYTES, HEAD_BYTES, SHAPE_BYTES
from ctxstream.lines.times.spellings import (
    DATE_ORDERS,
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
                if (us := time_in(line[at:], layout, arrived_us)) is None:
                    continue
                if layout.has_clock and (date is None or not layout.is_number):
                    return us
                date = us if date is None else date
                break
    return date
