"""Mends the words that a line's end has broken with a hyphen.

Nothing in a PDF tells `hyphen-` `ated` from `well-` `known`. The likelier spelling is shown, and
the other becomes a keyword, unless the text nearby settles it.
"""

import re
from itertools import takewhile

from ctxstream.model.passage import Passage

_HYPHENS = "-\u2010\xad"
_LETTER = r"[^\W\d_]"
_BREAK = re.compile(r"-\n(?<=[^\W_]-\n)(?P<tail>[^\W_]\S*)(?P<space>[ \n]?)")
_OPEN_BREAK = re.compile(rf"-(?<={_LETTER}{_LETTER}-)(?=\n\n|\Z)")
_SOFT_HYPHENATED = re.compile(r"\b\w+(?:\xad\w+)+")
_CONTEXT_CHARS = 60
_CONTEXT_WORDS = 2
"""On each side of a keyword, so that a quoted phrase finds it too."""


class Hyphens:
    """Takes a document's pages in order."""

    def __init__(self) -> None:
        self._spellings: dict[int | None, list[tuple[str, str]]] = {}
        """For the latest pages: each broken word as it is shown, and its keywords."""
        self._open_words: list[str] = []
        """The last words of the page before, if the very last is broken."""
        self._earlier_text = ""

    def mended(self, page: int, sections: list[str]) -> list[str]:
        """The texts of a page's sections, with each broken word whole on its first line."""
        for hyphen in _HYPHENS[1:]:
            sections = [
                (text + "\n").replace(f"{hyphen}\n", "-\n")[:-1] if hyphen in text else text
                for text in sections
            ]
        text = "\n\n".join(filter(None, sections))
        self._spellings.pop(page - 2, None)
        spellings = self._spellings[page] = self._across_pages(text)
        if "\xad" in text:  # some fonts give this code to their ordinary hyphen
            words = _SOFT_HYPHENATED.findall(text)
            spellings += [(word, word.replace("\xad", "-")) for word in words]
        nearby, self._earlier_text = (text, self._earlier_text), text
        return [_BREAK.sub(lambda found: _mend(found, nearby, spellings), s) for s in sections]

    def other_spellings(self, passage: Passage) -> str:
        spellings = self._spellings.get(passage.page, ())
        return " ".join([other for shown, other in spellings if shown in passage.content])

    def _across_pages(self, text: str) -> list[tuple[str, str]]:
        """Each half stays on its page, as a footer, footnotes and a header may lie between them."""
        before, breaks = self._open_words, list(_OPEN_BREAK.finditer(text))
        self._open_words = _words_before(text, breaks[-1].start()) if breaks else []
        for paragraph in text.split("\n\n", 2)[:2] if before else ():
            is_header = "\n" not in paragraph and paragraph != text and re.search(r"\d", paragraph)
            if paragraph[:1].islower() and not is_header:
                after = _words_after(paragraph, 0)
                spellings = (
                    hyphen.join([" ".join(before), " ".join(after)]) for hyphen in ("", "-")
                )
                return [(paragraph.partition("\n")[0].partition(" ")[0], " ".join(spellings))]
        return []


def _mend(found: re.Match[str], nearby: tuple[str, ...], spellings: list[tuple[str, str]]) -> str:
    before = _words_before(found.string, found.start())
    after = _words_after(found.string, found.start("tail"))
    head, tail = before[-1], found["tail"]
    first, second = _first_part(head[::-1])[::-1], _first_part(tail)
    is_syllables = min(len(first), len(second)) > 1 and (first + second).isalpha()
    hyphen, other = "-", None
    if is_syllables:
        has_joined, has_compound = (
            any(first + each + second in text for text in nearby) for each in ("", "-")
        )
        is_name = second.istitle() or first.isupper() != second.isupper()
        is_compound = has_compound if has_joined != has_compound else is_name or "-" in head
        hyphen, other = ("-", "") if is_compound else ("", "-")
        if has_joined != has_compound and not is_name:
            other = None
    if other is not None:
        spellings.append((head + hyphen + tail, " ".join(before) + other + " ".join(after)))
    return hyphen + tail + ("\n" if found["space"] else "")


def _first_part(word: str) -> str:
    return "".join(takewhile(str.isalnum, word))


def _words_before(text: str, end: int) -> list[str]:
    return text[max(0, end - _CONTEXT_CHARS) : end].split()[-1 - _CONTEXT_WORDS :]


def _words_after(text: str, start: int) -> list[str]:
    return text[start : start + _CONTEXT_CHARS].split()[: 1 + _CONTEXT_WORDS]
