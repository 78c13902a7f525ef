"""Makes one outline of a book's table of contents and the headings in its chapters."""

import re
from collections.abc import Iterator

from ctxstream.formats.epub.book import Entry
from ctxstream.formats.sections import Heading


class Outline:
    """A heading is below the entry before it, unless it is that entry's own heading."""

    def __init__(self) -> None:
        self._trail: tuple[tuple[int, str], ...] = ()
        self._own_rank: int | None = None
        """Of the entry's own heading, once that has come."""
        self._has_text = False
        """Whether anything but headings has come since the entry."""
        self._is_in_entry_file = False

    def start_file(self) -> None:
        self._is_in_entry_file = False

    def enter(self, entry: Entry) -> Iterator[Heading]:
        before, self._trail = self._trail, entry.trail
        is_new = False
        for depth, step in enumerate(entry.trail, 1):
            is_last = depth == len(entry.trail) and before != entry.trail
            if is_new := is_new or is_last or before[depth - 1 : depth] != (step,):
                yield Heading(depth, step[1])
        self._own_rank, self._has_text, self._is_in_entry_file = None, False, True

    def note_text(self) -> None:
        self._has_text = True

    def heading(self, rank: int, text: str) -> Iterator[Heading]:
        if self._trail and self._is_own(text):
            self._own_rank = self._own_rank or rank
            return
        # A chapter that the table of contents leaves out is beside the entry before it.
        is_unlisted = self._trail and not self._is_in_entry_file and rank <= (self._own_rank or 1)
        yield Heading(len(self._trail) + (0 if is_unlisted else rank), text)

    def _is_own(self, text: str) -> bool:
        """It may be in two elements, such as `Chapter 1` and `Loomings`, or follow a picture."""
        title, heading = _words(self._trail[-1][1]), _words(text)
        if self._own_rank is None:
            return not self._has_text or heading in title or title in heading
        return heading == title or (not self._has_text and heading in title)


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])
