"""Which words a passage must have, to be worth reading for the entries that match a query.

An entry may span passages, with each word in another one, even those of a phrase. And a word that
rules out one entry says nothing of the others in its passage. So a single word is all that can be
asked of a passage, out of some of which every match has one.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import chain

from ctxstream.ranking.bm25 import Statistics
from ctxstream.text.query import AllOf, Feature, Group, Lacks, Query, Requirement, leaves_of


def with_words_of_phrases(query: Query) -> Query:
    """The query to give a store, so that it counts the words that `needed_by_entries` may need.

    Those of a phrase may not be scored, as the two characters of a Han word are not. A plain query
    then has its scored features to fall back on, but a boolean one would read every passage.
    """
    if not query.is_boolean:
        return query
    phrases = (each for group in _wanted_groups(query) for each in group if len(each.terms) > 1)
    unscored = (
        phrase
        for phrase in phrases
        if not any(Feature("content", (term,)) in query.scored for term in phrase.terms)
    )
    words = {Feature(each.field, (term,)): 0.0 for each in unscored for term in each.terms[:2]}
    return replace(query, scored=words | query.scored)


def needed_by_entries(query: Query, statistics: Statistics, is_later_look: bool) -> Group | None:
    """Features of which each matching entry has one. None if it may have none, as with `NOT a`.

    A later look leaves out the passages that were seen. Any word in the others may then be the
    one that makes an entry a match, and not only the rarest.
    """
    counted = set(query.features)

    def counted_words(spelling: Group) -> list[Group]:
        return list(filter(counted.issuperset, _words_of(spelling)))

    def rarest(choices: Iterable[Group | None]) -> Group | None:
        def frequency(group: Group) -> int:
            return sum(statistics.frequencies.get(feature, 0) for feature in group)

        return min(filter(None, choices), key=frequency, default=None)

    def needed(requirement: Requirement) -> Group | None:
        if isinstance(requirement, tuple):
            return _union([rarest(counted_words(each)) for each in _spellings(requirement)])
        if isinstance(requirement, Lacks):
            return None
        parts = list(map(needed, requirement.parts))
        return rarest(parts) if isinstance(requirement, AllOf) else _union(parts)

    if (features := rarest(map(needed, query.required))) is None:
        return None if query.is_boolean else tuple(query.scored)
    if not is_later_look:
        return features
    spellings = (spelling for group in _wanted_groups(query) for spelling in _spellings(group))
    return _union([_union(counted_words(each)) or tuple(query.scored) for each in spellings])


def _wanted_groups(query: Query) -> list[Group]:
    return [leaf for leaf in leaves_of(query.required) if not isinstance(leaf, Lacks)]


def _spellings(group: Group) -> Collection[Group]:
    """The group's features, with those together that differ only in their field."""
    spellings: dict[Feature, Group] = {}
    for feature in group:
        key = feature._replace(field="content")
        spellings[key] = (*spellings.get(key, ()), feature)
    return spellings.values()


def _words_of(spelling: Group) -> list[Group]:
    """Each of its words, in its fields."""
    _, terms, is_prefix = spelling[0]
    return [
        tuple(Feature(each.field, (term,), is_prefix and number == len(terms)) for each in spelling)
        for number, term in enumerate(terms, 1)
    ]


def _union(groups: Collection[Group | None]) -> Group | None:
    return tuple(chain.from_iterable(filter(None, groups))) if all(groups) else None
