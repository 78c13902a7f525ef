"""Counts how often features occur in analysed passages in memory, without the store's index."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctxstream.text.analysis import Terms
from ctxstream.text.query import Feature
from ctxstream.text.scanning import Segment, count_in

Counts = NDArray[np.int32]
"""A row for each passage, a column for each feature."""

MAX_COUNT = 0xFFFF


class Searchable:
    """Some passages' terms, in a form that is quick to search."""

    def __init__(self, passages: Sequence[Terms]) -> None:
        self.content = Segment([terms.content for terms in passages])
        self.title = Segment([terms.title for terms in passages])
        self.size_bytes = self.content.size_bytes + self.title.size_bytes


def occurrences(feature: Feature, parts: Sequence[Searchable]) -> NDArray[np.uint32]:
    """Two rows: which of these parts' passages have the feature, and how often.

    The passages are numbered through all the parts.
    """
    segments = [part.title if feature.field == "title" else part.content for part in parts]
    pairs = count_in(segments, feature.terms, feature.is_prefix)
    return np.frombuffer(pairs, np.uint32).reshape(-1, 2).T


def as_counts(feature: Feature, occurring: NDArray[np.integer]) -> NDArray[np.uint16]:
    """What a score takes for numbers of occurrences. See `Feature.is_term`."""
    return np.asarray(np.minimum(occurring, MAX_COUNT if feature.is_term else 1), np.uint16)


def count_features(features: Sequence[Feature], parts: Sequence[Searchable]) -> Counts:
    counts = np.zeros((len(features), sum(len(part.content) for part in parts)), np.int32)
    for row, feature in zip(counts, features, strict=True):
        which, times = occurrences(feature, parts)
        row[which] = as_counts(feature, times)
    return counts.T
