"""What is said in each cue: its text without markup, and without the lines that it repeats."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxstream.formats.subtitles.cues import Cue
from ctxstream.formats.text.parser import passage_contents

_INSTANT_MS = 50

_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?\s([^<>]{1,100}+)>")
_RUBY_TEXT = re.compile(r"<rt>([^<>]*+)")
_MARKUP = re.compile(
    r"</?(?:[biuscv]|em|font|lang|rt|ruby|span|strong)(?:[\s.][^<>]*+)?>|<\d[\d:.]*+>"
    r"|\{\\[^{}]*+\}|\{/?[biu]\}|\{[a-z]:[^{}]*+\}",
    re.IGNORECASE,
)
_SPACE = re.compile(r"<br\s*+/?>|\\[Nh]|[\0-\x1a\u200e\u200f]")
_ENTITY = re.compile(r"&#?\w{1,32};")


class Utterance(NamedTuple):
    """One line of a cue, or as much of it as has one speaker."""

    text: str
    voice: str
    line: int
    start_ms: int | None
    end_ms: int | None


class Speech:
    """Takes cues in file order."""

    def __init__(self) -> None:
        self._shown: list[str] = []
        self._shown_until_ms: int | None = None

    def utterances(self, cue: Cue) -> list[Utterance]:
        said = list(_all_utterances(cue))
        texts = [utterance.text for utterance in said]
        repeated = self._count_repeated(cue, texts)
        self._shown, self._shown_until_ms = texts, cue.end_ms
        return said[repeated:]

    def _count_repeated(self, cue: Cue, texts: list[str]) -> int:
        """Rolling captions show the last lines again: above a new one, or alone for an instant."""
        if cue.start_ms is None or cue.end_ms is None or self._shown_until_ms is None:
            return 0
        if abs(cue.start_ms - self._shown_until_ms) > _INSTANT_MS:
            return 0
        most = len(texts) if cue.end_ms - cue.start_ms <= _INSTANT_MS else len(texts) - 1
        counts = range(min(most, len(self._shown), 3), 0, -1)
        return next((count for count in counts if texts[:count] == self._shown[-count:]), 0)


def _all_utterances(cue: Cue) -> Iterator[Utterance]:
    voice = ""
    for line in cue.lines:
        for index, source in enumerate(_VOICE.split(line.text)):
            if index % 2:
                voice = _plain(source)
                continue
            for text in passage_contents(_plain(source)):
                yield Utterance(text.strip(), voice, line.number, cue.start_ms, cue.end_ms)


def _plain(source: str) -> str:
    """Ruby text moves to the end, so that it splits no word."""
    text = " ".join([_RUBY_TEXT.sub("", source), *_RUBY_TEXT.findall(source)])
    text = _SPACE.sub(" ", _MARKUP.sub("", text))
    return " ".join(_ENTITY.sub(lambda found: html.unescape(found[0]), text).split())
