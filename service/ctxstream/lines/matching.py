"""Applies a query to each entry by itself."""

import numpy as np

from ctxstream.lines.entries import Entries, Mask
from ctxstream.ranking.bm25 import Floats, Statistics
from ctxstream.ranking.matching import meeting
from ctxstream.text.analysis import terms_of_encoded
from ctxstream.text.query import Group, Query
from ctxstream.text.scanning import Segment, count_in

_ENTRIES_A_SLICE = 1024
"""Uploads share the scanner, and wait for a slice at most."""
_SCORE_STEP = 2.0**-20
"""Multiples of it add up exactly, so entries with the same words tie whatever the order."""


class EntryQuery:
    """An entry scores the worth of each of the query's features that it has, once.

    Lines are too short for their length or a repeated word to mean much, and ties stay in the
    file's order.
    """

    def __init__(self, query: Query, statistics: Statistics) -> None:
        self.features = [feature for feature in query.features if feature.field == "content"]
        worth = statistics.worth(query)
        steps = np.ceil(np.array([worth.get(each, 0) for each in self.features]) / _SCORE_STEP)
        self._worths = steps * _SCORE_STEP
        self._requirement = query.requirement
        self._columns = {feature: column for column, feature in enumerate(self.features)}

    def presence(self, entries: Entries) -> Mask:
        """A row for each entry, which says whether it has each of `features`."""
        texts = entries.texts()
        if entries.syntax == "layers":
            titles = (entries.passages[owner].passage.title for owner in entries.owners.tolist())
            texts = [b"%s\n%s" % (a.encode(), b) for a, b in zip(titles, texts, strict=True)]
        segments = [
            Segment(terms_of_encoded(texts[start : start + _ENTRIES_A_SLICE]))
            for start in range(0, len(texts), _ENTRIES_A_SLICE)
        ]
        found = np.zeros((len(self.features), len(texts)), bool)
        for row, feature in zip(found, self.features, strict=True):
            pairs = count_in(segments, feature.terms, feature.is_prefix)
            row[np.frombuffer(pairs, np.uint32)[::2]] = True
        return found.T

    def admits(self, presence: Mask) -> Mask:
        def having_any(group: Group) -> Mask:
            columns = [self._columns[feature] for feature in group if feature.field == "content"]
            return np.asarray(presence[:, columns].any(axis=1))

        return meeting(self._requirement, having_any)

    def scores(self, presence: Mask) -> Floats:
        # A matrix product would first copy all of `presence` as floats.
        scores = np.zeros(len(presence))
        for column in np.flatnonzero(presence.any(axis=0)):
            scores += presence[:, column] * self._worths[column]
        return scores

    def score_of(self, columns: list[int]) -> float:
        """Of an entry that has these of `features`."""
        return float(sum(self._worths[column] for column in columns))
