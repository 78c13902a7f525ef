"""Splits a source file at its definitions: whole if it is of a usual size, else in windows."""

from collections.abc import Iterator
from functools import partial

from ctxstream.formats.code import process
from ctxstream.formats.code.messages import Window
from ctxstream.formats.protocol import LineParser, ParserSetup
from ctxstream.formats.text.data_uris import FilteredLineParser
from ctxstream.model.passage import Passage

WINDOW_BYTES = 1024 * 1024
"""The most that is parsed at once. Its syntax tree takes some 30 times as much."""


class CodeParser:
    """A window starts where the passages of the last one ended, so an upload can resume there."""

    has_waiting_line = False
    """No line is given out early: its passage depends on the lines after it."""

    def __init__(self, language: str, line: int = 1) -> None:
        self.line = line
        self.consumed_bytes = 0
        self._language = language
        self._held = bytearray()

    @property
    def held_bytes(self) -> int:
        return len(self._held)

    def feed(self, data: bytes) -> Iterator[Passage]:
        self._held += data
        while len(self._held) > WINDOW_BYTES:
            yield from self._split(WINDOW_BYTES, is_last=False)

    def close(self) -> Iterator[Passage]:
        yield from self._split(len(self._held), is_last=True)

    def salvage(self) -> Iterator[Passage]:
        yield from self._split(self._held.rfind(b"\n") + 1, is_last=True)

    def _split(self, size_bytes: int, is_last: bool) -> list[Passage]:
        if not size_bytes:
            return []
        window = Window(self._language, self.line, is_last, bytes(self._held[:size_bytes]))
        used_bytes, passages = process.split(window)
        self.line += self._held.count(b"\n", 0, used_bytes)
        self.consumed_bytes += used_bytes
        del self._held[:used_bytes]
        return passages


def _new_parser(language: str, setup: ParserSetup) -> LineParser:
    return FilteredLineParser(CodeParser(language, setup.first_line))


python = partial(_new_parser, "python")
javascript = partial(_new_parser, "javascript")
typescript = partial(_new_parser, "typescript")
tsx = partial(_new_parser, "tsx")
go = partial(_new_parser, "go")
rust = partial(_new_parser, "rust")
java = partial(_new_parser, "java")
c = partial(_new_parser, "c")
cpp = partial(_new_parser, "cpp")
