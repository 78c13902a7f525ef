"""What are a shape's words, and how readily may each be taken for a variable?

A word's *need* is how many different words must be seen in its place, in entries that are
otherwise alike, before that place counts as a variable.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ctxstream.lines.patterns import lexicon

VALUE = "\0"

# How many alternatives a word needs
NAME = 2
AFTER_CUE = 3
PLAIN = 5
TERM = 12
"""A word that is likely to be the program's own: a constant, a verb, a message's first."""
FLAG = 254
NEVER = 255

_MAX_PHRASE_WORDS = 24
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W{_UNSPACED}]"
_WORD = re.compile(rf"({_LETTER}+(?:[-./\\@$+~#%]{_LETTER}+)*|[{_UNSPACED}])")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_AFTER_KEY = re.compile(r"""["']? ?(?:=|:(?![:/\0]\S)|：)""").match
_STARTS_CLAUSE = re.compile(r"(?:[:\]|>] ?|\0 | - )$").search
_SYSLOG_HOST = re.compile(r"[^\w\[]*\0 (?:[\w.@-]+ [^ ]+\[\0\]|[a-z][\w.@-]* [a-z][\w.-]*): ").match
_NAME_MARK = re.compile(r"[./\\@]").search


class Role(IntEnum):
    OTHER = 0
    FIELD = 1
    """A name, or the value of a key. Many of these may vary at once."""
    FREE_TEXT = 2
    """A word of a sentence that is the value of a key."""


class Word(NamedTuple):
    text: str
    """One word, or the words of a phrase that varies as a whole, with spaces between."""
    need: int
    role: Role
    values_before: int


def split(shape: str) -> list[str]:
    """Gaps and words in turn, from a gap to a gap."""
    return _WORD.split(shape)


def is_unspaced(word: str) -> bool:
    """Whether it is a character of a script that has no spaces, where each counts as a word."""
    return bool(_IS_UNSPACED(word))


def is_verb(word: str) -> bool:
    return len(word) > 5 and word.endswith(("ed", "ing")) and word.isalpha()


def words_of(shape: str) -> list[Word]:
    """The last is empty, and only tells how many values end the shape."""
    words, gaps = _without_units(split(shape))
    found: list[Word] = []
    at = 0
    while at < len(words):
        end, need, role = _phrase(words, gaps, at) or (at + 1, _need(words, gaps, at), Role.OTHER)
        if role is Role.FREE_TEXT:
            found += _free_text(words, gaps, at, end)
        else:
            role = Role.FIELD if need == NAME else role
            found.append(Word(" ".join(words[at:end]), need, role, gaps[at].count(VALUE)))
        at = end
    if found and found[0].need != NEVER and _SYSLOG_HOST(shape):
        found[0] = found[0]._replace(need=NAME, role=Role.FIELD)
    return [*found, Word("", NEVER, Role.OTHER, gaps[-1].count(VALUE))]


def _without_units(parts: list[str]) -> tuple[list[str], list[str]]:
    words, gaps = [], [parts[0]]
    for word, gap in zip(parts[1::2], parts[2::2], strict=True):
        is_unit = gaps[-1].endswith("\0 ") and word.lower() in lexicon.UNITS and gap[:1] != "="
        if is_unit or word in lexicon.CALENDAR:
            gaps[-1] += gap if is_unit else VALUE + gap
        else:
            words.append(word)
            gaps.append(gap)
    return words, gaps


def _free_text(words: list[str], gaps: list[str], start: int, end: int) -> Iterator[Word]:
    for at in range(start, end):
        yield Word(words[at], _need(words, gaps, at), Role.FREE_TEXT, gaps[at].count(VALUE))


@lru_cache(maxsize=4096)
def _need_anywhere(word: str) -> int:
    lower = word.lower()
    if lower in lexicon.OUTCOMES or word in lexicon.LEVEL_LETTERS:
        return NEVER
    if word.isdigit() or word.endswith(("Error", "Exception")):
        return NEVER
    if lower in lexicon.FLAGS:
        return FLAG
    if word.rpartition(".")[2].isupper() or is_verb(word):
        return TERM
    return NAME if _NAME_MARK(word) else PLAIN


def _need(words: list[str], gaps: list[str], at: int) -> int:
    """The need of a word that stands in running text."""
    need, before, after = _need_anywhere(words[at]), gaps[at], gaps[at + 1]
    previous = words[at - 1] if at else ""
    if previous.lower() in lexicon.IDENTITY_KEYS and before == " " and after[:1] != "=":
        return need if need == NAME else AFTER_CUE if need == PLAIN else TERM
    if after.startswith(("(", "::")) or before.endswith("::"):
        need = max(need, TERM)  # a function's name
    if _AFTER_KEY(after) and (need != NAME or "=" in after[:2] or after[0] == '"'):
        return NEVER
    if not at or _STARTS_CLAUSE(before) or (previous.isupper() and _is_outcome(previous)):
        is_whole_message = at == len(words) - 1 and need != NAME
        return NEVER if is_whole_message else need if need == NAME else max(need, TERM)
    return need


def _is_outcome(word: str) -> bool:
    return _need_anywhere(word) == NEVER


def _phrase(words: list[str], gaps: list[str], at: int) -> tuple[int, int, Role] | None:
    """The end, need and role of the value, quotation or bracket that starts here, if one does."""
    before = gaps[at]
    if before == " ":
        return None
    is_value = at > 0 and _AFTER_KEY(before)
    key = _last_part(words[at - 1]) if is_value else ""
    if "[" in before and (end := _bracket_end(gaps, at)):
        inner = words[at:end]
        if any(map(_is_outcome, inner)) or is_verb(" ".join(inner)):
            return None
        return end, NAME if end < len(words) else PLAIN, Role.FIELD
    end = _quotation_end(gaps, at) or (_value_end(words, gaps, at) if is_value else 0)
    if not end or key in lexicon.MESSAGE_KEYS:
        return None
    inner = words[at:end]
    if key in lexicon.IDENTITY_KEYS:
        return end, NAME, Role.FIELD
    if len(inner) > 1 and _is_sentence(inner):
        return (end, NEVER, Role.FREE_TEXT) if key else None
    need = _need_anywhere(inner[0]) if len(inner) == 1 else PLAIN
    return end, need, Role.OTHER if need == NEVER else Role.FIELD


@lru_cache(maxsize=1024)
def _last_part(key: str) -> str:
    """`name` of `user.name`, `first_name` or `hostName`."""
    parts: list[str] = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", key)
    return (parts[-1] if parts else key).lower()


def _is_sentence(words: list[str]) -> bool:
    if is_unspaced(words[0]):
        text = "".join(words)
        return len(words) > 4 or any(outcome in text for outcome in lexicon.UNSPACED_OUTCOMES)
    return 2 * sum(map(str.islower, words)) >= len(words) or any(map(_is_outcome, words))


def _bracket_end(gaps: list[str], at: int) -> int:
    opened = gaps[at][gaps[at].rindex("[") :]
    if "]" in opened:
        return 0
    depth = 1
    for end, gap in enumerate(gaps[at + 1 : at + _MAX_PHRASE_WORDS], at + 1):
        for character in gap:
            if "{" in opened or (depth := depth + (character == "[") - (character == "]")) == 0:
                return 0 if "{" in opened else end
    return 0


def _quotation_end(gaps: list[str], at: int) -> int:
    opening = _OPEN_QUOTE(gaps[at] if at else " " + gaps[at])
    if not opening:
        return 0
    for end, gap in enumerate(gaps[at + 1 : at + _MAX_PHRASE_WORDS], at + 1):
        if opening[1] in gap:
            return 0 if gap.startswith(opening[1] + ":") else end
    return 0


_OPEN_QUOTE = re.compile(r"""[ =:(\[,](["'])(?:[\0<(][^"']*)?$""").search
_OPENS_VALUE = re.compile(r"""["']? ?[=:：] ?""").fullmatch
_SEPARATES_FIELDS = re.compile(r"[,;{，]").search


def _value_end(words: list[str], gaps: list[str], at: int) -> int:
    """Where the unquoted value of the key before `at` ends. 0 if there is none."""
    if not _OPENS_VALUE(gaps[at]) or _AFTER_KEY(gaps[at + 1]):
        return 0
    if "=" in gaps[at]:
        end = at + 1
        while end < len(words) and not gaps[end]:
            end += 1
        return end
    key_start = at - 1
    while key_start and gaps[key_start] in (" ", "") and at - key_start < 4:
        key_start -= 1
    is_first = key_start == 0 and not gaps[0]
    if not is_first and not _SEPARATES_FIELDS(gaps[key_start]):
        is_named = _last_part(words[at - 1]) in lexicon.IDENTITY_KEYS and not gaps[at + 1] == " "
        return at + 1 if is_named else 0
    for end in range(at + 1, len(words)):
        if ";" in gaps[end] or "}" in gaps[end]:
            return end
        if _AFTER_KEY(gaps[end + 1]):
            return end if _SEPARATES_FIELDS(gaps[end]) else 0
    return 0 if is_first else len(words)
