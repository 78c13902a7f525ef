"""Applies a search's query and conditions to entries, and remembers what they lacked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.lines.entries import PLAIN, Entries, Indexes, Mask
from ctxstream.lines.fields.conditions import Condition
from ctxstream.lines.fields.values import some_keys, values_of
from ctxstream.lines.matching import EntryQuery
from ctxstream.lines.times.date_order import Settled
from ctxstream.lines.times.reading import NO_TIME
from ctxstream.lines.timing import Given, times_of
from ctxstream.model.passage import StoredPassage
from ctxstream.ranking.bm25 import Floats

Int64s = NDArray[np.int64]

_MAX_KEYS_SHOWN = 20


class Matches(NamedTuple):
    """The entries of one batch that have passed, each with a value in every array."""

    entries: Entries
    given: Given
    versions: Int64s
    arrived_us: Int64s
    times_us: Int64s
    presence: Mask
    """See `EntryQuery.presence`."""
    scores: Floats

    def id_columns(self) -> list[Int64s]:
        """The entries' passages' versions, places and parts, and their offsets in those."""
        entries = self.entries
        owners, rows = np.unique(entries.owners, return_inverse=True)
        ids = np.array([entries.passages[owner].id for owner in owners.tolist()], np.int64)
        return [*ids.reshape(-1, 3)[rows].T, entries.offsets]

    def only(self, which: Mask | Indexes) -> "Matches":
        return Matches(
            self.entries.only(which),
            self.given,
            self.versions[which],
            self.arrived_us[which],
            self.times_us[which],
            self.presence[which],
            self.scores[which],
        )


class DateOrderNeeded(Exception):
    """These passages have dates such as 03/04/2024. Settle their versions, and sift again."""

    def __init__(self, passages: list[StoredPassage]) -> None:
        self.passages = passages


@dataclass(slots=True)
class Sieve:
    query: EntryQuery | None = None
    conditions: Sequence[Condition] = ()
    since_us: int | None = None
    until_us: int | None = None
    reads_times: bool = True

    date_orders: dict[int, Settled] = field(default_factory=dict)
    """By version, for those in which a match had a date that could be read in several orders."""
    keys_met: set[str] = field(default_factory=set)
    """Those of the conditions' keys that an entry had."""
    other_keys: dict[str, None] = field(default_factory=dict)
    skipped_values: dict[str, str] = field(default_factory=dict)
    """By key, a value such as `1,200` that an ordering could not compare."""
    unmarked_versions: set[int] = field(default_factory=set)
    """Those that an earlier release stored, without `literals`. The caller adds them."""
    guessed_versions: set[int] = field(default_factory=set)
    """Those of them with an entry in which a condition's key seems to stand twice."""
    one_line_versions: set[int] = field(default_factory=set)
    """Those whose first line seems to be many, each ended by a carriage return alone."""
    has_times: dict[int, bool] = field(default_factory=dict)
    """For each version with entries that passed all but `since` and `until`."""

    def sift(self, entries: Entries, given: Given) -> Matches:
        if entries.syntax in PLAIN and b"\r" in entries.text:
            self.one_line_versions.update(
                stored.id.version
                for stored in entries.passages
                if stored.passage.end_line == 1 and "\r" in stored.passage.content.strip()
            )
        entries = self._meeting_conditions(entries, given)
        presence, scores = np.zeros((len(entries), 0), bool), np.zeros(len(entries))
        passages = entries.passages
        if self.query:
            presence = self.query.presence(entries)
            is_match = self.query.admits(presence)
            entries, presence = entries.only(is_match), presence[is_match]
            weights = np.array([stored.passage.weight for stored in passages])
            scores = self.query.scores(presence) * weights[entries.owners]
        versions = np.array([stored.id.version for stored in passages])[entries.owners]
        arrived_us = np.array([stored.arrived_us for stored in passages])[entries.owners]
        times_us = np.full(len(entries), NO_TIME)
        if self.reads_times:
            times_us = self._times(entries, given, versions, arrived_us)
        matches = Matches(entries, given, versions, arrived_us, times_us, presence, scores)
        if self.since_us is None and self.until_us is None:
            return matches
        is_within = times_us < (NO_TIME if self.until_us is None else self.until_us)
        if self.since_us is not None:
            is_within &= times_us >= self.since_us
        return matches.only(is_within)

    def _meeting_conditions(self, entries: Entries, given: Given) -> Entries:
        left = entries
        for condition in self.conditions:
            key = condition.key
            values = values_of(left, key, given)
            if self.unmarked_versions and entries.syntax in ("records", "rows"):
                self.guessed_versions |= self.unmarked_versions & _versions_repeating(left, key)
            if key not in self.keys_met:
                of_all = values if left is entries else values_of(entries, key, given)
                if any(value is not None for value in of_all):
                    self.keys_met.add(key)
                elif len(self.other_keys) < _MAX_KEYS_SHOWN:
                    self.other_keys |= dict.fromkeys(some_keys(entries, given)[:_MAX_KEYS_SHOWN])
            if key not in self.skipped_values and (skipped := condition.first_skipped(values)):
                self.skipped_values[key] = skipped
            left = left.only(condition.admits(values))
        return left

    def _times(
        self, entries: Entries, given: Given, versions: Int64s, arrived_us: Int64s
    ) -> Int64s:
        times_us, is_ambiguous = times_of(entries, given, arrived_us)
        in_doubt = _distinct(versions[is_ambiguous])
        if not self.date_orders.keys() >= set(in_doubt):
            passages = map(entries.passages.__getitem__, entries.owners[is_ambiguous].tolist())
            one_each = {stored.id.version: stored for stored in passages}
            raise DateOrderNeeded([one_each[v] for v in one_each.keys() - self.date_orders.keys()])
        for version in in_doubt:
            rows = np.flatnonzero(is_ambiguous & (versions == version))
            order = self.date_orders[version].order
            times_us[rows] = times_of(entries.only(rows), given, arrived_us[rows], order).us
        for version in _distinct(versions):
            self.has_times.setdefault(version, False)
        self.has_times |= dict.fromkeys(_distinct(versions[times_us != NO_TIME]), True)
        return times_us


def _versions_repeating(entries: Entries, key: str) -> set[int]:
    label = b" %s: " % key.encode()
    texts = zip(entries.owners.tolist(), entries.texts(), strict=True)
    return {entries.passages[n].id.version for n, text in texts if (b" " + text).count(label) > 1}


def _distinct(versions: Int64s) -> list[int]:
    """A version's entries are side by side."""
    return list(versions[np.diff(versions, prepend=-1) != 0].tolist())
