"""Cuts a query's text into clauses: quoted phrases, and the runs of text between spaces."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxstream.text.english import is_stop_word
from ctxstream.text.escapes import readable
from ctxstream.text.words import Word, words_of

# A sign counts at the start of a word; a minus only before a letter or a quote.
_CLAUSE = re.compile(
    r"""(?P<sign> (?<!\S) (?: \+ | -(?=[^\W\d_]|["“]) ) )?
        (?: ["“] (?P<phrase>[^"“”]*) ["”] | (?P<word>[^\s"“”]+) )""",
    re.VERBOSE,
)


class Clause(NamedTuple):
    """A quoted phrase or a run of text between spaces, with its `+` or `-` if it has one."""

    sign: str
    text: str
    words: list[Word]
    is_phrase: bool
    start: int
    """Where `text` begins in the query."""

    @property
    def is_prefix(self) -> bool:
        last = self.words[-1]
        return not self.is_phrase and last.after.startswith("*") and not last.unspaced

    @property
    def is_all_stop_words(self) -> bool:
        return all(is_stop_word(word.text) for word in self.words)


def clauses_of(text: str) -> Iterator[Clause]:
    """Those that have words."""
    for match in _CLAUSE.finditer(text):
        group = "phrase" if match["word"] is None else "word"
        if words := list(words_of(readable(body := match[group]))):
            yield Clause(match["sign"] or "", body, words, group == "phrase", match.start(group))
