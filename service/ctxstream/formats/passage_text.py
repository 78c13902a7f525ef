"""Turns parsed strings and JSON values into text that a passage can hold."""

import re
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")


def fits_utf8(text: str) -> bool:
    """A file's name does not if its bytes were not UTF-8."""
    return text.isascii() or not _SURROGATE.search(text)


def without_surrogates(text: str) -> str:
    """Replace lone surrogates, which JSON can escape but UTF-8 cannot encode, with U+FFFD."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def readable(value: Any) -> str:
    """A parsed JSON value without its quotes, as in `{a: [1, b]}`."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {readable(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(readable, value)) + "]"
    if isinstance(value, bool | None):
        return "null" if value is None else "true" if value else "false"
    return str(value)
