"""The interface that the parser of every format implements."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from ctxstream.model.passage import Passage


class ParserSetup(NamedTuple):
    """What a new parser is told. Each takes from it what it needs."""

    first_line: int
    """The number of the first line that it is fed: 1, unless it continues a document."""
    max_string_bytes: int
    """The limit on anything that must be held whole, such as a string, a row or a tag."""
    max_depth: int
    """The limit on nesting."""


class Parser(Protocol):
    """Takes UTF-8 in pieces. Its passages depend on the bytes, never on where the pieces end."""

    @property
    def held_bytes(self) -> int:
        """Roughly how much input is not in a passage yet."""

    def feed(self, data: bytes) -> Iterator[Passage]: ...

    def close(self) -> Iterator[Passage]:
        """The file has ended: yield the remaining passages."""

    def salvage(self) -> Iterator[Passage]:
        """The file cannot be read any further: yield passages for the held input that is whole."""


class LineParser(Parser, Protocol):
    """The parser of a format that appends. A new one can take over wherever a passage has ended.

    `salvage` yields the complete lines that are held, and `feed` may be called again after it.
    On a shallow copy of the parser, it must leave the original as it was.
    """

    line: int
    """The number of the line that the held input starts on."""
    consumed_bytes: int
    """The size of all the input before the held input."""

    @property
    def has_waiting_line(self) -> bool:
        """Whether the held input has a complete line."""
