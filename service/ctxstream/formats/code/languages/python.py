"""Python."""

from collections.abc import Iterator

import tree_sitter_python
from tree_sitter import Language, Node

from ctxstream.formats.code.grammar import Grammar, Match, unwrapped

_PATTERNS = """
[(comment) (decorator)] @lead
(function_definition name: (_) @name) @function
(class_definition name: (_) @name) @type
(assignment left: (identifier) @name right: (lambda)) @function
(ERROR ["def" "class"] . (identifier) @name @signature)
(module) @module
"""
_CONDITIONS = frozenset(
    {
        *("block", "if_statement", "elif_clause", "else_clause", "with_statement"),
        *("try_statement", "except_clause", "finally_clause", "expression_statement", "ERROR"),
    }
)
_AROUND_TARGETS = ("pattern_list", "tuple_pattern", "list_pattern", "type", "generic_type")


def _variables(module: Node) -> Iterator[Match]:
    unread = module.named_children
    for node in unwrapped(unread, _CONDITIONS):
        if node.type in ("assignment", "type_alias_statement"):
            yield from (Match("variable", node, name) for name in _targets(node))
            unread += node.children_by_field_name("right")


def _targets(assignment: Node) -> Iterator[Node]:
    nodes = unwrapped(assignment.children_by_field_name("left"), _AROUND_TARGETS)
    return (node for node in nodes if node.type == "identifier")


_GRAMMAR = Grammar(
    language=Language(tree_sitter_python.language()),
    patterns=_PATTERNS,
    first_words=b"def|class|async def",
    rules={"module": _variables},
)


def grammar_for(source: bytes) -> Grammar:
    return _GRAMMAR
