"""What the parser of every format looks like."""

from collections.abc import Iterator
from typing import Protocol

from ctxstream.model.passage import Passage


class Parser(Protocol):
    """Takes UTF-8 in pieces. Its passages depend on the bytes, never on where the pieces end."""

    @property
    def held_bytes(self) -> int:
        """Roughly how much input is not in a passage yet."""

    def feed(self, data: bytes) -> Iterator[Passage]: ...

    def close(self) -> Iterator[Passage]:
        """The file has ended."""

    def salvage(self) -> Iterator[Passage]:
        """The file cannot be read any further: give up what is whole."""
