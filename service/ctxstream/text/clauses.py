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
_TIMESTAMP_CUT_SHORT = re.compile(r"[Tt](?:(?<=-\d\d.)|(?<=\d{8}.))(?=\d?\*?$)|^T(?=\d\d:\d\d)")
"""The `T` of a part of one, as in `2031-03-15T*` or `T10:22`."""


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
    def may_go_on(self) -> bool:
        """Whether an id in it also stands for longer ones that start with it."""
        return not self.is_phrase and self.sign != "-"

    @property
    def is_all_stop_words(self) -> bool:
        return all(is_stop_word(word.text) for word in self.words)


def _words_in(typed: str) -> list[Word]:
    """An escape that stands for no word is taken as it is written."""
    text = _TIMESTAMP_CUT_SHORT.sub("|", readable(typed))
    return list(words_of(text)) or list(words_of(typed))


def clauses_of(text: str) -> Iterator[Clause]:
    """Those that have words."""
    for match in _CLAUSE.finditer(text):
        group = "phrase" if match["word"] is None else "word"
        if words := _words_in(body := match[group]):
            yield Clause(match["sign"] or "", body, words, group == "phrase", match.start(group))
