"""How often features occur in passages that are at hand, with no index."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctxstream.text.analysis import Terms
from ctxstream.text.query import Feature

Counts = NDArray[np.int32]
"""A row for each passage, a column for each feature."""

_NEXT_PASSAGE = b"\0"


def count_features(features: Sequence[Feature], passages: Sequence[Terms]) -> Counts:
    counts = np.zeros((len(passages), len(features)), np.int32)
    for field in ("content", "title"):
        texts = [getattr(terms, field) for terms in passages]
        columns = {}
        for column, feature in enumerate(features if any(texts) else ()):
            if feature.field != field:
                continue
            if feature.is_term:
                columns[feature.terms[0]] = column
            else:
                needle = b" " + b" ".join(feature.terms) + (b"" if feature.is_prefix else b" ")
                counts[:, column] = [needle in text + b" " for text in texts]
        if columns:
            _count_terms(columns, texts, counts)
    return counts


def _count_terms(columns: dict[bytes, int], texts: list[bytes], counts: Counts) -> None:
    """One pass over the terms, however many are wanted."""
    columns[_NEXT_PASSAGE] = -1
    found: list[bytes] = []
    for text in texts:
        found += filter(columns.__contains__, text.split())
        found.append(_NEXT_PASSAGE)
    column_of = np.fromiter(map(columns.__getitem__, found), np.intp, len(found))
    is_term = column_of >= 0
    row_of = np.cumsum(~is_term)
    np.add.at(counts, (row_of[is_term], column_of[is_term]), 1)
