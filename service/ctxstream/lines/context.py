"""The lines round an entry."""

from collections.abc import Iterable
from typing import NamedTuple

from ctxstream.lines.blocks import are_in_same_part, has_source_lines, line_rest
from ctxstream.lines.found import Found
from ctxstream.model.passage import Passage


class Context(NamedTuple):
    before: list[str]
    after: list[str]
    is_whole: bool
    """Whether more passages could add nothing."""


def context_of(found: Found, passages: Iterable[Passage], count: int) -> Context:
    """`passages` are consecutive, and include the entry's. Blank lines count, as in grep."""
    own = found.stored.passage
    if found.has_source_lines:
        kin = [each for each in passages if are_in_same_part(each, own) and has_source_lines(each)]
        lines = _numbered(kin, range(found.line - count, found.end_line + count + 1))
        first, last = kin[0].line or 1, kin[-1].end_line or 1
    else:
        lines = dict(enumerate(own.content.split("\n"), 1))
        first, last = 1, len(lines)
    before = range(max(found.line - count, first), found.line)
    after = range(found.end_line + 1, min(found.end_line + count, last) + 1)
    is_whole = first < before.start and after.stop <= last
    return Context(
        [lines.get(line, "").removesuffix("\r") for line in before],
        [lines.get(line, "").removesuffix("\r") for line in after],
        is_whole or not found.has_source_lines,
    )


def _numbered(passages: list[Passage], wanted: range) -> dict[int, str]:
    lines: dict[int, str] = {}
    rest = ""
    for passage in passages:
        for number, text in enumerate(passage.content.split("\n"), passage.line or 1):
            if number in wanted:
                lines[number] = lines[number] + rest + text if number in lines else text
        rest = line_rest(passage)
    return lines
