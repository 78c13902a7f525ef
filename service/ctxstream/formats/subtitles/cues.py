"""Finds the cues among the lines of a SubRip or WebVTT file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_MAX_CUE_LINES, _MAX_CUE_CHARS = 16, 4096
"""A longer cue is given as several with the same times."""

_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,9}))?"
_TIMING = re.compile(rf"(?:\d++\s++)?{_TIME}\s*+-{{1,2}} ?>\s*+{_TIME}(?!\S)(.*)", re.ASCII)
_SETTINGS = re.compile(r"(?:\s++(?:align|line|position|region|size|vertical|[A-Z]\d?):\S*+|(?!))*+")
_SKIPPED_BLOCK = re.compile(r"NOTE(?:\s|$)|(?:STYLE|REGION)$|Region:")
_HEADER_FIELD = re.compile(r"[\w-]++[:=]")


class Line(NamedTuple):
    number: int
    text: str


@dataclass(slots=True)
class Cue:
    """Text above the first timing is a cue without times."""

    start_ms: int | None = None
    end_ms: int | None = None
    lines: list[Line] = field(default_factory=list)


class CueFinder:
    """Takes one line at a time. Any text up to the next timing belongs to the cue above it."""

    def __init__(self) -> None:
        self.held_chars = 0
        self._cue = Cue()
        self._is_webvtt = False
        self._has_numbers = False
        self._block = ""
        """`header`, `skipped` or `text`; empty after a blank line."""
        self._may_be_identifier = False
        """Whether the cue's last line names the next cue, should a timing come next."""

    def read(self, number: int, source: str) -> Iterator[Cue]:
        text = source.replace("\ufeff", "").strip()
        if not text:
            # YouTube starts a cue with a line of one space.
            if not (source and self._block == "text" and not self._cue.lines):
                self._block = ""
            self._may_be_identifier = self._may_be_identifier and self._is_next_number()
        elif ">" in text and (timing := _TIMING.match(text)):
            yield from self._begin(number, timing)
        elif not self._block and text.startswith("WEBVTT"):
            self._is_webvtt, self._block = True, "header"
            self._add(number, text.removeprefix("WEBVTT").removeprefix(" FILE").lstrip(" \t-"))
        elif not self._block and self._is_webvtt and _SKIPPED_BLOCK.match(text):
            self._block, self._may_be_identifier = "skipped", False
        elif self._block != "skipped" and not (
            self._block == "header" and _HEADER_FIELD.match(text)
        ):
            if len(self._cue.lines) >= _MAX_CUE_LINES or self.held_chars > _MAX_CUE_CHARS:
                yield self.take_cue()
            self._add(number, text)
            if text.isdecimal():
                is_expected = self._has_numbers or self._cue.start_ms is None
                self._may_be_identifier = is_expected or not self._block
            else:
                self._may_be_identifier = self._is_webvtt and not self._block
            self._block = self._block or "text"

    def take_cue(self) -> Cue:
        """The lines that are held."""
        cue, self._cue = self._cue, Cue(self._cue.start_ms, self._cue.end_ms)
        self.held_chars, self._may_be_identifier = 0, False
        return cue

    def _begin(self, number: int, timing: re.Match[str]) -> Iterator[Cue]:
        self._has_numbers = self._may_be_identifier and self._cue.lines.pop().text.isdecimal()
        yield self.take_cue()
        *times, rest = timing.groups("")
        self._cue, self._block = Cue(_milliseconds(*times[:4]), _milliseconds(*times[4:])), "text"
        self._add(number, _SETTINGS.sub("", rest, count=1).strip())

    def _add(self, number: int, text: str) -> None:
        self._may_be_identifier = False
        if text:
            self._cue.lines.append(Line(number, text))
            self.held_chars += len(text)

    def _is_next_number(self) -> bool:
        """Some files have a blank line after every line, and so one between number and timing."""
        lines = self._cue.lines
        is_only_text = len(lines) == 1 and self._cue.start_ms is not None
        return lines[-1].text.isdecimal() and not is_only_text


def _milliseconds(hours: str, minutes: str, seconds: str, fraction: str) -> int:
    whole_seconds = (int(hours or 0) * 60 + int(minutes)) * 60 + int(seconds)
    return whole_seconds * 1000 + int(fraction[:3].ljust(3, "0"))
