"""The rules for numbers that depend on more than one word: timestamps, and thousands.

They read bytes, before a text is split into tokens. compiled/numbers.pxi has the same rules.
"""

import re
import unicodedata

import regex

SPELLING_MARK = "="
"""Ends a term that is not a word of the text, but another way to type one or several of them."""

DIVIDER = b"|"
"""Takes the place of a timestamp's letters."""
MAX_GROUPS = 5
"""After a number's first. More are a list."""
MAX_FRACTION_DIGITS = 8

_LETTER_AFTER_DIGITS = re.compile(rb"[0-9][0-9][TtZz]")
_TIMESTAMP_LETTER = regex.compile(
    rb"""[Tt] (?=[0-9]{2}) (?: (?<= (?: -[0-9]{2} | (?<![0-9])[0-9]{8} ) . )
                             | (?<= (?<![0-9])[0-9]{2} . ) (?=..:) )
       | [Zz] (?![0-9A-Za-z]) (?<= [-:.,Tt|] [0-9]{2,} . )""",
    regex.VERBOSE,
)


def _grouped(separator: str, groups: str) -> str:
    return rf"(?<![0-9]{separator})[1-9][0-9]{{0,2}}(?:{groups})(?!{separator}?[0-9])"


def _thousands(separator: str, fewest: int) -> str:
    return f"(?:{separator}[0-9]{{3}}){{{fewest},{MAX_GROUPS}}}"


# One group after a dot is a fraction, unless cents follow. One after a space is the next number.
_INDIAN = f"(?:,[0-9]{{2}}){{1,{MAX_GROUPS - 1}}},[0-9]{{3}}"
_GROUPED_FORMS = [
    _grouped(",", f"{_thousands(',', 1)}|{_INDIAN}"),
    _grouped("_", _thousands("_", 1)),
    _grouped("'", _thousands("'", 1)),
    _grouped(" ", _thousands(" ", 2)),
    _grouped(r"\.", _thousands(r"\.", 2) + r"|\.[0-9]{3}(?=,[0-9]{2}(?![0-9]))"),
]
_FRACTION = rf"\.[0-9]{{1,{MAX_FRACTION_DIGITS}}}(?![0-9])"
_GROUPED = re.compile(f"(?=[1-9])(?<![0-9])({'|'.join(_GROUPED_FORMS)})(?=({_FRACTION})?)".encode())

_OTHER_SEPARATORS = "\xa0\u2009\u202f\u066c’"
_BEFORE_DIGITS = {char: re.compile(rf"{char}\d\d\d").search for char in _OTHER_SEPARATORS}
_WITH_OTHER_SEPARATORS = re.compile(rf"\d(?<!\d\d)\d{{0,2}}(?:[{_OTHER_SEPARATORS}]\d{{3}})+")


def with_timestamps_divided(text: bytes) -> bytes:
    """Make `2031-03-15T10:22:01Z` a date and a time of day. The length stays the same."""
    return _TIMESTAMP_LETTER.sub(DIVIDER, text) if _LETTER_AFTER_DIGITS.search(text) else text


def grouped_numbers(text: bytes) -> list[str]:
    """For each number with thousands separators: `1350=` for `1,350`, and `1350.50=` with cents."""
    terms = []
    for whole, fraction in _GROUPED.findall(text):
        digits = whole.translate(None, b",_' .")
        terms += [digits, digits + fraction] if fraction else [digits]
    return [term.decode() + SPELLING_MARK for term in terms]


def with_ascii_thousands(text: str) -> str:
    """Rewrite the numbers that a no-break space or the like divides."""
    for char, search in _BEFORE_DIGITS.items():
        if char in text and search(text):
            return _WITH_OTHER_SEPARATORS.sub(_in_ascii, text)
    return text


def _in_ascii(number: re.Match[str]) -> str:
    return "".join(str(unicodedata.decimal(char, "_")) for char in number[0])
