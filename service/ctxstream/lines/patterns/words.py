"""What are a shape's words, and how readily may each be taken for a variable?

A word's *need* is how many different words must be seen in its place, in entries that are
otherwise alike, before that place counts as a variable.
"""

import re
from enum import IntEnum
from functools import lru_cache

from ctxstream.lines.patterns import lexicon, phrases
from ctxstream.lines.patterns.tokens import VALUE, is_unspaced, split

NAME = 2
"""The need of `db.example.org`, `[main]`, or `bob` in `user=bob`."""
FIELD_VALUE = 3
PLAIN = 5
TERM = 12
"""The need of what is likely to be the program's own word: a constant, a verb, a clause's first."""
FLAG = 254
NEVER = 255


class Role(IntEnum):
    OTHER = 0
    FIELD = 1
    """A name, or the value of a key. Many of these may vary at once."""
    FREE_TEXT = 2
    """A word of a sentence that is the value of a key."""


Word = tuple[str, int, Role, int]
"""Its text, need and role, and the number of values just before it. A phrase that varies as a
whole is one word, with spaces in it."""

_STARTS_CLAUSE = re.compile(r"(?:: |[\]|>] ?|\0 | - )$").search
_ENDS_LABEL = re.compile(r"""["']:|["']? ?=""").match
_SYSLOG_HOST = re.compile(r"[^\w\[]*\0 (?:[\w.@-]+ [^ ]+\[\0\]|[a-z][\w.@-]* [a-z][\w.-]*): ").match
_NAME_MARK = re.compile(r"[./\\@]").search
_KEY_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+").findall


def words_of(shape: str) -> list[Word]:
    """The last is empty, and only tells how many values end the shape."""
    words, gaps = _without_parts_of_values(split(shape))
    found: list[Word] = []
    at = 0
    while at < len(words):
        phrase = _phrase(words, gaps, at) if gaps[at] not in (" ", "") else None
        end, need, role = phrase or (at + 1, _need(words, gaps, at), Role.OTHER)
        if role is Role.FREE_TEXT:
            found += (
                (words[each], _need(words, gaps, each), role, gaps[each].count(VALUE))
                for each in range(at, end)
            )
        else:
            text = " ".join(words[at:end]) if phrase else words[at]
            found.append((text, need, Role.FIELD if need == NAME else role, gaps[at].count(VALUE)))
        at = end
    if found and found[0][1] != NEVER and _SYSLOG_HOST(shape):
        found[0] = (found[0][0], NAME, Role.FIELD, found[0][3])
    return [*found, ("", NEVER, Role.OTHER, gaps[-1].count(VALUE))]


def is_verb(word: str) -> bool:
    return len(word) > 5 and word.endswith(("ed", "ing")) and word.replace("-", "").isalpha()


def _without_parts_of_values(parts: list[str]) -> tuple[list[str], list[str]]:
    """The words, and the gaps around them, where a number's unit and the like are in the gaps."""
    words, gaps = [], [parts[0]]
    for word, gap in zip(parts[1::2], parts[2::2], strict=True):
        lower = word.lower()
        if word in lexicon.CALENDAR:
            gaps[-1] += VALUE + gap
        elif (lower in lexicon.UNITS and gaps[-1].endswith("\0 ") and gap[:1] != "=") or (
            lower in lexicon.URL_SCHEMES and gap.startswith(":\0")
        ):
            gaps[-1] += gap
        else:
            words.append(word)
            gaps.append(gap)
            if gap.startswith(' \0 "') and word.isdigit():
                break  # an access log's status, after which come the referrer and the user agent
    return words, gaps


@lru_cache(maxsize=8192)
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


def _is_outcome(word: str) -> bool:
    return _need_anywhere(word) == NEVER


def _has_outcome(words: list[str]) -> bool:
    """`on` is one only by itself."""
    return any(_is_outcome(word) and (word != "on" or len(words) == 1) for word in words)


def _need(words: list[str], gaps: list[str], at: int) -> int:
    """The need of a word that stands in running text."""
    need, before, after = _need_anywhere(words[at]), gaps[at], gaps[at + 1]
    previous = words[at - 1] if at else ""
    if before == " " and previous.lower() in lexicon.IDENTITY_KEYS and after[:1] != "=":
        if need > PLAIN or words[at] in lexicon.PREPOSITIONS:
            return TERM if words[at].isupper() else PLAIN  # a user may be called "info"
        return NAME if words[at - 2] in lexicon.PREPOSITIONS else min(need, FIELD_VALUE)
    if after not in (" ", ""):
        if _ENDS_LABEL(after) or (need != NAME and after.startswith((": ", " : ", "："))):
            return NEVER
        if after[0] == "(" or after[:2] == "::" or (need != NAME and after[0] == ":"):
            need = max(need, TERM)
    if need in (NAME, NEVER):
        return need
    if at and (before == " " or not _STARTS_CLAUSE(before)):
        follows_level = previous.isupper() and _is_outcome(previous)
        if not follows_level:
            return max(need, TERM) if before == "::" else need
    is_whole_message = at == len(words) - 1 and after[:2] != ":\0"
    return NEVER if is_whole_message else max(need, TERM)


def _phrase(words: list[str], gaps: list[str], at: int) -> tuple[int, int, Role] | None:
    """The end, need and role of the bracket, quotation or key's value that starts here, if any."""
    if end := phrases.bracket_end(gaps, at):
        inner = words[at:end]
        if _has_outcome(inner) or is_verb(" ".join(inner)):
            return None
        return end, NAME if end < len(words) else PLAIN, Role.FIELD
    key = _last_part(words[at - 1]) if at and phrases.follows_key(gaps[at]) else ""
    if key in lexicon.MESSAGE_KEYS:
        is_one_word = VALUE not in gaps[at] and phrases.ends_value(gaps, at + 1)
        return (at + 1, NEVER, Role.OTHER) if is_one_word else None
    is_identity = key in lexicon.IDENTITY_KEYS
    end = phrases.quotation_end(gaps, at) or (
        phrases.value_end(gaps, at, is_identity) if key else 0
    )
    if not end:
        return None
    if is_identity:
        return end, NAME, Role.FIELD
    if end > at + 1 and _is_sentence(words[at:end]):
        return (end, NEVER, Role.FREE_TEXT) if key else None
    need = _need_anywhere(words[at]) if end == at + 1 else PLAIN
    if key and (need == PLAIN or (need == TERM and is_verb(words[at]))):
        need = FIELD_VALUE
    return end, need, Role.FIELD if need <= PLAIN or (key and need < NEVER) else Role.OTHER


@lru_cache(maxsize=1024)
def _last_part(key: str) -> str:
    """`name` of `user.name`, `first_name` or `hostName`."""
    parts: list[str] = _KEY_PARTS(key)
    return (parts[-1] if parts else key).lower()


def _is_sentence(words: list[str]) -> bool:
    if is_unspaced(words[0]):
        text = "".join(words)
        return len(words) > 4 or any(outcome in text for outcome in lexicon.UNSPACED_OUTCOMES)
    return 2 * sum(map(str.islower, words)) >= len(words) or _has_outcome(words)
