"""How a cell's value reads as text."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

_EXACT_BELOW = 2**53
_EXPONENT_BELOW = 1e-9


def number_text(number: float) -> str:
    """To the 15 digits that spreadsheets show, which hides the noise of binary fractions."""
    if number.is_integer() and abs(number) < _EXACT_BELOW:
        return str(int(number))
    text = f"{number:.15g}"
    return f"{Decimal(text):f}" if "e" in text and abs(number) >= _EXPONENT_BELOW else text


def boolean_text(is_true: bool) -> str:
    return "TRUE" if is_true else "FALSE"


def moment_text(moment: datetime) -> str:
    """With a space in place of ISO's `T`, which would join the day and the hour into one word."""
    day, clock = moment.date().isoformat(), moment.time()
    return day if clock == time.min else f"{day} {_time_text(clock)}"


def duration_text(duration: timedelta) -> str:
    seconds, milliseconds = divmod(round(abs(duration) / timedelta(milliseconds=1)), 1000)
    sign = "-" if duration < timedelta(0) else ""
    fraction = f".{milliseconds:03}" if milliseconds else ""
    return f"{sign}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"


def _time_text(clock: time) -> str:
    return clock.isoformat("milliseconds").removesuffix(".000")


TEXT_BY_TYPE: dict[type, Callable[[Any], str]] = {
    str: str,
    int: str,
    float: number_text,
    bool: boolean_text,
    date: date.isoformat,
    datetime: moment_text,
    time: _time_text,
    timedelta: duration_text,
}
