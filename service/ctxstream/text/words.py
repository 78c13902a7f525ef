"""The rules for words: where one starts and ends, and how it is normalised, stemmed and split."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex
import Stemmer

from ctxstream.text import arabic
from ctxstream.text.numbers import with_timestamps_divided

CONNECTORS = "._-/:@=+#\\"
"""Punctuation that joins words into a compound such as `foo.bar` or `10.0.0.1`."""

MAX_CONNECTOR_CHARS = 3
"""The most connectors in a row that still join two words, as in `://`."""
MAX_TERM_CHARS = 128
MAX_HEX_CHARS = 64
"""Up to this length, hexadecimal digits with a decimal one among them surely match `_HEX`."""

_RANGE = re.compile("(.)(?:-(.))?")
_UNSPACED = (
    "[\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece"  # Thai and Lao
    "\u1000-\u103f\u1050-\u108f\u1780-\u17d3"  # Burmese and Khmer
    "\u1100-\u11ff\uac00-\ud7a3"  # Hangul
    "\u3041-\u3096\u309d\u309e\u30a1-\u30fa\u30fc-\u30fe\uff66-\uff9d"  # kana
    "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]"  # Han
)
UNSPACED_RANGES = [
    (ord(first), ord(last or first)) for first, last in _RANGE.findall(_UNSPACED[1:-1])
]
UNSPACED_RUN = re.compile(f"({_UNSPACED}{_UNSPACED}*)")
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
WORD_CHARACTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]"
_RUN = rf"{_LETTER}{WORD_CHARACTER}*"
_WORD = regex.compile(
    rf"(?V1)(?P<unspaced>{_UNSPACED}+)|{_RUN}(?:'{_RUN})*"
    r"|[\p{Extended_Pictographic}--[©®]]"
)
_HEX = re.compile(r"[a-f]{0,64}+[0-9][0-9a-f]{0,63}+")
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:'[A-Za-z0-9]+)*")
_PART = regex.compile(r"\p{Lu}+[\p{N}]*(?!\p{Ll})|\p{Lu}?[^\p{Lu}']+")
_MEASURE = re.compile(
    r"(?i)(\d+)(?:px|pt|dp|r?em|v[wh]|deg|[mun]?s|[kmgt]i?b|[kmg]?hz|[kcm]m|[km]g)"
)
_INVISIBLE = re.compile(  # but not the zero-width space, which divides words
    "[\xad\u034f\u061c\u0640\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
    "\U000e0100-\U000e01ef]"
)
_SUPERSCRIPT = re.compile("[™℠⁰¹²³⁴-⁹]")  # superscripts, which NFKC would join to the word before
_INVISIBLE_OR_SUPERSCRIPT = re.compile(_INVISIBLE.pattern[:-1] + _SUPERSCRIPT.pattern[1:])
# In an unspaced script, a line may break in the middle of a word.
_WRAP = re.compile(f"\n(?<={_UNSPACED}\n)(?={_UNSPACED})")
_VARIANTS = [
    *[("’", "'"), ("ʼ", "'"), ("ک", "ك"), ("ی", "ي"), ("\r\n", "\n")],
    *((hyphen, "-") for hyphen in "\u2010\u2011"),
    # NFKC would replace these too, but it runs ten times faster on Chinese text without them.
    *((each, unicodedata.normalize("NFKC", each)) for each in "，：；（）？！…\u3000\xa0"),
]
# Accents, Hebrew points and Arabic vowel signs. Other scripts' marks are part of the spelling.
_ACCENT = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]")
_PLAIN_LETTERS = {
    **dict(zip(map(ord, "øłđðħıæœ"), [*"olddhi", "ae", "oe"], strict=True)),
    **str.maketrans(arabic.PLAIN_LETTERS),
    **{ord(zero) + n: str(n) for zero in "٠۰०০๐" for n in range(10)},
}
_CLITICS = frozenset({"s", "t", "d", "m", "re", "ve", "ll"})

ENGLISH = Stemmer.Stemmer("english", 0)
_STEMMERS = {
    "CYRILLIC": Stemmer.Stemmer("russian", 0),
    "GREEK": Stemmer.Stemmer("greek", 0),
    "ARABIC": Stemmer.Stemmer("arabic", 0),
    "DEVANAGARI": Stemmer.Stemmer("hindi", 0),
}
STEMMER_VERSION = ".".join(Stemmer.version().split(".")[:2])


class Word(NamedTuple):
    text: str
    unspaced: bool
    """Whether it is a run of a script that is written without spaces, and so may be many words."""
    before: str
    """The text between the previous word and this one."""
    after: str
    """The next two characters."""


def normalized(text: str) -> str:
    """Apply NFKC, unify variant characters, and remove invisible ones."""
    if _INVISIBLE_OR_SUPERSCRIPT.search(text):
        text = _SUPERSCRIPT.sub(r" \g<0> ", _INVISIBLE.sub("", text))
    for variant, usual in _VARIANTS:
        text = text.replace(variant, usual)
    return _WRAP.sub("", unicodedata.normalize("NFKC", text))


def words_of(text: str) -> Iterator[Word]:
    pattern: re.Pattern[str] | regex.Pattern[str] = _ASCII_WORD
    if not text.isascii():
        pattern, text = _WORD, normalized(text)
    if not text.isalpha():
        text = with_timestamps_divided(text.encode(errors="replace")).decode()
    end = 0
    for match in pattern.finditer(text):
        before = text[end : match.start()]
        end = match.end()
        yield Word(match[0], match.lastgroup is not None, before, text[end : end + 2])


def fold(text: str) -> str:
    """Remove case and accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare.translate(_PLAIN_LETTERS))


def script_of_letter(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def is_hexadecimal(word: str) -> bool:
    """Whether it is a number or a hash in lower case. Those are not stemmed."""
    return _HEX.fullmatch(word) is not None


def stem(word: str) -> str:
    """The term for a word. Its script chooses the stemmer, so that no language need be set."""
    word = word[:MAX_TERM_CHARS]
    if word.isascii():
        plain = word.lower()
        if not word.isalpha() and (plain[-1:].isdigit() or is_hexadecimal(plain)):
            return plain
    elif stemmer := _STEMMERS.get(script := script_of_letter(word[0])):
        plain = arabic.without_attachments(fold(word)) if script == "ARABIC" else word
        return fold(stemmer.stemWord(plain.casefold())) or word
    else:
        plain = fold(word)
    stemmed: str = ENGLISH.stemWord(plain)
    return stemmed or word


def parts_of(word: str) -> list[str]:
    """The words inside `borderRadius`, `l'homme` or `12px`; none inside a plain word."""
    if len(word) > MAX_TERM_CHARS:
        return []
    if word[0].isdigit() and len(word) < 12 and (measure := _MEASURE.fullmatch(word)):
        return [measure[1]]
    if "'" in word:
        *segments, last = word.split("'")
        if last.lower() not in _CLITICS:
            return [part for segment in (*segments, last) for part in _with_parts(segment)]
        return [word.replace("'", "")] if last in "tT" else parts_of("'".join(segments))
    if word[1:].islower() or word.isupper() or word.isdigit():
        return []
    parts = _PART.findall(word)
    if len(parts) < 2 or word[:-1].isupper():  # `URLs` is a plural, not `UR` and `Ls`
        return []
    return [part for part in parts if len(part) > 1]


def _with_parts(word: str) -> list[str]:
    return [word, *parts_of(word)] if len(word) > 1 else []
