"""Where one chunk ends and the next begins, in a stream of bytes."""

import codecs
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from ctxstream.errors import BadContent, CtxstreamError, TooLarge
from ctxstream.settings import Limits

# How far past the limit a line is read and thrown away, in the hope of good lines after it.
MAX_SKIPPED_BYTES = 16 * 2**20
# Blank and bad lines take time to read, and compress to almost nothing. Each limit is on top of
# the good lines' own size or number, so that no stream of chunks reaches it by being long.
MAX_BLANK_BYTES = 2 * 2**20
MAX_BAD_LINES = 10_000


@dataclass(slots=True)
class Frame:
    """The bytes of one chunk, not yet parsed."""

    line: int
    data: bytes | CtxstreamError
    """One JSON value, or the error that stands in its place."""
    is_fatal: bool = False
    """Whether the error leaves no way to find the next chunk."""
    refused: bytes = b""
    """The message that the error is about, if it came as one."""


class Framer(Protocol):
    @property
    def fatal_codes(self) -> tuple[str, ...]:
        """The errors in parsing a frame which show that it was cut in the wrong place."""

    @property
    def held_bytes(self) -> int: ...
    def feed(self, data: bytes) -> Iterator[Frame]: ...
    def close(self) -> Iterator[Frame]: ...


def framer_for(
    content_type: str | None, limits: Limits, *, is_messages: bool, is_wrapped: bool
) -> Framer:
    """`is_wrapped` is for the gateway's objects, which hold chunks."""
    if is_messages:
        return MessageFramer(limits.max_chunk_bytes)
    framer: Framer = LineFramer(limits.max_chunk_bytes)
    if (content_type or "").partition(";")[0].strip().lower() == "application/json":
        framer = ValueFramer(limits.max_chunk_bytes, limits.max_json_depth)
    return NumberingFramer(framer) if is_wrapped else framer


def too_large(max_bytes: int) -> TooLarge:
    return TooLarge(
        "chunk_too_large", f"The chunk is over {max_bytes} bytes. Split it, or PUT it as a file."
    )


def too_deep(max_depth: int) -> TooLarge:
    return TooLarge("too_deep", f"The chunk nests more than {max_depth} levels deep. Flatten it.")


def _too_blank() -> TooLarge:
    message = f"The body has over {MAX_BLANK_BYTES} bytes of blank space between chunks. Remove it."
    return TooLarge("too_many_blanks", message)


class BadLines:
    """Decides when bad lines end the reading of a body: at a fatal one, or after too many."""

    def __init__(self) -> None:
        self._good = self._bad = 0
        self._fatal: tuple[int, CtxstreamError] | None = None

    def count_good(self) -> None:
        self._good += 1

    def count_bad(self, line: int, error: CtxstreamError, is_fatal: bool) -> None:
        self._bad += 1
        if is_fatal:
            self._fatal = line, error

    @property
    def end_the_reading(self) -> bool:
        return self._fatal is not None or self._are_too_many

    def why_unread(self, reported: tuple[int, CtxstreamError] | None = None) -> str:
        """A sentence to add to the message about one bad line: by default the first."""
        if self._are_too_many:
            return f" The rest was not read: bad lines may outnumber good ones by {MAX_BAD_LINES}."
        if self._fatal and self._bad > 1 and self._fatal != reported:
            line, error = self._fatal
            return f" The rest was not read, after line {line}: {error.message}"
        return ""

    @property
    def _are_too_many(self) -> bool:
        return self._bad - self._good > MAX_BAD_LINES


class NumberingFramer:
    """Gives another framer's frames their number as their line, and goes on after bad JSON."""

    fatal_codes = ()

    def __init__(self, framer: Framer) -> None:
        self._framer = framer
        self._numbers = itertools.count(1)

    @property
    def held_bytes(self) -> int:
        return self._framer.held_bytes

    def feed(self, data: bytes) -> Iterator[Frame]:
        return map(self._numbered, self._framer.feed(data))

    def close(self) -> Iterator[Frame]:
        return map(self._numbered, self._framer.close())

    def _numbered(self, frame: Frame) -> Frame:
        frame.line = next(self._numbers)
        return frame


class MessageFramer:
    """For a transport that delivers one chunk at a time. A line is then a message's number."""

    fatal_codes = ()
    held_bytes = 0

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._count = 0

    def feed(self, data: bytes) -> Iterator[Frame]:
        self._count += 1
        if len(data) <= self._max_bytes:
            yield Frame(self._count, data)
        else:
            yield Frame(self._count, too_large(self._max_bytes), refused=data)

    def close(self) -> Iterator[Frame]:
        yield from ()


class LineFramer:
    """One chunk a line. Blank lines are skipped, but count in line numbers."""

    fatal_codes = ()

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._line = 1
        self._start = bytearray()
        self._skipped_bytes = 0
        self._blank_surplus_bytes = 0

    @property
    def held_bytes(self) -> int:
        return len(self._start)

    def feed(self, data: bytes) -> Iterator[Frame]:
        # As `data.split(b"\n")`, which looks at each byte by itself and is slow on long lines.
        *lines, rest = [line[:-1] for line in io.BytesIO(data + b"\n")]
        if lines:
            if self._skipped_bytes:
                lines[0] = b""
                yield Frame(self._line, too_large(self._max_bytes))
            elif self._start:
                self._start += lines[0]
                lines[0] = bytes(self._start)
            self._start, self._skipped_bytes = bytearray(), 0
            for number, line in enumerate(lines, self._line):
                if len(line) > self._max_bytes and len(line.removesuffix(b"\r")) > self._max_bytes:
                    yield Frame(number, too_large(self._max_bytes))
                elif chunk := line.removeprefix(codecs.BOM_UTF8).strip():
                    self._blank_surplus_bytes -= len(chunk)
                    yield Frame(number, chunk)
                else:
                    self._blank_surplus_bytes += len(line) + 1
                    if self._blank_surplus_bytes > MAX_BLANK_BYTES:
                        yield Frame(number, _too_blank(), is_fatal=True)
                        return
            self._line += len(lines)
        self._start += rest
        if self._skipped_bytes or len(self._start) > self._max_bytes + 1:
            self._skipped_bytes += len(self._start)
            self._start = bytearray()
            if self._skipped_bytes > self._max_bytes + MAX_SKIPPED_BYTES:
                yield Frame(self._line, too_large(self._max_bytes), is_fatal=True)

    def close(self) -> Iterator[Frame]:
        return self.feed(b"\n")


# Before Python 3.11.5, a possessive group keeps what its failed last round consumed, unless its
# last branch is `(?!)`. Debian 12 has 3.11.2.
_STRUCTURE = re.compile(rb'[{}\[\]"]')
_STRING_BODY = re.compile(rb'(?:[^"\\]++|\\.|(?!))*+', re.DOTALL)
_SPACE = re.compile(rb"(?:\s++|\xef\xbb\xbf|(?!))*+")
_SPACE_AND_EMPTY_ARRAYS = re.compile(rb"(?:\s++|\xef\xbb\xbf|\[%s\]|(?!))*+" % _SPACE.pattern)
# The state machine between chunks: from a state and the next byte to the next state.
_MOVES = {
    ("outside", "{"): "outside",
    ("outside", "["): "array start",
    ("array start", "{"): "after item",
    ("array start", "]"): "outside",
    ("after item", ","): "after comma",
    ("after item", "]"): "outside",
    ("after comma", "{"): "after item",
}


class ValueFramer:
    """Objects back to back or in an array, in any layout. Finds their ends; orjson reads them."""

    fatal_codes = ("bad_json",)

    def __init__(self, max_bytes: int, max_depth: int) -> None:
        self._max_bytes, self._max_depth = max_bytes, max_depth
        self._buffer = bytearray()
        self._line = 1
        self._state = "outside"
        self._scanned = 0
        self._depth = 0
        self._in_string = False
        self._blank_surplus_bytes = 0

    @property
    def held_bytes(self) -> int:
        return len(self._buffer)

    def feed(self, data: bytes) -> Iterator[Frame]:
        self._buffer += data
        try:
            while (self._depth or self._find_start()) and self._find_end():
                self._blank_surplus_bytes -= self._scanned
                yield Frame(self._line, self._take(self._scanned))
        except CtxstreamError as fault:
            yield Frame(self._line, fault, is_fatal=True)

    def close(self) -> Iterator[Frame]:
        if self._buffer or self._state != "outside":
            fault = BadContent(
                "bad_json", "The body ends in the middle of its JSON. Send the rest."
            )
            yield Frame(self._line, fault, is_fatal=True)

    def _take(self, size: int) -> bytes:
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        self._line += taken.count(b"\n")
        return taken

    def _find_start(self) -> bool:
        while True:
            blank = _SPACE_AND_EMPTY_ARRAYS if self._state == "outside" else _SPACE
            self._blank_surplus_bytes += len(self._take(_end_of(blank, self._buffer, 0)))
            if self._blank_surplus_bytes > MAX_BLANK_BYTES:
                raise _too_blank()
            if codecs.BOM_UTF8.startswith(self._buffer[:3]):  # nothing, or the start of a BOM
                return False
            found = chr(self._buffer[0])
            if (self._state, found) not in _MOVES:
                raise BadContent(
                    "bad_json",
                    f"Found {found!r} between chunks. Send JSON objects in UTF-8, one after another"
                    " or in an array.",
                )
            self._state = _MOVES[self._state, found]
            if found == "{":
                self._depth = self._scanned = 1
                return True
            self._take(1)

    def _find_end(self) -> bool:
        buffer = self._buffer
        while self._depth and self._scanned <= self._max_bytes:
            if self._in_string:
                self._scanned = _end_of(_STRING_BODY, buffer, self._scanned)
                if buffer[self._scanned : self._scanned + 1] != b'"':
                    break
                self._scanned += 1
                self._in_string = False
            elif match := _STRUCTURE.search(buffer, self._scanned):
                self._scanned = match.end()
                self._in_string = match[0] == b'"'
                self._depth += (match[0] in b"{[") - (match[0] in b"}]")
                if self._depth > self._max_depth:
                    raise too_deep(self._max_depth)
            else:
                self._scanned = len(buffer)
                break
        if self._scanned > self._max_bytes:
            raise too_large(self._max_bytes)
        return not self._depth


def _end_of(pattern: re.Pattern[bytes], data: bytearray, start: int) -> int:
    match = pattern.match(data, start)
    return match.end() if match else start
