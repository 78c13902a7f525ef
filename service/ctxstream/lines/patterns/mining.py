"""Patterns from shapes: words.py reads them, templates.py joins them, wording.py writes the text."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from ctxstream.lines.patterns.shapes import Shapes
from ctxstream.lines.patterns.templates import Template, generalised
from ctxstream.lines.patterns.wording import wording
from ctxstream.lines.patterns.words import words_of

_ID_CHARS = 12


class Pattern(NamedTuple):
    id: str
    """A hash of its constant words."""
    text: str
    shapes: list[int]


def mine(shapes: Shapes, counts: NDArray[np.int64]) -> list[Pattern]:
    """Divide the shapes among patterns, which come in the order of their ids.

    `counts` has the number of entries of each shape.
    """
    templates = (
        Template.of(words_of(shapes.row(number)[0].decode(errors="ignore")), number, count)
        for number, count in zip(range(len(shapes)), counts.tolist(), strict=True)
    )
    members: dict[str, list[int]] = {}
    for template in generalised(templates):
        members.setdefault(" ".join(template.words), []).extend(template.shapes)
    patterns: dict[str, Pattern] = {}
    for words in sorted(members):
        numbers = sorted(members[words])
        digest = xxh3_64_hexdigest(words.encode())
        while digest[:_ID_CHARS] in patterns:
            digest = xxh3_64_hexdigest(digest.encode())
        text = wording(words.split(), map(shapes.row, numbers))
        patterns[digest[:_ID_CHARS]] = Pattern(digest[:_ID_CHARS], text, numbers)
    return sorted(patterns.values())
