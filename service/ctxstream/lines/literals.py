"""Tells data from syntax in the stored text of records and rows, which has no quotes.

A value may hold `, level: error`, `; city: x`, a bracket or a line break. The parsers note such
bytes in `Passage.literals`, and the marked text has a stand-in for each. Earlier releases noted
nothing, so for their rows it is guessed.
"""

import re
from collections import Counter

from ctxstream.lines.entries import Syntax
from ctxstream.model.passage import BREAK_BEFORE, Passage

FIRST_PARSER_WITH_LITERALS = 4

_STAND_IN = b"\f"
"""No rule takes it for a separator or an indent, and `Error:` before it still ends with a space."""
_LABEL = rb"[^;:\n]{1,256}+(?::[^; \n]{1,256}+){0,4}: "
_FIRST_LABEL = re.compile(rb"^" + _LABEL, re.MULTILINE)
_LATER_LABEL = re.compile(rb"; (%b)" % _LABEL)
_SEMICOLON_IN_CELL = re.compile(rb";(?= )(?! %b)" % _LABEL)


def marked_text(passage: Passage, syntax: Syntax, is_from_earlier_release: bool) -> bytes:
    """The content as UTF-8, with a stand-in for each byte of a value that looks like syntax."""
    text = passage.content.encode()
    if passage.literals:
        marked = bytearray(text)
        stand_in = _STAND_IN[0]
        for offset in passage.literals:
            if offset != BREAK_BEFORE:
                marked[offset] = stand_in
        return bytes(marked)
    if is_from_earlier_release and syntax == "rows":
        text = _SEMICOLON_IN_CELL.sub(_STAND_IN, text)
        return text if passage.sheet is not None else _with_rows_joined(text, passage)
    return text


def starts_within_value(passage: Passage, syntax: Syntax, is_from_earlier_release: bool) -> bool:
    """Whether the line break before this passage is inside a cell, or the CR inside a string."""
    if passage.literals:
        return passage.literals[0] == BREAK_BEFORE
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
    """What a row may start with: the commonest label of a line, or a later column's."""
    commonest = [label for label, _ in Counter(_FIRST_LABEL.findall(text)).most_common(1)]
    return (*commonest, *set(_LATER_LABEL.findall(text)))
