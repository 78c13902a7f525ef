"""How does a pattern read? Its shapes' common text, with `<*>` where its entries differ."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat

from ctxstream.lines.patterns.tokens import CUT, VALUE, split

WILDCARD = "<*>"
MAX_PATTERN_CHARS = 1000

Gap = list[str]
"""What stands between two of a pattern's words: single marks, words, and values or `VALUE`."""

_CLOCK = re.compile(r"\d:\d\d?:\d|^\d\d:\d\d$").search
_LEADING_DATE = re.compile(r"^(\W*)(?:[A-Z][a-z]{2},? |[\d./-]+ ){1,4}(?=\0)")
_RUN = re.compile(r"\0(?:[ ,;:./#~+-]*\0)+")
_CONTROLS = re.compile(r"\x1b\[[0-9;]*m|[\0-\x1f\x7f-\x9f]")
_BRACKET = re.compile(r"[][(){}]")
_OPENERS = {")": "(", "]": "[", "}": "{"}


def wording(words: Sequence[str], rows: Iterable[tuple[bytes, list[bytes | None]]]) -> str:
    """`words` are among those of each shape, in order. `rows` are shapes with their values."""
    shapes = ((shape.decode(errors="ignore"), values) for shape, values in rows)
    shape, values = next(shapes)
    common: list[_Common] = []
    for other in shapes:
        common = common or [_Common(gap) for gap in _gaps(words, shape, values)]
        for each, gap in zip(common, _gaps(words, *other), strict=True):
            each.add(gap)
    if common:
        pairs = zip(common, [*words, ""], strict=True)
        text = _balanced("".join(each.text() + word for each, word in pairs))
    else:
        shown = _shown_values(values)
        text = re.sub(VALUE, lambda _: next(shown), shape)
    text = _RUN.sub(VALUE, _LEADING_DATE.sub(r"\1", text))
    text = text.replace(VALUE, WILDCARD).replace(CUT, "…").replace("\n", " … ")
    return text if len(text) <= MAX_PATTERN_CHARS else text[: MAX_PATTERN_CHARS - 1] + "…"


def _balanced(text: str) -> str:
    """Without the brackets whose other halves went into the variable beside them."""
    opened: list[int] = []
    unmatched: list[int] = []
    for bracket in _BRACKET.finditer(text):
        if bracket[0] not in _OPENERS:
            opened.append(bracket.start())
        elif opened and text[opened[-1]] == _OPENERS[bracket[0]]:
            opened.pop()
        else:
            unmatched.append(bracket.start())
    for at in sorted(opened + unmatched, reverse=True):
        before, after = text[:at].rstrip(" -"), text[at + 1 :]
        if text[at] in _OPENERS and before.endswith(VALUE):
            text = before + after
        elif text[at] not in _OPENERS and after.startswith(VALUE):
            text = text[:at] + after
    return text[:-1] if text.endswith(VALUE + '"') and text.count('"') % 2 else text


def _gaps(words: Sequence[str], shape: str, values: list[bytes | None]) -> list[Gap]:
    shown = _shown_values(values)
    parts, wanted = split(shape), iter(words)
    gap: Gap = []
    gaps, next_word = [gap], next(wanted, None)
    for marks, word in zip(parts[::2], [*parts[1::2], ""], strict=True):
        gap += (
            [next(shown) if mark == VALUE else mark for mark in marks] if VALUE in marks else marks
        )
        if word == next_word:
            gaps.append(gap := [])
            next_word = next(wanted, None)
        elif word:
            gap.append(word)
    return gaps


def _shown_values(values: list[bytes | None]) -> Iterator[str]:
    return chain(map(_shown, values), repeat(VALUE))


def _shown(value: bytes | None) -> str:
    if value is None:
        return VALUE
    text = _CONTROLS.sub(" ", value.decode(errors="replace"))
    return VALUE if _CLOCK(text) else text


class _Common:
    """What all the shapes have at the start and at the end of one gap."""

    def __init__(self, gap: Gap) -> None:
        self._gap = gap
        self._head = self._tail = self._shortest = self._longest = len(gap)
        self._starts_with_space, self._ends_with_space = gap[:1] == [" "], gap[-1:] == [" "]

    def add(self, gap: Gap) -> None:
        if gap != self._gap:
            self._head = _agreeing(gap, self._gap[: self._head])
            self._tail = _agreeing(gap[::-1], self._gap[::-1][: self._tail])
            self._shortest = min(self._shortest, len(gap))
            self._longest = max(self._longest, len(gap))
            self._starts_with_space |= gap[:1] == [" "]
            self._ends_with_space |= gap[-1:] == [" "]

    def text(self) -> str:
        if self._head == self._longest:
            return "".join(self._gap)
        tail_size = min(self._tail, self._shortest - self._head)
        head = "".join(self._gap[: self._head]) or " " * self._starts_with_space
        tail = "".join(self._gap[len(self._gap) - tail_size :]) or " " * self._ends_with_space
        return head + VALUE + tail


def _agreeing(ours: Gap, theirs: Gap) -> int:
    pairs = enumerate(zip(ours, theirs, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(ours), len(theirs)))
