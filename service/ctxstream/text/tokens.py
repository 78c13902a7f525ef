"""The rules that give one token its terms. analysis.py explains the words used here."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import add
from typing import NamedTuple

from ctxstream.text import arabic, other_spellings
from ctxstream.text.numbers import SPELLING_MARK
from ctxstream.text.words import (
    CONNECTORS,
    MAX_CONNECTOR_CHARS,
    MAX_TERM_CHARS,
    Word,
    fold,
    parts_of,
    stem,
)

BINDING = {"_": 3, "-": 2, ".": 1}
"""How tightly the connectors within a name hold. `asyncio.wait_for` has the name `wait_for`."""

VERSION_START = re.compile(r"[vV][0-9]+")
_NUMBERS_ALONE = re.compile("[0-9a-f]+")


class TokenTerms(NamedTuple):
    """A token's terms: those that count for phrases, and the two kinds of extras."""

    sequence: list[str]
    parts: list[str]
    """Parts of identifiers, other spellings, and pairs of characters in unspaced scripts."""
    joined: list[str]
    """Each two neighbouring words of a compound, unstemmed, and each name as a whole."""


class Run(NamedTuple):
    """Words of a compound with the same binding between all. The next run starts at its last."""

    pairs: list[str]
    name: str
    """All of it, without case or accents; empty if it is no name."""

    @property
    def terms(self) -> list[str]:
        """A name of two words stands for its pair too."""
        if not self.name:
            return self.pairs
        return [*(self.pairs if self.pairs != [self.name] else ()), self.name + SPELLING_MARK]


def token_terms(words: Iterable[Word]) -> TokenTerms:
    """The terms of the words of one token, or of a query's phrase."""
    terms = TokenTerms([], [], [])
    for compound in compounds_of(words):
        if compound[0].unspaced:
            chars = compound[0].text
            terms.sequence.extend(chars)
            terms.parts.extend(map(add, chars, chars[1:]))
            continue
        hyphenated: list[str] = []
        for word, following in zip(compound, [*compound[1:], None], strict=True):
            term, extras = word_terms(word)
            terms.sequence.append(term)
            terms.parts.extend(extras)
            hyphenated.append(word.text)
            if not (following and _are_hyphenated(word, following)):
                if len(hyphenated) > 1:
                    terms.parts.extend(other_spellings.of_hyphenated(hyphenated))
                hyphenated = []
        for run in runs_of(compound) if compound[1:] else ():
            terms.joined.extend(run.terms)
    return terms


def compounds_of(words: Iterable[Word]) -> Iterator[list[Word]]:
    """The words, with those that connectors join in one list."""
    compound: list[Word] = []
    for word in words:
        gap = word.before
        is_joined = 0 < len(gap) <= MAX_CONNECTOR_CHARS and not gap.strip(CONNECTORS)
        if compound and (not is_joined or word.unspaced or compound[-1].unspaced):
            yield compound
            compound = []
        compound.append(word)
    if compound:
        yield compound


def _are_hyphenated(word: Word, following: Word) -> bool:
    return following.before == "-" and word.text.isalpha() and following.text.isalpha()


def starts_version(word: Word) -> bool:
    """Whether it is the `v2` of `v2.4`."""
    is_dotted = word.after[:1] == "." and "0" <= word.after[1:] <= "9"
    return is_dotted and VERSION_START.fullmatch(word.text) is not None


def word_terms(word: Word) -> tuple[str, list[str]]:
    """For a word of a spaced script: its term in the sequence, and its extras."""
    text, _, before, after = word
    if starts_version(word):
        return stem(text[1:]), [text[:MAX_TERM_CHARS].lower() + SPELLING_MARK]
    extras = word_extras(text)
    if before.endswith("\\") and text[0] in "nrt" and len(text) > 2:  # as in `\nfailed`
        extras.append(stem(text[1:]))
    if after == "++" or (after[:1] == "#" and len(text) == 1):  # C++ and C#
        extras.append(fold(text[:MAX_TERM_CHARS]) + ("++" if after == "++" else "#"))
    return stem(text), extras


def word_extras(word: str) -> list[str]:
    """The extras that a word has wherever it stands."""
    parts = parts_of(word)
    extras = list(map(stem, parts))
    if not word.isalpha():
        extras += other_spellings.of_word_with_digits(word, parts)
    if word[-1] in arabic.CONFUSED_ENDINGS:
        extras.append(f"{stem(word)}:{word[-1]}")
    return extras


def runs_of(compound: Sequence[Word]) -> Iterator[Run]:
    """A run that holds more tightly than to its neighbours is a name.

    Dates, addresses and ids are not, since a term more for each would cost too much.
    """
    texts = [word.text[:MAX_TERM_CHARS] for word in compound]
    folded = list(map(fold, texts))
    bindings = [0, *(BINDING.get(word.before, 0) for word in compound[1:]), 0]
    for binding, run in groupby(range(1, len(compound)), bindings.__getitem__):
        first, last = (seconds := list(run))[0] - 1, seconds[-1]
        pairs = [
            folded[at - 1][starts_version(compound[at - 1]) :] + compound[at].before + folded[at]
            for at in seconds
        ]
        name = compound[last].before.join(folded[first : last + 1])
        is_short = len(pairs) == 1 or (len(pairs) == 2 and binding == BINDING["."])
        is_name = (
            binding > max(bindings[first], bindings[last + 1])
            and len(name) <= MAX_TERM_CHARS
            and (is_short or not _NUMBERS_ALONE.fullmatch("".join(texts[first : last + 1])))
        )
        yield Run(pairs, name if is_name else "")
