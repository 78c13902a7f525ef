"""Templates: what mining works on. One is a sequence of words, and the shapes that have them.

Values and punctuation are no part of it, so that lists, optional values and padding make no
difference. A word that proves to be a variable is taken out, and templates that then have the same
words are one.
"""

import sys
from collections.abc import Iterable
from dataclasses import dataclass

from ctxstream.lines.patterns.words import Word

Words = tuple[str, ...]


@dataclass(slots=True)
class Template:
    """The `bytes` have a number for each word. The last word is empty."""

    words: Words
    needs: bytes
    roles: bytes
    values_before: bytes
    shapes: list[int]
    count: int

    @classmethod
    def of(cls, words: list[Word], shape: int, count: int) -> "Template":
        texts, needs, roles, values = zip(*words, strict=True)
        return cls(
            tuple(map(sys.intern, texts)), bytes(needs), bytes(roles), bytes(values), [shape], count
        )

    def take_out(self, at: int) -> None:
        values = self.values_before
        joined = min(values[at] + 1 + values[at + 1], 255)
        self.words = self.words[:at] + self.words[at + 1 :]
        self.needs = self.needs[:at] + self.needs[at + 1 :]
        self.roles = self.roles[:at] + self.roles[at + 1 :]
        self.values_before = values[:at] + bytes([joined]) + values[at + 2 :]

    def absorb(self, twin: "Template") -> None:
        self.needs = _greater(self.needs, twin.needs)
        self.roles = _greater(self.roles, twin.roles)
        self.values_before = _greater(self.values_before, twin.values_before)
        self.shapes += twin.shapes
        self.count += twin.count


def _greater(ours: bytes, theirs: bytes) -> bytes:
    return ours if ours == theirs else bytes(map(max, ours, theirs))


def merged(templates: Iterable[Template]) -> list[Template]:
    by_words: dict[Words, Template] = {}
    for template in templates:
        if (twin := by_words.setdefault(template.words, template)) is not template:
            twin.absorb(template)
    return list(by_words.values())
