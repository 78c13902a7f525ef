"""Java. An annotation is a part of its declaration's node."""

import tree_sitter_java
from tree_sitter import Language

from ctxstream.formats.code.grammar import Grammar

_PATTERNS = """
[(line_comment) (block_comment)] @lead
(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(annotation_type_declaration name: (_) @name) @type
(method_declaration name: (_) @name body: (_)) @function
(constructor_declaration name: (_) @name) @function
(compact_constructor_declaration name: (_) @name) @function
(method_declaration name: (_) @name !body) @signature
(annotation_type_element_declaration name: (_) @name) @signature
(field_declaration (modifiers "static") declarator: (_ name: (_) @name)) @variable
(constant_declaration declarator: (_ name: (_) @name)) @variable
(ERROR ["class" "interface"] . (identifier) @name @signature)
(enum_constant name: (_) @name) @variable
"""

_GRAMMAR = Grammar(language=Language(tree_sitter_java.language()), patterns=_PATTERNS, rules={})


def grammar_for(source: bytes) -> Grammar:
    return _GRAMMAR
