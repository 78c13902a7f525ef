"""A hit's related passages: its ancestors, children, neighbours and component."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ctxstream.engine.search.ancestry import ancestors
from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.model.replies import Note
from ctxstream.store.protocol import Store

MAX_CHILDREN = 50
_MAX_SIBLINGS = 200
_MAX_NAMESAKES = 4
"""A component's layer is preferred to its description, which has the same id."""


class Relations(NamedTuple):
    passages: list[tuple[str, StoredPassage]]
    """Each with the name of its relation, such as "parent"."""
    children: int = 0
    """More than `passages` has, if some were left out."""


def children_cut(node_ids: Sequence[str]) -> Note:
    listed = ", ".join(each[:100] for each in node_ids[:5]) + (" and others" * (len(node_ids) > 5))
    return {
        "code": "children_cut",
        "message": f"Some children of {listed} are left out: related gives at most {MAX_CHILDREN},"
        " within max_chars. Read the node, or search under it.",
    }


async def near(store: Store, stored: StoredPassage) -> Relations:
    """For `related=near`: the parent, and the neighbour on each side."""
    found: list[tuple[str, StoredPassage]] = []
    if link := stored.passage.parent_link:
        parents = await store.linked(stored.session, stored.id.version, "link", [link], 1)
        found += [("parent", parent) for parent in parents]
    side = "before"
    for other in await _neighbours(store, stored):
        side = "after" if other.id == stored.id else side
        found.append((side, other))
    return Relations(_distinct(stored, found))


async def _neighbours(store: Store, stored: StoredPassage) -> list[StoredPassage]:
    """The passage and those next to it: a node's siblings if it has any, else by reading order.

    Reading order would not do for nodes, since descendants may be stored between two siblings. For
    a layer it says nothing at all, as it depends on which nodes were changed.
    """
    session, version, place = stored.session, stored.id.version, stored.id.place
    if link := stored.passage.parent_link:
        among = partial(store.linked, session, version, "parent_link", [link], _MAX_SIBLINGS)
        if len(siblings := await among()) == _MAX_SIBLINGS:
            before = await among(from_place=place - 1, is_backward=True) if place else []
            siblings = before[::-1] + await among(from_place=place)
        siblings = await _in_order(store, siblings)
        for index, sibling in enumerate(siblings):
            if sibling.id == stored.id and (len(siblings) > 1 or stored.passage.chunk_id is None):
                return siblings[max(index - 1, 0) : index + 2]
    return await store.around(session, stored.id, 1, 1)


async def tree(store: Store, stored: StoredPassage) -> Relations:
    """For `related=tree`: the ancestors, the children and an instance's component."""
    session, version, passage = stored.session, stored.id.version, stored.passage
    chain = (await ancestors(store, [stored]))[stored.id]
    found = [("ancestor", ancestor) for ancestor in chain]
    children = []
    if link := passage.link:
        children = await store.linked(session, version, "parent_link", [link], MAX_CHILDREN + 1)
        found += [("child", child) for child in await _in_order(store, children[:MAX_CHILDREN])]
    if isinstance(
        component := passage.component_id or (passage.meta or {}).get("component_id"), str
    ):
        named = await store.linked(session, version, "node_id", [component], _MAX_NAMESAKES)
        components = sorted(named, key=lambda each: each.passage.link is None)[:1]
        found += [("component", each) for each in components]
    found = _distinct(stored, found)
    shown = sum(relation == "child" for relation, _ in found)
    return Relations(found, shown + (len(children) > MAX_CHILDREN))


async def _in_order(store: Store, siblings: list[StoredPassage]) -> list[StoredPassage]:
    """A layer's place among its siblings is that of its first passage, which may be unlisted."""
    links = {each.passage.link or "" for each in siblings if each.passage.chunk_id is None}
    if len(links) < 2:
        return siblings
    session, version, limit = siblings[0].session, siblings[0].id.version, 2 * len(siblings)
    rows = await store.linked(session, version, "link", links, limit, with_unlisted=True)
    places = {row.passage.link: row.id.place for row in reversed(rows)}
    return sorted(siblings, key=lambda each: places.get(each.passage.link, each.id.place))


def _distinct(
    stored: StoredPassage, found: list[tuple[str, StoredPassage]]
) -> list[tuple[str, StoredPassage]]:
    first: dict[PassageId, tuple[str, StoredPassage]] = {}
    for relation, other in found:
        first.setdefault(other.id, (relation, other))
    first.pop(stored.id, None)
    return list(first.values())
