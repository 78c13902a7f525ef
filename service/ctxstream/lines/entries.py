"""Entries: what a search by line counts. One is a log's line with its stack trace, or a row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ctxstream.model.passage import StoredPassage

Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]

Syntax = Literal["text", "code", "records", "rows", "layers"]
"""How passages spell their entries. `records` is the stored text of JSON lines, `rows` that of
CSV and sheets, and with `layers` each passage is one entry. `code` is text in which no line
continues another. All else is `text`."""
PLAIN: tuple[Syntax, ...] = ("text", "code")
"""Those that are stored as they were written."""


@dataclass(frozen=True, slots=True)
class Entries:
    """Some entries of one syntax, as ranges of a shared text, so that rules can work in bulk."""

    syntax: Syntax
    text: bytes
    """UTF-8. It may hold more than these entries. A line feed follows each of them."""
    marked: bytes
    """`text`, with stand-ins for the bytes of values that look like syntax. See literals.py."""
    starts: Indexes
    ends: Indexes
    passages: Sequence[StoredPassage]
    owners: Indexes
    """For each entry, the index in `passages` of the one in which it starts."""
    passage_starts: Indexes = field(default_factory=lambda: np.empty(0, np.intp))
    """Where each of `passages` begins in `text`."""

    @classmethod
    def of(cls, texts: Iterable[str], syntax: Syntax = "text") -> "Entries":
        """An entry for each of these texts, which belong to no passage."""
        encoded = [text.encode() for text in texts]
        sizes = np.fromiter(map(len, encoded), np.intp, len(encoded))
        ends, text = np.cumsum(sizes + 1) - 1, b"\n".join([*encoded, b""])
        return cls(syntax, text, text, ends - sizes, ends, (), np.zeros_like(ends))

    def __len__(self) -> int:
        return len(self.starts)

    def only(self, which: NDArray[Any]) -> "Entries":
        """Those that a mask or ascending indexes pick."""
        return replace(
            self, starts=self.starts[which], ends=self.ends[which], owners=self.owners[which]
        )

    @property
    def offsets(self) -> Indexes:
        """Where each entry starts in its passage, in bytes. It tells a passage's entries apart."""
        return self.starts - self.passage_starts[self.owners]

    @property
    def last_owners(self) -> Indexes:
        """For each entry, the index of the passage in which it ends."""
        return self.passage_starts.searchsorted(self.ends) - 1

    def texts(self) -> list[bytes]:
        spans = map(slice, self.starts.tolist(), self.ends.tolist())
        return list(map(self.text.__getitem__, spans))
