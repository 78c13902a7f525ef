"""Measuring answers, and choosing the fullest that fits `max_chars`. No I/O.

A host may show a model only the text or only the data, so each form must fit by itself. Lengths are
counted as in JavaScript, in which most hosts are written.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple

import orjson

from ctxstream.tools.results import Answer, with_notes

OVER_BUDGET = "Over max_chars: this is the shortest form."
_NUMBER_WITH_EXPONENT = re.compile(r"(?<=[:,\[])-?[0-9.]+e([+-]?[0-9]{1,3})(?=[,\]}])")
_EXPONENTS_WRITTEN_OUT = range(-6, 21)


def text_chars(text: str) -> int:
    """In UTF-16 code units, so an emoji counts as two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def data_chars(data: object) -> int:
    """At least the length of `JSON.stringify(data)`, which is what hosts give a model."""
    compact = orjson.dumps(data).decode()
    return text_chars(compact) + sum(map(_growth, _NUMBER_WITH_EXPONENT.finditer(compact)))


def clipped(text: str, max_chars: int) -> str:
    if text_chars(text) <= max_chars:
        return text
    start = text.encode("utf-16-le", "surrogatepass")[: 2 * max(max_chars - 1, 0)]
    return start.decode("utf-16-le", "ignore") + "…"


def end_of(name: str, max_chars: int) -> str:
    """Clip the start and keep the end, which says the most about a path."""
    return clipped(name[::-1], max_chars)[::-1]


def _growth(number: re.Match[str]) -> int:
    """How much longer JavaScript writes a number: 1e16 with all its zeros, 1e21 as 1e+21."""
    if int(number[1]) not in _EXPONENTS_WRITTEN_OUT:
        return 1
    return max(len(f"{Decimal(number[0]):f}") - len(number[0]), 0)


class Candidates(NamedTuple):
    """One answer for each amount, such as a snippet's length. Answers grow with the amount."""

    amounts: range
    answer_of: Callable[[int], Answer]


def only(answer: Answer) -> Candidates:
    return Candidates(range(1), lambda _: answer)


def chars_needed(answer: Answer) -> int:
    return max(text_chars(answer.text), data_chars(answer.data))


def fits(answer: Answer, max_chars: int) -> bool:
    return chars_needed(answer) <= max_chars


def largest_amount(candidates: Candidates, is_small: Callable[[Answer], bool]) -> int | None:
    amounts, answer_of = candidates
    count = bisect_left(amounts, True, key=lambda amount: not is_small(answer_of(amount)))
    return amounts[count - 1] if count else None


def best_that_fits(max_chars: int, preferred: Sequence[Candidates], fallback_text: str) -> Answer:
    """The longest fit among the first candidates that have one, for text and data separately.

    If no text fits, `fallback_text` is used. If no data fits, the shortest is used, with a note
    that says so: programs rely on its fields, so they cannot be left out.
    """
    for_text = _first(preferred, lambda answer: text_chars(answer.text) <= max_chars)
    for_data = _first(preferred, lambda answer: data_chars(answer.data) <= max_chars)
    text = for_text.text if for_text else fallback_text
    if for_data:
        return Answer(text, for_data.data)
    shortest = (answer_of(amounts[0]).data for amounts, answer_of in preferred if amounts)
    return Answer(text, with_notes(min(shortest, key=data_chars), [OVER_BUDGET]))


def _first(preferred: Sequence[Candidates], is_small: Callable[[Answer], bool]) -> Answer | None:
    for candidates in preferred:
        if (amount := largest_amount(candidates, is_small)) is not None:
            return candidates.answer_of(amount)
    return None
