"""Fields in the first line of a log's entry: logfmt pairs, and a JSON object that ends the line."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, cast

import orjson

from ctxstream.lines.entries import Entries
from ctxstream.lines.fields.objects import as_text, elements, keys_of, value_at
from ctxstream.lines.fields.spans import Spans, firsts, occurrences

_QUOTED = rb'"(?:[^"\\]++|\\.|(?!))*+"'
_SKIPPED_QUOTE = rb"(?<![\w\\])" + _QUOTED
_BEFORE_KEY = rb"(?:(?<![^ \t\n])|(?<=[(\[{])(?<![^ \t\n].))"
_VALUE = rb"=(%b|[^ \t\r]*+)" % _QUOTED
_PAIR = re.compile(rb"%b|%b([\w@\x80-\xff][\w.@/\x80-\xff-]*+)=" % (_SKIPPED_QUOTE, _BEFORE_KEY))
_OPENERS = {")": "(", "]": "[", "}": "{"}
_ESCAPE = re.compile(r'\\(["\\])')

_OBJECT_START = re.compile(rb'\{\s*+"')
_MAX_OBJECT_STARTS = 8
_NEVER_ESCAPED = re.compile(r"[\w @$-]+", re.ASCII)
_LARGEST_EXACT_FLOAT = 2.0**53

_Object = dict[str, Any]
_parse_exactly = json.JSONDecoder(parse_int=str, parse_float=str, strict=False).decode


def values(entries: Entries, key: str) -> list[object]:
    found: list[object] = [None] * len(entries)
    text, name = entries.text, key.encode(errors="replace")
    if b"}" in text:
        last_name = key.rpartition(".")[2]
        sign = last_name.encode() + b'"' if _NEVER_ESCAPED.fullmatch(last_name) else b"}"
        for entry, start, end in _first_lines_with(entries, sign):
            found[entry] = _in_object(text[start:end], key)
    if name:
        find_pair = _finder_of(name).match
        for entry, start, end in _first_lines_with(entries, name + b"="):
            if pair := find_pair(text, start, end):
                value = pair[1].decode()
                found[entry] = value if value.isalnum() else _bare(value)
    return found


def keys(text: bytes, marked: bytes) -> Iterator[str]:
    line = text.partition(b"\n")[0]
    yield from (pair[1].decode() for pair in _PAIR.finditer(line) if pair[1])
    yield from keys_of(_object_ending(line) or {})


def _first_lines_with(entries: Entries, needle: bytes) -> Iterator[tuple[int, int, int]]:
    """The index of each entry whose first line has it, and that line's start and end."""
    if not len(places := occurrences(entries.text, needle)):
        return iter(())
    lines = Spans.of_first_lines(entries)
    _, owners = lines.around(places, len(needle))
    lines = lines.only(owners[firsts(owners)])
    return zip(lines.entries.tolist(), lines.starts.tolist(), lines.ends.tolist(), strict=True)


@lru_cache(maxsize=64)
def _finder_of(name: bytes) -> re.Pattern[bytes]:
    """Matches from a line's start to the value of the first such pair outside quotes."""
    plain = rb'[^"%b]*+' % re.escape(name[:1])
    return re.compile(
        rb"%b(?:(?>%b|.)%b)*?%b%b%b"
        % (plain, _SKIPPED_QUOTE, plain, _BEFORE_KEY, re.escape(name), _VALUE),
        re.DOTALL,
    )


def _bare(value: str) -> str:
    """Without its quotes, or without the punctuation of a list such as `(uid=0, gid=0)`."""
    if len(value) > 1 and value[0] == value[-1] == '"':
        if "\\" not in value:
            return value[1:-1]
        try:
            return str(_parse_exactly(value))
        except ValueError:  # such as a Windows path
            return _ESCAPE.sub(r"\1", value[1:-1])
    value = value.rstrip(",;")
    if (opener := _OPENERS.get(value[-1:])) and value.count(opener) < value.count(value[-1]):
        return value[:-1]
    return value


def _in_object(line: bytes, key: str) -> object:
    value = value_at(_object_ending(line) or {}, key)
    if value is None or isinstance(value, str):
        return value
    if not isinstance(value, list):
        if not _is_rounded(value):
            return as_text(value)
    elif not any(map(_is_rounded, elements(value))):
        return list(map(as_text, elements(value)))
    value = value_at(_object_ending(line, is_exact=True) or {}, key)
    return list(map(as_text, elements(value))) if isinstance(value, list) else as_text(value)


def _is_rounded(value: object) -> bool:
    """orjson makes a float of a whole number that needs more than 64 bits."""
    return isinstance(value, float) and abs(value) >= _LARGEST_EXACT_FLOAT


def _object_ending(line: bytes, is_exact: bool = False) -> _Object | None:
    if line.startswith(b"{") and (whole := _parsed(line, is_exact)) is not None:
        return whole
    if line.rstrip().endswith(b"}"):
        for start in islice(_OBJECT_START.finditer(line, 1), _MAX_OBJECT_STARTS):
            if (fields := _parsed(line[start.start() :], is_exact)) is not None:
                return fields
    return None


def _parsed(text: bytes, is_exact: bool) -> _Object | None:
    if not is_exact:
        try:
            return cast(_Object, orjson.loads(text))
        except orjson.JSONDecodeError:
            pass  # `json` is slower, but also takes NaN, huge numbers and lone surrogates
    try:
        return cast(_Object, _parse_exactly(text.decode()))
    except (ValueError, RecursionError):
        return None
