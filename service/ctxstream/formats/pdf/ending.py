"""Finds where a PDF ends, and refuses one that is cut off.

PDFium would repair such a file without a word, into an earlier revision or one with empty pages.
"""

import os
import re
from collections.abc import Callable
from typing import IO

from ctxstream.formats.refusals import damaged

_BLOCK_BYTES = 2**20
_NEAR_BYTES = 1024
_KEYWORD = b"startxref"
_END = re.compile(rb"startxref(?:\s|%[^%][^\r\n]*+|(?!))*+\d*+\s*+(?:%%EOF)?")
_MORE_SYNTAX = re.compile(
    rb"(?:\s|%[^\r\n]*+|(?!))*+(?:\d+\s+\d+\s+obj|xref\s|endstream|\d+ (?:\d+ ?o?b?)?\Z)"
)
_LINEARIZED_SIZE = re.compile(rb"/Linearized\s[^>]*?/L\s+(\d{1,18})")
_END_MARKER_BYTES = len(b"\r\n%%EOF\r\n")


def whole_size(data: IO[bytes], note_progress: Callable[[], None]) -> int:
    """The size without any padding or junk after the end, past which PDFium would not look."""
    size = data.seek(0, os.SEEK_END)
    stated = _LINEARIZED_SIZE.search(_near(data, 0))
    if stated and size < int(stated[1]) - _END_MARKER_BYTES:
        raise damaged("PDF", f"it has {size:,} of its {int(stated[1]):,} bytes")
    start = _last_keyword(data, size, note_progress)
    tail = b"" if start is None else _near(data, start)
    end = _END.match(tail)
    if start is None or not end or _MORE_SYNTAX.match(tail, end.end()):
        raise damaged("PDF", "its end is missing")
    return min(size, start + end.end() + 1)


def _near(data: IO[bytes], position: int) -> bytes:
    data.seek(position)
    return data.read(_NEAR_BYTES)


def _last_keyword(data: IO[bytes], size: int, note_progress: Callable[[], None]) -> int | None:
    for end in range(size, 0, -_BLOCK_BYTES):
        note_progress()
        start = data.seek(max(0, end - _BLOCK_BYTES))
        if (found := data.read(end - start + len(_KEYWORD)).rfind(_KEYWORD)) >= 0:
            return start + found
    return None
