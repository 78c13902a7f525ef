"""Fields in parsed JSON: a chunk's `meta`, or the object at the end of a log's line."""

from collections.abc import Iterator, Mapping
from typing import Any

import orjson


def value_at(fields: Mapping[str, object], key: str) -> object:
    """None if absent. A dot in `key` is a step into an object, or else part of a name.

    A null is given as "null". Where arrays lead to several values, they come as a list.
    """
    if "." not in key:
        value = fields.get(key)
        return "null" if value is None and key in fields else value
    found: list[object] = []
    _collect(fields, key, found)
    if len(found) == 1:
        return "null" if found[0] is None else found[0]
    return found or None


def _collect(fields: Mapping[str, object], key: str, found: list[object]) -> None:
    if key in fields:
        found.append(fields[key])
    dot = key.find(".")
    while dot >= 0:
        inner = fields.get(key[:dot])
        if isinstance(inner, dict):
            _collect(inner, key[dot + 1 :], found)
        elif isinstance(inner, list):
            for each in elements(inner):
                if isinstance(each, dict):
                    _collect(each, key[dot + 1 :], found)
        dot = key.find(".", dot + 1)


def elements(value: object) -> Iterator[object]:
    """What is in a list and in its inner lists, in order. Any other value is its own element."""
    waiting = [value]
    while waiting:
        if isinstance(each := waiting.pop(), list | tuple):
            waiting += reversed(each)
        else:
            yield each


def as_text(value: object) -> str:
    """A string as it is, and any other value as JSON spells it."""
    if isinstance(value, str):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return repr(value)
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:  # an object that is very deep, or has a lone surrogate
        return "{…}"


def keys_of(fields: Mapping[str, Any], levels: int = 3) -> Iterator[str]:
    """The dotted names of its values, down to some depth."""
    for key, value in fields.items():
        if value and levels > 1 and isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in keys_of(value, levels - 1))
        else:
            yield key
