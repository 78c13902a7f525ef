"""The passages round a passage: its ancestors, children, neighbours and component."""

from collections import defaultdict
from collections.abc import Sequence

from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.store.protocol import Store

MAX_CHILDREN = 50
_MAX_SIBLINGS = 200
_MAX_ANCESTORS = 200
_MAX_NODES_A_LEVEL = 20_000

Relations = list[tuple[str, StoredPassage]]


async def trails(store: Store, passages: Sequence[StoredPassage]) -> dict[PassageId, list[str]]:
    """Ancestors' names, outermost first, for the nodes that were stored without them."""
    unknown = [s for s in passages if s.passage.trail is None and s.passage.parent_link]
    return {
        each: [ancestor.passage.title for ancestor in line if ancestor.passage.title]
        for each, line in (await ancestors(store, unknown)).items()
    }


async def ancestors(
    store: Store, passages: Sequence[StoredPassage]
) -> dict[PassageId, list[StoredPassage]]:
    """Outermost first. It asks the store once a level, for all passages of a version together."""
    by_version: dict[tuple[str, int], list[StoredPassage]] = defaultdict(list)
    for stored in passages:
        by_version[stored.session, stored.id.version].append(stored)

    lines: dict[PassageId, list[StoredPassage]] = {}
    for (session, version), members in by_version.items():
        nodes: dict[str | None, StoredPassage] = {}
        level = members
        for _ in range(_MAX_ANCESTORS):
            wanted = {link for s in level if (link := s.passage.parent_link) and link not in nodes}
            if not wanted:
                break
            level = await store.linked(session, version, "link", wanted, _MAX_NODES_A_LEVEL)
            nodes |= {stored.passage.link: stored for stored in reversed(level)}
        lines |= {stored.id: _line_above(stored, nodes) for stored in members}
    return lines


def _line_above(
    stored: StoredPassage, nodes: dict[str | None, StoredPassage]
) -> list[StoredPassage]:
    line: list[StoredPassage] = []
    seen = {stored.passage.link}  # an exporter's links may run in a circle
    while (link := stored.passage.parent_link) in nodes and link not in seen:
        seen.add(link)
        stored = nodes[link]
        line.append(stored)
    return line[::-1]


async def near(store: Store, stored: StoredPassage) -> Relations:
    found: Relations = []
    if link := stored.passage.parent_link:
        parents = await store.linked(stored.session, stored.id.version, "link", [link], 1)
        found += [("parent", parent) for parent in parents]
    for other in await _neighbours(store, stored):
        found.append(("before" if other.id < stored.id else "after", other))
    return _distinct(stored, found)


async def _neighbours(store: Store, stored: StoredPassage) -> list[StoredPassage]:
    """A node's are its siblings, if it has any. Their descendants may be stored between them."""
    if link := stored.passage.parent_link:
        session, version = stored.session, stored.id.version
        siblings = await store.linked(session, version, "parent_link", [link], _MAX_SIBLINGS)
        siblings.sort(key=lambda sibling: sibling.id)
        for index, sibling in enumerate(siblings):
            if sibling.id == stored.id and len(siblings) > 1:
                return siblings[max(index - 1, 0) : index + 2]
    return await store.around(stored.session, stored.id, 1, 1)


async def tree(store: Store, stored: StoredPassage) -> Relations:
    session, version, passage = stored.session, stored.id.version, stored.passage
    line = (await ancestors(store, [stored]))[stored.id]
    found = [("ancestor", ancestor) for ancestor in line]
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
