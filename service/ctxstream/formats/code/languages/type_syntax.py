"""Respells valid TypeScript that the grammar misreads. Every byte keeps its offset."""

import re

from ctxstream.formats.code.grammar import blanked

_VARIANCE = re.compile(rb"[<,]\s*+(in\s++out|in|out)\s++(?=[A-Z_])")
_TYPE_PARAMETERS = re.compile(rb"[ \t]++<(?:[\w$]|\s*$)")
_END_OF_TYPE = re.compile(rb"""(?:[\w$\])}"'`]|[^=]>|^>)\Z""")
_LINE_COMMENT = re.compile(rb"(?:^|\s)//.*")


def respelled(source: bytes) -> bytes:
    return _with_semicolons(_without_variance(source))


def _without_variance(source: bytes) -> bytes:
    """As in `interface Queue<in out T>`."""
    result = bytearray(source)
    for found in _VARIANCE.finditer(source):
        result[found.start(1) : found.end(1)] = blanked(found[1])
    return bytes(result)


def _with_semicolons(source: bytes) -> bytes:
    """Without one, a call signature's `<T>` is taken for arguments to the type that is above it."""
    lines = source.split(b"\n")
    last_code, is_in_comment = b"", False
    for index, line in enumerate(lines):
        text = line.strip()
        if is_in_comment or text.startswith(b"/*"):
            is_in_comment = b"*/" not in text
            continue
        if _TYPE_PARAMETERS.match(line) and _END_OF_TYPE.search(last_code[-2:]):
            lines[index] = b";" + line[1:]
        last_code = _LINE_COMMENT.sub(b"", text).rstrip() or last_code
    return b"\n".join(lines)
