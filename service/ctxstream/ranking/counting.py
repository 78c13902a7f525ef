"""How often features occur in passages that are at hand, with no index."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctxstream.text.analysis import Terms
from ctxstream.text.query import Feature
from ctxstream.text.tokens import SLOTS, Indexes, Tokens

Counts = NDArray[np.int32]
"""A row for each passage, a column for each feature."""

_TEXTS_A_STEP = 128


def count_features(features: Sequence[Feature], passages: Sequence[Terms]) -> Counts:
    counts = np.zeros((len(passages), len(features)), np.int32)
    for field in ("content", "title"):
        texts = [getattr(terms, field) for terms in passages]
        wanted = {c: feature for c, feature in enumerate(features) if feature.field == field}
        if wanted and any(texts):
            _count(wanted, texts, counts)
    return counts


def _count(features: dict[int, Feature], texts: list[bytes], counts: Counts) -> None:
    """One pass over the terms, however many are wanted."""
    terms = {f.terms[0]: column for column, f in features.items() if f.is_term}
    for start in range(0, len(texts) if terms else 0, _TEXTS_A_STEP):
        rows, found = _find(terms, texts[start : start + _TEXTS_A_STEP])
        np.add.at(counts[start:], (rows, found), 1)
    for column, feature in features.items():
        if not feature.is_term:
            needle = b" " + b" ".join(feature.terms) + (b"" if feature.is_prefix else b" ")
            counts[:, column] = [needle in text + b" " for text in texts]


def _find(columns: dict[bytes, int], texts: list[bytes]) -> tuple[Indexes, Indexes]:
    """For each occurrence of a term, the number of its text and the term's column."""
    is_wanted = np.zeros(SLOTS, bool)
    is_wanted[Tokens.between_spaces(b" ".join(columns)).slots] = True
    tokens = Tokens.between_spaces(b"".join(texts))
    likely = np.flatnonzero(is_wanted.take(tokens.slots))
    found = np.array([columns.get(term, -1) for term in tokens.pick(likely)], np.intp)
    rows = np.cumsum(list(map(len, texts))).searchsorted(tokens.starts[likely])
    return rows[found >= 0], found[found >= 0]
