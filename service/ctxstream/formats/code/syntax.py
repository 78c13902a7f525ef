"""Runs tree-sitter on untrusted text, within bounds that depend on nothing but that text."""

from tree_sitter import Node, Parser, Point, QueryCursor

from ctxstream.formats.code.grammar import Grammar

_READ_BYTES = 4096
_MAX_DEPTH = 400
"""Of the syntax tree. Definitions further down are not looked for."""

_LONGEST_MEAN_LINE_BYTES, _LONGEST_WRITTEN_LINE_BYTES = 200, 400

Captures = dict[str, list[Node]]


def captures_in(source: bytes, grammar: Grammar) -> list[Captures]:
    """The matches of the grammar's query. There are none if parsing would take too long."""
    source = _without_generated_lines(source)
    if not source or source.isspace():
        return []
    reading = _Reading(grammar.prepare(source))
    try:
        tree = Parser(grammar.language).parse(reading.read, progress_callback=reading.must_stop)
    except ValueError:  # it was stopped
        return []
    cursor = QueryCursor(grammar.query)
    cursor.set_max_start_depth(_MAX_DEPTH)
    return [captures for _, captures in cursor.matches(tree.root_node)]


def _without_generated_lines(source: bytes) -> bytes:
    """In a file that is mostly long lines, those are minified code or data, and are blanked."""
    if len(source) <= _LONGEST_MEAN_LINE_BYTES * (source.count(b"\n") + 1):
        return source
    return b"\n".join(
        line if len(line) <= _LONGEST_WRITTEN_LINE_BYTES else b" " * len(line)
        for line in source.split(b"\n")
    )


class _Reading:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._steps_left = 100 + len(source) // 10

    def read(self, offset: int, _: Point) -> bytes:
        return self._source[offset : offset + _READ_BYTES]

    def must_stop(self, offset: int, has_error: bool) -> bool:
        self._steps_left -= 1
        return self._steps_left < 0
