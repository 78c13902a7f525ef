"""Which words are variables, judging by templates that differ in nothing else?"""

from collections import Counter, defaultdict

from ctxstream.lines.patterns import lexicon
from ctxstream.lines.patterns.templates import Template, merged
from ctxstream.lines.patterns.tokens import is_unspaced
from ctxstream.lines.patterns.words import FLAG, NAME, PLAIN, is_verb

_MAX_ROUNDS = 3
_MAX_UNSPACED_NAME = 4
_MESSAGES = 3
"""A word that comes and goes before this many different messages is a part of their header."""


def without_varying_words(templates: list[Template]) -> list[Template]:
    # Messages can be counted only once their own variables are gone.
    templates = _walk(templates, in_headers=False)
    for _ in range(_MAX_ROUNDS):
        before = len(templates)
        templates = _walk(templates, in_headers=True)
        if len(templates) == before:
            break
    return templates


def _walk(templates: list[Template], in_headers: bool) -> list[Template]:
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
        if len(by_word) > 1 and (
            _take_out_word(group, at, in_headers) or _take_out_characters(group, at)
        ):
            branches.append((merged(group), at))
        else:
            branches += ((each, at + 1) for each in by_word.values())
    return done


def _take_out_word(group: list[Template], at: int, in_headers: bool) -> bool:
    """Of templates that agree before `at`. Tells whether any has changed."""
    by_rest = {template.words[at:]: template for template in group}
    siblings = defaultdict(list)
    for template in group:
        if template.needs[at] < FLAG and not is_unspaced(template.words[at]):
            siblings[template.words[at + 1 :]].append(template)
    variables = set()
    incidental: Counter[str] = Counter()
    for rest, alike in siblings.items():
        bare = by_rest.get(rest)
        if not bare and len(alike) == 1:
            continue
        alternatives = sum(not is_verb(template.words[at]) for template in alike)
        for template in alike:
            word = template.words[at]
            if alternatives >= template.needs[at] or (bare and _is_value_in(bare, template, at)):
                variables.add(word)
            elif (bare or alternatives > 2) and not word.isupper() and not is_verb(word):
                incidental[word] += 1
    if in_headers:
        variables.update(word for word, messages in incidental.items() if messages >= _MESSAGES)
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
        if len(group) < PLAIN or not is_unspaced(template.words[at]):
            continue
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
