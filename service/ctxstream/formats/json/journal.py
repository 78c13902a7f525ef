"""`journalctl -o json` writes a field as an array of bytes if it has a control code or bad UTF-8.

Other JSON has arrays of small numbers too. So an array is decoded only in a journal's record, under
a name in capitals, and if it then reads as text.
"""

import json
import re
from typing import Any

from ctxstream.text.escapes import without_terminal_codes

_MOST_UNREADABLE = 0.25
_UNREADABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffd]")
_ARRAY_FIELD = re.compile(
    rb'("([A-Z_][A-Z0-9_]{0,63}+)"\s*+:\s*+)'
    rb'(\[(?:[\d\s,]++|\[[\d\s,]*+\]|null|"(?:[^"\\]++|\\.|(?!))*+"|(?!))*+\])'
)


def is_record(members: dict[str, Any]) -> bool:
    return "MESSAGE" in members or "__CURSOR" in members


def may_have_bytes(lines: bytes) -> bool:
    return b"[" in lines and (b'"MESSAGE"' in lines or b'"__CURSOR"' in lines)


def marks_record(key: str) -> bool:
    """For a record too large to see whole: whether a key in capitals is one of a journal's."""
    return key.startswith(("_", "SYSLOG_")) or key == "MESSAGE"


def decoded_field(key: str, value: Any) -> Any:
    """`value` has its numbers as strings. A field that a record repeats is an array of values."""
    if not (isinstance(value, list) and key.isupper()):
        return value
    if (text := _text(key, value)) is not None:
        return text
    return [(isinstance(each, list) and _text(key, each)) or each for each in value]


def decoded_line(line: bytes) -> bytes:
    """A line of JSON, with strings in place of its byte arrays."""
    return _ARRAY_FIELD.sub(_decoded_member, line) if may_have_bytes(line) else line


def _decoded_member(member: re.Match[bytes]) -> bytes:
    try:
        value = json.loads(member[3], parse_int=str)
    except ValueError:
        return member[0]
    if (decoded := decoded_field(member[2].decode(), value)) == value:
        return member[0]
    return member[1] + json.dumps(decoded).encode()


def _text(key: str, numbers: list[Any]) -> str | None:
    try:
        written = bytes(map(int, numbers)).decode(errors="replace")
    except (TypeError, ValueError):
        return None
    if not written or (key != "MESSAGE" and written.isascii() and written.isprintable()):
        return None  # the journal would have written a string
    text, unreadable = _UNREADABLE.subn(" ", without_terminal_codes(written))
    has_colours = "\x1b[" in written
    if unreadable > len(text) * _MOST_UNREADABLE or not (has_colours or re.search(r"\w\w", text)):
        return None
    return text.strip()
