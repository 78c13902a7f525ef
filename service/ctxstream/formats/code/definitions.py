"""Finds the definitions in source code, each with the comments above it and what encloses it."""

import re
from dataclasses import dataclass

from tree_sitter import Node

from ctxstream.formats.code.grammar import Grammar, Match, Role, Span
from ctxstream.formats.code.syntax import matches_in
from ctxstream.formats.titles import MAX_TITLE_CHARS, shortened

_MAX_NESTING = 32
_LONGEST_INDENT_BYTES = 256
_OVERLOAD = re.compile(rb"@(?:\w+\.)?overload\s")


@dataclass(slots=True)
class Definition:
    """Its offsets are in bytes."""

    role: Role
    name: str
    name_start: int
    start: int
    """Of its first line, which may be that of a comment or a decorator."""
    end: int
    trail: list[str]
    parent: "Definition | None"
    depth: int
    has_own_passages: bool


def definitions_in(source: bytes, grammar: Grammar) -> list[Definition]:
    """In the order of the source, with each one before those that it encloses."""
    ranges: list[tuple[int, int]] = []
    matches = sorted(matches_in(source, grammar, ranges), key=_order)
    leads = {_end_of_text(source, end): start for start, end in ranges}
    found: list[Definition] = []
    named_at: set[int] = set()
    parent: Definition | None = None
    for role, node, name_node, owners in matches:
        (start, end), name_start = node.byte_range, name_node.byte_range[0]
        while parent and parent.end <= start:
            parent = parent.parent
        is_local = parent is not None and parent.role == "function"
        if name_start in named_at or (is_local and role == "variable"):
            continue
        named_at.add(name_start)
        name = _text(source, name_node)
        if not name or (parent and (parent.name, parent.end, parent.role) == (name, end, role)):
            continue  # the latter as in `a.f = function f() {}`
        trail = [*parent.trail, parent.name] if parent else []
        if owners:
            trail += [_text(source, owner) for owner in owners]
        depth, end = (parent.depth + 1, min(end, parent.end)) if parent else (1, end)
        is_slight = role in ("signature", "variable") or (
            is_local and source.find(b"\n", start, end) < 0
        )
        own = Definition(
            *(role, name, name_start, _with_leads(source, start, leads), end),
            *(_innermost(trail), parent, depth, not is_slight and depth <= _MAX_NESTING),
        )
        while found and role == "function" and _is_overload(source, found[-1], own):
            own.start = found.pop().start
        found.append(own)
        if own.has_own_passages:
            parent = own
    return found


def _order(match: Match) -> tuple[int, int, bool]:
    """Of two matches for one name the first counts, and `f = () => 1` is more than a variable."""
    start, end = match.node.byte_range
    return start, -end, match.role == "variable"


def _text(source: bytes, name: Node | Span) -> str:
    start, end = name.byte_range
    text = source[start : min(end, start + 4 * MAX_TITLE_CHARS)].decode(errors="replace")
    return shortened(text if text.isidentifier() else " ".join(text.replace("\0", " ").split()))


def _innermost(trail: list[str]) -> list[str]:
    """As much of it as a title could hold."""
    while len(trail) > 1 and sum(map(len, trail)) > MAX_TITLE_CHARS:
        del trail[0]
    return trail


def _is_overload(source: bytes, last: Definition, following: Definition) -> bool:
    """Whether `last` only gives one of the signatures of the function right after it."""
    if last.name != following.name or last.parent is not following.parent:
        return False
    is_stub = last.role == "signature" or _OVERLOAD.search(source, last.start, last.name_start)
    return bool(is_stub) and not source[last.end : following.start].strip(b"; \t\r\n")


def _with_leads(source: bytes, start: int, leads: dict[int, int]) -> int:
    """The start of the first of the lines above that hold only comments, decorators and the like.

    One blank line may lie between those and the definition, unless they begin the file.
    """
    start = own_start = _start_of_line(source, start)
    is_apart = False
    while (end := _end_of_text(source, start)) in leads:
        lead, line_breaks = leads[end], source.count(b"\n", end, start)
        while _end_of_text(source, lead) > _start_of_line(source, lead):
            if (before := _end_of_text(source, lead)) not in leads:
                return start  # it comments on the code in its own line
            lead = leads[before]
        if line_breaks > (2 if start == own_start else 1):
            break
        is_apart |= line_breaks > 1
        start = _start_of_line(source, lead)
    return own_start if is_apart and not start else start


def _start_of_line(source: bytes, offset: int) -> int:
    return source.rfind(b"\n", 0, offset) + 1


def _end_of_text(source: bytes, offset: int) -> int:
    """Where the white space before `offset` starts, if that is near."""
    start = max(offset - _LONGEST_INDENT_BYTES, 0)
    return start + len(source[start:offset].rstrip())
