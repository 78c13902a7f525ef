"""Rust."""

import re
from collections.abc import Iterator

import tree_sitter_rust
from tree_sitter import Language, Node

from ctxstream.formats.code.grammar import Grammar, Match, Prepared

_PATTERNS = """
[(line_comment) (block_comment) (attribute_item)] @lead
(function_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
(let_declaration pattern: (identifier) @name value: (closure_expression body: (block))) @function
(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(trait_item name: (_) @name) @type
(mod_item name: (_) @name body: (_)) @type
(impl_item) @impl
(type_item name: (_) @name) @signature
(associated_type name: (_) @name) @signature
(trait_item body: (_ (function_signature_item name: (_) @name) @signature))
(const_item name: (_) @name) @variable
(static_item name: (_) @name value: (_)) @variable
(enum_variant name: (_) @name) @variable
"""
_MACRO_AROUND_ITEMS = re.compile(
    rb"(\n[ \t]*+)([\w:]{5,}+!)(?=[ \t]*+\{\s*+(?:(?:#\[|//)[^\n]*+\s*+|(?!))*+"
    rb"(?:pub(?:\(\w++\))? )?(?:async|unsafe|fn|impl|struct|enum|trait|mod|use|type|const)\b)"
)


def _prepared(source: bytes) -> Prepared:
    """To the grammar, what is in `cfg_net! { … }` is only tokens. In `extern { … }` it is items."""
    return Prepared(_MACRO_AROUND_ITEMS.sub(lambda m: m[1] + b"extern".ljust(len(m[2])), source))


def _impl(node: Node) -> Iterator[Match]:
    """It is named after its type: `List` for `impl<T> Iterator for &'a lists::List<T>`."""
    name = node.child_by_field_name("type")
    while name and (inner := name.child_by_field_name("type") or name.child_by_field_name("name")):
        name = inner
    if name:
        yield Match("scope", node, name)


_GRAMMAR = Grammar(
    language=Language(tree_sitter_rust.language()),
    patterns=_PATTERNS,
    first_words=b"pub|fn|async|unsafe|impl|struct|enum|trait|mod|type|const|static|macro_rules",
    rules={"impl": _impl},
    prepare=_prepared,
)


def grammar_for(source: bytes) -> Grammar:
    return _GRAMMAR
