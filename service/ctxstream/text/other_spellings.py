"""Other ways to type what a text says: `wifi` for `Wi-Fi`, `48215` for `SKU48215`.

The index has them as terms with `SPELLING_MARK`, so that what was typed exactly can rank first.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from ctxstream.text.numbers import SPELLING_MARK
from ctxstream.text.words import MAX_TERM_CHARS, fold, is_hexadecimal, stem

MIN_HASH_START = 7
"""As Git abbreviates."""

MAX_UNHYPHENATED_WORDS = 4
_MIN_SERIAL_DIGITS = 6
_MAX_NUMBERS = 2
"""A word with more is a random id, whose numbers nobody types."""
_DIGITS = re.compile(r"\d+")
_NUMBERED = re.compile(r"([^\W\d]+)(\d+)")
_AFTER_A_MARK = re.compile(
    r"0[xX]([0-9a-fA-F]{3,})"  # a hexadecimal number
    r"|g([0-9a-f]{7,})"  # a hash, as `git describe` writes it
    r"|(?:[0-4]|[349][0-9])m([A-Za-z]{3,})"  # a word after what is left of a colour code
)
_RUN = re.compile(r"\d+|\D+")
_CASED_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def of_word_with_digits(word: str, parts: list[str]) -> list[str]:
    """Its numbers, and the names that they follow."""
    if word.isdigit() or len(word) > MAX_TERM_CHARS:
        return []
    if marked := _AFTER_A_MARK.fullmatch(word):
        rest = "".join(marked.groups(""))
        number = _DIGITS.findall(word)[:1] if marked[3] else []  # of `30minutes`
        return [stem(each) + SPELLING_MARK for each in [*number, rest] if len(each) > 1]
    if numbered := _NUMBERED.fullmatch(word):
        found = [numbered[1], numbered[2]]
    elif is_hexadecimal(word.lower()):
        # A query for a number does not look for longer words, so a hash must offer such a start.
        digits = len(word) - len(word.lstrip("0123456789"))
        return [word[:size] + SPELLING_MARK for size in range(MIN_HASH_START, digits + 1)]
    elif len(found := _DIGITS.findall(word)) > _MAX_NUMBERS:
        return []
    if parts:
        found = [match[1] for part in parts if (match := _NUMBERED.fullmatch(part))] + found
    return [stem(each) + SPELLING_MARK for each in found if len(each) > 1 and each not in parts]


def of_hyphenated(words: Sequence[str]) -> list[str]:
    """Each two neighbours as one word, and a few in all, as `uptodate`."""
    joined = list(map("".join, pairwise(words)))
    if 2 < len(words) <= MAX_UNHYPHENATED_WORDS:
        joined.append("".join(words))
    return [stem(each) + SPELLING_MARK for each in joined]


# These are for queries. The index has what they ask for without a term more.


def with_a_hyphen(word: str) -> list[str]:
    """The joined pairs that `covid19` or `h1b` has if it is written with a hyphen."""
    runs = _RUN.findall(fold(word))
    if len(runs) > 3 or len(word) > MAX_TERM_CHARS:
        return []
    return ["".join([*runs[:at], "-", *runs[at:]]) for at in range(1, len(runs))]


def may_start_an_id(word: str) -> bool:
    """Whether it looks random enough to be the start of a hash or an id. `worker12` does not."""
    if len(word) < MIN_HASH_START - 1 or word.isdigit() or not word.isascii():
        return False
    if word.isalpha():
        is_mixed = 3 * len(_CASED_RUN.findall(word)) > len(word)
        return len(word) >= MIN_HASH_START and (is_mixed or not word.lower().strip("abcdef"))
    digits = sum(map(str.isdigit, word))
    is_serial = digits >= _MIN_SERIAL_DIGITS
    return digits > 0 and (is_hexadecimal(word.lower()) or len(_RUN.findall(word)) > 2 or is_serial)
