"""Turns a file's bytes into passages as they arrive, in whichever format."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name
from typing import cast

from ctxstream.errors import CtxstreamError
from ctxstream.formats.binary_detection import HEAD_BYTES, refuse_known_binary, refuse_zero_bytes
from ctxstream.formats.charsets import Decoder, encoding_name
from ctxstream.formats.figma.error_reply import may_be_error_reply, refuse_error_reply
from ctxstream.formats.protocol import LineParser, Parser, ParserSetup
from ctxstream.formats.registry import FORMATS
from ctxstream.model.file import Checkpoint, FileSpec
from ctxstream.model.passage import Passage

_BEGINNING = Checkpoint()


@cache
def _parser_factory(format: str) -> Callable[[ParserSetup], Parser]:
    return cast(Callable[[ParserSetup], Parser], resolve_name(FORMATS[format].parser))


def import_parsers() -> None:
    """A server does this at start-up, so that no upload holds up the event loop with an import."""
    for format in FORMATS:
        _parser_factory(format)


class FileReader:
    """Refuses binary files and Figma's error replies, decodes, and runs the format's parser.

    Exhaust each iterator before the next call. On bad input, an iterator yields the passages before
    the fault and then raises. `start` is where to continue a document whose format appends.
    `is_format_guessed` says that neither `format=` nor the document's name chose the format.
    """

    def __init__(
        self,
        spec: FileSpec,
        *,
        max_string_bytes: int,
        max_depth: int,
        start: Checkpoint = _BEGINNING,
        is_format_guessed: bool = False,
    ) -> None:
        entry = FORMATS[spec.format]
        self._spec = replace(spec, encoding=encoding_name(spec.encoding))
        self._start = start
        self._head = b""
        """The file's first bytes, held until they show whether to refuse it."""
        self._may_be_error_reply = entry.refuses_figma_errors == "always" or (
            entry.refuses_figma_errors == "if_guessed" and is_format_guessed
        )
        self._decoder: Decoder | None = None
        self._line = start.line
        """Counted here only for a parser that does not count lines itself."""
        setup = ParserSetup(start.line, max_string_bytes, max_depth)
        self._parser = _parser_factory(spec.format)(setup)
        self._line_parser = cast(LineParser, self._parser) if entry.appends else None

    def feed(self, data: bytes) -> Iterator[Passage]:
        if self._may_be_error_reply:
            self._may_be_error_reply = may_be_error_reply(self._head + data, self._spec.encoding)
        is_short = self._decoder is None and len(self._head) + len(data) < HEAD_BYTES
        if is_short or self._may_be_error_reply:
            self._head += data
        else:
            yield from self._read(data)

    def check_head(self) -> None:
        """Raise if the bytes so far show a binary file. `feed` checks only at `HEAD_BYTES`."""
        self._refuse_binary(self._head[:HEAD_BYTES])

    def flush(self) -> Iterator[Passage]:
        """Yield the complete lines that are held, if the format appends. Reading may go on."""
        if self.has_waiting_line:
            yield from self._read(b"")
            yield from self._parser.salvage()

    def waiting_lines(self) -> list[Passage]:
        """What `flush` would yield before any fault. The lines stay held, as if it had not run."""
        passages: list[Passage] = []
        with suppress(CtxstreamError):
            if self.has_waiting_line and self._decoder:
                passages.extend(copy(self._parser).salvage())
            elif self.has_waiting_line:  # they are in the head, which no parser has seen
                passages.extend(deepcopy(self).flush())
        return passages

    def close(self) -> Iterator[Passage]:
        if self._may_be_error_reply:
            refuse_error_reply(self._head, self._spec.encoding)
        yield from self._read(b"", final=True)
        yield from self._parser.close()

    @property
    def may_refuse_file(self) -> bool:
        """Whether the file may yet prove to be a Figma error reply. If so, write nothing yet."""
        return self._may_be_error_reply

    @property
    def has_waiting_line(self) -> bool:
        """Whether a complete line is held, which `flush` would yield."""
        if self._line_parser is None or self._may_be_error_reply:
            return False
        return b"\n" in self._head or self._line_parser.has_waiting_line

    @property
    def checkpoint(self) -> Checkpoint | None:
        """Where an interrupted upload can resume, or None if it must start again."""
        if self._line_parser is None or self._spec.encoding != "utf-8":
            return None
        if self._decoder is None:
            return self._start
        if self._decoder.encoding != "utf-8":
            return None
        consumed_bytes = self._decoder.bom_bytes + self._line_parser.consumed_bytes
        return Checkpoint(self._start.offset + consumed_bytes, self._line_parser.line)

    @property
    def line(self) -> int:
        """After `close`, the number of the line that an appended byte would be on."""
        return self._line_parser.line if self._line_parser else self._line

    @property
    def held_bytes(self) -> int:
        return len(self._head) + self._parser.held_bytes

    def _read(self, data: bytes, *, final: bool = False) -> Iterator[Passage]:
        if self._decoder is None:
            data, self._head = self._head + data, b""
            self._decoder = self._open(data[:HEAD_BYTES])
        decoded = self._decoder.decode(data, final=final)
        if self._line_parser is None:
            self._line += decoded.count(b"\n")
        yield from self._parser.feed(decoded)
        if self._decoder.has_fault:
            yield from self._parser.salvage()
            raise self._decoder.fault(self.line)

    def _open(self, head: bytes) -> Decoder:
        self._refuse_binary(head)
        keep_offsets = self._line_parser is not None
        return Decoder(self._spec, head, keep_offsets=keep_offsets)

    def _refuse_binary(self, head: bytes) -> None:
        refuse_known_binary(head)
        if self._start.offset == 0:  # a log may resume at a damaged line that has zero bytes
            refuse_zero_bytes(head, self._spec.encoding)
