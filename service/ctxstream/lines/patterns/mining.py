"""How do shapes become patterns?

Each shape is read as a template, the templates lose their variables, and those that are left are
worded. Every step judges all templates at once, so the order of the entries does not matter.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from ctxstream.lines.patterns import columns, siblings
from ctxstream.lines.patterns.shapes import Shapes
from ctxstream.lines.patterns.templates import Template, merged
from ctxstream.lines.patterns.wording import wording
from ctxstream.lines.patterns.words import words_of

_ID_CHARS = 12
_STEPS = (
    columns.without_varying_fields,
    siblings.without_varying_words,
    columns.without_unique_words,
    columns.without_free_text,
)


class Pattern(NamedTuple):
    id: str
    """A hash of its constant words."""
    text: str
    shapes: list[int]


def mine(shapes: Shapes, counts: NDArray[np.int64]) -> list[Pattern]:
    """Divide the shapes among patterns, which come in the order of their ids.

    `counts` has the number of entries of each shape.
    """
    templates = merged(
        Template.of(words_of(shapes.row(number)[0].decode(errors="ignore")), number, count)
        for number, count in zip(range(len(shapes)), counts.tolist(), strict=True)
    )
    for step in _STEPS:
        templates = step(templates)
    members: dict[str, list[int]] = {}
    for template in templates:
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
