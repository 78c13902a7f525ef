"""C and C++."""

import re
from collections.abc import Iterator

import tree_sitter_c
import tree_sitter_cpp
from tree_sitter import Language, Node

from ctxstream.formats.code.grammar import Grammar, Match, Role, unwrapped
from ctxstream.formats.code.languages.preprocessor import prepared

_PATTERNS = """
(comment) @lead
(function_definition) @function
(type_definition) @typedef
(struct_specifier name: (_) body: (_)) @tag
(union_specifier name: (_) body: (_)) @tag
(enum_specifier name: (_) body: (_)) @tag
(enumerator name: (_) @name) @variable
(translation_unit) @top
"""
_CPP_PATTERNS = """
(template_declaration) @template
(class_specifier name: (_) body: (_)) @tag
(namespace_definition) @namespace
(alias_declaration name: (_) @name) @signature
(concept_definition name: (_) @name) @type
(field_declaration default_value: (number_literal)) @pure
"""

_AROUND_DECLARATIONS = frozenset({"linkage_specification", "declaration_list", "ERROR"})
_STATEMENTS = (b"if", b"for", b"while", b"switch", b"catch")
_NAMES = frozenset(
    {
        *("identifier", "field_identifier", "type_identifier", "namespace_identifier"),
        *("destructor_name", "operator_name", "primitive_type"),
    }
)
_SHOWS_CPP = re.compile(
    rb"\n[ \t]*+(?:template[ \t]*+<|namespace[ \t]++[\w:]++\s*+[{\w]"
    rb"|class[ \t]++\w[\w \t]*+\s*+[:{;]"
    rb"|(?:public|protected|private):|using[ \t]++\w++[ \t]*+[=:\w]|#include <\w++>)"
)


def _declared(role: Role, node: Node, declarator: Node | None) -> Iterator[Match]:
    if path := _path(declarator):
        yield Match(role, node, path[-1], tuple(path[:-1]))


def _path(declarator: Node | None) -> list[Node]:
    """Finds `A` and `b` in a declarator such as `*A<T>::b(int)`."""
    owners = []
    while declarator and (kind := declarator.type) not in _NAMES:
        field = declarator.child_by_field_name
        if kind == "operator_cast":
            break
        if scope := field("scope"):
            owners.append(scope.child_by_field_name("name") or scope)
        inner = field("declarator") or field("name")
        declarator = inner or next(filter(_may_have_name, declarator.named_children), None)
    return [*owners, declarator] if declarator else []


def _may_have_name(node: Node) -> bool:
    return node.type in _NAMES or node.type.endswith(("_declarator", "qualified_identifier"))


def _function(node: Node) -> Iterator[Match]:
    declarator = node.child_by_field_name("declarator")
    if not (declarator and (path := _path(declarator))) or (name := path[-1].text) in _STATEMENTS:
        return
    if (
        name
        and name.isupper()
        and len(name) > 3
        and not (path[1:] or node.child_by_field_name("type"))
    ):
        yield Match("scope", node, declarator)  # a macro, such as TEST(Queue, IsEmpty)
    elif path[-1].type == "operator_cast" or (
        _has_parameters(declarator) and not _has_prototypes(node)
    ):
        role: Role = "function" if node.child_by_field_name("body") else "signature"
        yield Match(role, node, path[-1], tuple(path[:-1]))


def _has_parameters(declarator: Node | None) -> bool:
    """A loop that is a macro, such as `each_item(list) {`, parses as a function without them."""
    while declarator and declarator.type != "function_declarator":
        declarator = next(filter(_may_have_name, reversed(declarator.named_children)), None)
    return declarator is not None


def _has_prototypes(function: Node) -> bool:
    """A macro that stands for a type can make all up to the next brace parse as a K&R function."""
    return any(
        child.type == "declaration" and _is_function(child.child_by_field_name("declarator"))
        for child in function.named_children
    )


def _tag(node: Node) -> Iterator[Match]:
    return _declared("type", node, node.child_by_field_name("name"))


def _typedef(node: Node) -> Iterator[Match]:
    """`typedef struct a a;` only declares the structure."""
    type = node.child_by_field_name("type")
    has_body = type is not None and type.child_by_field_name("body") is not None
    tag = type.child_by_field_name("name") if type and type.type.endswith("_specifier") else None
    for declarator in node.children_by_field_name("declarator"):
        if (path := _path(declarator)) and (has_body or not (tag and tag.text == path[-1].text)):
            yield Match("type" if has_body else "signature", node, path[-1])


def _pure(node: Node) -> Iterator[Match]:
    declarator = node.child_by_field_name("declarator")
    return _declared("signature" if _is_function(declarator) else "variable", node, declarator)


def _namespace(node: Node) -> Iterator[Match]:
    if name := node.child_by_field_name("name"):
        yield Match("scope", node, name)
    for body in node.children_by_field_name("body"):
        yield from _variables(body)


def _variables(scope: Node) -> Iterator[Match]:
    for node in unwrapped(scope.named_children, _AROUND_DECLARATIONS):
        if node.type == "declaration" and not node.has_error:
            first = node.children[0]
            is_extern = first.type == "storage_class_specifier" and first.text == b"extern"
            for each in node.children_by_field_name("declarator"):
                if each.type == "init_declarator" or not (is_extern or _is_function(each)):
                    yield from _declared("variable", node, each)


def _is_function(declarator: Node | None) -> bool:
    """As opposed to a pointer to one."""
    while declarator and declarator.type not in _NAMES:
        inner = declarator.child_by_field_name("declarator")
        if declarator.type == "function_declarator":
            return not (inner and inner.type == "parenthesized_declarator")
        declarator = inner or next(filter(_may_have_name, declarator.named_children), None)
    return False


def _template(node: Node) -> Iterator[Match]:
    """What it holds, as starting at `template`."""
    inner: Node | None = node
    while inner and inner.type == "template_declaration":
        inner = inner.named_child(inner.named_child_count - 1)
    if inner is None:
        return
    if inner.type == "function_definition":
        yield from (match._replace(node=node) for match in _function(inner))
    elif inner.type.endswith("_specifier") and inner.child_by_field_name("body"):
        yield from (match._replace(node=node) for match in _tag(inner))
    elif inner.type == "concept_definition":
        yield from _declared("type", node, inner.child_by_field_name("name"))


def _grammar(language: object, patterns: str) -> Grammar:
    return Grammar(
        language=Language(language),
        patterns=patterns,
        prepare=prepared,
        rules={
            "function": _function,
            "typedef": _typedef,
            "tag": _tag,
            "top": _variables,
            "template": _template,
            "namespace": _namespace,
            "pure": _pure,
        },
    )


_C = _grammar(tree_sitter_c.language(), _PATTERNS)
_CPP = _grammar(tree_sitter_cpp.language(), _PATTERNS + _CPP_PATTERNS)


def grammar_for(source: bytes) -> Grammar:
    """A `.h` file may be either."""
    return _CPP if _SHOWS_CPP.search(b"\n" + source) else _C


def cpp_grammar(source: bytes) -> Grammar:
    return _CPP
