"""How large an answer may be. Some hosts show a model its text, some its data, and some both."""

from bisect import bisect_left
from collections.abc import Callable

import orjson

from ctxstream.tools.results import Answer

MIN_DATA_CHARS = 2000
"""Names and ids alone would use up a smaller budget, and leave the text form empty."""


def fits(answer: Answer, max_chars: int) -> bool:
    return len(answer.text) <= max_chars and data_chars(answer.data) <= data_budget(max_chars)


def data_budget(max_chars: int) -> int:
    return max(max_chars, MIN_DATA_CHARS)


def data_chars(data: object) -> int:
    return len(orjson.dumps(data).decode())


def most_that_fit(limit: int, answer_of: Callable[[int], Answer], max_chars: int) -> int:
    """The largest amount up to `limit` whose answer fits, or 0."""
    amounts = range(1, limit + 1)
    return bisect_left(amounts, True, key=lambda amount: not fits(answer_of(amount), max_chars))
