"""The scanner in plain Python, word by word.

It runs where the extension in `compiled` could not be built, and tests hold that one to it.
"""

from array import array
from collections.abc import Callable
from operator import add

from ctxstream.text.numbers import grouped_numbers, with_timestamps_divided
from ctxstream.text.tokenizing import split_tokens
from ctxstream.text.words import UNSPACED_RUN

EncodedTerms = tuple[bytes, bytes, bytes]
"""A token's terms as bytes: its sequence, its extras, and the extras that go last in a text.

Those last are the joined pairs and names of a `PLAIN_TOKEN`. analysis.py explains these words.
"""

GAP = b" ."
"""No word has this term, so no phrase runs from the sequence into the extras."""

_ENTRY_OVERHEAD_BYTES = 210


class Scanner:
    """Gives texts' terms. It remembers what `rules` gave for each token, within `max_bytes`."""

    def __init__(self, rules: Callable[[bytes], EncodedTerms], max_bytes: int) -> None:
        self._lexicon = _Lexicon(rules, max_bytes)

    def terms_of(self, texts: list[bytes]) -> list[tuple[bytes, int]]:
        """For each text in UTF-8: its terms, and the length of its sequence."""
        return list(map(self._terms_of, texts))

    def _terms_of(self, text: bytes) -> tuple[bytes, int]:
        text = with_timestamps_divided(text)
        stretches = [text] if text.isascii() else map(str.encode, UNSPACED_RUN.split(text.decode()))
        found: list[EncodedTerms] = [(b"", b"", b"")]
        unspaced_pairs: list[str] = []
        for index, stretch in enumerate(stretches):
            if index % 2:  # a whole clause, which seldom repeats and so is not worth remembering
                run = stretch.decode()
                found.append((spaced(list(run)), b"", b""))
                unspaced_pairs += map(add, run, run[1:])
            else:
                found += map(self._lexicon.__getitem__, split_tokens(stretch))
        sequence, extras, joined_pairs = map(b"".join, zip(*found, strict=True))
        extras += joined_pairs + spaced(unspaced_pairs) + spaced(grouped_numbers(text))
        return sequence + GAP + extras if extras else sequence, sequence.count(b" ")


class _Lexicon(dict[bytes, EncodedTerms]):
    def __init__(self, rules: Callable[[bytes], EncodedTerms], max_bytes: int) -> None:
        self._rules = rules
        self._max_bytes = self._free_bytes = max_bytes

    def __missing__(self, token: bytes) -> EncodedTerms:
        terms = self[token] = self._rules(token)
        self._free_bytes -= len(token) + sum(map(len, terms)) + _ENTRY_OVERHEAD_BYTES
        if self._free_bytes < 0:
            self._free_bytes = self._max_bytes
            self.clear()
        return terms


def spaced(terms: list[str]) -> bytes:
    """The terms as the index takes them: in UTF-8, with a space before each."""
    return b" " + " ".join(terms).encode() if terms else b""


class Segment:
    """Some texts of terms, held in memory so that `count_in` can search them."""

    def __init__(self, texts: list[bytes]) -> None:
        self.texts = [text + b" " for text in texts]
        self.size_bytes = 400 + sum(map(len, texts)) + 42 * len(texts)

    def __len__(self) -> int:
        return len(self.texts)


def count_in(segments: list[Segment], terms: tuple[bytes, ...], is_prefix: bool) -> bytes:
    """Where a term, a phrase or a prefix occurs, as pairs of native 32-bit numbers.

    A pair is a text's number among those of all the segments, and how often that text has it.
    """
    needle = b" " + b" ".join(terms) + (b"" if is_prefix else b" ")
    counts = array("I")
    for number, text in enumerate(text for segment in segments for text in segment.texts):
        count, at = 0, -1
        while (at := text.find(needle, at + 1)) >= 0:  # `count` would skip those that overlap
            count += 1
        if count:
            counts.extend((number, count))
    return counts.tobytes()
