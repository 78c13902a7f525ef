"""Writes lines of JSON without their quotes: `{"a":"b","c":[1]}` as `a: b, c: [1]`.

It works on the text, so that numbers stay exact, and on many lines at once. What looks like syntax
within a string is tagged: see text/tagged.py.
"""

import json
import re

import orjson

from ctxstream.formats.passage_text import without_surrogates
from ctxstream.formats.text.tagged import TAG
from ctxstream.text.words import without_terminal_codes

_STEP_BYTES = 64 * 1024
_MAX_CHECKED_CHARS = 1024 * 1024
"""Parsing takes much memory, so a longer line counts as JSON if it starts and ends like JSON."""
_SHALLOW_BYTES = 1200
"""No line this short is nested deeper than `json` can parse, which is less deep than orjson."""

_TAGGED_MARKS = [(bytes([mark]), TAG + bytes([mark])) for mark in b",{}[]"]
_COLON_BEFORE_SPACE = re.compile(rb":(?![!#-\[\]-~])")
"""Or before what may become one: an escape, or the string's end."""
_ESCAPED_MARK = re.compile(rb"\\u00(0[3ad]|2c|3a|[57][bd])", re.IGNORECASE)
_SHORT_ESCAPES = {0x0A: b"\\n", 0x0D: b"\\r", 0x03: b"\3\5"}
_FROM_STAND_INS = bytes.maketrans(b"\1\2", b'\\"')

_check = json.JSONDecoder(parse_int=str, parse_float=str).decode
_unescape = json.JSONDecoder(strict=False).decode


def tagged_records(lines: list[bytes]) -> bytes:
    """The lines with line feeds between them. Any that is not JSON stays as it is."""
    parts: list[bytes] = []
    run: list[bytes] = []
    for line in lines:
        if (members := _plain_members(line)) is not None:
            run.append(members)
            continue
        if run:
            parts.append(_unquoted(b"\n".join(run)))
            run.clear()
        text = without_terminal_codes(line.decode("utf-8", "replace"))
        # A lone CR ends a JSON value too, though it does not count as a line.
        parts.append(b"\r".join(map(_readable, text.split("\r"))))
    if run:
        parts.append(_unquoted(b"\n".join(run)))
    return b"\n".join(parts)


def _plain_members(line: bytes) -> bytes | None:
    """What is between the braces, if the line is a short object in the usual spelling."""
    if not line:
        return line
    if line[-1] == 0x0D:
        members = None if line[-2:] == b"\r\r" else _plain_members(line[:-1])
        return None if members is None else members + b"\r"
    is_object = line[0] == 0x7B and line[-1] == 0x7D and 2 < len(line) <= _SHALLOW_BYTES
    if not is_object or line[1] != 0x22 or line[2] in b" \\" or 0x0D in line:
        return None
    try:
        orjson.loads(line)
    except orjson.JSONDecodeError:
        return None
    return line[1:-1].rstrip()


def _readable(text: str) -> bytes:
    value = text.strip().removeprefix("\ufeff").removesuffix(",")
    if _is_json(value):
        is_object = value.startswith("{")
        members = (value[1:-1].strip() if is_object else value).encode()
        # A first key that starts with a space would make the record look like an indented line.
        tag = TAG if is_object and members.startswith((b'" ', b'"\\')) else b""
        try:
            return _unquoted(tag + members)
        except ValueError:
            pass
    return text.encode().replace(b": ", b":" + TAG + b" ")  # so that it has no keys


def _is_json(text: str) -> bool:
    if not text.startswith(("{", "[", '"')):
        return False
    if len(text) > _MAX_CHECKED_CHARS:
        return text.endswith(("}", "]", '"'))
    if len(text) <= _SHALLOW_BYTES:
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


def _unquoted(value: bytes) -> bytes:
    """Valid JSON has no control characters but white space, so they serve as stand-ins here."""
    if b"\\" not in value:
        return _without_quotes(value)
    value = value.replace(b"\\\\", b"\1").replace(b'\\"', b"\2")
    if b"\\" in value:
        value = _ESCAPED_MARK.sub(_unescaped_mark, value)
        value = value.replace(b"\\n", b" ").replace(b"\\r", TAG + b"\\r")
    value = _without_quotes(value)
    if b"\\" not in value and b"\3" not in value:
        return value.translate(_FROM_STAND_INS)
    value = value.replace(b"\1", b"\\\\").replace(b"\2", b'\\"').replace(TAG, b"\3\4")
    value = without_surrogates(_unescape(f'"{value.decode()}"')).encode()
    return value.replace(b"\3\4", TAG).replace(b"\3\5", b"\3") if b"\3" in value else value


def _unescaped_mark(escape: re.Match[bytes]) -> bytes:
    code = int(escape[1], 16)
    return _SHORT_ESCAPES.get(code) or bytes([code])


def _without_quotes(value: bytes) -> bytes:
    """Put one space after each colon and comma outside strings, and tag the marks within them."""
    pieces, in_string = [], 0
    for start in range(0, len(value), _STEP_BYTES):
        parts = value[start : start + _STEP_BYTES].split(b'"')
        if between := parts[in_string::2]:
            spaced = b'"'.join(between).replace(b":", b": ").replace(b",", b", ")
            parts[in_string::2] = spaced.replace(b"  ", b" ").split(b'"')
        strings = b'"'.join(parts[1 - in_string :: 2])
        tagged = _COLON_BEFORE_SPACE.sub(TAG + b":", strings)
        for mark, tagged_mark in _TAGGED_MARKS:
            tagged = tagged.replace(mark, tagged_mark)
        if len(tagged) > len(strings):
            parts[1 - in_string :: 2] = tagged.split(b'"')
        pieces.append(b"".join(parts))
        in_string = (in_string + len(parts) - 1) % 2
    return b"".join(pieces)
