"""Turns a file's bytes into passages as they arrive, or finds that it must be read whole."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name
from typing import cast

from ctxstream.errors import CtxstreamError
from ctxstream.formats import recognition
from ctxstream.formats.charsets import DECLARATION_BYTES, Decoder, declared_encoding, encoding_name
from ctxstream.formats.figma.error_reply import may_be_error_reply, refuse_error_reply
from ctxstream.formats.protocol import LineParser, Parser, ParserSetup
from ctxstream.formats.recognition import HEAD_BYTES
from ctxstream.formats.registry import FORMATS
from ctxstream.model.file import Checkpoint, FileSpec, Findings
from ctxstream.model.passage import Passage

_BEGINNING = Checkpoint()
_FEWEST_LEADING_ZEROS = 8
"""Binary formats such as MP4 start with up to three. A log that was emptied while open has more."""


@cache
def _parser_factory(format: str) -> Callable[[ParserSetup], Parser]:
    return cast(Callable[[ParserSetup], Parser], resolve_name(FORMATS[format].parser))


def import_parsers() -> None:
    """A server does this at start-up, so that no upload holds up the event loop with an import."""
    for format, entry in FORMATS.items():
        if entry.kind == "streamed":
            _parser_factory(format)
    declared_encoding(b"")


class FileReader:
    """Settles the format by the file's first bytes, decodes, and runs the format's parser.

    Exhaust each iterator before the next call. On bad input, an iterator yields the passages before
    the fault and then raises. Once `needs_whole_file`, it parses nothing: see whole_file.py.

    `start` is where to continue code, or a format that appends. `is_format_guessed` says that
    neither `format=` nor the document's name chose the format. Without `may_spool`, compressed
    data is refused.
    """

    def __init__(
        self,
        spec: FileSpec,
        *,
        max_string_bytes: int,
        max_depth: int,
        start: Checkpoint = _BEGINNING,
        is_format_guessed: bool = False,
        may_spool: bool = True,
    ) -> None:
        entry = FORMATS[spec.format]
        self.format = spec.format
        self.needs_whole_file = False
        self._spec = replace(spec, encoding=encoding_name(spec.encoding))
        self._setup = ParserSetup(start.line, max_string_bytes, max_depth)
        self._start = start
        self._may_spool = may_spool and not start.offset
        self._head = b""
        """The file's first bytes, held until they show how to read it."""
        self._skipped_zeros = 0
        self._may_be_error_reply = entry.refuses_figma_errors == "always" or (
            entry.refuses_figma_errors == "if_guessed" and is_format_guessed
        )
        self._decoder: Decoder | None = None
        self._parser: Parser | None = None
        self._line = start.line
        """Counted here only for a parser that does not count lines itself."""

    def feed(self, data: bytes) -> Iterator[Passage]:
        if self._parser:
            yield from self._read(data)
            return
        self._add_to_head(data)
        if self._may_spool and recognition.shows_whole_file(self._spec, self._head[:HEAD_BYTES]):
            self.needs_whole_file = True
        elif not self._may_be_error_reply and len(self._head) >= self._wanted_head_bytes():
            yield from self._begin()

    def take_head(self) -> bytes:
        """All that it was fed, once it `needs_whole_file`."""
        head, self._head = self._head, b""
        return head

    def may_claim_version(self) -> bool:
        """Whether the bytes so far look like text that will be accepted. Raises if they cannot."""
        if self._parser or self.needs_whole_file:
            return not self.needs_whole_file
        head = self._head[:HEAD_BYTES]
        recognition.refuse_unreadable(head)
        is_streamed = FORMATS[self.format].kind == "streamed"
        if self._spec.certainty == "given" and is_streamed:
            self._refuse_binary(head)
        # A tar file shows only after its first name, which zero bytes fill up.
        return is_streamed and bool(head) and not (self._may_be_error_reply or b"\0\0" in head)

    def flush(self) -> Iterator[Passage]:
        """Yield the complete lines that are held, if the format appends. Reading may go on."""
        if self.has_waiting_line:
            yield from self._begin() if self._parser is None else ()
            yield from self._line_parser.salvage() if self._line_parser else ()

    def waiting_lines(self) -> list[Passage]:
        """What `flush` would yield before any fault. The lines stay held, as if it had not run."""
        passages: list[Passage] = []
        with suppress(CtxstreamError):
            if self.has_waiting_line and self._parser:
                passages.extend(copy(self._parser).salvage())
            elif self.has_waiting_line:  # they are in the head, which no parser has seen
                passages.extend(deepcopy(self).flush())
        return passages

    def close(self) -> Iterator[Passage]:
        if self._may_be_error_reply:
            refuse_error_reply(self._head, self._spec.encoding)
        if self._skipped_zeros and not (self._parser or self._head):
            raise recognition.binary_file("This file has nothing but zero bytes.")
        if not (self._parser or self.needs_whole_file):
            yield from self._begin()
        if self._parser:
            yield from self._read(b"", final=True)
            yield from self._parser.close()

    @property
    def findings(self) -> Findings | None:
        """Set if the first bytes have shown another format."""
        return None if self.format == self._spec.format else Findings(self.format)

    @property
    def has_waiting_line(self) -> bool:
        """Whether a complete line is held, which `flush` would yield."""
        if not FORMATS[self.format].appends or self._may_be_error_reply or self.needs_whole_file:
            return False
        return self._line_parser.has_waiting_line if self._line_parser else b"\n" in self._head

    @property
    def checkpoint(self) -> Checkpoint | None:
        """Where an interrupted upload can resume, or None if it must start again."""
        if not self._resumes or self.needs_whole_file or self._spec.encoding != "utf-8":
            return None
        if self._decoder is None or self._line_parser is None:
            return self._start
        if self._decoder.encoding != "utf-8":
            return None
        before_text = self._start.offset + self._skipped_zeros + self._decoder.bom_bytes
        return Checkpoint(before_text + self._line_parser.consumed_bytes, self._line_parser.line)

    @property
    def line(self) -> int:
        """After `close`, the number of the line that an appended byte would be on."""
        return self._line_parser.line if self._line_parser else self._line

    @property
    def held_bytes(self) -> int:
        return len(self._head) + (self._parser.held_bytes if self._parser else 0)

    @property
    def is_slow(self) -> bool:
        """Whether a step may take so long that an event loop should leave it to a thread."""
        return FORMATS[self.format].is_code

    @property
    def _resumes(self) -> bool:
        return FORMATS[self.format].appends or FORMATS[self.format].is_code

    @property
    def _line_parser(self) -> LineParser | None:
        return cast(LineParser, self._parser) if self._resumes else None

    def _add_to_head(self, data: bytes) -> None:
        self._head += data
        if self._skipped_zeros or self._starts_with_zeros():
            text = self._head.lstrip(b"\0")
            self._skipped_zeros += len(self._head) - len(text)
            self._head, self._may_spool = text, False
            self._spec = replace(self._spec, certainty="given")
        if self._may_be_error_reply:
            self._may_be_error_reply = may_be_error_reply(self._head, self._spec.encoding)

    def _starts_with_zeros(self) -> bool:
        """Rotation by truncating leaves a hole at the start of a log that is still written to."""
        is_log = FORMATS[self.format].appends and not self._spec.encoding.startswith("utf-16")
        return is_log and self._head.startswith(bytes(_FEWEST_LEADING_ZEROS))

    def _wanted_head_bytes(self) -> int:
        return DECLARATION_BYTES if self._may_declare(self.format) else HEAD_BYTES

    def _may_declare(self, format: str) -> bool:
        return FORMATS[format].declares_encoding and not self._spec.is_encoding_given

    def _begin(self) -> Iterator[Passage]:
        head = self._head[:HEAD_BYTES]
        declaration = self._head[: self._wanted_head_bytes()]
        if not self._start.offset:
            self.format = recognition.format_of(self._spec, head)
        entry = FORMATS[self.format]
        if entry.kind != "streamed":
            self.needs_whole_file = True
            return
        self._refuse_binary(head)
        if self.format == "xml":  # a <meta> further on is only an element
            declaration = declaration[: max(declaration.find(b"?>") + 2, 3)]
        self._decoder = Decoder(
            self._spec,
            declaration,
            keep_offsets=self._resumes,
            may_declare=self._may_declare(self.format),
        )
        self._parser = _parser_factory(self.format)(self._setup)
        yield from self._read(self.take_head())

    def _read(self, data: bytes, *, final: bool = False) -> Iterator[Passage]:
        assert self._decoder and self._parser
        decoded = self._decoder.decode(data, final=final)
        if self._line_parser is None:
            self._line += decoded.count(b"\n")
        yield from self._parser.feed(decoded)
        if self._decoder.has_fault:
            yield from self._parser.salvage()
            raise self._decoder.fault(self.line)

    def _refuse_binary(self, head: bytes) -> None:
        recognition.refuse_as_text(head)
        if self._start.offset == 0:  # a log may resume at a damaged line that has zero bytes
            recognition.refuse_zero_bytes(head, self._spec.encoding)
