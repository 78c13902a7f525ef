"""The interfaces of formats: a `Parser` takes a file as it arrives, and a `Reader` a whole one."""

from collections.abc import Callable, Iterator
from typing import IO, NamedTuple, Protocol
from zipfile import ZipFile

from ctxstream.errors import CtxstreamError
from ctxstream.model.file import FileSpec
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
    """The parser of code, or of a format that appends.

    A new one can take over where the held input starts.
    `salvage` yields the complete lines that are held, and `feed` may be called again after it.
    On a shallow copy of the parser, it must leave the original as it was.
    """

    @property
    def line(self) -> int:
        """The number of the line that the held input starts on."""

    @property
    def consumed_bytes(self) -> int:
        """The size of all the input before the held input."""

    @property
    def has_waiting_line(self) -> bool:
        """Whether the held input has a complete line."""


class WholeFile(Protocol):
    """A file that has arrived whole, as the reader of its format gets it in a worker process."""

    data: IO[bytes]
    """Seekable, and at its start."""
    spec: FileSpec
    setup: ParserSetup

    def open_zip(self) -> ZipFile:
        """`data` as a zip archive. Raises if it is cut off, or would unpack past the limit."""

    def count_unpacked(self, size_bytes: int) -> None:
        """Raises if this much more would take the upload past its limit of unpacked bytes."""

    def note_progress(self) -> None:
        """Call this in a long stretch without passages, or the reader is taken to hang."""

    def read_part(self, data: IO[bytes], spec: FileSpec) -> Iterator[Passage]:
        """The passages of a part of this file, such as a book's chapter, in the given format."""

    def read_member(
        self, path: str, open_data: Callable[[], IO[bytes]], content_type: str | None = None
    ) -> Iterator[Passage]:
        """The passages of a file within this one. If it is unreadable, it is noted as skipped."""

    def skip(self, path: str, error: CtxstreamError) -> None:
        """Have the receipt name a member, or a part such as `page 7`, that could not be read."""


Reader = Callable[[WholeFile], Iterator[Passage]]
"""Reads a format that cannot be parsed as it arrives.

Any exception but a `CtxstreamError` is reported as a damaged file, so a library's need no catching.
"""
