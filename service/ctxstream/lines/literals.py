"""Tells data from syntax in the stored text of records and rows, which has no quotes.

A value may hold `, level: error`, `; city: x`, a bracket or a line break. The parsers note such
ranges in `Passage.literals`, and the marked text has stand-ins there. Earlier releases noted
nothing, so for their rows it is guessed.
"""

import re
from collections import Counter

from ctxstream.lines.entries import Syntax
from ctxstream.model.passage import FROM_BEFORE, Passage

FIRST_PARSER_WITH_LITERALS = 4

_STAND_IN = b"\f"
"""No rule takes it for a separator or an indent, and `Error:` before it still ends with a space."""
_LABEL = rb"[^;:\n]{1,256}+(?::[^; \n]{1,256}+){0,4}: "
_FIRST_LABEL = re.compile(rb"^" + _LABEL, re.MULTILINE)
_LATER_LABEL = re.compile(rb"; (%b)" % _LABEL)
_SEMICOLON_IN_CELL = re.compile(rb";(?= )(?! %b)" % _LABEL)


def marked_text(passage: Passage, syntax: Syntax, is_from_earlier_release: bool) -> bytes:
    """The content as UTF-8, with stand-ins for the bytes of values that look like syntax."""
    text = passage.content.encode()
    if passage.literals:
        marked = bytearray(text)
        offsets = iter(passage.literals)
        for offset in offsets:
            start, end = 0 if offset == FROM_BEFORE else offset, next(offsets)
            marked[start:end] = _STAND_IN * (end - start)
        return bytes(marked)
    if is_from_earlier_release and syntax == "rows":
        text = _SEMICOLON_IN_CELL.sub(_STAND_IN, text)
        return text if passage.sheet is not None else _with_rows_joined(text, passage)
    return text


def marked_breaks(text: bytes) -> bytes:
    """For what lies between two passages, within a value."""
    return text.replace(b"\r", _STAND_IN).replace(b"\n", _STAND_IN)


def starts_within_value(passage: Passage, syntax: Syntax, is_from_earlier_release: bool) -> bool:
    """Whether the line break before this passage is inside a cell, or the CR inside a string."""
    if passage.literals:
        return passage.literals[0] == FROM_BEFORE
    if not is_from_earlier_release or syntax != "rows" or passage.sheet or passage.line == 1:
        return False
    text = passage.content.encode()
    labels = () if _is_one_row_a_line(text) else _row_labels(text)
    return bool(labels) and not text.startswith(labels)


def _with_rows_joined(text: bytes, passage: Passage) -> bytes:
    """Below a row, a line that does not start with a column's name goes on with the row."""
    if _is_one_row_a_line(text) or not (labels := _row_labels(text)):
        return text
    first, *lines = text.split(b"\n")
    parts, is_below_row = [first], passage.line != 1
    blank_lines = 0
    for line in lines:
        if not line:
            blank_lines += 1
            continue
        starts_row = line.startswith(labels)
        parts += (_STAND_IN if is_below_row and not starts_row else b"\n") * (blank_lines + 1), line
        is_below_row, blank_lines = is_below_row or starts_row, 0
    return b"".join(parts) + b"\n" * blank_lines


def _is_one_row_a_line(text: bytes) -> bool:
    label = _FIRST_LABEL.match(text)
    return label is not None and text.count(b"\n" + label[0]) == text.count(b"\n")


def _row_labels(text: bytes) -> tuple[bytes, ...]:
    """What a row may start with: the first column's label, or a later one's if cells are empty.

    Nothing if the table seems to have no header, though a cell may look like a label.
    """
    later = _LATER_LABEL.findall(text)
    lines = [line for line in text.split(b"\n") if _LATER_LABEL.search(line)]
    firsts = _FIRST_LABEL.findall(b"\n".join(lines)) or _FIRST_LABEL.findall(text)
    is_end_of_one_row = len(lines) == 1 and len(later) == text.count(b"; ")
    if not (later and (firsts or is_end_of_one_row)):
        return ()
    return (*(label for label, _ in Counter(firsts).most_common(1)), *set(later))
