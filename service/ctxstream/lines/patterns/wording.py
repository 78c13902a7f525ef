"""How does a pattern read? Its shapes' common text, with `<*>` where they or their values differ."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, repeat

from ctxstream.lines.patterns.words import VALUE, split

WILDCARD = "<*>"
MAX_PATTERN_CHARS = 1000

Gap = list[str]
"""What stands between two of a pattern's words: single marks, words, and values or `VALUE`."""

_CLOCK = re.compile(r"\d:\d\d?:\d|\d\d:\d\d").search
_LEADING_TIME = re.compile(r"^(\W*)(?:[A-Z][a-z]{2},? |[\d./-]+ ){1,4}\0")
_RUN = re.compile(r"\0(?:[ ,;:./#~+-]*\0)+")
_CONTROLS = re.compile(r"\x1b\[[0-9;]*m|[\0-\x1f\x7f-\x9f]")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def wording(words: Sequence[str], rows: Iterable[tuple[bytes, list[bytes | None]]]) -> str:
    """`words` are among those of each shape, in order. `rows` are shapes with their values."""
    common: list[_Common] = []
    for shape, values in rows:
        gaps = _gaps(words, shape.decode(errors="ignore"), values)
        if common:
            for each, gap in zip(common, gaps, strict=True):
                each.add(gap)
        else:
            common = [_Common(gap) for gap in gaps]
    text = "".join(each.text() + word for each, word in zip(common, [*words, ""], strict=True))
    text = _RUN.sub(VALUE, _LEADING_TIME.sub("\\1\0", text))
    text = text.replace(VALUE, WILDCARD).replace("\1", "…").replace("\n", " … ")
    return text if len(text) <= MAX_PATTERN_CHARS else text[: MAX_PATTERN_CHARS - 1] + "…"


def _gaps(words: Sequence[str], shape: str, values: list[bytes | None]) -> list[Gap]:
    shown = chain(map(_shown, values), repeat(VALUE))
    parts, wanted = split(shape), iter(words)
    gaps: list[Gap] = [[]]
    next_word = next(wanted, None)
    for marks, word in zip(parts[::2], [*parts[1::2], ""], strict=True):
        gaps[-1] += [next(shown) if m == VALUE else m for m in marks] if VALUE in marks else marks
        if word == next_word:
            gaps.append([])
            next_word = next(wanted, None)
        elif word:
            gaps[-1].append(word)
    return gaps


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

    def add(self, gap: Gap) -> None:
        if gap != self._gap:
            self._head = min(self._head, _agreeing(gap, self._gap))
            self._tail = min(self._tail, _agreeing(gap[::-1], self._gap[::-1]))
            self._shortest = min(self._shortest, len(gap))
            self._longest = max(self._longest, len(gap))

    def text(self) -> str:
        if self._head == self._longest:
            return "".join(self._gap)
        tail_size = (
            self._tail if self._shortest == 1 else min(self._tail, self._shortest - self._head)
        )
        head, tail = self._gap[: self._head], self._gap[len(self._gap) - tail_size :]
        return "".join([*head, VALUE, *tail])


def _agreeing(ours: Gap, theirs: Gap) -> int:
    pairs = enumerate(zip(ours, theirs, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(ours), len(theirs)))
