"""Runs tree-sitter, and tells what a grammar's query has matched."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import cast

from tree_sitter import Node, Parser, QueryCursor, Range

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
    for _, captures in chain.from_iterable(map(cursor.matches, _roots(source, grammar))):
        if "lead" in captures:
            leads.append(captures["lead"][0].byte_range)
        elif "name" in captures:
            [name] = captures.pop("name")
            [(role, [node])] = captures.items()
            yield Match(cast(Role, role), node, name)
        else:
            [(rule, [node])] = captures.items()
            yield from grammar.rules[rule](node)


def _roots(source: bytes, grammar: Grammar) -> Iterator[Node]:
    """Of the whole source; or of its parts, if a syntax error has swallowed later definitions."""
    parser = Parser(grammar.language)
    root = parser.parse(source).root_node
    if root.has_error and (respelled := grammar.respell(source)) != source:
        del root
        root = parser.parse(source := respelled).root_node
    starts = _fresh_starts(source, root, grammar) if root.has_error and grammar.first_words else []
    if not starts:
        yield root
        return
    del root
    for start, end in pairwise([0, *starts, len(source)]):
        parser.included_ranges = [Range((0, 0), (1, 0), start, end)]
        yield parser.parse(source).root_node


def _fresh_starts(source: bytes, root: Node, grammar: Grammar) -> list[int]:
    """The unindented lines that look like a definition's first, unless all parsed as that."""
    children = root.children
    ends = [child.end_byte for child in children]
    starts, is_needed, is_decorated = [], root.is_error, False
    for found in re.finditer(rb"\n(@|(?:%b)\b)" % grammar.first_words, source):
        start, index = found.start(1), bisect_right(ends, found.start(1))
        is_within = index < len(children) and children[index].start_byte < start
        if is_within and not children[index].has_error:  # a string, for example
            continue
        if not is_decorated:
            starts.append(start)
            is_needed |= is_within
        is_decorated = found[1] == b"@"
    return starts if is_needed else []


def _without_generated_lines(source: bytes) -> bytes:
    """In a file that is mostly long lines, those are minified code or data, and are blanked."""
    if len(source) <= _LONGEST_MEAN_LINE_BYTES * (source.count(b"\n") + 1):
        return source
    lines = source.split(b"\n")
    return b"\n".join(
        line if len(line) <= _LONGEST_WRITTEN_LINE_BYTES else blanked(line) for line in lines
    )
