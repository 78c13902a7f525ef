"""Times as the API writes them: in `since` and `until`, and in replies."""

import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction

from ctxstream.errors import BadRequest

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_EARLIEST_US = (datetime.min.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND
_LATEST_US = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND
_MAX_CHARS = 64

_UNIT_US = {"ms": 10**3, "s": 10**6, "m": 60 * 10**6, "h": 3600 * 10**6}
_UNIT_US |= {"d": 24 * _UNIT_US["h"], "w": 7 * 24 * _UNIT_US["h"]}
_SPAN_PART = re.compile(r"(\d+(?:\.\d+)?)(ms|[smhdw]) ?", re.ASCII)
_SPAN = re.compile(rf"(?:{_SPAN_PART.pattern})+", re.ASCII)
# A `+` that is not escaped in a URL arrives as a space.
_MOMENT = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d|\d{8})"
    r"(?:[T ](?P<clock>\d\d(?::?\d\d(?::?\d\d(?:[.,]\d+)?)?)?)"
    r"(?: ?(?:Z|UTC|GMT)|(?P<sign> ?[-+ ])(?P<offset>\d\d(?::?[0-5]\d)?))?)?",
    re.ASCII | re.IGNORECASE,
)


def parse_bound(name: str, text: str, now_us: int) -> int:
    """The parameter `name` as microseconds since 1970: ISO 8601, or a span back from now."""
    written, reason = text.strip(), ""
    if len(written) <= _MAX_CHARS:
        if _SPAN.fullmatch(written):
            parts = _SPAN_PART.findall(written)
            span_us = sum(int(Fraction(count) * _UNIT_US[unit]) for count, unit in parts)
            return max(now_us - span_us, _EARLIEST_US)
        if moment := _MOMENT.fullmatch(written):
            try:
                return min(max(_moment_us(moment), _EARLIEST_US), _LATEST_US)
            except ValueError:
                reason = ": there is no such date or time"
    shown = text if len(text) <= _MAX_CHARS else text[:_MAX_CHARS] + "…"
    raise BadRequest(
        "bad_parameter",
        f"{name} is {shown!r}{reason}. Give a time such as 2024-03-01, 2024-03-01T10:05 or "
        "2024-03-01T10:05:30+01:00 (UTC if it has no zone), or a span back from now such as "
        "90s, 15m, 1h30m, 7d or 1w.",
    )


def _moment_us(moment: re.Match[str]) -> int:
    sign = "-" if "-" in (moment["sign"] or "") else "+"
    written = f"{moment['date']}T{moment['clock'] or '00'}{sign}{moment['offset'] or '00'}"
    return (datetime.fromisoformat(written) - _EPOCH) // _MICROSECOND


def iso(us: int) -> str:
    """ISO 8601 in UTC, with a fraction of three or six digits if there is one."""
    precision = "microseconds" if us % 1000 else "milliseconds" if us % 10**6 else "seconds"
    moment = _EPOCH + int(us) * _MICROSECOND
    return moment.replace(tzinfo=None).isoformat(timespec=precision) + "Z"
