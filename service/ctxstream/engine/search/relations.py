"""A hit's related passages: its ancestors, children, neighbours and component."""

from collections import defaultdict
from collections.abc import Sequence

from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.store.protocol import Store

MAX_CHILDREN = 50
_MAX_SIBLINGS = 200
_MAX_ANCESTORS = 200
_MAX_NODES_A_LEVEL = 20_000

Relations = list[tuple[str, StoredPassage]]
"""Related passages, each with the name of its relation, such as "parent"."""


async def trails(store: Store, passages: Sequence[StoredPassage]) -> dict[PassageId, list[str]]:
    """Ancestors' titles, outermost first, for the nodes that were stored without them."""
    unknown = [s for s in passages if s.passage.trail is None and s.passage.parent_link]
    return {
        each: [ancestor.passage.title for ancestor in chain if ancestor.passage.title]
        for each, chain in (await ancestors(store, unknown)).items()
    }


async def ancestors(
    store: Store, passages: Sequence[StoredPassage]
) -> dict[PassageId, list[StoredPassage]]:
    """Each passage's ancestors, outermost first. One store call for each version and level."""
    by_version: dict[tuple[str, int], list[StoredPassage]] = defaultdict(list)
    for stored in passages:
        by_version[stored.session, stored.id.version].append(stored)

    chains: dict[PassageId, list[StoredPassage]] = {}
    for (session, version), members in by_version.items():
        nodes: dict[str | None, StoredPassage] = {}
        level = members
        for _ in range(_MAX_ANCESTORS):
            wanted = {link for s in level if (link := s.passage.parent_link) and link not in nodes}
            if not wanted:
                break
            level = await store.linked(session, version, "link", wanted, _MAX_NODES_A_LEVEL)
            nodes |= {stored.passage.link: stored for stored in reversed(level)}
        chains |= {stored.id: _chain_above(stored, nodes) for stored in members}
    return chains


def _chain_above(
    stored: StoredPassage, nodes: dict[str | None, StoredPassage]
) -> list[StoredPassage]:
    chain: list[StoredPassage] = []
    seen = {stored.passage.link}  # an exporter's links may form a cycle
    while (link := stored.passage.parent_link) in nodes and link not in seen:
        seen.add(link)
        stored = nodes[link]
        chain.append(stored)
    return chain[::-1]


async def near(store: Store, stored: StoredPassage) -> Relations:
    """For `related=near`: the parent, and the neighbour on each side."""
    found: Relations = []
    if link := stored.passage.parent_link:
        parents = await store.linked(stored.session, stored.id.version, "link", [link], 1)
        found += [("parent", parent) for parent in parents]
    for other in await _neighbours(store, stored):
        found.append(("before" if other.id < stored.id else "after", other))
    return _distinct(stored, found)


async def _neighbours(store: Store, stored: StoredPassage) -> list[StoredPassage]:
    """The passage and those next to it: a node's siblings if it has any, else by reading order.

    Reading order would not do for nodes, since descendants may be stored between two siblings.
    """
    if link := stored.passage.parent_link:
        session, version = stored.session, stored.id.version
        siblings = await store.linked(session, version, "parent_link", [link], _MAX_SIBLINGS)
        siblings.sort(key=lambda sibling: sibling.id)
        for index, sibling in enumerate(siblings):
            if sibling.id == stored.id and len(siblings) > 1:
                return siblings[max(index - 1, 0) : index + 2]
    return await store.around(stored.session, stored.id, 1, 1)


async def tree(store: Store, stored: StoredPassage) -> Relations:
    """For `related=tree`: the ancestors, the children and an instance's component."""
    session, version, passage = stored.session, stored.id.version, stored.passage
    chain = (await ancestors(store, [stored]))[stored.id]
    found = [("ancestor", ancestor) for ancestor in chain]
    if passage.link:
        children = await store.linked(session, version, "parent_link", [passage.link], MAX_CHILDREN)
        found += [("child", child) for child in children]
    if isinstance(
        component := passage.component_id or (passage.meta or {}).get("component_id"), str
    ):
        components = await store.linked(session, version, "node_id", [component], 1)
        found += [("component", each) for each in components]
    return _distinct(stored, found)


def _distinct(stored: StoredPassage, found: Relations) -> Relations:
    first: dict[PassageId, tuple[str, StoredPassage]] = {}
    for relation, other in found:
        first.setdefault(other.id, (relation, other))
    first.pop(stored.id, None)
    return list(first.values())
