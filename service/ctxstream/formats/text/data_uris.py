"""Puts an ellipsis in place of the base64 in a data URI, which is no text and may be huge."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from copy import copy
from typing import Generic, Literal, Self, TypeVar

from ctxstream.formats.protocol import LineParser, Parser
from ctxstream.model.passage import Passage

_MARK = b";base64,"
_find_mark = re.compile(_MARK).search  # a third quicker than `in`, and it runs on all input
_ELLIPSIS = "…".encode()
_HEADER = rb"(?i:data):[\w.+/\\;=%-]{0,100}" + _MARK
_MAX_HEADER_BYTES = len(b"data:") + 100 + len(_MARK)
_HEADER_AT_END = re.compile(_HEADER + rb"\Z")
_STAND_IN = re.compile(_HEADER + _ELLIPSIS)
_LOOKAHEAD_BYTES = 2048
"""No pattern below needs more input than this to decide."""

# `+`, `/`, `=` and line breaks also come as JSON, URLs and HTML escape them.
_ESCAPED = rb"\\{1,4}/|\\{1,2}u002[BFbf]|%2[BFbf]|&#(?:4[37]|x2[BFbf]);"
_DIGIT = rb"(?:[A-Za-z0-9+/]|%b)" % _ESCAPED
_PAD = rb"(?:=|\\{1,2}u003[Dd]|%3[Dd]|&#(?:61|x3[Dd]);)"
_FULL_LINE = rb"%b{60,76}(?!%b)" % (_DIGIT, _DIGIT)
_LAST_LINE = rb"""%b{1,76}(?=%b|\\?["')<]|\Z)""" % (_DIGIT, _PAD)
_ESCAPED_WRAP = rb"[ \t\r]|\\{1,2}[nr]|%0[ADad]|&#(?:1[03]|x0?[ADad]);"

_WORTH_REPLACING = re.compile(_DIGIT + rb"{40}")
_DIGITS = re.compile(rb"(?:[A-Za-z0-9+/]++|%b|(?!))++" % _ESCAPED)
_PADDING = re.compile(_PAD + rb"{0,2}")

LineFeeds = Literal["end", "kept", "dropped"]
"""Whether a line feed ends the base64. If not, whether those within it stay, to be counted."""
AnyParser = TypeVar("AnyParser", bound=Parser)


class DataUriFilter:
    """Takes bytes in pieces. What it gives does not depend on where the pieces end."""

    def __init__(self, line_feeds: LineFeeds = "end") -> None:
        self.held = b""
        self._line_feeds = line_feeds
        wrap = rb"(?:%b%b){1,40}" % (_ESCAPED_WRAP, b"" if line_feeds == "end" else rb"|\n")
        self._first_line = rb"%b(?=%b%b)" % (_FULL_LINE, wrap, _FULL_LINE)
        self._next_line = rb"%b(?:%b|%b)" % (wrap, _FULL_LINE, _LAST_LINE)
        self._before = b""
        """The input just before `held`, where a header may have begun."""
        self._more: re.Pattern[bytes] | None = None
        """Within base64: what matches more of it."""
        self._given_bytes = 0
        self._savings = [(-1, 0)]
        """For each ellipsis: its offset in the output, and the bytes saved up to its end."""

    def feed(self, data: bytes, *, final: bool = False) -> bytes:
        seam = self._before[-len(_MARK) :] + data[: len(_MARK)]
        if self.held or self._more or _find_mark(data) or _MARK in seam:
            return self._shorten(self._before + self.held + data, len(self._before), final)
        self._before = (self._before + data[-_MAX_HEADER_BYTES:])[-_MAX_HEADER_BYTES:]
        self._given_bytes += len(data)
        return data

    def input_offset(self, output_offset: int) -> int:
        return output_offset + self._savings[bisect_left(self._savings, (output_offset,)) - 1][1]

    def forget_before(self, output_offset: int) -> None:
        """`input_offset` will not be asked about anything earlier."""
        del self._savings[: bisect_left(self._savings, (output_offset,)) - 1]

    def _shorten(self, data: bytes, start: int, final: bool) -> bytes:
        last_decidable = len(data) if final else len(data) - _LOOKAHEAD_BYTES
        if self._line_feeds == "end":
            last_decidable = max(last_decidable, data.rfind(b"\n"))
        given = bytearray()
        search_start = max(start - len(_MARK), 0)
        while True:
            if not self._more:
                mark = data.find(_MARK, search_start)
                end = len(data) if mark < 0 else mark + len(_MARK)
                given += data[start:end]
                start = search_start = end
                if mark < 0:
                    break
            if start > last_decidable:
                break
            start = (
                self._skip(data, start, given) if self._more else self._begin(data, start, given)
            )
            search_start = start
        self._before, self.held = data[max(start - _MAX_HEADER_BYTES, 0) : start], data[start:]
        self._given_bytes += len(given)
        return bytes(given)

    def _begin(self, data: bytes, start: int, given: bytearray) -> int:
        """`start` is just after `;base64,`. Returns where to go on."""
        is_uri = _HEADER_AT_END.search(data, max(start - _MAX_HEADER_BYTES, 0), start)
        if not (is_uri and (found := _WORTH_REPLACING.match(data, start))):
            return start
        self._more = _DIGITS
        if line := re.compile(self._first_line).match(data, start):
            found, self._more = line, re.compile(self._next_line)
        saved_bytes = self._savings[-1][1] + len(found[0]) - len(_ELLIPSIS)
        self._savings.append((self._given_bytes + len(given), saved_bytes))
        given += _ELLIPSIS
        return found.end()

    def _skip(self, data: bytes, start: int, given: bytearray) -> int:
        assert self._more
        if not (found := self._more.match(data, start)):
            found, self._more = _PADDING.match(data, start), None
        assert found
        kept = b"\n" * found[0].count(b"\n") if self._line_feeds == "kept" else b""
        given += kept
        offset, saved_bytes = self._savings[-1]
        self._savings[-1] = offset, saved_bytes + len(found[0]) - len(kept)
        return found.end()


def without_data_uris(text: str, line_feeds: LineFeeds = "end") -> str:
    if ";base64," not in text:
        return text
    data = DataUriFilter(line_feeds).feed(text.encode(errors="surrogatepass"), final=True)
    return data.decode(errors="surrogatepass")


def outside_stand_in(data: bytes, cut: int) -> int:
    """Move a cut to the end of a shortened URI. An upload resumed within one would index it."""
    reach = _MAX_HEADER_BYTES + len(_ELLIPSIS)
    found = _STAND_IN.finditer(data, max(cut - reach, 0), cut + reach)
    return next((each.end() for each in found if each.start() < cut < each.end()), cut)


class _Filtered(Generic[AnyParser]):
    def __init__(self, parser: AnyParser, line_feeds: LineFeeds = "end") -> None:
        self._parser = parser
        self._filter = DataUriFilter(line_feeds)

    @property
    def held_bytes(self) -> int:
        return self._parser.held_bytes + len(self._filter.held)

    def close(self) -> Iterator[Passage]:
        yield from self._parser.feed(self._filter.feed(b"", final=True))
        yield from self._parser.close()


class FilteredParser(_Filtered[Parser]):
    """A parser that is fed through a `DataUriFilter`."""

    def feed(self, data: bytes) -> Iterator[Passage]:
        self._filter.forget_before(2**63)
        return self._parser.feed(self._filter.feed(data))

    def salvage(self) -> Iterator[Passage]:
        yield from self._parser.feed(self._filter.feed(b"", final=True))
        yield from self._parser.salvage()


class FilteredLineParser(_Filtered[LineParser]):
    """The same for a `LineParser`. The filter never holds back a complete line."""

    def __copy__(self) -> Self:
        twin = type(self)(copy(self._parser))
        twin._filter = self._filter
        return twin

    @property
    def line(self) -> int:
        return self._parser.line

    @property
    def consumed_bytes(self) -> int:
        return self._filter.input_offset(self._parser.consumed_bytes)

    @property
    def has_waiting_line(self) -> bool:
        return self._parser.has_waiting_line

    def feed(self, data: bytes) -> Iterator[Passage]:
        self._filter.forget_before(self._parser.consumed_bytes)
        return self._parser.feed(self._filter.feed(data))

    def salvage(self) -> Iterator[Passage]:
        return self._parser.salvage()
