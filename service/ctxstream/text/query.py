"""A parsed query: the features that a passage must, may and must not contain."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, get_args

from ctxstream.text.definitions import MARK, Asked
from ctxstream.text.other_spellings import may_start_an_id

Field = Literal["content", "title"]

# An index's own phrase search is fast enough while phrases repeat their terms no more than this.
_MENTIONS_PER_TERM = 4
_FREE_MENTIONS = 16


class Feature(NamedTuple):
    """Something that a passage's field may contain: a term, a phrase, or a prefix of a term."""

    field: Field
    terms: tuple[bytes, ...]
    is_prefix: bool = False

    @property
    def is_term(self) -> bool:
        """A term's count is how often it occurs. Any other feature's is 1 or 0."""
        return len(self.terms) == 1 and not self.is_prefix

    @property
    def is_definition(self) -> bool:
        """Whether it stands for a name that a passage defines."""
        return self.field == "title" and self.terms[0].startswith(MARK)

    @property
    def may_be_too_broad(self) -> bool:
        """The start of an id is looked for unasked, so it is never refused as too common."""
        return self.is_prefix and not may_start_an_id(self.terms[0].decode())


def in_both_fields(terms: Iterable[bytes]) -> list[Feature]:
    """Each term by itself, in the content and in the title."""
    return [Feature(where, (term,)) for term in terms for where in get_args(Field)]


Group = tuple[Feature, ...]
"""As a requirement: a passage must have any of these."""


@dataclass(frozen=True, slots=True)
class Lacks:
    group: Group


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["Requirement", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["Requirement", ...]


Requirement = Group | Lacks | AllOf | AnyOf
"""A boolean expression in which only groups are negated. No `parts` are empty."""


def leaves_of(requirements: Iterable[Requirement]) -> Iterator[Group | Lacks]:
    for each in requirements:
        if isinstance(each, (tuple, Lacks)):
            yield each
        else:
            yield from leaves_of(each.parts)


def are_repetitive(features: Iterable[Feature]) -> bool:
    """Whether phrases repeat the same terms so often that an index's phrase search is slow.

    The index reads a term's postings again for each mention.
    """
    mentions = [(f.field, term) for f in features if len(f.terms) > 1 for term in f.terms]
    return len(mentions) > _MENTIONS_PER_TERM * len(set(mentions)) + _FREE_MENTIONS


@dataclass(frozen=True, slots=True)
class Query:
    """A parsed query.

    A passage matches if it meets all that is required, and has no excluded feature. Unless the
    query is boolean, it must also have a scored feature.
    """

    text: str
    title_weight: float
    scored: dict[Feature, float] = field(default_factory=dict)
    """The features that add to a score, each with its boost, which includes `title_weight`."""
    required: list[Requirement] = field(default_factory=list)
    excluded: list[Feature] = field(default_factory=list)
    typed_forms: dict[Feature, Feature] = field(default_factory=dict)
    """For each scored feature that is another spelling of what was typed, the one as typed."""
    compounds: dict[str, list[bytes]] = field(default_factory=dict)
    """For snippets: each compound as typed, with the terms of its words."""
    phrases: list[str] = field(default_factory=list)
    """For snippets: phrases, and the whole query, whose literal match is the best place for one."""
    unnegated_text: str | None = None
    """Of a boolean query, the operands that are not negated. None for a plain one."""
    asked: Asked | None = None
    """If the query is an identifier, the name whose definition it wants."""

    @property
    def is_boolean(self) -> bool:
        return self.unnegated_text is not None

    @property
    def subject(self) -> str:
        """What it asks about, for stages that read it as prose."""
        return self.unnegated_text or self.text

    @property
    def requirement(self) -> Requirement:
        """All that decides whether a passage matches."""
        scored = [] if self.is_boolean else [tuple(self.scored)]
        excluded = [Lacks(tuple(self.excluded))] if self.excluded else []
        return AllOf((*scored, *self.required, *excluded))

    @property
    def features(self) -> list[Feature]:
        features = [*self.scored]
        for leaf in leaves_of(self.required):
            features += leaf.group if isinstance(leaf, Lacks) else leaf
        return list(dict.fromkeys(features + self.excluded))

    @property
    def negated(self) -> set[Feature]:
        leaves = leaves_of([self.requirement])
        return {feature for leaf in leaves if isinstance(leaf, Lacks) for feature in leaf.group}

    def with_terms(self, boosts: Mapping[bytes, float]) -> "Query":
        """The same query with more optional terms, which are looked for in the content."""
        more = {Feature("content", (term,)): boost for term, boost in boosts.items()}
        return replace(self, scored=more | self.scored)
