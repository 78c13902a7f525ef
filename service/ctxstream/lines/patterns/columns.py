"""Which words are variables, where several vary at once?

Some words of each template are set aside. Templates whose other words agree are a group, and what
was set aside forms its columns.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from itertools import compress

from ctxstream.lines.patterns.templates import Template, merged
from ctxstream.lines.patterns.words import FIELD_VALUE, NEVER, TERM, Role, is_verb

_FIELDS_OF_A_DUMP = 3
"""Where this many fields vary at once, the entries list a state, and even their flags vary."""
_FREE_TEXTS = 50

Place = tuple[int, int]
"""How many of the other words come before a word, and how many set aside directly before it."""
Column = list[tuple[Template, int]]
"""The words in one place, each as its template and its index there."""
Judge = Callable[[Collection[Column], int], Column]
"""Picks the variables from a group's columns. It is also told how many words the group shares."""


def _without_varying(
    templates: list[Template], aside: Callable[[Template], list[bool]], judge: Judge
) -> list[Template]:
    groups = defaultdict(list)
    for template in templates:
        flags = aside(template)
        if any(flags):
            others = tuple(compress(template.words, [not flag for flag in flags]))
            groups[others].append((template, bytes(flags)))
    for others, group in groups.items():
        if len(group) > 1 and len(others) > 1:
            variables = judge(_columns(group), len(others) - 1)
            for template, at in sorted(variables, key=lambda variable: -variable[1]):
                template.take_out(at)
    return merged(templates)


def _columns(group: list[tuple[Template, bytes]]) -> Collection[Column]:
    columns: dict[Place, Column] = defaultdict(list)
    for template, flags in group:
        previous, offset = -2, 0
        for count, at in enumerate(compress(range(len(flags)), flags)):
            offset = offset + 1 if at == previous + 1 else 0
            columns[at - count, offset].append((template, at))
            previous = at
    return columns.values()


def _alternatives(column: Column) -> int:
    return sum(not is_verb(word) for word in {template.words[at] for template, at in column})


def without_varying_fields(templates: list[Template]) -> list[Template]:
    """A key whose value varies in one kind of entry is taken to vary in all."""
    keys: set[str] = set()

    def judge(columns: Collection[Column], _: int) -> Column:
        variables = _varying_fields(columns)
        keys.update(template.words[at - 1] for template, at in variables if at)
        return variables

    templates = _without_varying(templates, _fields, judge)
    for template in templates:
        for at in reversed(range(1, len(template.words))):
            is_value = template.roles[at] == Role.FIELD and template.needs[at] == FIELD_VALUE
            if is_value and template.words[at - 1] in keys:
                template.take_out(at)
    return merged(templates)


def _fields(template: Template) -> list[bool]:
    return [role == Role.FIELD for role in template.roles]


def _varying_fields(columns: Collection[Column]) -> Column:
    counted = [(column, _alternatives(column)) for column in columns]
    is_dump = sum(count > 1 for _, count in counted) >= _FIELDS_OF_A_DUMP
    return [
        (template, at)
        for column, count in counted
        for template, at in column
        if count >= template.needs[at] or (is_dump and count > 1)
    ]


def without_unique_words(templates: list[Template]) -> list[Template]:
    """Words that no other template has, such as ids without digits, where many share a place."""
    return _without_varying(templates, _unique_words(templates), _varying_unique_words)


def _unique_words(templates: list[Template]) -> Callable[[Template], list[bool]]:
    uses = Counter(word for template in templates for word in set(template.words))

    def are_unique(template: Template) -> list[bool]:
        pairs = zip(template.words, template.needs, strict=True)
        return [uses[word] == 1 and need < NEVER for word, need in pairs]

    return are_unique


def _varying_unique_words(columns: Collection[Column], constants: int) -> Column:
    varying = [column for column in columns if _alternatives(column) >= TERM]
    return [each for column in varying for each in column] if len(varying) <= constants else []


def without_free_text(templates: list[Template]) -> list[Template]:
    """A field's text that hardly ever repeats, such as a table's descriptions, is no message."""
    return _without_varying(templates, _fields_and_free_text, _varying_free_text)


def _fields_and_free_text(template: Template) -> list[bool]:
    return [role != Role.OTHER for role in template.roles]


def _varying_free_text(columns: Collection[Column], _: int) -> Column:
    counts = {id(template): template.count for column in columns for template, _ in column}
    if len(counts) < _FREE_TEXTS or sum(counts.values()) > 2 * len(counts):
        return []
    return [each for column in columns for each in column]
