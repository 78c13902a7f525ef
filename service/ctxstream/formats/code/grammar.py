"""What is declared about a language: its tree-sitter grammar, and a query for its definitions."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from tree_sitter import Language, Node, Query

Role = Literal["function", "type", "scope", "signature", "variable"]
"""A `type` is a class, an interface, an enum or the like. A `scope` only groups, as a Rust `impl`
does, and defines no name. A `signature` has no body, as a method of an interface has none.
"""


class Span(NamedTuple):
    """Stands for a node where there is no syntax tree."""

    byte_range: tuple[int, int]


class Match(NamedTuple):
    """A definition in a syntax tree."""

    role: Role
    node: Node | Span
    name: Node | Span
    owners: tuple[Node, ...] = ()
    """The names of what it belongs to but is not written in, such as a Go method's receiver."""


class Prepared(NamedTuple):
    source: bytes
    """Without what the grammar would misread. Every byte has kept its offset."""
    matches: Iterable[Match] = ()
    """The definitions in what was taken out."""


Rule = Callable[[Node], Iterable[Match]]


@dataclass(frozen=True, kw_only=True)
class Grammar:
    language: Language
    patterns: str
    """A tree-sitter query. Each pattern is one of these:

    - A node captured as a `Role`, with its `@name`.
    - A node captured under a key of `rules`.
    - A `@lead`, which stays with the definition below it: a comment, a decorator or an attribute.
    """
    rules: dict[str, Rule]
    """For the definitions whose names no pattern can reach."""
    first_words: bytes = b""
    """Those that a top-level definition starts with, between bars. Parsing starts afresh at them
    after a syntax error.
    """
    prepare: Callable[[bytes], Prepared] = Prepared
    respell: Callable[[bytes], bytes] = bytes
    """For a source that did not parse: the same in a form that may, with the same offsets."""

    @cached_property
    def query(self) -> Query:
        return Query(self.language, self.patterns)


def unwrapped(unread: list[Node], wrappers: Container[str]) -> Iterator[Node]:
    """Takes nodes from the list's end, and goes into wrappers. The caller may add more to it."""
    while unread:
        node = unread.pop()
        if node.type in wrappers:
            unread += node.named_children
        else:
            yield node


def blanked(text: bytes) -> bytes:
    """Spaces in place of all but the line feeds."""
    return text.translate(_BLANKS)


_BLANKS = b" " * 10 + b"\n" + b" " * 245
