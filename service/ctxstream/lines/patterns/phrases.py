"""Where does a bracket, a quotation or a key's value end?

`gaps[n]` is the punctuation before word n. Each function looks for what starts with word `at`, and
returns the number of the word after its last, or 0 if there is no such thing.
"""

import re

_MAX_WORDS = 24
_MAX_KEY_WORDS = 4

_ENDS_KEY = re.compile(r"""["']? ?(?:=|:(?!:)|：)""").match
_OPENS_VALUE = re.compile(r"""["']? ?[=:：] ?""").fullmatch
_OPENS_QUOTATION = re.compile(r"""[ =:(\[,](["'])(?:[\0<(*][^"']*)?$""").search
_SEPARATES_FIELDS = re.compile(r"[,;{，]").search


def follows_key(gap: str) -> bool:
    return bool(_ENDS_KEY(gap))


def ends_value(gaps: list[str], at: int) -> bool:
    """Whether the gap before this word is more than a space within a sentence."""
    return at == len(gaps) - 1 or gaps[at][:1] in tuple("\"',;}") or gaps[at + 1][:1] == "="


def bracket_end(gaps: list[str], at: int) -> int:
    _, is_opened, inside = gaps[at].rpartition("[")
    if not is_opened or "]" in inside or "{" in inside:
        return 0
    depth = 1
    for end, gap in enumerate(gaps[at + 1 : at + _MAX_WORDS], at + 1):
        for mark in gap:
            depth += (mark == "[") - (mark == "]")
            if not depth:
                return end
    return 0


def quotation_end(gaps: list[str], at: int) -> int:
    """A quoted key is no quotation."""
    if opening := _OPENS_QUOTATION(gaps[at] if at else " " + gaps[at]):
        for end, gap in enumerate(gaps[at + 1 : at + _MAX_WORDS], at + 1):
            if opening[1] in gap:
                return 0 if gap.startswith(opening[1] + ":") else end
    return 0


def value_end(gaps: list[str], at: int, may_stand_alone: bool) -> int:
    """Of an unquoted value. After a colon it must be in a list of fields, unless `may_stand_alone`.

    Elsewhere a colon is as likely to end a log's header.
    """
    word_count = len(gaps) - 1
    if not _OPENS_VALUE(gaps[at]) or _ENDS_KEY(gaps[at + 1]):
        return 0
    if "=" in gaps[at]:
        return next((end for end in range(at + 1, word_count) if gaps[end]), word_count)
    key_start = at - 1
    while key_start and gaps[key_start] in (" ", "") and at - key_start < _MAX_KEY_WORDS:
        key_start -= 1
    is_first = key_start == 0 and not gaps[0]
    if not is_first and not _SEPARATES_FIELDS(gaps[key_start]):
        return at + 1 if may_stand_alone and gaps[at + 1] != " " else 0
    after_separator = 0
    for end in range(at + 1, word_count):
        if ";" in gaps[end] or "}" in gaps[end]:
            return end
        if _SEPARATES_FIELDS(gaps[end]):
            after_separator = end
        if _ENDS_KEY(gaps[end + 1]):
            return after_separator
    return 0 if is_first else word_count
