"""What a mistyped word may have been meant as, and which real word of a text fits it best.

The index has stems and not words. So a word's *neighbours*, the strings that are one edit from it,
are stemmed, a store says which of those terms it has, and the word itself is taken from a passage.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from ctxstream.model.passage import Passage
from ctxstream.text.escapes import readable
from ctxstream.text.highlights import Highlighter
from ctxstream.text.query import Feature, Query
from ctxstream.text.words import fold, parts_of, script_of_letter, stem, words_of

MAX_NEIGHBOURS = 30_000
"""Of one query. A word has about twice its length times the size of its alphabet."""

_SLIP_ODDS = 8
"""How much likelier it is to drop, double or swap letters than to type one given wrong letter."""
_TWO_EDITS_ODDS = 0.1
_TWO_EDITS_LETTERS = range(7, 17)
_MIN_LIKENESS = 0.8
"""Of another form of a neighbour. With less, `thinking` would give `thanks`, by `thanking`."""
_MIN_LIKENESS_BY_DOUBLING = 0.6
"""A letter that is wrongly doubled or single seldom makes another word: `call` for `caled`."""
_MAX_MATCHES = 16
"""Of a term in one text."""

# Unicode has far more letters for these scripts than their main languages use.
_ALPHABETS = {
    "LATIN": "abcdefghijklmnopqrstuvwxyz",
    "CYRILLIC": "абвгдежзийклмнопрстуфхцчшщъыьэюяіїєґўјљњћђџ",
    "GREEK": "αβγδεζηθικλμνξοπρστυφχψω",
    "ARABIC": fold("ءابتثجحخدذرزسشصضطظعغفقكلمنهويپچژگٹڈڑںھہے"),
}


class RealWord(NamedTuple):
    is_neighbour: bool
    """If not, it is another form of a neighbour, such as `error` for `erors`."""
    text: str


class Misspelling:
    """A word that no passage has."""

    def __init__(self, typed: str) -> None:
        self._word = _comparable(typed)
        self.own_term = stem(typed).encode()
        self.odds: dict[bytes, float] = {self.own_term: 0}
        """For each neighbour's term, how likely its likeliest edit is beside the others."""
        self._odds_by_word: dict[str, float] = {}
        for odds, edits in [
            (_TWO_EDITS_ODDS, _with_two_doublings),
            (1, _with_wrong_letters),
            (_SLIP_ODDS, _slips),
        ]:
            words = dict.fromkeys(edits(self._word), odds)
            self._odds_by_word |= words
            self.odds |= dict.fromkeys(map(str.encode, map(stem, words)), odds)

    def likeliest_terms(self, frequencies: Mapping[bytes, int]) -> list[bytes]:
        """The neighbours' terms that occur, best first. None if the word itself does after all."""
        if self.own_term in frequencies:
            return []
        found = self.odds.keys() & frequencies.keys()
        return sorted(found, key=lambda term: (-self.odds[term] * frequencies[term], term))

    def nearest_word(self, term: bytes, passages: Iterable[Passage]) -> RealWord | None:
        """Of the words in these passages that have the term, the most like what was typed.

        None if none is much like it: the stem of a made-up neighbour may be any word's.
        """
        counts = Counter(_words_with(term, passages))
        forms = {word: _comparable(word) for word in sorted(counts)}
        odds = {word: self._odds_by_word.get(form, 0) for word, form in forms.items()}
        if any(odds.values()):
            return RealWord(True, max(forms, key=lambda word: (odds[word], counts[word])))
        likeness = {w: SequenceMatcher(None, self._word, form).ratio() for w, form in forms.items()}
        best = max(forms, key=lambda word: (likeness[word], counts[word]), default=None)
        is_by_doubling = term.decode() in map(stem, _doublings(self._word))
        needed = _MIN_LIKENESS_BY_DOUBLING if is_by_doubling else _MIN_LIKENESS
        return RealWord(False, best) if best and likeness[best] >= needed else None


def misspellings_of(words: Iterable[str]) -> dict[str, Misspelling]:
    """The first of these words, until they have `MAX_NEIGHBOURS` together."""
    found, neighbours = {}, 0
    for word in words:
        if neighbours >= MAX_NEIGHBOURS:
            break
        found[word] = Misspelling(word)
        neighbours += len(found[word].odds)
    return found


def _comparable(word: str) -> str:
    """Without case and accents, but for `й` and the like, which the Russian stemmer reads."""
    if word.isascii() or _script_of(word) != "CYRILLIC":
        return fold(word)
    letters = unicodedata.normalize("NFKC", word).casefold().replace("ё", "е")
    return "".join(each for each in letters if not unicodedata.combining(each)) or word


def _slips(word: str) -> Iterator[str]:
    """The words that this is if a letter was dropped or doubled, or two were swapped."""
    alphabet = _alphabet_for(word)
    for at in range(len(word) + 1):
        head, rest = word[:at], word[at:]
        yield from [head + letter + rest for letter in alphabet]
        if len(rest) > 1:
            yield head + (rest[1:] if rest[0] == rest[1] else rest[1] + rest[0] + rest[2:])


def _with_wrong_letters(word: str) -> Iterator[str]:
    """The words that this is if one of its letters is wrong or too many."""
    letters = ["", *_alphabet_for(word)]
    for at in range(len(word)):
        head, rest = word[:at], word[at + 1 :]
        yield from [head + letter + rest for letter in letters]


def _doublings(word: str) -> Iterator[str]:
    """The words that this is if one of its letters is wrongly doubled or single."""
    for at, letter in enumerate(word):
        rest = word[at + 1 :]
        yield word[:at] + (rest if rest.startswith(letter) else 2 * letter + rest)


def _with_two_doublings(word: str) -> Iterator[str]:
    """As `tomorrow` for `tommorow`: the commonest way to get a long word wrong twice."""
    for once in _doublings(word) if len(word) in _TWO_EDITS_LETTERS else ():
        yield from _doublings(once)


def _script_of(word: str) -> str:
    """That of most of its letters: the wrong one may be from another keyboard."""
    return Counter(map(script_of_letter, word)).most_common(1)[0][0]


def _alphabet_for(word: str) -> str:
    if word.isascii():
        return _ALPHABETS["LATIN"]
    script = _script_of(word)
    letter = next(each for each in word if script_of_letter(each) == script)
    return _ALPHABETS.get(script) or _letters_in_block(script, ord(letter) // 128)


@lru_cache(maxsize=64)
def _letters_in_block(script: str, block: int) -> str:
    """The script's letters and vowel signs among 128 code points, and those on either side."""
    codes = range(max(128 * block - 64, 0), min(128 * block + 192, 0x110000))
    return "".join(
        letter
        for letter in map(chr, codes)
        if unicodedata.category(letter)[0] in "LM"
        and script_of_letter(letter) == script
        and fold(letter) == letter
    )


def _words_with(term: bytes, passages: Iterable[Passage]) -> Iterator[str]:
    """Each word, or part of an identifier, that has this term."""
    highlighter = Highlighter(Query("", 0, {Feature("content", (term,)): 1.0}), {})
    wanted = term.decode()
    for passage in passages:
        for text in filter(None, (passage.content, passage.title, passage.keywords)):
            for start, end, _, _ in highlighter.matches(text)[:_MAX_MATCHES]:
                for word in words_of(readable(text[start:end])):
                    forms = (word.text, *parts_of(word.text))
                    yield from (form for form in forms if stem(form) == wanted)
