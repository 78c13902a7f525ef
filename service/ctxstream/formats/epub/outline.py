"""Makes one outline of a book's table of contents and the headings in its chapters."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ctxstream.formats.epub.book import Entry, Trail
from ctxstream.formats.sections import Heading

_NUMBER = re.compile(r"^(?: \d+)+(?= \w)")


class Outline:
    """A heading is below the entry before it, unless it is that entry's own heading."""

    def __init__(self) -> None:
        self._trail: Trail = ()
        self._open: Trail = ()
        """The part of `_trail` that no other heading has ended."""
        self._own_rank: int | None = None
        """Of the entry's own heading, once that has come."""
        self._has_text = False
        """Whether anything but headings has come since the entry."""
        self._is_in_entry_file = False

    def start_file(self) -> None:
        self._is_in_entry_file = False

    def enter(self, entry: Entry) -> Iterator[Heading]:
        trail = entry.trail[:1] + tuple(
            inner for outer, inner in pairwise(entry.trail) if not _is_same(outer[1], inner[1])
        )
        for depth, (_, title) in enumerate(trail, 1):
            if trail[:depth] != self._open[:depth] or depth == len(trail) < len(self._open):
                yield Heading(depth, title)
        self._trail = self._open = trail
        self._own_rank, self._has_text, self._is_in_entry_file = None, False, True

    def note_text(self) -> None:
        self._has_text = True

    def heading(self, rank: int, text: str) -> Iterator[Heading]:
        if self._trail and self._is_own(text):
            self._own_rank = self._own_rank or rank
        elif self._trail and not self._is_in_entry_file and rank <= (self._own_rank or 1):
            # A chapter that the table of contents leaves out is beside the entry before it.
            self._open = self._trail[:-1]
            yield Heading(len(self._trail), text)
        else:
            yield Heading(len(self._trail) + rank, text)

    def _is_own(self, text: str) -> bool:
        """It may be in two elements, such as `Chapter 1` and `Loomings`, or follow other text."""
        title = self._trail[-1][1]
        is_in_title = _words(text) in _words(title)
        if self._own_rank is None:
            is_first = self._is_in_entry_file and not self._has_text
            return is_first or is_in_title or _words(title) in _words(text)
        return _is_same(title, text) or (is_in_title and not self._has_text)


def _is_same(first: str, second: str) -> bool:
    """Whether two titles have the same words, but for a number before one of them."""
    first, second = sorted((_words(first), _words(second)), key=len)
    return first in (second, _NUMBER.sub("", second))


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])
