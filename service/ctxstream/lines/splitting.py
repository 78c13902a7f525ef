"""Where a text divides into entries: at each line that is no part of a stack trace above it."""

import re

import numpy as np
from numpy.typing import NDArray

from ctxstream.lines.entries import PLAIN, Indexes, Mask, Syntax

_LINE_FEED, _CARRIAGE_RETURN, _SPACE, _TAB, _HASH = b"\n\r \t#"

_TRACEBACK = b"Traceback ("
_LINKS = (
    *(_TRACEBACK, b"During handling of", b"The above exception"),  # Python
    b"Caused by",  # Java
    b"--- End of stack trace",  # .NET
    *(b"Stack trace:", b"[stacktrace]"),  # PHP
    b"[signal SIG",  # Go
)
"""How the lines begin that lead from a message to a stack trace, or from one trace to the next."""
_LINK_HEADS = np.frombuffer(b"".join(link[:4] for link in (*_LINKS, b"goroutine")), np.uint32)
_STARTS_A_LINK = np.isin(np.arange(256), _LINK_HEADS.view(np.uint8)[::4])

_NAME_END = r"(?::\s|:?\r?$| \[| \(0x)"
_EXCEPTION = (
    r"(?:[A-Za-z][\w.$]{0,120}+(?:(?<=Error)|(?<=Exception))"
    r"|(?:[a-z]\w{0,40}+\.){1,20}[A-Z][\w$]{0,80}+)" + _NAME_END
)
"""The line above the frames in Java, .NET and Node."""
_ANY_NAME = r"[A-Za-z_][\w.]{0,120}+" + _NAME_END
"""The line below the frames in Python, whose exceptions may be called anything."""
_GOROUTINE = r"goroutine \d{1,20} (?:\[|gp=)"
_GO_FUNCTION = r"created by |panic\(|[A-Za-z][\w/-]{0,120}+\.[^\s(]*+(?:\(|\r?$)"
"""Go writes each frame as a function, and its file indented below that."""
_PHP_FRAME = r"#\d{1,4} (?:\{main\}|\[internal function\]|[^\s(]{1,200}+\(\d{1,9}\): )"
_CLOSING = r"[}\]]\)?[,;]?\r?$"
"""It ends the indented fields of an error in Node, or of any object that was printed."""
_CONTINUATION = "|".join(
    [
        r"[ \t]",
        *(re.escape(link.decode()) for link in _LINKS),
        *(_EXCEPTION, _GOROUTINE, _GO_FUNCTION, _PHP_FRAME, _CLOSING),
    ]
)
_MAX_LINES_BEFORE_FRAMES = 8

_is_exception = re.compile(_EXCEPTION.encode(), re.MULTILINE).match
_is_name = re.compile(_ANY_NAME.encode(), re.MULTILINE).match
_is_frame = re.compile(rb"\s+at ").match
_is_goroutine = re.compile(_GOROUTINE.encode()).match
_is_go_function = re.compile(_GO_FUNCTION.encode(), re.MULTILINE).match
_is_go_file = re.compile(rb"\t[^\n]{1,500}?\.(?:go|s):\d").match
_is_php_frame = re.compile(_PHP_FRAME.encode()).match
_is_closing = re.compile(_CLOSING.encode(), re.MULTILINE).match
_is_blank_or_dated = re.compile(rb"[ \t\r]++(?:(?P<blank>\n)|\[?\d{1,4}[-/:.]\d)").match
_starts_as_continuation = re.compile(_CONTINUATION, re.MULTILINE).match
_starts_with_name = re.compile(_ANY_NAME, re.MULTILINE).match

HEAD_CHARS = 256
"""How much of a text `may_continue` looks at."""


def may_continue(text: str, above: str | None = None) -> bool:
    """Whether the text's first line could belong to an entry above it. False is certain."""
    if _starts_as_continuation(text, 0, HEAD_CHARS):
        return True
    if not _starts_with_name(text, 0, HEAD_CHARS):
        return False
    return above is None or above.startswith((" ", "\t"), above.rfind("\n") + 1)


def entry_ranges(text: bytes, firsts: Indexes, syntax: Syntax) -> tuple[Indexes, Indexes]:
    """Where each entry starts and ends. Blank lines are in none, unless within a stack trace.

    `text` ends with a line feed. It holds unrelated blocks of lines, which start at `firsts`.
    """
    data = np.frombuffer(text, np.uint8)
    if syntax == "layers":
        starts, ends = firsts, np.append(firsts[1:], len(text)) - 1
        return starts[ends > starts], ends[ends > starts]
    starts, ends = _lines(data, is_return_an_end=syntax not in PLAIN and b"\r" in text)
    is_written, is_indented = _indentation(text, data, starts)
    starts, ends, is_indented = starts[is_written], ends[is_written], is_indented[is_written]
    if syntax in ("rows", "code") or not len(starts):
        return starts, ends
    is_link = _has_link_head(data, starts)
    if not (is_indented.any() or is_link.any()):
        return starts, ends
    is_first = np.diff(firsts.searchsorted(starts, "right"), prepend=-1) > 0
    begins = np.flatnonzero(~_continuing(text, starts, is_indented & ~is_first, is_link) | is_first)
    return starts[begins], ends[np.append(begins[1:], len(starts)) - 1]


def _lines(data: NDArray[np.uint8], is_return_an_end: bool) -> tuple[Indexes, Indexes]:
    """Those that are not empty, without their ends."""
    is_end = data == _LINE_FEED
    ends = np.flatnonzero(is_end | (data == _CARRIAGE_RETURN) if is_return_an_end else is_end)
    starts = np.append(0, ends[:-1] + 1)[: len(ends)]
    ends -= data[ends - 1] == _CARRIAGE_RETURN
    return starts[ends > starts], ends[ends > starts]


def _indentation(text: bytes, data: NDArray[np.uint8], starts: Indexes) -> tuple[Mask, Mask]:
    """Which lines are not blank, and which are indented. A padded timestamp is no indentation."""
    is_indented = (data[starts] == _SPACE) | (data[starts] == _TAB)
    is_written = np.ones(len(starts), bool)
    lines = np.flatnonzero(is_indented)
    for line, start in zip(lines.tolist(), starts[lines].tolist(), strict=True):
        if found := _is_blank_or_dated(text, start):
            is_indented[line], is_written[line] = False, not found["blank"]
    return is_written, is_indented


def _has_link_head(data: NDArray[np.uint8], starts: Indexes) -> Mask:
    is_link: Mask = _STARTS_A_LINK[data[starts]]
    lines = np.flatnonzero(is_link)
    heads = data.take(starts[lines, None] + np.arange(4), mode="clip").view(np.uint32)
    is_link[lines] = (heads == _LINK_HEADS).any(axis=1)
    is_link |= data[starts] == _HASH
    return is_link


def _continuing(text: bytes, starts: Indexes, is_indented: Mask, is_link: Mask) -> Mask:
    """Which lines belong to the one above: indented ones, and the rest of a stack trace."""
    continues = is_indented.copy()
    is_below, is_above = np.append(False, is_indented[:-1]), np.append(is_indented[1:], False)
    lines = np.flatnonzero(~is_indented & (is_link | is_below | is_above))
    is_in_traceback, traceback_end = False, -2
    for line, start in zip(lines.tolist(), starts[lines].tolist(), strict=True):
        if text.startswith(_LINKS, start):
            is_traceback = text.startswith(_TRACEBACK, start)
            continues[line] = not (is_traceback and traceback_end == line - 1)
            is_in_traceback = is_traceback and is_above[line]
            continue
        if is_in_traceback and _is_name(text, start):
            continues[line], traceback_end = True, line
        elif is_above[line] and not is_below[line] and _is_exception(text, start):
            below = slice(line + 1, line + 1 + _MAX_LINES_BEFORE_FRAMES)
            continues[line] = _leads_to_frame(text, starts[below], is_indented[below])
        elif is_link[line] and (_is_goroutine(text, start) or _is_php_frame(text, start)):
            continues[line] = True
        elif is_above[line] and _is_go_function(text, start):
            continues[line] = bool(_is_go_file(text, int(starts[line + 1])))
        elif is_below[line]:
            continues[line] = bool(_is_closing(text, start))
        is_in_traceback = False
    return continues


def _leads_to_frame(text: bytes, starts: Indexes, is_indented: Mask) -> bool:
    """A database's details, or an inner exception, may come before the first frame."""
    indented = starts[np.logical_and.accumulate(is_indented)]
    return any(_is_frame(text, start) for start in indented.tolist())
