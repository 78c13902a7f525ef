"""Where does text divide?

Every rule looks at no more than `WINDOW_BYTES` from the start of a passage, so a stream that holds
that much is cut exactly as the whole file would be.
"""

import re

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
_RECORD_END = rb"\n(?!%b)" % _CONTINUATION


def _last(ending: bytes, least: int, most: int) -> re.Pattern[bytes]:
    return re.compile(rb".{%d,%d}(?:%b)" % (least, most, ending), re.DOTALL)


_PARAGRAPH = _last(rb"\n\r?" + _RECORD_END, SHORT_BYTES, TARGET_BYTES)
_RECORD = _last(_RECORD_END, SHORT_BYTES, TARGET_BYTES)
_NEXT_RECORD = re.compile(_RECORD_END)
_LESSER_CUTS = (
    _last(_RECORD_END, 0, SHORT_BYTES),
    _last(rb"\n", SHORT_BYTES, TARGET_BYTES),
    _last(rb"\n", 0, LONG_BYTES),
    _last(rb"[ \t\r]", SHORT_BYTES, TARGET_BYTES),
    _last(rb"[ \t\r]", 0, LONG_BYTES),
    _last("[,|>})]|。|，|、|　".encode(), SHORT_BYTES, TARGET_BYTES),
    _last(rb"(?=\x1b)", TARGET_BYTES - 64, TARGET_BYTES),  # not inside a colour code
    _last(rb"(?![\x80-\xbf])", TARGET_BYTES - 3, TARGET_BYTES),  # not inside a character
)


def find_cut(data: bytes, start: int) -> int:
    """Where the passage at `start` ends. `data` holds a whole window, or the end of the text."""
    left = len(data) - start
    if left <= TARGET_BYTES:
        return len(data)
    if found := _PARAGRAPH.match(data, start) or _RECORD.match(data, start):
        return found.end()
    found = _NEXT_RECORD.search(data, start + TARGET_BYTES, start + WINDOW_BYTES)
    if found and found.end() <= start + LONG_BYTES:
        return found.end()
    if left <= LONG_BYTES and data.find(b"\n", start) >= 0:
        return len(data)
    for rule in _LESSER_CUTS:
        if found := rule.match(data, start):
            return found.end()
    return start + TARGET_BYTES
