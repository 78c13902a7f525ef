"""Counts the items of lists. A file does not store a number such as `4.2(a)`, only its rule."""

import re
from collections.abc import Mapping
from typing import NamedTuple

MAX_DEPTH = 9

_PLACEHOLDER = re.compile(r"%(10|[1-9])")
_MAX_TEMPLATE_CHARS = 100
_MAX_SPELLED = 3999
_ROMAN_DIGITS = list(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        "m cm d cd c xc l xl x ix v iv i".split(),
        strict=True,
    )
)


class Level(NamedTuple):
    template: str
    """Such as `%1.%2`, where `%1` is the count at the outermost level."""
    format: str = "1"
    """How the first item is written: `1`, `01`, `a`, `A`, `i`, `I`, or not at all."""
    start: int = 1


BULLET = Level("-")
Levels = Mapping[int, Level]
"""By depth, from 0."""


class ListCounter:
    def __init__(self) -> None:
        self._counts: dict[int, int] = {}

    def next_number(self, levels: Levels, depth: int, restart_at: int | None = None) -> str:
        def count_at(depth: int) -> int:
            return self._counts.get(depth, levels.get(depth, BULLET).start)

        def written(placeholder: re.Match[str]) -> str:
            depth = int(placeholder[1]) - 1
            return _written(count_at(depth), levels.get(depth, BULLET).format)

        depth = min(depth, MAX_DEPTH)
        count = count_at(depth) + (depth in self._counts) if restart_at is None else restart_at
        self._counts = {outer: count_at(outer) for outer in range(depth)} | {depth: count}
        template = levels.get(depth, BULLET).template[:_MAX_TEMPLATE_CHARS]
        return _PLACEHOLDER.sub(written, template).strip()


def _written(count: int, format: str) -> str:
    if format not in ("a", "A", "i", "I") or not 0 < count <= _MAX_SPELLED:
        return format and str(count).zfill(2 if format == "01" else 1)
    if format in "aA":
        repeats, letter = divmod(count - 1, 26)
        return chr(ord(format) + letter) * (repeats + 1)
    roman = ""
    for value, digits in _ROMAN_DIGITS:
        repeats, count = divmod(count, value)
        roman += digits * repeats
    return roman.upper() if format == "I" else roman
