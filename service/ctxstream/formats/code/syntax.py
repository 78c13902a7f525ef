"""Runs tree-sitter, and tells what a grammar's query has matched."""

from collections.abc import Iterator
from typing import cast

from tree_sitter import Parser, QueryCursor

from ctxstream.formats.code.grammar import Grammar, Match, Role, blanked

_MAX_DEPTH = 1000
"""Of the syntax tree. Definitions further down are not looked for."""
_LONGEST_MEAN_LINE_BYTES, _LONGEST_WRITTEN_LINE_BYTES = 200, 400


def matches_in(source: bytes, grammar: Grammar, leads: list[tuple[int, int]]) -> Iterator[Match]:
    """Also adds to `leads` the range of each comment, decorator and attribute."""
    source = _without_generated_lines(source)
    if source.isspace():
        return
    source, found = grammar.prepare(source)
    yield from found
    cursor = QueryCursor(grammar.query)
    cursor.set_max_start_depth(_MAX_DEPTH)
    for _, captures in cursor.matches(Parser(grammar.language).parse(source).root_node):
        if "lead" in captures:
            leads.append(captures["lead"][0].byte_range)
        elif "name" in captures:
            [name] = captures.pop("name")
            [(role, [node])] = captures.items()
            yield Match(cast(Role, role), node, name)
        else:
            [(rule, [node])] = captures.items()
            yield from grammar.rules[rule](node)


def _without_generated_lines(source: bytes) -> bytes:
    """In a file that is mostly long lines, those are minified code or data, and are blanked."""
    if len(source) <= _LONGEST_MEAN_LINE_BYTES * (source.count(b"\n") + 1):
        return source
    lines = source.split(b"\n")
    return b"\n".join(
        line if len(line) <= _LONGEST_WRITTEN_LINE_BYTES else blanked(line) for line in lines
    )
