"""Splits a source file at its definitions: whole if it is of a usual size, else in windows."""

from collections.abc import Callable, Iterator
from importlib import import_module

from ctxstream.formats.code.definitions import Definition, definitions_in
from ctxstream.formats.code.grammar import Grammar
from ctxstream.formats.code.passages import passages_of
from ctxstream.formats.protocol import LineParser, ParserSetup
from ctxstream.formats.text.boundaries import find_cuts
from ctxstream.formats.text.data_uris import FilteredLineParser
from ctxstream.model.passage import MAX_PASSAGE_BYTES, Passage

WINDOW_BYTES = 1024 * 1024
"""The most that is parsed at once. Its syntax tree takes some 30 times as much."""


class CodeParser:
    """Each window starts where the passages of the last one ended, so an upload can resume there."""

    has_waiting_line = False
    """No line is given out early: its passage depends on the lines after it."""

    def __init__(self, grammar_for: Callable[[bytes], Grammar], line: int = 1) -> None:
        self.line = line
        self.consumed_bytes = 0
        self._grammar_for = grammar_for
        self._held = bytearray()

    @property
    def held_bytes(self) -> int:
        return len(self._held)

    def feed(self, data: bytes) -> Iterator[Passage]:
        self._held += data
        while len(self._held) > WINDOW_BYTES:
            window = bytes(self._held[:WINDOW_BYTES])
            found = definitions_in(window, self._grammar_for(window))
            end = _end_of_window(window, found)
            yield from self._take(window[:end], [each for each in found if each.name_start < end])

    def close(self) -> Iterator[Passage]:
        yield from self._take_whole(bytes(self._held))

    def salvage(self) -> Iterator[Passage]:
        yield from self._take_whole(bytes(self._held[: self._held.rfind(b"\n") + 1]))

    def _take_whole(self, source: bytes) -> list[Passage]:
        return self._take(source, definitions_in(source, self._grammar_for(source)))

    def _take(self, source: bytes, definitions: list[Definition]) -> list[Passage]:
        for each in definitions:
            each.end = min(each.end, len(source))
        passages = passages_of(source, definitions, self.line)
        self.line += source.count(b"\n")
        self.consumed_bytes += len(source)
        del self._held[: len(source)]
        return passages


def _end_of_window(window: bytes, definitions: list[Definition]) -> int:
    """Before the last of the outermost definitions, since the window's end may have cut it off."""
    late = [each for each in definitions if each.start > len(window) // 4]
    if late:
        return max(late, key=lambda each: (-each.depth, each.start)).start
    return find_cuts(window, len(window) - MAX_PASSAGE_BYTES)[-1]


def _parser_of(module: str, function: str = "grammar_for") -> Callable[[ParserSetup], LineParser]:
    def grammar_for(source: bytes) -> Grammar:
        language = import_module(f"ctxstream.formats.code.languages.{module}")
        grammar: Grammar = getattr(language, function)(source)
        return grammar

    return lambda setup: FilteredLineParser(CodeParser(grammar_for, setup.first_line))


python = _parser_of("python")
javascript = _parser_of("javascript")
typescript = _parser_of("javascript", "typescript_grammar")
tsx = _parser_of("javascript", "tsx_grammar")
go = _parser_of("go")
rust = _parser_of("rust")
java = _parser_of("java")
c = _parser_of("c")
cpp = _parser_of("c", "cpp_grammar")
