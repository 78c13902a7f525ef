"""Finds the definitions in source code, each with the comments above it and what encloses it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from tree_sitter import Node

from ctxstream.formats.code.grammar import Grammar, Match, Role
from ctxstream.formats.code.syntax import captures_in
from ctxstream.formats.titles import MAX_TITLE_CHARS, shortened

_MAX_NESTING = 32
_LONGEST_INDENT_BYTES = 256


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

    @property
    def has_own_passages(self) -> bool:
        return self.role not in ("signature", "variable") and self.depth <= _MAX_NESTING


def definitions_in(source: bytes, grammar: Grammar) -> list[Definition]:
    """In the order of the source, with each one before those that it encloses."""
    leads: dict[int, int] = {}
    matches = sorted(_matches(source, grammar, leads), key=_order)
    found: list[Definition] = []
    names: set[int] = set()
    parent: Definition | None = None
    for role, node, name_node, owners in matches:
        (start, end), name_start = node.byte_range, name_node.start_byte
        while parent and parent.end <= start:
            parent = parent.parent
        is_local = role == "variable" and parent and parent.role == "function"
        if is_local or name_start in names or not (name := _text(source, name_node)):
            continue
        names.add(name_start)
        if parent and parent.name == name and parent.end == end and role == parent.role:
            continue  # as in `a.f = function f() {}`
        trail = [*parent.trail, parent.name] if parent else []
        if owners:
            trail += [_text(source, owner) for owner in owners]
        start = _with_leads(source, start, leads)
        if found and role != "variable" and _is_overload(source, found[-1], name, parent):
            start = found.pop().start
        own = Definition(
            *(role, name, name_start, start, min(end, parent.end) if parent else end),
            *(_innermost(trail), parent, parent.depth + 1 if parent else 1),
        )
        found.append(own)
        if own.has_own_passages:
            parent = own
    return found


def _matches(source: bytes, grammar: Grammar, leads: dict[int, int]) -> Iterator[Match]:
    """Also notes in `leads` where each one starts, by where its text ends."""
    for captures in captures_in(source, grammar):
        if "lead" in captures:
            start, end = captures["lead"][0].byte_range
            leads[_end_of_text(source, end)] = start
        elif "name" in captures:
            name, owners = captures.pop("name")[0], tuple(captures.pop("owner", ()))
            for role, nodes in captures.items():
                if not role.startswith("_"):
                    yield Match(cast(Role, role), nodes[0], name, owners)
        else:
            for rule, nodes in captures.items():
                yield from grammar.rules[rule](nodes[0])


def _order(match: Match) -> tuple[int, int, bool]:
    """Of two matches for one name the first counts, and `f = () => 1` is more than a variable."""
    start, end = match.node.byte_range
    return start, -end, match.role == "variable"


def _text(source: bytes, name: Node) -> str:
    start, end = name.byte_range
    text = source[start : min(end, start + 4 * MAX_TITLE_CHARS)].decode(errors="replace")
    return shortened(text if text.isidentifier() else " ".join(text.replace("\0", " ").split()))


def _innermost(trail: list[str]) -> list[str]:
    """As much of it as a title could hold."""
    while len(trail) > 1 and sum(map(len, trail)) > MAX_TITLE_CHARS:
        del trail[0]
    return trail


def _is_overload(source: bytes, last: Definition, name: str, parent: Definition | None) -> bool:
    """Whether `last` only gives one of the signatures of the definition that follows it."""
    return (
        last.name == name
        and last.parent is parent
        and (last.role == "signature" or b"overload\n" in _head(source, last))
    )


def _head(source: bytes, definition: Definition) -> bytes:
    start = max(definition.start, definition.name_start - _LONGEST_INDENT_BYTES)
    return source[start : definition.name_start].replace(b"\r", b"")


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
