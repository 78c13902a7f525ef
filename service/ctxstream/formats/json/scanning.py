"""Turns JSON into events, in memory that does not grow with the file.

A small array or object is parsed whole by the standard library, which is several times faster than
an event for each token. A large one gives `Open`, an event for each member, and `Close`. Numbers
stay as they were written.

ijson would not do. It holds a string whole before any limit can be checked, respells numbers, names
no line in its errors, and refuses what real exports hold: NaN, a raw tab, half a surrogate pair.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

from ctxstream.errors import BadContent, TooLarge
from ctxstream.formats.json.brackets import Brackets

WHOLE_BYTES = 16 * 1024
"""The largest array or object that is parsed whole."""
_WHOLE_DEPTH = 40
"""The deepest value that is parsed whole. It bounds recursion, whatever `max_depth` is."""

_TOKEN = re.compile(rb'\s*+(?:([\[\]{}:,])|("[^"]*+"?)|([^\s\[\]{}:,"]++))?')
_PUNCTUATION, _STRING, _BARE = 1, 2, 3
_LITERAL = re.compile(rb"-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?|true|false|null|NaN|-?Infinity")
_CONSTANTS = {b"true": True, b"false": False, b"null": None}


class Open(NamedTuple):
    key: str
    """A member's name, an element's index, or empty at the top."""
    is_object: bool


class Value(NamedTuple):
    key: str
    value: Any
    """Made of dict, list, str, bool and None. A number is a str."""
    size_bytes: int


class Close:
    """The end of what was last opened."""


Event = Open | Value | Close


class _Expect(Enum):
    VALUE = "a value"
    FIRST_VALUE = "a value or ]"
    KEY = "a key in double quotes"
    FIRST_KEY = "a key in double quotes or }"
    COLON = "a colon"
    COMMA = "a comma or a closing bracket"


@dataclass(slots=True)
class _Container:
    closer: bytes
    key: str = ""
    count: int = 0


def _unique_members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a repeated key, whose first value a dict would lose")
    return members


_decoder = partial(
    json.JSONDecoder, parse_int=str, parse_float=str, parse_constant=str, strict=False
)
_parse = _decoder().decode
_parse_checking_keys = _decoder(object_pairs_hook=_unique_members).decode


class JsonScanner:
    """Turns any number of JSON values in a row into events."""

    def __init__(self, max_string_bytes: int, max_depth: int) -> None:
        self.keys_may_repeat = True
        """Set it to False to skip the check for repeated keys, which is slow."""
        self._max_string_bytes = max_string_bytes
        self._max_depth = max_depth
        self._whole_bytes = min(WHOLE_BYTES, max_string_bytes)
        self._held = bytearray()
        self._wanted_bytes = 0
        self._line = 1
        self._open: list[_Container] = []
        self._expect = _Expect.VALUE

    @property
    def held_bytes(self) -> int:
        return len(self._held)

    def feed(self, data: bytes) -> Iterator[Event]:
        self._held += data
        if len(self._held) >= self._wanted_bytes:
            yield from self._scan(more_follows=True)

    def salvage(self) -> Iterator[Event]:
        return self._scan(more_follows=False)

    def close(self) -> Iterator[Event]:
        self._held += b" "  # ends a number
        yield from self._scan(more_follows=False)
        if self._open or self._held:
            raise BadContent(
                "bad_document",
                f"The JSON breaks off at line {self._line}, inside a value. Send the whole file.",
            )

    def _scan(self, *, more_follows: bool) -> Iterator[Event]:
        data = bytes(self._held)
        # With escapes masked, every quote starts or ends a string.
        masked = data.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in data else data
        brackets: Brackets | None = None
        start = 0
        while (found := _TOKEN.match(masked, start)) and found.lastindex:
            kind = found.lastindex
            start, end = found.span(kind)
            token = data[start:end]
            if kind != _PUNCTUATION:
                if len(token) - (2 if kind == _STRING else 0) > self._max_string_bytes:
                    raise self._too_long(start)
                closed = kind == _STRING and end - start > 1 and masked[end - 1] == ord('"')
                if end == len(data) and not closed:
                    break
                if event := self._scalar(token, start):
                    yield event
            elif token in b"[{":
                stop = start + self._whole_bytes
                if brackets is None or brackets.stop < stop:
                    brackets = Brackets(masked, start, start + 8 * WHOLE_BYTES)
                span = brackets.span(start, stop)
                if span is None and more_follows and stop > len(data):
                    break
                event, end = self._container(data, start, span)
                yield event
            elif event := self._punctuation(token, start):
                yield event
            start = end
        else:
            start = len(data)
        self._line += data.count(b"\n", 0, start)
        del self._held[:start]
        # Scan again only once the held bytes have grown by half: a long string takes linear time.
        self._wanted_bytes = min(len(self._held) * 3 // 2, self._max_string_bytes + 3)

    def _container(
        self, data: bytes, start: int, span: tuple[int, int] | None
    ) -> tuple[Event, int]:
        bracket = data[start : start + 1]
        key = self._key_of_value(bracket, start)
        room = self._max_depth - len(self._open)
        if span and span[1] <= min(room, _WHOLE_DEPTH):
            end = span[0]
            parse = _parse_checking_keys if self.keys_may_repeat else _parse
            try:
                return Value(key, parse(data[start:end].decode()), end - start), end
            except ValueError:
                pass  # read it member by member, to keep the valid ones and locate the fault
        if room < 1:
            raise TooLarge(
                "too_deep",
                f"The JSON at line {self._line_at(start)} is nested more than {self._max_depth} "
                "levels deep. Flatten it, or send it with format=text.",
            )
        is_object = bracket == b"{"
        self._open.append(_Container(b"}" if is_object else b"]"))
        self._expect = _Expect.FIRST_KEY if is_object else _Expect.FIRST_VALUE
        return Open(key, is_object), start + 1

    def _scalar(self, token: bytes, start: int) -> Event | None:
        if token.startswith(b'"'):
            try:
                value = _parse(token.decode())
            except ValueError:
                raise self._unexpected(token, start, "a string with valid \\ escapes") from None
            if self._expect in (_Expect.KEY, _Expect.FIRST_KEY):
                self._open[-1].key = value
                self._expect = _Expect.COLON
                return None
        elif _LITERAL.fullmatch(token):
            value = _CONSTANTS.get(token, token.decode())
        else:
            raise self._unexpected(token, start)
        return Value(self._key_of_value(token, start), value, len(token))

    def _punctuation(self, token: bytes, start: int) -> Event | None:
        if token == b":" and self._expect is _Expect.COLON:
            self._expect = _Expect.VALUE
            return None
        if token == b"," and self._expect is _Expect.COMMA:
            self._expect = _Expect.KEY if self._open[-1].closer == b"}" else _Expect.VALUE
            return None
        may_close = self._expect in (_Expect.COMMA, _Expect.FIRST_KEY, _Expect.FIRST_VALUE)
        if not may_close or token != self._open.pop().closer:
            raise self._unexpected(token, start)
        self._expect = _Expect.COMMA if self._open else _Expect.VALUE
        return Close()

    def _key_of_value(self, token: bytes, start: int) -> str:
        if self._expect not in (_Expect.VALUE, _Expect.FIRST_VALUE):
            raise self._unexpected(token, start)
        if not self._open:
            return ""
        self._expect = _Expect.COMMA
        parent = self._open[-1]
        parent.count += 1
        return parent.key if parent.closer == b"}" else str(parent.count - 1)

    def _line_at(self, start: int) -> int:
        return self._line + self._held.count(b"\n", 0, start)

    def _unexpected(self, token: bytes, start: int, expected: str = "") -> BadContent:
        advice = "Correct it"
        if token.startswith((b"//", b"/*", b"#")):
            advice = "JSON has no comments: remove them"
        elif token in b"]}" and self._open and self._expect in (_Expect.KEY, _Expect.VALUE):
            advice = "Look for a trailing comma"
        return BadContent(
            "bad_document",
            f"Line {self._line_at(start)} has {token[:40].decode(errors='ignore')!r} where JSON "
            f"needs {expected or self._expect.value}. {advice}, or send the file with format=text.",
        )

    def _too_long(self, start: int) -> TooLarge:
        return TooLarge(
            "too_large",
            f"A string or number at line {self._line_at(start)} is longer than "
            f"{self._max_string_bytes} bytes. Shorten it, or send the file with format=text.",
        )
