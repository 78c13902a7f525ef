"""A shape says where each value is in the readable text of some JSON, which has no quotes to tell.

It is the JSON with each key and scalar replaced by its length: `a: {bc: [1, xyz]}` has the shape
`1:{2:[1,3]}`. A passage's shape is that of its members, in the brackets of their container.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(r"\d+:?|[\[\]{}]")


class Value(NamedTuple):
    key: str
    """A member's name, or an element's index."""
    text: str
    bracket: str = ""
    """`{` or `[` for a container."""
    members: tuple["Value", ...] = ()


def members_of(content: str, shape: str) -> list[Value]:
    """The values in a passage. Elements are numbered from 0, wherever they are in their array."""
    tokens = iter(_TOKEN.findall(shape))
    is_object = next(tokens) == "{"
    return _members(content, 0, tokens, len("\n" if is_object else ",\n"))[0]


def _members(
    content: str, start: int, tokens: Iterator[str], separator_chars: int
) -> tuple[list[Value], int]:
    """Read up to the closing bracket. Also returns where the last value ends."""
    found: list[Value] = []
    while (token := next(tokens)) not in "]}":
        start += separator_chars if found else 0
        key = str(len(found))
        if token.endswith(":"):
            key = content[start : start + int(token[:-1])]
            start, token = start + len(key) + len(": "), next(tokens)
        if token in "[{":
            members, end = _members(content, start + 1, tokens, len(", "))
            found.append(Value(key, content[start : end + 1], token, tuple(members)))
        else:
            found.append(Value(key, content[start : start + int(token)]))
        start += len(found[-1].text)
    return found, start
