"""Writes lines of JSON without their quotes: `{"a":"b","c":[1]}` as `a: b, c: [1]`.

It works on the text, so that numbers stay exact, and on many lines at once. What looks like syntax
within a string is tagged: see text/tagged.py.
"""

import json
import re
from itertools import groupby
from typing import cast

import orjson

from ctxstream.formats.passage_text import without_surrogates
from ctxstream.formats.text.tagged import TAG
from ctxstream.text.escapes import without_terminal_codes

_STEP_BYTES = 64 * 1024
_MAX_CHECKED_CHARS = 1024 * 1024
"""Parsing takes much memory, so a longer line counts as JSON if it starts and ends like JSON."""
_SAFE_DEPTH = 600
"""`json` can parse this deep a value. orjson takes deeper ones, which count as text."""

_RETURN, _BRACE, _BACKSLASH = b"\r}\\"
_LIKE_SYNTAX = re.compile(
    rb'([,:{}\[\]\\](?:(?<=[{}\[\]])|(?<=\\)(?:r|u00[0-7])|(?<=[,:])(?![\1\2!#-\[\]-~]))[^"]*+)'
)
"""A string from its first bracket, CR, escape that may be one, or mark that may end a word."""
_FROM_STAND_INS = bytes.maketrans(b"\1\2", b'\\"')

_starts_as_usual = re.compile(rb'\{"[^ \\]').match
_check = json.JSONDecoder(parse_int=str, parse_float=str).decode
_unescape = json.JSONDecoder(strict=False).decode


def tagged_records(lines: list[bytes]) -> bytes:
    """The lines with line feeds between them. Any that is not JSON stays as it is."""
    members = list(map(_usual_members, lines))
    if None not in members:
        return _unquoted(b"\n".join(cast(list[bytes], members)))
    parts: list[bytes] = []
    for is_usual, run in groupby(
        zip(members, lines, strict=True), key=lambda pair: pair[0] is not None
    ):
        if is_usual:
            parts.append(_unquoted(b"\n".join(own or b"" for own, _ in run)))
        else:
            parts += (_readable_line(line) for _, line in run)
    return b"\n".join(parts)


def _usual_members(line: bytes) -> bytes | None:
    """What is between the braces, if the line is empty or an object in the usual spelling."""
    if not _starts_as_usual(line):
        return None if line else line
    if len(line) > _SAFE_DEPTH * 2 and not _is_safe_for_orjson(line):
        return None
    try:
        orjson.loads(line)
    except orjson.JSONDecodeError:
        return None
    if _RETURN not in line:
        return line[1:-1].rstrip() if line[-1] == _BRACE else None
    if line.find(_RETURN) == len(line) - 1 and line[-2] == _BRACE:
        return line[1:-2].rstrip() + b"\r"
    return None


def _is_safe_for_orjson(line: bytes) -> bool:
    return len(line) <= _STEP_BYTES and line.count(b"{") + line.count(b"[") <= _SAFE_DEPTH


def _readable_line(line: bytes) -> bytes:
    text = without_terminal_codes(line.decode("utf-8", "replace"))
    # A lone CR ends a JSON value too, though it does not count as a line.
    return b"\r".join(map(_readable, text.split("\r"))) if "\r" in text else _readable(text)


def _readable(text: str) -> bytes:
    value = text.strip().removeprefix("\ufeff").removesuffix(",")
    if _is_json(value):
        try:
            record = _unquoted((value[1:-1].strip() if value[0] == "{" else value).encode())
        except ValueError:
            pass
        else:  # a first key that starts with a space must not look like an indented line
            is_indented = value[0] == "{" and record[:1].isspace()
            return TAG + record[:1] + TAG + record[1:] if is_indented else record
    return text.encode().replace(b": ", b":" + TAG + b" " + TAG)  # so that it has no keys


def _is_json(text: str) -> bool:
    if not text.startswith(("{", "[", '"')):
        return False
    if len(text) > _MAX_CHECKED_CHARS:
        return text.endswith(("}", "]", '"'))
    if len(text) <= _SAFE_DEPTH * 2:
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
    plain = value.replace(b"\\n", b" ") if _BACKSLASH in value else value
    if _BACKSLASH not in plain:
        return _without_quotes(plain)
    has_line_feeds = len(plain) < len(value)
    value = value.replace(b"\\\\", b"\1").replace(b'\\"', b"\2")
    value = value.replace(b"\\n", b" ") if has_line_feeds else value
    if _BACKSLASH in value and b"\\u000" in value:
        value = value.replace(b"\\u000a", b" ").replace(b"\\u000A", b" ")
        value = value.replace(b"\\u0003", b"\3\5")
    value = _without_quotes(value)
    if _BACKSLASH not in value and 3 not in value:
        return value.translate(_FROM_STAND_INS)
    value = value.replace(b"\1", b"\\\\").replace(b"\2", b'\\"').replace(TAG, b"\3\4")
    text: str = _unescape(f'"{value.decode()}"')
    try:
        value = text.encode()
    except UnicodeEncodeError:
        value = without_surrogates(text).encode()
    value = value.replace(b"\3\4", TAG)
    return value.replace(b"\3\5", b"\3") if 3 in value else value


def _without_quotes(value: bytes) -> bytes:
    """Put a space after each colon and comma outside strings, and tags within the strings."""
    pieces = []
    start = in_string = 0
    while start < len(value):
        end = value.find(b'"', start + _STEP_BYTES) + 1 or len(value)
        parts = value[start:end].split(b'"')
        if between := parts[in_string::2]:
            spaced = b'"'.join(between).replace(b":", b": ").replace(b",", b", ")
            parts[in_string::2] = spaced.replace(b"  ", b" ").split(b'"')
        strings = _LIKE_SYNTAX.split(b'"'.join(parts[1 - in_string :: 2]))
        if len(strings) > 1:
            parts[1 - in_string :: 2] = TAG.join(strings).split(b'"')
        pieces.append(b"".join(parts))
        start, in_string = end, (in_string + len(parts) - 1) % 2
    return b"".join(pieces)
