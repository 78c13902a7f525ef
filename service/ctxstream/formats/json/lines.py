"""JSON lines: each line of JSON becomes `key: value` text, and any other line stays as it is."""

import json
from collections.abc import Iterator

import orjson

from ctxstream.errors import TooLarge
from ctxstream.formats.json import journal
from ctxstream.formats.protocol import LineParser, ParserSetup
from ctxstream.formats.text.boundaries import TARGET_BYTES
from ctxstream.formats.text.data_uris import FilteredLineParser
from ctxstream.formats.text.parser import cut_text
from ctxstream.model.passage import Passage
from ctxstream.text.words import without_terminal_codes

_STEP_CHARS = 64 * 1024
_MAX_CHECKED_CHARS = 1024 * 1024
"""Parsing takes much memory, so a longer line counts as JSON if it starts and ends like JSON."""
_SHALLOW_CHARS = 1200
"""No line this short is nested deeper than `json` can parse, which is less deep than orjson."""

_check = json.JSONDecoder(parse_int=str, parse_float=str).decode
_unescape = json.JSONDecoder(strict=False).decode


def new_parser(setup: ParserSetup) -> LineParser:
    return FilteredLineParser(JsonLinesParser(setup.first_line, setup.max_string_bytes))


class JsonLinesParser:
    """Packs short lines into one passage. A line is held until it ends."""

    def __init__(self, line: int, max_line_bytes: int) -> None:
        self.line = line
        self.consumed_bytes = 0
        self._max_line_bytes = max_line_bytes
        self._pack_bytes = min(TARGET_BYTES, max_line_bytes)
        self._lines = b""
        self._unfinished = bytearray()

    @property
    def held_bytes(self) -> int:
        return len(self._lines) + len(self._unfinished)

    @property
    def has_waiting_line(self) -> bool:
        return bool(self._lines)

    def feed(self, data: bytes) -> Iterator[Passage]:
        if end := data.rfind(b"\n") + 1:
            self._lines += self._unfinished + data[:end]
            self._unfinished.clear()
        self._unfinished += data[end:]
        yield from self._pack(keep_bytes=self._pack_bytes)
        if len(self._unfinished) > self._max_line_bytes:
            yield from self.salvage()
            raise self._too_long()

    def close(self) -> Iterator[Passage]:
        self._lines += self._unfinished
        self._unfinished.clear()
        return self.salvage()

    def salvage(self) -> Iterator[Passage]:
        """Yield the complete lines. Reading may go on afterwards."""
        return self._pack(keep_bytes=0)

    def _pack(self, keep_bytes: int) -> Iterator[Passage]:
        data, start = self._lines, 0
        try:
            while len(data) - start > keep_bytes:
                end = _end_of_pack(data, start, self._pack_bytes)
                pack = data[start:end]
                if pack.isspace() and len(pack) <= self._max_line_bytes:
                    self.line += pack.count(b"\n")
                    start = end
                    continue
                lines = pack.split(b"\n")
                if len(lines[0]) > self._max_line_bytes:
                    raise self._too_long()
                if journal.may_have_bytes(pack):
                    lines = [journal.decoded_line(line) for line in lines]
                for passage in cut_text("\n".join(map(_readable_line, lines))):
                    passage.line = self.line + (passage.line or 1) - 1
                    passage.end_line = self.line + (passage.end_line or 1) - 1
                    yield passage
                self.line += len(lines) - 1
                start = end
        finally:
            self._lines = data[start:]
            self.consumed_bytes += start

    def _too_long(self) -> TooLarge:
        return TooLarge(
            "too_large",
            f"Line {self.line} is longer than {self._max_line_bytes} bytes. "
            "Send one record a line, or use format=json or format=text.",
        )


def _end_of_pack(data: bytes, start: int, pack_bytes: int) -> int:
    if len(data) - start <= pack_bytes:
        return len(data)
    return (
        data.rfind(b"\n", start, start + pack_bytes) + 1 or data.find(b"\n", start) + 1 or len(data)
    )


def _readable_line(line: bytes) -> str:
    text = without_terminal_codes(line.decode("utf-8", "replace"))
    # A lone CR ends a JSON value too, though it does not count as a line.
    return "\r".join(map(_readable, text.split("\r"))) if "\r" in text else _readable(text)


def _readable(text: str) -> str:
    """`{"a":"b","c":[1]}` as `a: b, c: [1]`, made from the text so that numbers stay exact."""
    value = text.strip().removeprefix("\ufeff").removesuffix(",")
    if not _is_json(value):
        return text
    if value.startswith("{"):
        value = value[1:-1].strip()
    # Valid JSON has no control characters, so two can stand in for the escapes \\ and \".
    value = value.replace("\\\\", "\1").replace('\\"', "\2")
    unquoted = _without_quotes(value).replace("\1", "\\\\").replace("\2", '\\"')
    if "\\" not in unquoted:
        return unquoted
    try:
        return str(_unescape(f'"{unquoted}"')).replace("\n", " ")
    except ValueError:
        return text


def _is_json(text: str) -> bool:
    if not text.startswith(("{", "[", '"')):
        return False
    if len(text) > _MAX_CHECKED_CHARS:
        return text.endswith(("}", "]", '"'))
    if len(text) <= _SHALLOW_CHARS:
        try:
            orjson.loads(text)
            return True
        except orjson.JSONDecodeError:
            pass  # `json` is slower, but also takes NaN, huge numbers and lone surrogates
    try:
        _check(text)
    except (ValueError, RecursionError):
        return False
    return True


def _without_quotes(value: str) -> str:
    """Drop the quotes, and put one space after each colon and comma that is outside them."""
    pieces, in_string = [], 0
    for start in range(0, len(value), _STEP_CHARS):
        parts = value[start : start + _STEP_CHARS].split('"')
        if between := parts[in_string::2]:
            spaced = '"'.join(between).replace(":", ": ").replace(",", ", ").replace("  ", " ")
            parts[in_string::2] = spaced.split('"')
        pieces.append("".join(parts))
        in_string = (in_string + len(parts) - 1) % 2
    return "".join(pieces)
