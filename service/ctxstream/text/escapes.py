"""Reads the escapes that logs and URLs write in place of characters, and drops terminal codes.

What is likelier to be plain text stays: `\\x64` in a path, the colour `#012345`. Where it could be
either, `words_as_written` gives the other reading.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

# Colours and cursor movements, window titles and hyperlinks, character sets. None spans a line.
_TERMINAL_CODE = re.compile(
    r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b\n]*+(?:\a|\x1b\\)|[()][0-B]|[78=>])?"
)
_WRITTEN_CODE = r"(?:\[[0-9;:?]{0,40}[A-HJKfhlmsu]|\(B)"
"""What follows an escape character that has been written out, as in `\\033[31m`."""

_HEX = "[0-9a-fA-F]"
_PUNCTUATION = "(?:0[9aAdD]|2[0-9a-fA-F]|[37][b-eB-E]|3[aAfF]|[46]0|5[b-fB-F])"
"""The codes of ASCII's white space and punctuation. No encoder escapes its letters or digits."""
_MORE_BACKSLASHES = r"\\{0,3}"
"""Each time that an escaped text is escaped again, its backslashes double."""


def _utf8(mark: str) -> str:
    """A character beyond ASCII as hexadecimal bytes, with the mark before all but the first."""
    more = f"(?:{mark}[89abAB]{_HEX})"
    return f"[c-dC-D]{_HEX}{more}|[eE]{_HEX}{more}{{2}}|[fF][0-4]{more}{{3}}"


_NEXT = rf"\\{_MORE_BACKSLASHES}"
_BY_FIRST_CHARACTER = {
    "\\": rf"""\\ {_MORE_BACKSLASHES} (?:
          (?: u001[bB] | u\{{1[bB]\}} | x1[bB] | 0?33 | [eE] ) {_WRITTEN_CODE}
        | u (?P<utf16> [dD][89abAB]{_HEX}{{2}} {_NEXT} u {_HEX}{{4}} | {_HEX}{{4}} )
        | (?: U(?=00) | u\{{ ) (?P<code_point> {_HEX}{{8}} | {_HEX}{{2,6}} \}} )
        | x (?: (?P<utf8> {_utf8(_NEXT + "x")} | {_PUNCTUATION} ) | (?P<latin1> [c-fC-F]{_HEX} ) )
        | (?P<octal> 3[0-7]{{2}} (?: {_NEXT} 2[0-7]{{2}} ){{1,3}} ) )""",
    "%": rf"% (?:25(?={_HEX}{{2}}))? (?P<percent> {_utf8('%(?:25)?')} | {_PUNCTUATION} )",
    # Syslog's tab and line breaks. Not a number or a colour by itself, as `#01234` or `#012abc`.
    "#": rf"""\#0 (?: 33 {_WRITTEN_CODE} | (?P<syslog> 1[125] )
        (?! (?<![^\s"'(:=,]\#...) (?: [0-9]+ | {_HEX}{{3}} | {_HEX}{{5}} ) \b ) )""",
    "^": rf"\^\[ {_WRITTEN_CODE}",
    "\x1b": _TERMINAL_CODE.pattern.replace(" ", r"\ "),
}
# A pattern that starts with one certain character is searched for several times faster.
_SEARCHES = [(first, re.compile(each, re.X).search) for first, each in _BY_FIRST_CHARACTER.items()]
_ESCAPE = re.compile("|".join(_BY_FIRST_CHARACTER.values()), re.X)
_ASCII_WORD = re.compile("[0-9A-Za-z]{1,128}")
_DOUBTFUL = re.compile("[0-9]+|..|01[125][0-9a-fA-F]*")
_NOT_A_DIGIT = re.compile(r"%(?:25(?=[89abAB]))?|[\\ux}]")


def without_terminal_codes(text: str) -> str:
    """Remove the codes that a terminal would act on. Those that are written out stay."""
    return _TERMINAL_CODE.sub("", text) if "\x1b" in text else text


def has_escapes(text: str) -> bool:
    for first, search in _SEARCHES:  # noqa: SIM110 (a generator would double the cost)
        if first in text and search(text):
            return True
    return False


def readable(text: str) -> str:
    """The text with each escape replaced by its character, and without terminal codes."""
    return _ESCAPE.sub(_meaning, text) if has_escapes(text) else text


def escape_starts(text: str) -> list[int]:
    return [match.start() for match in _ESCAPE.finditer(text)] if has_escapes(text) else []


def places_as_written(text: str) -> tuple[list[int], list[int]]:
    """For each character of the `readable` text, where it starts and where it ends in this one."""
    starts: list[int] = []
    ends: list[int] = []
    at = 0
    for match in _ESCAPE.finditer(text):
        (start, end), size = match.span(), len(_meaning(match))
        starts += [*range(at, start), *[start] * size]
        ends += [*range(at + 1, start + 1), *[end] * size]
        at = end
    return [*starts, *range(at, len(text))], [*ends, *range(at + 1, len(text) + 1)]


def words_as_written(text: str) -> Iterator[re.Match[str]]:
    """The words that `readable` breaks up, but which someone may search for.

    Their escape may be none, as in `t%60` or `\\xdebug`, or is itself wanted, as `\\ufeff`.
    """
    for escape in _ESCAPE.finditer(text):
        kind, (start, end) = escape.lastgroup, escape.span()
        if kind in ("percent", "syslog", "latin1"):
            word = _ASCII_WORD.match(text, start + escape[0].rindex(text[start]) + 1)
            is_doubtful = word and (kind == "latin1" or _DOUBTFUL.fullmatch(word[0]))
            if word and is_doubtful and len(escape[kind]) == 2:
                yield word
        elif kind == "utf16" and len(escape[kind]) == 4 and not _meaning(escape).isalnum():
            yield from _ASCII_WORD.finditer(text, end - 5, end)


def _meaning(match: re.Match[str]) -> str:
    if (kind := match.lastgroup) is None:  # a colour code; a terminal leaves no gap for a real one
        return "" if match[0][0] == "\x1b" else " "
    return _decoded(kind, match[kind]) or match[0]


@lru_cache(maxsize=16384)
def _decoded(kind: str, written: str) -> str | None:
    """None if it stands for no character, as half of a surrogate pair."""
    digits = _NOT_A_DIGIT.sub("", written)
    try:
        match kind:
            case "syslog":
                return chr(int(digits, 8))
            case "octal":
                return bytes(int(each, 8) for each in re.findall("...", digits)).decode()
            case "code_point" | "latin1":
                return bytes.fromhex(digits.zfill(8)).decode("utf-32-be")
            case "utf16":
                return bytes.fromhex(digits).decode("utf-16-be")
            case _:
                return bytes.fromhex(digits).decode()
    except UnicodeDecodeError:
        return None
