"""A parsed query: the features that a passage must, may and must not contain."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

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


def are_repetitive(features: Iterable[Feature]) -> bool:
    """Whether phrases repeat the same terms so often that an index's phrase search is slow.

    The index reads a term's postings again for each mention.
    """
    mentions = [(f.field, term) for f in features if len(f.terms) > 1 for term in f.terms]
    return len(mentions) > _MENTIONS_PER_TERM * len(set(mentions)) + _FREE_MENTIONS


@dataclass(frozen=True, slots=True)
class Query:
    """A parsed query.

    A passage matches if it has a scored feature, a feature of each required group, and no
    excluded feature.
    """

    text: str
    title_weight: float
    scored: dict[Feature, float] = field(default_factory=dict)
    """The features that add to a score, each with its boost, which includes `title_weight`."""
    required: list[tuple[Feature, ...]] = field(default_factory=list)
    excluded: list[Feature] = field(default_factory=list)
    typed_forms: dict[Feature, Feature] = field(default_factory=dict)
    """For each scored feature that is another spelling of what was typed, the one as typed."""
    compounds: dict[str, list[bytes]] = field(default_factory=dict)
    """For snippets: each compound as typed, with the terms of its words."""
    phrases: list[str] = field(default_factory=list)
    """For snippets: phrases, and the whole query, whose literal match is the best place for one."""

    @property
    def features(self) -> list[Feature]:
        required = (feature for group in self.required for feature in group)
        return list(dict.fromkeys([*self.scored, *required, *self.excluded]))

    def with_terms(self, boosts: Mapping[bytes, float]) -> "Query":
        """The same query with more optional terms, which are looked for in the content."""
        more = {Feature("content", (term,)): boost for term, boost in boosts.items()}
        return replace(self, scored=more | self.scored)
