"""Where the objects, arrays and members of records begin and end, for a whole batch at once.

It goes by the brackets, commas and colons of the marked text. A document from an earlier release
has no stand-ins, so a bracket with no partner is taken as data, and so is a comma in an object that
no key follows.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ctxstream.lines.entries import Entries, Indexes, Mask
from ctxstream.lines.fields.spans import Bytes, Spans, are_data, as_array, firsts, occurrences

_COMMA, _COLON, _OPENER, _CLOSER, _SPACE, _TAB, _LINE_FEED, _RETURN = b",:[] \t\n\r"
_BRACKET_BIT = 0x20
"""The one bit in which a brace differs from a square bracket."""


class _Brackets(NamedTuple):
    places: Indexes
    depths: Indexes
    """How many are open before each, and after the last."""

    def depth(self, places: Indexes) -> Indexes:
        return self.depths.take(np.searchsorted(self.places, places))


class Nesting:
    def __init__(self, entries: Entries, records: Spans) -> None:
        self._entries, self._records = entries, records
        self._text, self._marked = as_array(entries.text), as_array(entries.marked)

    def members(self, objects: Spans, name: bytes) -> Spans:
        """The value of each object's first member with this name. `objects` are without braces."""
        places, owners = objects.around(occurrences(self._entries.text, name), len(name) + 1)
        marked, starts = self._marked, objects.starts[owners]
        before, colons = self._before_spaces(places), self._after_spaces(places + len(name))
        found = np.flatnonzero(
            ((before <= starts) | ((before < places) & (marked[before - 1] == _COMMA)))
            & (marked[colons] == _COLON)
            & _is_word_end(marked.take(colons + 1, mode="clip"))
            & are_data(marked, places, name, (b", ", b": "))
        )
        if not len(found):
            return objects.only(found)
        found = found[self._depth(places[found]) == self._depth(starts[found])]
        found = found[firsts(owners[found])]
        starts, objects = colons[found] + 1, objects.only(owners[found])
        ends = np.minimum(self._next(self._commas_before_keys, starts), objects.ends)
        return self._stripped(Spans(starts, ends, objects.entries))

    def are_within(self, values: Spans, opener: bytes) -> Mask:
        """Which values start with this bracket and end with its partner."""
        is_within: Mask = (self._marked[values.starts] == opener[0]) & (values.ends > values.starts)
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

    @cached_property
    def _brackets(self) -> _Brackets:
        squared = self._marked & np.uint8(0xFF ^ _BRACKET_BIT)
        brackets = self._counted(np.flatnonzero((squared == _OPENER) | (squared == _CLOSER)))
        is_unbalanced = brackets.depth(self._records.starts) != brackets.depth(self._records.ends)
        if not is_unbalanced.any():
            return brackets
        return self._counted(self._paired(brackets.places, self._records.only(is_unbalanced)))

    def _counted(self, places: Indexes) -> _Brackets:
        steps = np.where(self._marked[places] & (0xFF ^ _BRACKET_BIT) == _OPENER, 1, -1)
        return _Brackets(places, np.concatenate(([0], np.cumsum(steps))))

    def _paired(self, places: Indexes, records: Spans) -> Indexes:
        """Without the brackets that have no partner in these records."""
        brackets = self._marked[places].tolist()
        is_kept = np.ones(len(brackets), np.bool_)
        bounds = (np.searchsorted(places, each).tolist() for each in records[:2])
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
        return places[is_kept]

    def _depth(self, places: Indexes) -> Indexes:
        return self._brackets.depth(places)

    def _by_depth(self, places: Indexes) -> Indexes:
        """Sorted numbers that each hold a depth and a place, and then one above them all."""
        numbers = np.sort(self._depth(places) * len(self._marked) + places)
        return np.append(numbers, (len(self._marked) + 1) ** 2)

    def _next(self, by_depth: Indexes, places: Indexes) -> Indexes:
        """The first of those that is at each place's depth and not before it, or past the text."""
        levels = self._depth(places) * len(self._marked)
        return by_depth[np.searchsorted(by_depth, levels + places)] - levels

    @cached_property
    def _separators(self) -> Indexes:
        """The places of the commas and colons that end a word, and of the lines' ends."""
        marked = self._marked
        is_separator = marked == _LINE_FEED
        is_mark = (marked[:-1] == _COMMA) | (marked[:-1] == _COLON)
        is_separator[:-1] |= is_mark & _is_word_end(marked[1:])
        return np.flatnonzero(is_separator)

    @cached_property
    def _commas(self) -> Indexes:
        return self._by_depth(self._separators[self._marked[self._separators] == _COMMA])

    @cached_property
    def _commas_before_keys(self) -> Indexes:
        marks = self._marked.take(self._separators)
        is_before_key = (marks[:-1] == _COMMA) & (marks[1:] == _COLON)
        return self._by_depth(self._separators.take(np.flatnonzero(is_before_key)))

    @cached_property
    def _closers(self) -> Indexes:
        return self._by_depth(self._brackets.places[np.diff(self._brackets.depths) < 0])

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
        found = self._text[places]  # -1 is the line feed that ends the text
        is_space: Mask = (found == _SPACE) | (found == _TAB)
        return is_space

    @cached_property
    def _non_spaces(self) -> Indexes:
        return np.append(-1, np.flatnonzero((self._text != _SPACE) & (self._text != _TAB)))


def _is_word_end(following: Bytes) -> Mask:
    return np.asarray((following == _SPACE) | (following == _LINE_FEED) | (following == _RETURN))
