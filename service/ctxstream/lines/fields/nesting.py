"""Where the objects, arrays and members of records begin and end, for a whole batch at once.

It goes by the brackets, commas and colons of the marked text. A document from an earlier release
has no stand-ins, so a bracket with no partner is taken as data, and so is a comma in an object that
no key follows.
"""

from functools import cached_property

import numpy as np

from ctxstream.lines.entries import Entries, Indexes, Mask
from ctxstream.lines.fields.spans import Spans, are_data, as_array, firsts, occurrences

_COMMA, _COLON, _SPACE, _TAB, _LINE_FEED = b",: \t\n"
_IS_MARK = bytes(byte in b",:{}[]\n" for byte in range(256))
_DEPTH_STEPS = np.array([(byte in b"{[") - (byte in b"}]") for byte in range(256)], np.int8)
_BRACKET_BIT = 0x20
"""The one bit in which a brace differs from a square bracket."""


class Nesting:
    def __init__(self, entries: Entries) -> None:
        self._text = entries.text
        self._marked = marked = as_array(entries.marked)
        places = np.flatnonzero(np.frombuffer(entries.marked.translate(_IS_MARK), np.bool_))
        marks, following = marked.take(places), marked.take(places + 1, mode="clip")
        is_bracket = marks > _COLON
        kept = np.flatnonzero(is_bracket | (marks == _LINE_FEED) | (following <= _SPACE))
        self._places, self._marks = places.take(kept), marks.take(kept)
        self._brackets = places.take(np.flatnonzero(is_bracket))
        self._count_depths()
        is_unbalanced = self._depth(entries.starts) != self._depth(entries.ends)
        if is_unbalanced.any():
            self._drop_lone_brackets(Spans.of(entries).only(is_unbalanced))

    def members(self, objects: Spans, name: bytes) -> Spans:
        """The value of each object's first member with this name. `objects` are without braces."""
        places, owners = objects.around(occurrences(self._text, name), len(name) + 1)
        marked, starts = self._marked, objects.starts[owners]
        before, colons = self._before_spaces(places), self._after_spaces(places + len(name))
        is_key = (
            ((before <= starts) | ((before < places) & (marked[before - 1] == _COMMA)))
            & (marked[colons] == _COLON)
            & (marked.take(colons + 1, mode="clip") <= _SPACE)
            & (self._depth(places) == self._depth(starts))
            & are_data(marked, places, name, (b", ", b": "))
        )
        found = np.flatnonzero(is_key)
        found = found[firsts(owners[found])]
        starts, objects = colons[found] + 1, objects.only(owners[found])
        ends = np.minimum(self._next(self._commas_before_keys, starts), objects.ends)
        return self._stripped(Spans(starts, ends, objects.entries))

    def are_within(self, values: Spans, opener: bytes) -> Mask:
        """Which values start with this bracket and end with its partner."""
        is_within = (self._marked[values.starts] == opener[0]) & (values.ends > values.starts)
        if is_within.any():
            is_within &= self._next(self._closers, values.starts + 1) == values.ends - 1
        return is_within

    def elements(self, arrays: Spans) -> Spans:
        """`arrays` are without their brackets."""
        arrays = arrays.only(arrays.ends > arrays.starts)
        levels = self._depth(arrays.starts) * len(self._marked)
        first = np.searchsorted(self._commas, levels + arrays.starts)
        counts = np.searchsorted(self._commas, levels + arrays.ends) - first + 1
        owners = np.repeat(np.arange(arrays.size), counts)
        numbers = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
        commas = self._commas[first[owners] + numbers] - levels[owners]
        ends = np.minimum(commas, arrays.ends[owners])
        starts = np.where(numbers == 0, arrays.starts[owners], np.roll(ends, 1) + 1)
        return self._stripped(Spans(starts, ends, arrays.entries[owners]))

    def _count_depths(self) -> None:
        steps = _DEPTH_STEPS[self._marked[self._brackets]]
        self._depths = np.concatenate(([0], np.cumsum(steps, dtype=np.intp)))

    def _drop_lone_brackets(self, records: Spans) -> None:
        brackets = self._marked[self._brackets].tolist()
        is_kept = np.ones(len(brackets), np.bool_)
        bounds = (np.searchsorted(self._brackets, each).tolist() for each in records[:2])
        for first, last in zip(*bounds, strict=True):
            unclosed: dict[int, list[int]] = {0: [], _BRACKET_BIT: []}
            for index in range(first, last):
                alike = unclosed[brackets[index] & _BRACKET_BIT]
                if brackets[index] in b"{[":
                    alike.append(index)
                elif alike:
                    alike.pop()
                else:
                    is_kept[index] = False
            is_kept[unclosed[0] + unclosed[_BRACKET_BIT]] = False
        self._brackets = self._brackets[is_kept]
        self._count_depths()

    def _depth(self, places: Indexes) -> Indexes:
        """How many brackets are open before each place, counted from the start of the text."""
        return self._depths.take(np.searchsorted(self._brackets, places))

    def _by_depth(self, places: Indexes) -> Indexes:
        """Sorted numbers that each hold a depth and a place, and then one above them all."""
        numbers = np.sort(self._depth(places) * len(self._marked) + places)
        return np.append(numbers, (len(self._marked) + 1) ** 2)

    def _next(self, by_depth: Indexes, places: Indexes) -> Indexes:
        """The first of those that is at each place's depth and not before it, or past the text."""
        levels = self._depth(places) * len(self._marked)
        return by_depth[np.searchsorted(by_depth, levels + places)] - levels

    @cached_property
    def _commas(self) -> Indexes:
        return self._by_depth(self._places[self._marks == _COMMA])

    @cached_property
    def _commas_before_keys(self) -> Indexes:
        is_before_key = (self._marks[:-1] == _COMMA) & (self._marks[1:] == _COLON)
        return self._by_depth(self._places.take(np.flatnonzero(is_before_key)))

    @cached_property
    def _closers(self) -> Indexes:
        return self._by_depth(self._brackets[np.diff(self._depths) < 0])

    def _stripped(self, spans: Spans) -> Spans:
        starts = np.minimum(self._after_spaces(spans.starts), spans.ends)
        return Spans(starts, np.maximum(self._before_spaces(spans.ends), starts), spans.entries)

    def _after_spaces(self, places: Indexes) -> Indexes:
        places = places + self._is_space(places)
        if self._is_space(places).any():  # JSON that was written with more spaces than usual
            return self._non_spaces[np.searchsorted(self._non_spaces, places)]
        return places

    def _before_spaces(self, places: Indexes) -> Indexes:
        places = places - self._is_space(places - 1)
        if self._is_space(places - 1).any():
            return self._non_spaces[np.searchsorted(self._non_spaces, places) - 1] + 1
        return places

    def _is_space(self, places: Indexes) -> Mask:
        found = self._marked[places]  # -1 is the line feed that ends the text
        is_space: Mask = (found == _SPACE) | (found == _TAB)
        return is_space

    @cached_property
    def _non_spaces(self) -> Indexes:
        return np.append(-1, np.flatnonzero((self._marked != _SPACE) & (self._marked != _TAB)))
