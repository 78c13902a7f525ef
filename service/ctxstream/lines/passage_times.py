"""For a search by passage: which passages have a matching entry, and the earliest one's time."""

from collections.abc import Iterable

from ctxstream.lines.sieve import Matches
from ctxstream.model.passage import PassageId


class PassageTimes:
    def __init__(self) -> None:
        self._times_us: dict[PassageId, int] = {}

    def add(self, matches: Matches) -> None:
        entries, known = matches.entries, self._times_us
        columns = entries.owners, entries.last_owners, matches.times_us
        for first, last, time_us in zip(*(column.tolist() for column in columns), strict=True):
            for stored in entries.passages[first : last + 1]:
                if known.setdefault(stored.id, time_us) > time_us:
                    known[stored.id] = time_us

    def in_order(self, ids: Iterable[PassageId]) -> list[PassageId]:
        """Those of these passages that have a match, by time. Ties keep their order."""
        return sorted(filter(self._times_us.__contains__, ids), key=self._times_us.__getitem__)
