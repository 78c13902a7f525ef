"""A condition of `where`, such as `status>=500`: how it is written, and which values pass it."""

import operator
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np

from ctxstream.errors import BadRequest
from ctxstream.lines.entries import Mask
from ctxstream.lines.fields.objects import as_text, elements

_MAX_KEY_CHARS = 256
_MAX_SHOWN_CHARS = 80
_MAX_INT_DIGITS = 18
_CONDITION = re.compile(
    r"""\s*+(?:"([^"]*+)"\s*+|'([^']*+)'\s*+|((?:[^=<>!]|!(?!=))*))(!=|<=|>=|=|<|>)(.*)""",
    re.DOTALL,
)
_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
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
    operand: str | int | Decimal
    """A number, or text as `_comparable` gives it."""
    is_quoted: bool = False

    def admits(self, values: Sequence[object]) -> Mask:
        """None is an absent field, which passes no condition."""
        verdicts: dict[object, bool] = {None: False}

        def passes(value: object) -> bool:
            if type(value) is str:  # other types cannot be remembered: as keys, True is 1
                verdicts[value] = verdict = self._matches(value) != is_negated
                return verdict
            return any(self._matches(as_text(each)) for each in elements(value)) != is_negated

        is_negated = self.sign == "!="
        passed = [
            verdicts[value]
            if (value is None or type(value) is str) and value in verdicts
            else passes(value)
            for value in values
        ]
        return np.array(passed, np.bool_)

    def _matches(self, text: str) -> bool:
        """For `!=`, whether it is equal."""
        value: str | int | Decimal | None
        if isinstance(self.operand, str):
            value = _comparable(text, self.is_quoted)
            if value in _UNORDERED and self.sign in _ORDERINGS:
                return False
        elif (value := number_in(text)) is None:
            return False
        return _ORDERINGS.get(self.sign, operator.eq)(value, self.operand)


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
    number = number_in(value)
    return Condition(key, sign, _comparable(value, keeps_case=False) if number is None else number)


def number_in(text: str) -> int | Decimal | None:
    """The exact number that the whole text spells."""
    if text.isdigit() and text.isascii() and len(text) <= _MAX_INT_DIGITS:
        return int(text)
    try:
        return Decimal(text) if _NUMBER.fullmatch(text.strip()) else None
    except InvalidOperation:  # an exponent of twenty digits
        return None


def _comparable(text: str, keeps_case: bool) -> str:
    """Stored text does not keep every line break and outer space, so none of them counts."""
    text = " ".join(text.split())
    return unicodedata.normalize("NFC", text if keeps_case else text.casefold())


def _malformed(text: str, fault: str) -> BadRequest:
    shown = text if len(text) <= _MAX_SHOWN_CHARS else text[:_MAX_SHOWN_CHARS] + "…"
    return BadRequest(
        "bad_parameter",
        f"The condition {shown!r} in where {fault}. Write a field, one of = != < <= > >=, and a "
        "value, as in level=error, status>=500 or user.id!=7. Put quotes round a value that "
        "starts with a sign such as <.",
    )
