"""What a word is, and which term stands for it."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex
import Stemmer

CONNECTORS = "._-/:@=+#\\"
"""Punctuation that joins words into a compound such as `foo.bar` or `10.0.0.1`."""

MAX_TERM_CHARS = 128

_UNSPACED = (
    r"[[\p{L}\p{M}\p{Nl}]&&[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}"
    r"\p{Myanmar}\u30fc]]"
)
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
WORD_CHARACTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]"
_RUN = rf"{_LETTER}{WORD_CHARACTER}*"
_WORD = regex.compile(
    rf"(?V1)(?P<unspaced>{_UNSPACED}+)|{_RUN}(?:'{_RUN})*|\p{{Emoji_Presentation}}"
)
_UNSPACED_RUN = regex.compile(rf"(?V1)({_UNSPACED}+)")
_ASCII_WORD = regex.compile(r"[A-Za-z0-9]+(?:'[A-Za-z0-9]+)*")
_PART = regex.compile(r"\p{Lu}+[\p{N}]*(?!\p{Ll})|\p{Lu}?[^\p{Lu}']+")
_MEASURE = regex.compile(
    r"(?i)(\d+)(?:px|pt|dp|r?em|v[wh]|deg|[mun]?s|[kmgt]i?b|[kmg]?hz|[kcm]m|[km]g)"
)
_INVISIBLE = regex.compile(r"(?V1)[\p{Default_Ignorable_Code_Point}\u0640--\u200b]")
# Accents, Hebrew points and Arabic vowel signs. Other scripts' marks are part of the spelling.
_ACCENT = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"}
)

_ENGLISH = Stemmer.Stemmer("english", 0)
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
    """A run of a script that is written without spaces, and so may be many words."""
    before: str
    """What stands between the word before and this one."""
    after: str
    """The next two characters."""


def normalized(text: str) -> str:
    """One spelling for characters that have several, and nothing invisible."""
    visible = _INVISIBLE.sub("", text)
    return unicodedata.normalize("NFKC", visible).replace("’", "'")


def split_at_unspaced(text: str) -> list[str]:
    """Other text and runs of unspaced scripts, in turn."""
    return _UNSPACED_RUN.split(text)


def words_of(text: str) -> Iterator[Word]:
    pattern = _ASCII_WORD
    if not text.isascii():
        pattern, text = _WORD, normalized(text)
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


def stem(word: str) -> str:
    """The term for a word. Its script chooses the stemmer, so that no language need be set."""
    word = word[:MAX_TERM_CHARS]
    if not word.isascii():
        script = unicodedata.name(word[0], "").partition(" ")[0]
        if stemmer := _STEMMERS.get(script):
            return fold(stemmer.stemWord(word.casefold())) or word
    stemmed: str = _ENGLISH.stemWord(fold(word))
    return stemmed or word


def parts_of(word: str) -> list[str]:
    """The words inside `borderRadius`, `l'homme` or `12px`; none inside a plain word."""
    if word[0].isdigit() and len(word) < 12 and (measure := _MEASURE.fullmatch(word)):
        return [measure[1]]
    if "'" in word:
        return [part for part in word.split("'")[1:] if len(part) > 2]
    if word[1:].islower() or word.isupper() or word.isdigit() or len(word) > MAX_TERM_CHARS:
        return []
    parts = _PART.findall(word)
    if len(parts) < 2 or word[:-1].isupper():  # `URLs` is a plural, not `UR` and `Ls`
        return []
    return [part for part in parts if len(part) > 1]
