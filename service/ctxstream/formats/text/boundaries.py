"""Chooses where a passage of text ends.

The best cut is at a blank line, the next best at the end of a log entry: a line together with its
continuation lines. Failing those, it is at any line's end, between words, or between characters.

Every rule looks at no more than `WINDOW_BYTES` from the start of a passage, so a stream that holds
that much is cut exactly as the whole file would be.
"""

import re

from ctxstream.formats.text.data_uris import outside_stand_in

SHORT_BYTES = 500
TARGET_BYTES = 1200
LONG_BYTES = 4000
"""How far a passage stretches to keep a stack trace, a line or a word whole."""
WINDOW_BYTES = LONG_BYTES + 256

# A line that belongs to the one before it: the parts of Python, Java, .NET and Node stack traces.
_CONTINUATION = (
    rb"[ \t]|Caused by|Traceback \(|During handling of|The above exception"
    rb"|[A-Za-z][\w.$]{0,120}+(?:(?<=Error)|(?<=Exception))"
)
_ENTRY_END = rb"\n(?!%b)" % _CONTINUATION


def _up_to_last(ending: bytes, least: int, most: int) -> re.Pattern[bytes]:
    """Matches up to the last `ending` that starts between `least` and `most` bytes in."""
    return re.compile(rb".{%d,%d}(?:%b)" % (least, most, ending), re.DOTALL)


_PARAGRAPH = _up_to_last(rb"\n\r?" + _ENTRY_END, SHORT_BYTES, TARGET_BYTES)
_ENTRY = _up_to_last(_ENTRY_END, SHORT_BYTES, TARGET_BYTES)
_PARAGRAPH_OR_ENTRY = re.compile(_PARAGRAPH.pattern + b"|" + _ENTRY.pattern, re.DOTALL)
_NEXT_ENTRY = re.compile(_ENTRY_END)
_EARLY_ENTRY = _up_to_last(_ENTRY_END, 0, SHORT_BYTES)

_SPACES = (b" ", b"\t", b"\r")
_PUNCTUATION = tuple(mark.encode() for mark in ",|>})。，、　")
_FALLBACK_CUTS = (  # after the last of these marks, between these distances from the start
    ((b"\n",), SHORT_BYTES, TARGET_BYTES),
    ((b"\n",), 0, LONG_BYTES),
    (_SPACES, SHORT_BYTES, TARGET_BYTES),
    (_SPACES, 0, LONG_BYTES),
    (_PUNCTUATION, SHORT_BYTES, TARGET_BYTES),
)


def find_cuts(data: bytes, stop: int) -> list[int]:
    """Where each passage that starts before `stop` ends.

    `data` has `WINDOW_BYTES` more after `stop`, or ends the text.
    """
    ends = []
    start, last_start = 0, len(data) - TARGET_BYTES
    while start < stop:
        if start >= last_start:
            start = len(data)
        elif found := _PARAGRAPH_OR_ENTRY.match(data, start):
            start = found.end()
        else:
            start = _cut_near_long_entry(data, start)
        ends.append(start)
    return ends


def _cut_near_long_entry(data: bytes, start: int) -> int:
    found = _NEXT_ENTRY.search(data, start + TARGET_BYTES, start + WINDOW_BYTES)
    if found and found.end() <= start + LONG_BYTES:
        return found.end()
    if len(data) - start <= LONG_BYTES and data.find(b"\n", start) >= 0:
        return len(data)
    if found := _EARLY_ENTRY.match(data, start):
        return found.end()
    return outside_stand_in(data, _cut_within_entry(data, start))


def _cut_within_entry(data: bytes, start: int) -> int:
    for marks, least, most in _FALLBACK_CUTS:
        place, mark = max((data.rfind(mark, start + least, start + most), mark) for mark in marks)
        if place >= 0:
            return place + len(mark)
    end = start + TARGET_BYTES
    if (colour_code := data.rfind(b"\x1b", end - 64, end)) >= 0:
        return colour_code
    character_starts = (place for place in range(end, end - 4, -1) if data[place] & 0xC0 != 0x80)
    return next(character_starts, end)
