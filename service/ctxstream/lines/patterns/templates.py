"""Which words of a log's shapes are variables?

A template is a sequence of words. Values and punctuation are no part of it, so that lists, optional
values and padding make no difference. A word that proves to be a variable is taken out, and
templates that then have the same words are one. Each step judges all templates at once, so their
order does not matter.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import compress

from ctxstream.lines.patterns import lexicon
from ctxstream.lines.patterns.words import (
    FLAG,
    NAME,
    NEVER,
    PLAIN,
    TERM,
    Role,
    Word,
    is_unspaced,
    is_verb,
)

Words = tuple[str, ...]

_MAX_ROUNDS = 3
_MAX_UNSPACED_NAME = 4
_FIELDS_OF_A_DUMP = 3
"""Where this many fields vary at once, the entries list a state, and all of their fields vary."""
_FREE_TEXTS = 50


@dataclass(slots=True)
class Template:
    """The `bytes` have a number for each word. The last word is empty."""

    words: Words
    needs: bytes
    roles: bytes
    values_before: bytes
    shapes: list[int]
    count: int

    @classmethod
    def of(cls, words: list[Word], shape: int, count: int) -> "Template":
        texts, needs, roles, values = zip(*words, strict=True)
        return cls(texts, bytes(needs), bytes(roles), bytes(values), [shape], count)

    def take_out(self, at: int) -> None:
        values = self.values_before
        joined = min(values[at] + 1 + values[at + 1], 255)
        self.words = self.words[:at] + self.words[at + 1 :]
        self.needs = self.needs[:at] + self.needs[at + 1 :]
        self.roles = self.roles[:at] + self.roles[at + 1 :]
        self.values_before = values[:at] + bytes([joined]) + values[at + 2 :]

    def absorb(self, twin: "Template") -> None:
        self.needs = _greater(self.needs, twin.needs)
        self.roles = _greater(self.roles, twin.roles)
        self.values_before = _greater(self.values_before, twin.values_before)
        self.shapes += twin.shapes
        self.count += twin.count


def _greater(ours: bytes, theirs: bytes) -> bytes:
    return ours if ours == theirs else bytes(map(max, ours, theirs))


def generalised(templates: Iterable[Template]) -> list[Template]:
    """The templates without their variables. The given ones are used up."""
    found = _merged(templates)
    found = _without_varying(found, _fields, _varying_fields)
    for _ in range(_MAX_ROUNDS):
        before = len(found)
        found = _without_siblings(found)
        if len(found) == before:
            break
    found = _without_varying(found, _unique_words(found), _varying_unique_words)
    return _without_varying(found, _fields_and_free_text, _varying_free_text)


def _merged(templates: Iterable[Template]) -> list[Template]:
    by_words: dict[Words, Template] = {}
    for template in templates:
        if (twin := by_words.setdefault(template.words, template)) is not template:
            twin.absorb(template)
    return list(by_words.values())


# Variables that are found one at a time, among templates that differ in nothing else.


def _without_siblings(templates: list[Template]) -> list[Template]:
    """Go down the tree of the templates' words, and judge each place where it branches."""
    done, branches = [], [(templates, 0)]
    while branches:
        group, at = branches.pop()
        if len(group) <= 1:
            done += group
            continue
        by_word = defaultdict(list)
        for template in group:
            by_word[template.words[at]].append(template)
        if len(by_word) > 1 and (_take_out_word(group, at) or _take_out_characters(group, at)):
            branches.append((_merged(group), at))
        else:
            branches += ((each, at + 1) for each in by_word.values())
    return done


def _take_out_word(group: list[Template], at: int) -> bool:
    """Of templates that agree before `at`. Tells whether any has changed."""
    by_rest = {template.words[at:]: template for template in group}
    siblings = defaultdict(list)
    for template in group:
        if template.needs[at] < FLAG and not is_unspaced(template.words[at]):
            siblings[template.words[at + 1 :]].append(template)
    variables = set()
    for rest, alike in siblings.items():
        alternatives = sum(not is_verb(template.words[at]) for template in alike)
        bare = by_rest.get(rest)
        for template in alike:
            if alternatives >= template.needs[at] or (bare and _is_value_in(bare, template, at)):
                variables.add(template.words[at])
    for alike in siblings.values():
        for template in alike:
            if template.words[at] in variables:
                template.take_out(at)
    return bool(variables)


def _is_value_in(bare: Template, template: Template, at: int) -> bool:
    """Whether `bare`, which lacks only this word, shows it to be a value or an optional name."""
    if template.needs[at] == NAME and bare.words[at]:
        return True
    around = template.values_before[at] + template.values_before[at + 1]
    return template.needs[at] <= PLAIN and bare.values_before[at] > around


def _take_out_characters(group: list[Template], at: int) -> bool:
    """The same for a name in a script without spaces, which is a few characters long."""
    siblings = defaultdict(list)
    for template in group:
        for end in range(at + 1, min(at + _MAX_UNSPACED_NAME + 1, len(template.words) - 1)):
            name = "".join(template.words[at:end])
            if not is_unspaced(template.words[end - 1]):
                break
            if any(map(name.__contains__, lexicon.UNSPACED_OUTCOMES)):
                break
            siblings[template.words[end:]].append(template)
    shortest: dict[int, tuple[Template, int]] = {}
    for rest, alike in siblings.items():
        if len({template.words[at] for template in alike}) >= PLAIN:
            for template in alike:
                size = len(template.words) - len(rest) - at
                if size <= shortest.get(id(template), (template, size))[1]:
                    shortest[id(template)] = (template, size)
    for template, size in shortest.values():
        for _ in range(size):
            template.take_out(at)
    return bool(shortest)


# Variables that are found several at a time: set some words aside, and compare the templates whose
# other words agree.

Place = tuple[int, int]
"""How many of the other words come before a word, and how many set aside directly before it."""
Column = list[tuple[Template, int]]
Judge = Callable[[Collection[Column], int], Iterable[tuple[Template, int]]]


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
    return _merged(templates)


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


def _fields(template: Template) -> list[bool]:
    return [role == Role.FIELD for role in template.roles]


def _varying_fields(columns: Collection[Column], _: int) -> Column:
    counted = [(column, _alternatives(column)) for column in columns]
    is_dump = sum(count > 1 for _, count in counted) >= _FIELDS_OF_A_DUMP
    return [
        (template, at)
        for column, count in counted
        for template, at in column
        if count >= template.needs[at] or (is_dump and count > 1)
    ]


def _unique_words(templates: list[Template]) -> Callable[[Template], list[bool]]:
    uses = Counter(word for template in templates for word in set(template.words))

    def are_unique(template: Template) -> list[bool]:
        pairs = zip(template.words, template.needs, strict=True)
        return [uses[word] == 1 and need < NEVER for word, need in pairs]

    return are_unique


def _varying_unique_words(columns: Collection[Column], constants: int) -> Column:
    varying = [column for column in columns if _alternatives(column) >= TERM]
    return [each for column in varying for each in column] if len(varying) <= constants else []


def _fields_and_free_text(template: Template) -> list[bool]:
    return [role != Role.OTHER for role in template.roles]


def _varying_free_text(columns: Collection[Column], _: int) -> Column:
    """Text that hardly ever repeats, such as a table's descriptions, is no message."""
    counts = {id(template): template.count for column in columns for template, _ in column}
    if len(counts) < _FREE_TEXTS or sum(counts.values()) > 2 * len(counts):
        return []
    return [each for column in columns for each in column]
