"""Ranges of a text as arrays, and the searches that the readers of fields make in bulk."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.lines.entries import Entries, Indexes, Mask

Bytes = NDArray[np.uint8]


class Spans(NamedTuple):
    """Ranges that are in order and do not overlap."""

    starts: Indexes
    ends: Indexes
    entries: Indexes
    """The index of the entry that each is in."""

    @classmethod
    def of(cls, entries: Entries) -> "Spans":
        return cls(entries.starts, entries.ends, np.arange(len(entries)))

    @classmethod
    def of_first_lines(cls, entries: Entries) -> "Spans":
        line_feeds = np.flatnonzero(as_array(entries.marked) == ord("\n"))
        ends = np.minimum(line_feeds[np.searchsorted(line_feeds, entries.starts)], entries.ends)
        return cls(entries.starts, ends, np.arange(len(entries)))

    @classmethod
    def merged(cls, several: "list[Spans]") -> "Spans":
        if len(several) == 1:
            return several[0]
        joined = cls(*map(np.concatenate, zip(*several, strict=True)))
        return joined.only(np.argsort(joined.starts, kind="stable"))

    @property
    def size(self) -> int:
        return len(self.starts)

    def only(self, which: NDArray[Any]) -> "Spans":
        return Spans(self.starts[which], self.ends[which], self.entries[which])

    def around(self, places: Indexes, size_bytes: int) -> tuple[Indexes, Indexes]:
        """The places at which a span has that many bytes left, and the index of that span."""
        spans = np.searchsorted(self.starts, places, "right") - 1
        is_inside = (spans >= 0) & (places + size_bytes <= self.ends[spans])
        return places[is_inside], spans[is_inside]

    def texts(self, text: bytes) -> list[str]:
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [text[start:end].decode() for start, end in spans]


def as_array(text: bytes) -> Bytes:
    return np.frombuffer(text, np.uint8)


def occurrences(text: bytes, needle: bytes) -> Indexes:
    """Every place at which `needle` starts. It is not empty."""
    if needle not in text:
        return np.empty(0, np.intp)
    array, room = as_array(text), len(text) - len(needle) + 1
    places = np.flatnonzero((array[:room] == needle[0]) & (array[-room:] == needle[-1]))
    for offset in range(1, len(needle) - 1):
        places = places[array[places + offset] == needle[offset]]
    return places


def firsts(ascending: Indexes) -> Mask:
    """True for the first of each run of equal numbers."""
    return np.diff(ascending, prepend=-1).astype(np.bool_)


def are_data(marked: Bytes, places: Indexes, name: bytes, marks: tuple[bytes, ...]) -> Mask:
    """Whether each of `marks` in `name` is data, and not syntax, where the name is found."""
    is_data = np.ones(len(places), np.bool_)
    for offset in range(len(name)):
        if name.startswith(marks, offset):
            is_data &= marked[places + offset] != name[offset]
    return is_data


def by_entry(count: int, entries: Indexes, values: list[Any]) -> list[object]:
    """A list of `count` values, with None for the entries that are not among the ascending ones."""
    if len(values) == count:
        return values
    spread: list[object] = [None] * count
    for entry, value in zip(entries.tolist(), values, strict=True):
        spread[entry] = value
    return spread
