"""What each search filter means. Filters narrow the hits, never the statistics.

A filter is a rule with one method, `admits`. Its base class says what the rule must see, and so
what `admits` is given: `PassageFilter`, `DocumentFilter` or `TreeFilter`. A store may narrow down
candidates by its indexes for a filter that it knows. For any other it calls `admits`.

To add a filter, write its class here and add it to `filters_of`. Its parameter goes in
`SearchOptions` and `SEARCH_OPTION_PURPOSES`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, final

import orjson
from xxhash import xxh3_64_intdigest

from ctxstream.errors import BadRequest
from ctxstream.model.passage import Kind, Passage, PassageId, Role, StoredPassage
from ctxstream.request.node_names import names_in, readings
from ctxstream.request.options import SearchOptions


class DocumentState(NamedTuple):
    name: str
    is_complete: bool


class Node(NamedTuple):
    """A passage's position in its version's tree. The fields are those of `Passage`."""

    node_id: str | None
    link: str | None
    parent_link: str | None


class PassageFilter(ABC):
    """A filter that the passage alone decides, so a rolling ranking can apply it."""

    @abstractmethod
    def admits(self, stored: StoredPassage) -> bool:
        """The passage may come without its `syntax_tree` and `annotations`."""


class DocumentFilter(ABC):
    """A filter that admits all of a document's passages or none, by the document's state."""

    @abstractmethod
    def admits(self, document: DocumentState) -> bool: ...


class TreeFilter(ABC):
    """A filter that must see other passages: the ancestors of the one that it decides."""

    @abstractmethod
    def admits(self, stored: StoredPassage, ancestors: Iterable[Node]) -> bool: ...


Filter = PassageFilter | DocumentFilter | TreeFilter


@final
@dataclass(frozen=True, slots=True)
class HasRole(PassageFilter):
    role: Role

    def admits(self, stored: StoredPassage) -> bool:
        return stored.passage.role == self.role


@final
@dataclass(frozen=True, slots=True)
class HasKind(PassageFilter):
    kind: Kind

    def admits(self, stored: StoredPassage) -> bool:
        return stored.passage.kind == self.kind


@final
@dataclass(frozen=True, slots=True)
class HasMeta(PassageFilter):
    """The passage's `meta` has all of these values. Null stands for an absent key too."""

    values: Mapping[str, Any]

    def admits(self, stored: StoredPassage) -> bool:
        return self.admits_meta(stored.passage.meta)

    def admits_meta(self, meta: Mapping[str, Any] | None) -> bool:
        """For a store that can read the `meta` alone faster than the whole passage."""
        meta = meta or {}
        return all(_equal_as_json(meta.get(key), value) for key, value in self.values.items())


@final
@dataclass(frozen=True, slots=True)
class HasId(PassageFilter):
    ids: frozenset[PassageId]

    def admits(self, stored: StoredPassage) -> bool:
        return stored.id in self.ids


@dataclass(slots=True, unsafe_hash=True)
class Glob:
    """A pattern for a whole name. Only `*` is special: it stands for any text, `/` included."""

    text: str
    _parts: list[str] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        first, *middle, last = self.text.split("*")
        self._parts = [first, *filter(None, middle), last]

    def matches(self, name: str) -> bool:
        first, last = self._parts[0], self._parts[-1]
        at, end = len(first), len(name) - len(last)
        if at > end or not (name.startswith(first) and name.endswith(last)):
            return False
        # The earliest place for a part leaves the most room for the rest, so none is tried twice.
        for part in islice(self._parts, 1, len(self._parts) - 1):
            if (at := name.find(part, at, end)) < 0:
                return False
            at += len(part)
        return True


@final
@dataclass(frozen=True, slots=True)
class InDocuments(PassageFilter):
    names: frozenset[str]
    globs: tuple[Glob, ...] = ()

    def admits(self, stored: StoredPassage) -> bool:
        return self.admits_name(stored.document)

    def admits_name(self, name: str) -> bool:
        return name in self.names or any(glob.matches(name) for glob in self.globs)

    @property
    def possible_globs(self) -> list[str]:
        """The names that stand for globs if no document has them. See engine/search/globs.py."""
        return sorted(name for name in self.names if "*" in name)


@final
@dataclass(frozen=True, slots=True)
class IsComplete(DocumentFilter):
    def admits(self, document: DocumentState) -> bool:
        return document.is_complete


@final
@dataclass(frozen=True, slots=True)
class Under(TreeFilter):
    """The passage is within one of these nodes, or overlaps one of these JSON values."""

    names: frozenset[str]
    """Node ids, and JSON pointers, which start with a slash."""
    descendants: bool = True
    """Whether a node id stands for the node's whole subtree."""
    passages: frozenset[PassageId] = frozenset()
    """These pass too. They are those into which a named shape was folded."""

    def admits(self, stored: StoredPassage, ancestors: Iterable[Node]) -> bool:
        passage, names = stored.passage, self.names
        if passage.node_id in names or stored.id in self.passages:
            return True
        if passage.pointer is not None and overlaps_any(
            pointers_held(passage.pointer, passage.members), self.pointers
        ):
            return True
        # `parent_link` counts too, since an exporter may name a parent that it never sent.
        return self.descendants and (
            passage.parent_link in names
            or any(node.node_id in names or node.parent_link in names for node in ancestors)
        )

    @property
    def pointers(self) -> list[str]:
        return [name for name in self.names if name.startswith("/")]


def filters_of(
    options: SearchOptions, referenced: Iterable[PassageId] | None = None
) -> Iterator[Filter]:
    """The filters that a search asks for. `referenced` is its `context_ref`, decoded."""
    if options.role:
        yield HasRole(options.role)
    if options.kind:
        yield HasKind(options.kind)
    if options.document:
        yield InDocuments(frozenset(options.document))
    if options.state == "complete":
        yield IsComplete()
    if referenced is not None:
        yield HasId(frozenset(referenced))
    if options.passage_id:
        yield HasId(frozenset(map(_passage_id, options.passage_id)))
    if options.under:
        names = frozenset(name for given in options.under for name in _selected_names(given))
        yield Under(names, options.descendants)
    if options.meta:
        yield HasMeta(options.meta)


def _passage_id(text: str) -> PassageId:
    if (parsed := PassageId.parse(text)) is None:
        raise BadRequest("bad_parameter", "Pass the passage_id of a hit, unchanged.")
    return parsed


def _selected_names(given: str) -> set[str]:
    """Every reading of one `under` value."""
    return {given, *(each for name in names_in(given) for each in readings(name))}


# Applying filters.

DecidedByDocument = DocumentFilter | InDocuments
"""The filters that `covers` decides for a whole document, so that no passage need be read."""


def covers(filters: Iterable[Filter], document: DocumentState) -> bool:
    """Whether a search with these filters looks at the document at all."""
    for rule in filters:
        if isinstance(rule, InDocuments):
            if not rule.admits_name(document.name):
                return False
        elif isinstance(rule, DocumentFilter) and not rule.admits(document):
            return False
    return True


NodeLookup = Callable[[int, str], Iterable[Node]]
"""Given a version's key and a link, the nodes of that version that have the link."""


def all_admit(
    filters: Iterable[PassageFilter | TreeFilter], stored: StoredPassage, nodes_at: NodeLookup
) -> bool:
    return all(
        rule.admits(stored)
        if isinstance(rule, PassageFilter)
        else rule.admits(stored, _ancestors(stored.id.version, stored.passage, nodes_at))
        for rule in filters
    )


def _ancestors(version: int, passage: Passage, nodes_at: NodeLookup) -> Iterator[Node]:
    """Links come from clients, so several nodes may share one, and they may form a cycle."""
    waiting, seen = [passage.parent_link], set()
    while waiting:
        if (link := waiting.pop()) is not None and link not in seen:
            seen.add(link)
            for node in nodes_at(version, link):
                yield node
                waiting.append(node.parent_link)


# JSON values.


def pointers_held(pointer: str, members: list[str] | None) -> list[str]:
    """The pointers of the JSON values in a passage, given those two fields of it."""
    return [f"{pointer}/{member}" for member in members] if members else [pointer]


def overlaps_any(pointers: Iterable[str], others: list[str]) -> bool:
    """Whether a JSON value on one side is, or is inside, a value on the other side."""
    return any(
        f"{pointer}/".startswith(f"{other}/") or other.startswith(f"{pointer}/")
        for pointer in pointers
        for other in others
    )


def meta_value_hash(value: Any) -> int:
    """A 64-bit hash that is the same for the values that `HasMeta` takes as equal."""
    if value is None:
        return 0
    return xxh3_64_intdigest(orjson.dumps(canonical_json(value), option=orjson.OPT_SORT_KEYS))


def canonical_json(value: Any) -> Any:
    """One form for all values that `HasMeta` takes as equal, such as 1 and 1.0.

    The OpenSearch store keeps hashes of it, so a change needs a migration.
    """
    if isinstance(value, str):
        return f"s{value}"
    if isinstance(value, dict):
        return {key: canonical_json(each) for key, each in value.items()}
    if isinstance(value, list):
        return [canonical_json(each) for each in value]
    if isinstance(value, bool | None):
        return value
    return f"n{int(value) if value == int(value) else value}"


def _equal_as_json(one: Any, other: Any) -> bool:
    """Python's equality, except that true is not 1 and false is not 0, at any depth."""
    if one != other:
        return False
    pairs = [(one, other)]
    while pairs:
        one, other = pairs.pop()
        if isinstance(one, dict):
            pairs += ((value, other[key]) for key, value in one.items())
        elif isinstance(one, list):
            pairs += zip(one, other, strict=True)
        elif isinstance(one, bool) != isinstance(other, bool):
            return False
    return True
