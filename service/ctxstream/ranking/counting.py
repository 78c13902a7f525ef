"""Counts how often features occur in analysed passages in memory, without an index."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ctxstream.text.analysis import Terms
from ctxstream.text.query import Feature
from ctxstream.text.tokens import Finder

Counts = NDArray[np.int32]
"""A row for each passage, a column for each feature."""

_STEP_BYTES = 128 * 1024  # of text at a time, so that the arrays fit the processor's cache


def count_features(features: Sequence[Feature], passages: Sequence[Terms]) -> Counts:
    counts = np.zeros((len(passages), len(features)), np.int32)
    for field in ("content", "title"):
        texts = [getattr(terms, field) for terms in passages]
        wanted = {c: feature for c, feature in enumerate(features) if feature.field == field}
        if wanted and any(texts):
            _count(wanted, texts, counts)
    return counts


def _count(features: dict[int, Feature], texts: list[bytes], counts: Counts) -> None:
    """Fill one field's columns. Single terms share one pass; a phrase or prefix takes its own."""
    if terms := {f.terms[0]: column for column, f in features.items() if f.is_term}:
        _count_terms(terms, texts, counts)
    for column, feature in features.items():
        if not feature.is_term:
            needle = b" " + b" ".join(feature.terms) + (b"" if feature.is_prefix else b" ")
            counts[:, column] = [needle in text + b" " for text in texts]


def _count_terms(columns: dict[bytes, int], texts: list[bytes], counts: Counts) -> None:
    finder = Finder(list(columns))
    column_of = np.array(list(columns.values()))
    ends = np.cumsum(np.fromiter(map(len, texts), np.intp, len(texts)))
    cuts = np.unique(ends // _STEP_BYTES, return_index=True)[1].tolist()
    for first, stop in pairwise([*cuts, len(texts)]):
        places, which = finder.find(b"".join(texts[first:stop]))
        rows = ends.searchsorted(places + ends[first] - len(texts[first]))
        np.add.at(counts, (rows, column_of[which]), np.int32(1))
