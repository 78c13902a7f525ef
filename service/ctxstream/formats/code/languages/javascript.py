"""JavaScript and TypeScript, with or without JSX."""

import re
from collections.abc import Callable, Iterator

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node

from ctxstream.formats.code.grammar import Grammar, Match, Role, unwrapped
from ctxstream.formats.code.languages.type_syntax import respelled

_VALUES = "[(arrow_function) (function_expression) (generator_function) (class) {}]"
_FUNCTION = _VALUES.format("")
_PATTERNS = f"""
[(comment) (decorator)] @lead
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @type
[(function_expression) (generator_function) (class)] @expression
(method_definition) @method
(variable_declarator name: (identifier) value: {_FUNCTION}) @binding
(pair value: {_FUNCTION}) @binding
(assignment_expression right: {_VALUES.format("(assignment_expression)")}) @binding
(variable_declarator value: (call_expression arguments: (arguments . {_FUNCTION}))) @wrapped
(ERROR "export" . "const" . (identifier) @name @variable)
(ERROR ["class" "function"] . (identifier) @name @signature)
(program) @top
"""
_JAVASCRIPT_PATTERNS = "(field_definition value: (_)) @binding"
_TYPESCRIPT_PATTERNS = """
(public_field_definition value: (_)) @binding
(abstract_class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
[(internal_module) (module)] @namespace
(function_signature name: (_) @name) @signature
(abstract_method_signature name: (_) @name) @signature
(class_body (method_signature name: (_) @name) @signature)
(interface_body (method_signature name: (_) @name) @signature)
(type_alias_declaration value: (object_type (method_signature name: (_) @name) @signature))
"""

_ROLES: dict[str, Role] = {
    "arrow_function": "function",
    "function_expression": "function",
    "generator_function": "function",
    "class": "type",
}
_AROUND_A_VALUE = frozenset(
    {"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"}
)
_AROUND_A_BINDING = frozenset(
    {
        *("export_statement", "expression_statement"),
        *("ambient_declaration", "lexical_declaration", "variable_declaration"),
    }
)
_NAMES = frozenset({"identifier", "property_identifier", "private_property_identifier"})
_NOT_OWNERS = (b"prototype", b"exports", b"module")
_MAX_WRAPPERS = 16
_GIVES_FUNCTION = re.compile(
    rb"(?i)(?:callback|event|memoize|forwardRef|debounce|throttle|\bmemo)\Z"
)
_GIVES_VALUE = re.compile(
    rb"\.(?:map|flatMap|filter|reduce|find|findIndex|some|every|sort|from|replace|then|catch)\Z"
)


def _top(program: Node) -> Iterator[Match]:
    """The variables of a file or a namespace. Here `f = memo(() => …)` is a function too."""
    for node in unwrapped(program.named_children, _AROUND_A_BINDING):
        if node.type in ("variable_declarator", "assignment_expression"):
            yield from _binding(node, is_top=True)


def _binding(node: Node, is_top: bool = False) -> Iterator[Match]:
    """A value that is given a name: by a declaration, an assignment, a key or a field."""
    field = node.child_by_field_name
    target = field("name") or field("left") or field("key") or field("property")
    value = field("value") or field("right")
    if not (target and (names := _path(target))):
        return
    if role := _role_of(value):
        yield Match(role, node, names[-1], tuple(names[:-1]))
    elif is_top and not _is_import(names[-1], value):
        is_declared = node.type == "variable_declarator"
        if is_declared or (target.text or b"").startswith((b"exports.", b"module.exports.")):
            is_object = value is not None and _has_methods(value)
            yield Match("type" if is_object else "variable", node, names[-1])


def _wrapped(node: Node) -> Iterator[Match]:
    """Within a function, most calls that take a function give back something else."""
    if _GIVES_FUNCTION.search(_end_of_callee(node.children_by_field_name("value")[0])):
        yield from _binding(node)


def _end_of_callee(call: Node) -> bytes:
    callee = call.child_by_field_name("function")
    return (callee.text or b"")[-20:] if callee else b""


def _path(target: Node) -> list[Node]:
    """`Foo` and `bar` for `Foo.prototype.bar`. Nothing for a name that is computed."""
    if (kind := target.type) in _NAMES:
        return [target]
    if kind == "string":
        return target.named_children if target.named_child_count == 1 else []
    if kind != "member_expression" or (name := target.child_by_field_name("property")) is None:
        return []
    owner = target.child_by_field_name("object")
    if owner and owner.type == "member_expression":
        last = owner.child_by_field_name("property")
        owner = owner.child_by_field_name("object") if last and last.text == b"prototype" else last
    is_owned = owner and owner.type in _NAMES and owner.text not in _NOT_OWNERS
    return [] if name.text == b"exports" else [owner, name] if owner and is_owned else [name]


def _role_of(value: Node | None) -> Role | None:
    """Of a function or a class, which may be wrapped in calls."""
    unread = [value] if value else []
    for _ in range(_MAX_WRAPPERS):
        if not unread:
            break
        node = unread.pop()
        if role := _ROLES.get(kind := node.type):
            return role
        if kind in _AROUND_A_VALUE:
            unread += node.named_children[:1]
        elif kind == "assignment_expression":
            unread += node.children_by_field_name("right")
        elif kind == "call_expression" and not _GIVES_VALUE.search(_end_of_callee(node)):
            for arguments in node.children_by_field_name("arguments"):
                unread += arguments.named_children[:3]
            unread += node.children_by_field_name("function")
    return None


def _has_methods(value: Node) -> bool:
    if value.type in _AROUND_A_VALUE and value.named_child_count:
        value = value.named_children[0]
    return value.type == "object" and any(
        member.type == "method_definition"
        or ((inner := member.child_by_field_name("value")) and inner.type in _ROLES)
        for member in value.named_children
    )


def _is_import(name: Node, value: Node | None) -> bool:
    """`require` defines nothing, and nor does handing on what is defined elsewhere."""
    if value is None:
        return False
    if (path := _path(value)) and value.type != "string" and path[-1].text == name.text:
        return True
    start = (value.text or b"")[:40]
    return b"require(" in start or start.startswith((b"void 0", b"exports."))


def _named(node: Node) -> Iterator[Match]:
    for name in node.children_by_field_name("name"):
        if name.type == "computed_property_name":  # such as [Symbol.iterator]
            yield Match("function", node, name)
        else:
            role = _ROLES.get(node.type, "function")
            yield from (Match(role, node, each) for each in _path(name) or [name])


def _namespace(node: Node) -> Iterator[Match]:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if name and body:
        is_string = name.type == "string" and name.named_child_count
        yield Match("scope", node, name.named_children[0] if is_string else name)
        yield from _top(body)


def _grammar(language: object, patterns: str, respell: Callable[[bytes], bytes] = bytes) -> Grammar:
    return Grammar(
        language=Language(language),
        patterns=_PATTERNS + patterns,
        first_words=b"export|function|async|class|abstract|interface|type|enum|declare|const|let|var",
        respell=respell,
        rules={
            "top": _top,
            "binding": _binding,
            "wrapped": _wrapped,
            "expression": _named,
            "method": _named,
            "namespace": _namespace,
        },
    )


_JAVASCRIPT = _grammar(tree_sitter_javascript.language(), _JAVASCRIPT_PATTERNS)
_TYPESCRIPT = _grammar(
    tree_sitter_typescript.language_typescript(), _TYPESCRIPT_PATTERNS, respelled
)
_TSX = _grammar(tree_sitter_typescript.language_tsx(), _TYPESCRIPT_PATTERNS, respelled)


def grammar_for(source: bytes) -> Grammar:
    """Flow's types are close enough to TypeScript's."""
    return _TSX if source.find(b"@flow", 0, 2048) >= 0 else _JAVASCRIPT


def typescript_grammar(source: bytes) -> Grammar:
    return _TYPESCRIPT


def tsx_grammar(source: bytes) -> Grammar:
    return _TSX
