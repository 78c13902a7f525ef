"""A condition of `where`, such as `status>=500`: how it is written, and which values pass it."""

import operator
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Any

import numpy as np

from ctxstream.errors import BadRequest
from ctxstream.lines.entries import Mask
from ctxstream.lines.fields.objects import as_text, elements

_MAX_KEY_CHARS = 256
_MAX_SHOWN_CHARS = 80
_SAMPLED_VALUES = 50
_CONDITION = re.compile(
    r"""\s*+(?:"([^"]*+)"\s*+|'([^']*+)'\s*+|((?:[^=<>!]|!(?!=))*))(!=|<=|>=|=|<|>)(.*)""",
    re.DOTALL,
)
_SECOND_CONDITION = re.compile(r"(?i)\s(?:and|or|&&|\|\|)\s++[\w.@-]++\s*+(?:[=<>]|!=)")
_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
_DIGIT = re.compile("[0-9]")
_WIDE_DIGIT = re.compile("[０-９]")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}(?![0-9])")
_Comparison = Callable[[Any, Any], bool]
_ORDERINGS: dict[str, _Comparison] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_UNORDERED = ("", "null")


@dataclass(frozen=True, slots=True)
class Condition:
    key: str
    sign: str
    operand: str | Decimal
    """A number, or text as `_comparable` gives it."""
    is_quoted: bool = False

    def admits(self, values: Sequence[object]) -> Mask:
        """None is an absent field, which passes no condition."""
        matches, is_negated = self._test(), self.sign == "!="
        verdicts: dict[str, bool] = {}
        passed = []
        for value in values:
            if value is None:
                passed.append(False)
            elif type(value) is not str:
                passed.append(any(map(matches, map(as_text, elements(value)))) != is_negated)
            elif value in verdicts:
                passed.append(verdicts[value])
            else:
                verdicts[value] = verdict = matches(value) != is_negated
                passed.append(verdict)
        return np.array(passed, np.bool_)

    def first_skipped(self, values: Sequence[object]) -> str | None:
        """A value such as `1,200` or `3/4/2024`, which an ordering of numbers or dates left out.

        Only the first few values are looked at.
        """
        if self.sign not in _ORDERINGS:
            return None
        is_number = isinstance(self.operand, Decimal)
        if not (is_number or _ISO_DATE.match(str(self.operand))):
            return None
        read = _number_in if is_number else _ISO_DATE.match
        texts = (value for value in values[:_SAMPLED_VALUES] if isinstance(value, str))
        return next((text for text in texts if _DIGIT.search(text) and read(text) is None), None)

    def _test(self) -> Callable[[str], bool]:
        """For `!=`, it tells whether a value is equal."""
        operand, keeps_case = self.operand, self.is_quoted
        compare = _ORDERINGS.get(self.sign, operator.eq)
        if isinstance(operand, Decimal):
            return partial(_compares_as_number, compare, operand, float(operand))
        if self.sign not in _ORDERINGS:
            return lambda text: _comparable(text, keeps_case) == operand
        if _ISO_DATE.match(operand):
            date = _as_date(operand)
            return lambda text: bool(_ISO_DATE.match(text)) and compare(_as_date(text), date)
        return lambda text: (
            (value := _comparable(text, keeps_case)) not in _UNORDERED and compare(value, operand)
        )


def parse_condition(text: str) -> Condition:
    if not (found := _CONDITION.fullmatch(text)):
        raise _malformed(text, "has no comparison")
    key, sign, value = (found[1] or found[2] or found[3] or "").strip(), found[4], found[5].strip()
    if not key:
        raise _malformed(text, "names no field")
    if len(key) > _MAX_KEY_CHARS:
        raise _malformed(text, f"names a field of more than {_MAX_KEY_CHARS} characters")
    if not value:
        raise _malformed(text, 'has no value (an empty one is "")')
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        return Condition(key, sign, _comparable(value[1:-1], keeps_case=True), is_quoted=True)
    if value[0] in "=<>~":
        raise _malformed(text, f"has the unknown comparison {sign}{value[0]}")
    if value[0] == '"' and value.count('"') == 1:
        raise _malformed(text, "has a quote that is never closed")
    if _SECOND_CONDITION.search(value):
        raise _malformed(text, "holds several (repeat where for each, or quote the value)")
    number = _number_in(value)
    return Condition(key, sign, _comparable(value, keeps_case=False) if number is None else number)


def _number_in(text: str) -> Decimal | None:
    """The exact number that the whole text spells."""
    text = unicodedata.normalize("NFKC", text) if _WIDE_DIGIT.search(text) else text
    try:
        return Decimal(text) if _NUMBER.fullmatch(text.strip()) else None
    except InvalidOperation:  # an exponent of twenty digits
        return None


def _compares_as_number(compare: _Comparison, operand: Decimal, rounded: float, text: str) -> bool:
    """Floats are quicker, and two that differ are in the order of their exact numbers."""
    is_plain = text.isascii() and text.replace(".", "", 1).isdigit()
    if is_plain and (value := float(text)) != rounded:
        return compare(value, rounded)
    number = _number_in(text)
    return number is not None and compare(number, operand)


def _as_date(text: str) -> str:
    """A `T` or a space may come before the time."""
    return text.upper().replace("T", " ")


def _comparable(text: str, keeps_case: bool) -> str:
    """Stored text does not keep every line break and outer space, so none of them counts."""
    text = unicodedata.normalize("NFC" if keeps_case else "NFKC", text)
    return " ".join((text if keeps_case else text.casefold()).split())


def _malformed(text: str, fault: str) -> BadRequest:
    shown = text if len(text) <= _MAX_SHOWN_CHARS else text[:_MAX_SHOWN_CHARS] + "…"
    return BadRequest(
        "bad_parameter",
        f"The condition {shown!r} in where {fault}. Write a field, one of = != < <= > >=, and a "
        "value, as in level=error, status>=500 or user.id!=7. Put quotes round a value that "
        "starts with a sign such as <.",
    )
