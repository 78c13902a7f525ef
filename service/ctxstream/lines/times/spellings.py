"""The ways to write a timestamp, as rules on shapes: text in which every digit is 0."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import Literal, NamedTuple

DateOrder = Literal["dmy", "mdy", "ymd"]
DATE_ORDERS: tuple[DateOrder, ...] = ("mdy", "dmy", "ymd")

MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
_MONTH_NUMBERS = {
    spelled: number
    for number, month in enumerate(MONTHS, 1)
    for name in (month, month[:3], month[:4] if month == "September" else month)
    for spelled in (name, name.upper(), name.lower())
}
_ZONE_HOURS = {
    "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3,
    "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
    "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
    # Each names several zones, and so counts as none.
    "CST": 0, "IST": 0,
}  # fmt: skip

YEAR_SIGN, _MONTH_SIGN, _DAY_SIGN = (sign.encode().decode("latin-1") for sign in "年月日")
"""Of Chinese and Japanese dates, with a character for each byte, as in a shape."""

WORDS = (
    *(YEAR_SIGN, _MONTH_SIGN, _DAY_SIGN),
    *_MONTH_NUMBERS,
    *_ZONE_HOURS,
    *("AM", "PM", "am", "pm", "T", "t", "Z", "z", "st", "nd", "rd", "th", "at", "bytes"),
    *"IWEF",
)
SIGNS = "0 \t-/.,:+_@["
"""The rules read only `WORDS` and `SIGNS`, and whether a letter or a line feed comes next."""

FIELD_DIGITS = {
    "year": 4, "month": 2, "day": 2, "hour": 2, "minute": 2, "second": 2,
    "fraction": 6, "zone_hour": 2, "zone_minute": 2, "epoch": 10,
}  # fmt: skip
ABSENT = -1


class Setting(IntEnum):
    """How much the text before some digits suggests that they are a time."""

    NAMED_OTHERWISE = 0
    PLAIN = 1
    LINE_START = 2
    NAMED_AS_TIME = 3


class Year(IntEnum):
    FULL = 0
    TWO_DIGITS = 1
    MISSING = 2
    TRAILING = 3
    """After the clock, where a number that is no year may stand as well."""


class Layout(NamedTuple):
    """What a shape says of the timestamp at its start."""

    columns: tuple[int, ...] = (ABSENT,) * sum(FIELD_DIGITS.values())
    """The offset of each digit of each of `FIELD_DIGITS`, or ABSENT for a 0."""
    is_timestamp: bool = False
    year: Year = Year.FULL
    named_month: int = 0
    half_day: int = 0
    """1 for AM, 2 for PM."""
    zone_sign: int = 1
    named_zone_hours: int = 0
    has_clock: bool = False
    is_epoch: bool = False
    is_number: bool = False
    """Whether it has nothing but its value to tell it from an id."""
    needs: Setting = Setting.NAMED_OTHERWISE
    is_ambiguous: bool = False


_NO_LAYOUT = Layout()

_NAME = rf"(?P<name>{'|'.join(sorted(_MONTH_NUMBERS, key=len, reverse=True))})"
_DAY = r"(?P<day>00?)(?:st|nd|rd|th)?"
# Dots and dashes part a clock only where it cannot be an IP address or a part of a MAC address.
_DOT = r"(?<=00)(?!(?<=[ \t,]00)\.00\.00\.0{1,3}(?!0))\.(?=00\.00(?!0))"
_DASH = r"(?:(?<=[T_]00)|(?<=0000-00-00[- ]00))-(?=00-00(?!0))"
_CLOCK = (
    rf"(?P<hour>00?)(?P<colon>:|{_DOT}|{_DASH})(?P<minute>00|0(?=:0))"
    r"(?:(?P=colon)(?P<second>00?)"
    r"(?:\.(?P<fraction>0+)|,(?P<comma_fraction>0{1,9})(?!\.?0)|:(?P<millis>0{1,3})(?!0))?)?"
)
_BASIC_CLOCK = r"(?P<hour>00)(?P<minute>00)(?P<second>00)(?:[.,](?P<fraction>0+))?"
_SHORT_CLOCK = r"(?P<hour>00)(?P<minute>00)?(?!:)"
_AFTER_CLOCK = (
    r"(?!0)(?: ?(?P<half>[AP]M|[ap]m)(?![A-Za-z0]))?"
    r"(?P<zone>[Zz](?![A-Za-z])| Z(?![A-Za-z0])"
    r"|(?: ?(?:UTC|GMT)| (?=[+-](?:00:?00|00 \[|00\n))|(?=[+-]00))"
    r"(?P<sign>[+-])(?P<zone_hour>00?)(?::?(?P<zone_minute>00))?(?![0A-Za-z]|[:.]0)"
    rf"| ?(?P<zone_name>{'|'.join(_ZONE_HOURS)})(?![A-Za-z0]))?"
)
_BETWEEN = r"(?:[Tt_:\t-]|,? {1,2}|,| - | @ |,? at )"
_TIME = _BETWEEN + _CLOCK + _AFTER_CLOCK
_SPACED_TIME = r" {1,2}(?=00?:00?:0)" + _CLOCK + _AFTER_CLOCK
_END = r"(?![-/._:]?[0A-Za-z])"
_NUMBER_END = r"(?![-/._]?[0A-Za-z]| bytes)"

_YEAR_FIRST = r"(?P<year>0000)(?P<mark>[-/.])(?P<month>00?)(?P=mark)(?P<day>00?)"
_BASIC_DATE = r"(?P<year>0000)(?P<month>00)(?P<day>00)"
_SHORT_DATE = r"(?P<year>00)(?P<month>00)(?P<day>00)"
_DATES = (
    _YEAR_FIRST,
    r"(?P<day>00?)(?P<mark>\.)(?P<month>00?)\.(?P<year>0000)",
    r"(?P<a>00?)(?P<mark>[-/.])(?P<b>00?)(?P=mark)(?P<c>0000|00)",
    rf"{_DAY}\.?[-/ ]{_NAME}\.?,?[-/ ](?P<year>0000)",
    rf"(?P<day>00?)[-/]{_NAME}[-/](?P<year>00)",
    rf"{_NAME}\.?(?:[-/]| {{1,2}}){_DAY}(?:[-/]|,? )(?P<year>0000)",
    rf"(?P<year>0000)[-/ ]{_NAME}(?:[-/]| {{1,2}})(?P<day>00?)",
)
_TRAILING_YEAR = r"(?: (?P<trailing_year>0000)(?![-/.:]?[0A-Za-z]))?"


class _Spelling(NamedTuple):
    pattern: re.Pattern[str]
    is_number: bool
    needs: Setting


def _spelled(pattern: str, needs: Setting = Setting.NAMED_OTHERWISE) -> _Spelling:
    return _Spelling(re.compile(pattern), False, needs)


def _number(pattern: str, needs: Setting = Setting.PLAIN) -> _Spelling:
    return _Spelling(re.compile(pattern), True, needs)


# The first that matches counts. Each must begin with one of the openings in places.py.
_SPELLINGS = (
    *(_spelled(date + _TIME) for date in (*_DATES, _BASIC_DATE)),
    *(
        _spelled(f"{date}T{clock}{_AFTER_CLOCK}")
        for date in (_YEAR_FIRST, _BASIC_DATE)
        for clock in (_BASIC_CLOCK, _SHORT_CLOCK)
    ),
    _spelled(
        rf"(?P<year>0000){YEAR_SIGN}(?P<month>00?){_MONTH_SIGN}(?P<day>00?){_DAY_SIGN} ?"
        + _CLOCK
        + _AFTER_CLOCK
    ),
    # syslog and ctime
    _spelled(rf"{_NAME} {{1,2}}{_DAY},? {{1,2}}(?=00?:){_CLOCK}{_AFTER_CLOCK}{_TRAILING_YEAR}"),
    # RFC 822. Without its zone, this is a number and then syslog's date.
    _spelled(rf"{_DAY} {_NAME} (?P<year>00) {_CLOCK}{_AFTER_CLOCK}(?(zone)|(?!))"),
    # Redis before 5, glog, logcat, a day and month in either order, MySQL before 5.7
    _spelled(rf"{_DAY}[-/ ]{_NAME}{_SPACED_TIME}"),
    _spelled(rf"[IWEF](?P<year>0000)?(?P<month>00)(?P<day>00){_SPACED_TIME}"),
    _spelled(rf"(?P<month>00)-(?P<day>00){_SPACED_TIME}"),
    _spelled(rf"(?P<a>00)(?P<mark>[./])(?P<b>00){_SPACED_TIME}"),
    _spelled(_SHORT_DATE + _SPACED_TIME, Setting.PLAIN),
    *(_spelled(date + _END) for date in _DATES),
    _number(rf"(?P<epoch>0{{10}})(?:\.?(?P<fraction>(?<=\.)0+|(?:000){{1,3}}))?{_NUMBER_END}"),
    _number(rf"(?P<epoch>0{{10}})(?P<fraction>000)\.0+{_NUMBER_END}"),
    _number(f"{_BASIC_DATE}[ _-]?{_BASIC_CLOCK}{_AFTER_CLOCK}{_NUMBER_END}"),
    _number(f"{_SHORT_DATE} {_BASIC_CLOCK}{_NUMBER_END}"),
    _spelled(_BASIC_DATE + r"(?=\n)", Setting.LINE_START),
    _spelled(_BASIC_DATE + _END, Setting.NAMED_AS_TIME),
)

_Fields = dict[str, range]


class _Found(NamedTuple):
    """A match, without what follows it, which may be different on each line."""

    spelling: int
    text: str
    spans: tuple[tuple[int, int], ...]

    @property
    def fields(self) -> _Fields:
        groups = _SPELLINGS[self.spelling].pattern.groupindex
        return {name: span for name, n in groups.items() if (span := range(*self.spans[n]))}

    @property
    def words(self) -> dict[str, str]:
        return {name: self.text[span.start : span.stop] for name, span in self.fields.items()}


@lru_cache(maxsize=4096)
def layout_of(shape: bytes, order: DateOrder | None) -> Layout:
    """The layout of the timestamp that `shape` starts with. None is its spelling's usual order."""
    found = _find(shape)
    return _layout(found, order) if found else _NO_LAYOUT


def usual_order(shape: bytes) -> DateOrder | None:
    """The order in which a date of this shape is most often meant. None if it has only one."""
    found = _find(shape)
    return next(iter(_orders(found.words)), None) if found else None


def _find(shape: bytes) -> _Found | None:
    text = shape.decode("latin-1")
    for number, spelling in enumerate(_SPELLINGS):
        if match := spelling.pattern.match(text):
            return _Found(number, match[0], match.regs)
    return None


@lru_cache(maxsize=1024)
def _layout(found: _Found, order: DateOrder | None) -> Layout:
    spelling, fields, words = _SPELLINGS[found.spelling], found.fields, found.words
    if orders := _orders(words):
        if order and order not in orders:
            return Layout(is_ambiguous=True)
        fields |= _in_order(fields, order or orders[0])
    return Layout(
        columns=_columns(fields),
        is_timestamp=True,
        year=_kind_of_year(fields),
        named_month=_MONTH_NUMBERS.get(words.get("name", ""), 0),
        half_day=("", "AM", "PM").index(words.get("half", "").upper()),
        zone_sign=-1 if words.get("sign") == "-" else 1,
        named_zone_hours=_ZONE_HOURS.get(words.get("zone_name", ""), 0),
        has_clock="hour" in fields or "epoch" in fields,
        is_epoch="epoch" in fields,
        is_number=spelling.is_number,
        needs=_setting_for_date(words) if _is_marked_date_alone(words) else spelling.needs,
        is_ambiguous=bool(orders),
    )


def _orders(words: dict[str, str]) -> tuple[DateOrder, ...]:
    """The orders that a date's numbers may be in, the usual one first. Empty if it is fixed."""
    if "a" not in words:
        return ()
    mark = words["mark"]
    if "c" not in words:
        return ("mdy", "dmy")
    year_last: tuple[DateOrder, ...] = ("mdy", "dmy") if mark == "/" else ("dmy", "mdy")
    if not words["a"] == words["b"] == words["c"]:
        return year_last
    is_like_log4j = mark == "/" and "second" in words and "half" not in words
    return ("ymd", *year_last) if is_like_log4j or mark == "-" else (*year_last, "ymd")


def _in_order(fields: _Fields, order: DateOrder) -> _Fields:
    names = {"d": "day", "m": "month", "y": "year"}
    pairs = zip(order, "abc", strict=True)
    return {names[letter]: fields[part] for letter, part in pairs if part in fields}


def _is_marked_date_alone(words: dict[str, str]) -> bool:
    return "mark" in words and "hour" not in words


def _setting_for_date(words: dict[str, str]) -> Setting:
    """What a date with no clock needs, if it could be a version, a ratio or a part's number."""
    sizes = [len(words[name]) for name in ("year", "month", "day", "a", "b", "c") if name in words]
    mark, has_full_year, is_padded = words["mark"], 4 in sizes, 1 not in sizes
    if has_full_year:
        return Setting.NAMED_OTHERWISE if is_padded or mark != "." else Setting.LINE_START
    if mark == "/":
        return Setting.NAMED_OTHERWISE if is_padded else Setting.LINE_START
    return Setting.LINE_START if mark == "-" and is_padded else Setting.NAMED_AS_TIME


def _kind_of_year(fields: _Fields) -> Year:
    if "year" in fields:
        return Year.FULL if len(fields["year"]) == 4 else Year.TWO_DIGITS
    if "epoch" in fields:
        return Year.FULL
    return Year.TRAILING if "trailing_year" in fields else Year.MISSING


def _columns(fields: _Fields) -> tuple[int, ...]:
    digits = {name: list(offsets) for name, offsets in fields.items()}
    digits.setdefault("year", digits.get("trailing_year", []))
    # After a colon comes a count of milliseconds, which need not be padded: `:7` is 0.007.
    millis = _padded(digits.get("millis", []), 3)
    fraction = digits.get("fraction") or digits.get("comma_fraction") or millis
    digits["fraction"] = (fraction + [ABSENT] * 6)[:6]
    return tuple(
        offset
        for name, size in FIELD_DIGITS.items()
        for offset in _padded(digits.get(name, []), size)
    )


def _padded(offsets: list[int], size: int) -> list[int]:
    return [ABSENT] * (size - len(offsets)) + offsets


_ASSIGNS = r"""["']? ?[=:] ?["']?"""
_NAMED_AS_TIME = re.compile(
    r"(?:(?i:time|stamp|date|epoch|created|updated|modified|(?<![a-z])(?:ts|t|at|when|day))"
    rf"|[a-z](?:At|Ts))(?i:_?(?:[mun]?s|millis|utc))?{_ASSIGNS}\Z|audit\(\Z"
)
_LINE_START = re.compile(r"""\n(?:\xef\xbb\xbf)?[ \t]*["'\[(]?\Z""")
_NAMED_OTHERWISE = re.compile(
    rf"(?:{_ASSIGNS}|[#$@] ?|\w[\[(]|\+0+ |[a-z](?:Id|ID) |(?<![A-Za-z])(?i:"
    r"[pu]?id|no\.?|number|order|user|account|customer|invoice|ticket|serial|phone|tel|fax|call"
    r"|size|length|offset|bytes|seed|version|build) )\Z"
)


@lru_cache(maxsize=4096)
def setting_of(before: bytes) -> Setting:
    """`before` is the shape of what precedes a place. A line feed in it is the line's start."""
    text = before.decode("latin-1")
    if _LINE_START.search(text):
        return Setting.LINE_START
    if _NAMED_AS_TIME.search(text):
        return Setting.NAMED_AS_TIME
    return Setting.NAMED_OTHERWISE if _NAMED_OTHERWISE.search(text) else Setting.PLAIN
