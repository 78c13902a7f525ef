"""Hides C's preprocessor from the grammar, which reads only the tidiest uses of it.

No macro is expanded. Directives are blanked, and so is what looks like a macro for an attribute.
"""

import re
from dataclasses import dataclass

from ctxstream.formats.code.grammar import Match, Prepared, Span, blanked

_COMMENT = rb"/\*(?s:.*?)(?:\*/|\Z)|//(?:[^\n\\]++|\\\r?\n?|(?!))*+"
_STRING = rb"""(?:"(?:[^"\\\n]++|\\\r?(?s:.)|(?!))*+"|'(?:[^'\\\n]|\\[^\n][^'\n]{0,8}+)')"""
_RAW_STRING = rb'"(?<=R")(?P<mark>\w{0,16}+)\((?s:.*?)(?:\)(?P=mark)"|\Z)'
_DIRECTIVE = (
    rb"\#[ \t]*+(?P<word>\w*+)[ \t]*+(?P<name>\w*+)(?:[^\n\\/\"']++|\\\r?\n?|%b|%b|[/\"']|(?!))*+"
    % (_COMMENT, _STRING)
)
_NOT_CODE = re.compile(b"|".join([_COMMENT, _RAW_STRING, _STRING, _DIRECTIVE]))

_MACRO = (
    rb"(?:[A-Z_][A-Z0-9]*+_[A-Z0-9_]++|[A-Z]{2,}(?:API|EXPORT))\b"
    rb"(?:[ \t]*+\((?:[^()]++|\([^()]*+\)|(?!))*+\)|(?!))?+"
)
_MACROS = rb"(%b(?:\s++%b|(?!)){0,8}+)" % (_MACRO, _MACRO)
_ATTRIBUTES = [
    re.compile(pattern % _MACROS)
    for pattern in (
        rb"class\s++%b(?=\s++\w++\s*+(?:[:{]|final))",
        rb"struct\s++%b(?=\s++\w++\s*+(?:[:{]|final))",
        rb"namespace\s++\w++\s++%b",
        rb"\)(?:\s*+const)?\s++%b(?=\s*+(?:[{;]|:\s|noexcept|override))",
        rb"\n[ \t]*+%b(?<=\))(?=[ \t\r]*+\n\s*+\w)",  # a whole declaration
        # Before a declaration that has a type of its own, or none to follow.
        rb"\n[ \t]*+(?:(?:static|inline|extern)[ \t]++|(?!))*+%b"
        rb"(?=\s++(?:\w++(?:[\s*&]++[\w~]|\s*+[<:{])|~)|\s*+\Z)",
    )
]


@dataclass(slots=True)
class _Condition:
    branch_start: int
    is_hidden: bool
    """Whether the present branch is."""
    hides_the_rest: bool = False


def prepared(source: bytes) -> Prepared:
    """Every branch of an `#if` is kept, unless they are alternative parts of one construct."""
    text = bytearray(source)
    code = bytearray(source)  # it also loses the comments, and the text of strings
    macros: list[Match] = []
    conditions: list[_Condition] = []
    for found in _NOT_CODE.finditer(source):
        start, end = found.span()
        if source[start] in b"\"'":
            code[start + 1 : end - 1] = blanked(source[start + 1 : end - 1])
            continue
        code[start:end] = blank = blanked(found[0])
        if (word := found["word"]) is None:
            continue
        text[start:end] = blank
        if word == b"define":
            has_parameters = source.startswith(b"(", found.end("name"))
            name = Span(found.span("name"))
            macros.append(
                Match("signature" if has_parameters else "variable", Span((start, end)), name)
            )
        elif word.startswith(b"if"):
            conditions.append(_Condition(end, is_hidden=word == b"if" and found["name"] == b"0"))
        elif conditions and word.startswith((b"el", b"endif")):
            last = conditions.pop()
            branch = slice(last.branch_start, start)
            if last.is_hidden:
                text[branch] = code[branch] = blanked(source[branch])
            if word != b"endif":
                hides = last.hides_the_rest or not _is_whole(code[branch])
                conditions.append(_Condition(end, hides, hides))
    for pattern in _ATTRIBUTES:
        for start, end in [each.span(1) for each in pattern.finditer(code)]:
            text[start:end] = code[start:end] = blanked(source[start:end])
    return Prepared(bytes(text), macros)


def _is_whole(code: bytearray) -> bool:
    """Whether it is some whole declarations or statements, or nothing."""
    return code.count(b"{") == code.count(b"}") and code.rstrip()[-1:] in b";}"
