"""Go."""

from collections.abc import Iterator

import tree_sitter_go
from tree_sitter import Language, Node

from ctxstream.formats.code.grammar import Grammar, Match

_PATTERNS = """
(comment) @lead
(function_declaration name: (_) @name) @function
(method_declaration) @method
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(method_elem name: (_) @name) @signature
[(const_spec) (var_spec)] @values
(short_var_declaration
  left: (expression_list . (identifier) @name .)
  right: (expression_list . (func_literal) .)) @function
"""


def _method(node: Node) -> Iterator[Match]:
    receiver = node.child_by_field_name("receiver")
    owner = receiver and receiver.named_child_count and receiver.named_children[0]
    owner = owner.child_by_field_name("type") if owner else None
    while owner and owner.named_child_count:  # from `*List[T]` to `List`
        owner = owner.named_child(0)
    if name := node.child_by_field_name("name"):
        yield Match("function", node, name, (owner,) if owner else ())


def _values(node: Node) -> Iterator[Match]:
    names = [name for name in node.children_by_field_name("name") if name.is_named]
    values = node.child_by_field_name("value")
    first = values.named_children[0] if values and values.named_child_count == 1 else None
    is_function = first is not None and first.type == "func_literal"
    return (Match("function" if is_function else "variable", node, name) for name in names)


_GRAMMAR = Grammar(
    language=Language(tree_sitter_go.language()),
    patterns=_PATTERNS,
    first_words=b"func|type|var|const",
    rules={"method": _method, "values": _values},
)


def grammar_for(source: bytes) -> Grammar:
    return _GRAMMAR
