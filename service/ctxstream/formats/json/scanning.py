"""Turns JSON into events, in memory that does not grow with the file.

A small array or object is parsed whole by the standard library, which is several times faster than
an event for each token. A large one gives `Open`, an event for each member, and `Close`. Numbers
stay as they were written. Comments and trailing commas are allowed, as in `tsconfig.json`.

ijson would not do. It holds a string whole before any limit can be checked, respells numbers, names
no line in its errors, and refuses what real exports hold: NaN, a raw tab, half a surrogate pair.
"""

import json
import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from ctxstream.errors import BadContent, TooLarge
from ctxstream.formats.json.brackets import Brackets, Span
from ctxstream.formats.text.data_uris import DataUriFilter

WHOLE_BYTES = 16 * 1024
"""The largest array or object that is parsed whole."""
_WHOLE_DEPTH = 40
"""The deepest value that is parsed whole. It bounds recursion, whatever `max_depth` is."""

OR_AS_TEXT = ", or send the file with format=text"

_TOKEN = re.compile(
    rb'\s*+(?:([\[{])|([\]}:,])|("[^"]*+"?)'
    rb"|(//[^\r\n]*+|/\*(?s:.*?\*/|.*))"
    rb'|([^\s\[\]{}:,"][^\s\[\]{}:,"/]*+))'
)
_OPENER, _PUNCTUATION, _STRING, _COMMENT, _BARE = 1, 2, 3, 4, 5
_LITERAL = re.compile(rb"-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?|true|false|null|NaN|-?Infinity")
# A comma, a key, and a string, a literal or an opening bracket. No string has an escape.
_PLAIN_MEMBER = re.compile(
    rb'\s*+,\s*+"([^"\\]*+)"\s*+:\s*+'
    rb'(?:"([^"\\]*+)"|(%b)(?=[\s,}])|(?=[\[{]))' % _LITERAL.pattern
)
_CONSTANTS = {b"true": True, b"false": False, b"null": None}


@dataclass(slots=True)
class Open:
    key: str
    """A member's name, an element's index, or empty at the top."""
    is_object: bool


@dataclass(slots=True)
class Value:
    key: str
    value: Any
    """Made of dict, list, str, bool and None. A number is a str."""
    size_bytes: int


class Close:
    """The end of what was last opened."""


Event = Open | Value | Close


class _Expect:
    """What must come next, as an error says it. An Enum's members are slow to look up."""

    VALUE = "a value"
    ELEMENT = "a value or ]"
    KEY = "a key in double quotes or }"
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


_as_written = str.strip  # changes no number, and is quicker to call than `str`
_decoder = partial(
    json.JSONDecoder,
    parse_int=_as_written,
    parse_float=_as_written,
    parse_constant=_as_written,
    strict=False,
)
_parse = _decoder().raw_decode
_parse_checking_keys = _decoder(object_pairs_hook=_unique_members).raw_decode


def _is_whole(kind: int, token: bytes, more_follows: bool) -> bool:
    """Whether a token at the very end of the input so far is complete."""
    if kind == _COMMENT:
        return token.endswith(b"*/", 2) if token.startswith(b"/*") else not more_follows
    return kind == _STRING and token.endswith(b'"', 1)


class JsonScanner:
    """Turns any number of JSON values in a row into events."""

    def __init__(
        self,
        max_string_bytes: int,
        max_depth: int,
        on_comment: Callable[[str, int], None] = lambda text, line: None,
    ) -> None:
        """`on_comment` gets each comment and its first line."""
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
        self._on_comment = on_comment
        self._filter: DataUriFilter | None = None
        """Set from the first string that is too long, which may be so only for an image in it."""

    @property
    def held_bytes(self) -> int:
        return len(self._held)

    def feed(self, data: bytes) -> Iterator[Event]:
        self._held += self._filter.feed(data) if self._filter else data
        return self._scan(more_follows=True) if len(self._held) >= self._wanted_bytes else iter(())

    def salvage(self) -> Iterator[Event]:
        return self._scan(more_follows=False)

    def close(self) -> Iterator[Event]:
        self._held += self._filter.feed(b" ") if self._filter else b" "  # ends a number
        yield from self._scan(more_follows=False)
        if self._open or self._held:
            raise BadContent(
                "bad_document",
                f"The JSON breaks off at line {self._line}, inside a "
                f"{'comment' if self._held.startswith(b'/*') else 'value'}. Send the whole file.",
            )

    def _scan(self, *, more_follows: bool) -> Iterator[Event]:
        if self._filter and not more_follows:
            self._held += self._filter.feed(b"", final=True)
        data = bytes(self._held)
        # With escapes masked, every quote starts or ends a string.
        masked = data.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in data else data
        brackets = Brackets(masked, self._whole_bytes)
        # Where a comment has an odd number of quotes, strings and what is between them swap places.
        other_brackets = Brackets(masked, self._whole_bytes)
        start = counted = 0
        line = self._line
        while found := _TOKEN.match(masked, start):
            kind = found.lastindex or 0
            start, end = found.span(kind)
            token = data[start:end]
            if kind == _OPENER:
                span = brackets.span(start, self._whole_depth)
                if span is None and more_follows and start + self._whole_bytes > len(data):
                    break
                key = self._key_of_value(token, start)
                if whole := self._whole(key, data, start, span):
                    end = start + whole.size_bytes
                    yield whole
                else:
                    yield self._enter(key, token, start)
            elif kind == _PUNCTUATION:
                if event := self._punctuation(token, start):
                    yield event
            else:
                if len(token) - (2 if kind == _STRING else 0) > self._max_string_bytes:
                    if self._filter or kind != _STRING:
                        raise self._too_long(start)
                    self._start_filter(start)
                    yield from self._scan(more_follows=more_follows)
                    return
                if end == len(data) and not _is_whole(kind, masked[start:], more_follows):
                    break
                if kind == _COMMENT:
                    line, counted = line + data.count(b"\n", counted, start), start
                    self._on_comment(token.decode().rstrip(), line)
                    if masked.count(b'"', start, end) % 2:
                        brackets, other_brackets = other_brackets, brackets
                elif event := self._scalar(token, start):
                    yield event
            start = end
            if self._expect is _Expect.COMMA and self._open[-1].closer == b"}":
                start = yield from self._plain_members(data, start, brackets)
        else:
            start = len(data)
        self._line += data.count(b"\n", 0, start)
        del self._held[:start]
        # Scan again only once the held bytes have grown by half: a long string takes linear time.
        self._wanted_bytes = min(len(self._held) * 3 // 2, self._max_string_bytes + 3)

    def _start_filter(self, start: int) -> None:
        self._line, self._filter = self._line_at(start), DataUriFilter()
        self._held = bytearray(self._filter.feed(bytes(self._held[start:])))

    def _plain_members(
        self, data: bytes, start: int, brackets: Brackets
    ) -> Generator[Value, None, int]:
        """Read the open object's next members with one match for each, not four tokens.

        Stop before one that is large, faulty, cut off or has an escape, and return that place.
        """
        max_depth = self._whole_depth
        while found := _PLAIN_MEMBER.match(data, start, start + self._whole_bytes):
            key, string, literal = found.groups()
            end = found.end()
            if string is not None:
                yield Value(key.decode(), string.decode(), len(string) + 2)
            elif literal:
                yield Value(key.decode(), _CONSTANTS.get(literal, literal.decode()), len(literal))
            elif whole := self._whole(key.decode(), data, end, brackets.span(end, max_depth)):
                yield whole
                end += whole.size_bytes
            else:
                break
            start = end
        return start

    @property
    def _whole_depth(self) -> int:
        return min(self._max_depth - len(self._open), _WHOLE_DEPTH)

    def _whole(self, key: str, data: bytes, start: int, span: Span | None) -> Value | None:
        """The array or object at `start`, or None if it must be read member by member."""
        end, is_shallow = span or (start, False)
        if not is_shallow:
            return None
        parse = _parse_checking_keys if self.keys_may_repeat else _parse
        try:
            return Value(key, parse(data[start:end].decode())[0], end - start)
        except ValueError:
            return None  # to keep the valid members and locate the fault

    def _enter(self, key: str, bracket: bytes, start: int) -> Open:
        if len(self._open) >= self._max_depth:
            raise TooLarge(
                "too_deep",
                f"The JSON at line {self._line_at(start)} is nested more than {self._max_depth} "
                f"levels deep. Flatten it{OR_AS_TEXT}.",
            )
        is_object = bracket == b"{"
        self._open.append(_Container(b"}" if is_object else b"]"))
        self._expect = _Expect.KEY if is_object else _Expect.ELEMENT
        return Open(key, is_object)

    def _scalar(self, token: bytes, start: int) -> Event | None:
        if token.startswith(b'"'):
            try:
                value = _parse(token.decode())[0]
            except ValueError:
                raise self._unexpected(token, start, "a string with valid \\ escapes") from None
            if self._expect is _Expect.KEY:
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
            self._expect = _Expect.KEY if self._open[-1].closer == b"}" else _Expect.ELEMENT
            return None
        may_close = self._expect in (_Expect.COMMA, _Expect.KEY, _Expect.ELEMENT)
        if not may_close or token != self._open.pop().closer:
            raise self._unexpected(token, start)
        self._expect = _Expect.COMMA if self._open else _Expect.VALUE
        return Close()

    def _key_of_value(self, token: bytes, start: int) -> str:
        if self._expect not in (_Expect.VALUE, _Expect.ELEMENT):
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
        advice = "Start a comment with //" if token.startswith(b"#") else "Correct it"
        return BadContent(
            "bad_document",
            f"Line {self._line_at(start)} has {token[:40].decode(errors='ignore')!r} where JSON "
            f"needs {expected or self._expect}. {advice}{OR_AS_TEXT}.",
        )

    def _too_long(self, start: int) -> TooLarge:
        return TooLarge(
            "too_large",
            f"A string, number or comment at line {self._line_at(start)} is longer than "
            f"{self._max_string_bytes} bytes. Shorten it{OR_AS_TEXT}.",
        )
