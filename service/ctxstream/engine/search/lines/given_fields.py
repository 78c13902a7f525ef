"""The fields that entries have besides their text: a chunk's `meta`, and those of a Figma layer."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from ctxstream.engine.search.ancestry import ancestors, ancestries
from ctxstream.lines.fields import layers
from ctxstream.model.passage import Passage, PassageId, StoredPassage
from ctxstream.store.protocol import LinkField, Store

_MAX_ROWS = 20_000

_Layers = Sequence[StoredPassage]
"""Passages of one version."""


async def given_fields(
    store: Store, passages: Sequence[StoredPassage], keys: Collection[str]
) -> list[Mapping[str, object] | None]:
    """For each passage. Of a layer's fields, it has only those among `keys`."""
    by_version: dict[tuple[str, int], list[StoredPassage]] = defaultdict(list)
    for stored in passages:
        if stored.passage.link and stored.passage.chunk_id is None:
            by_version[stored.session, stored.id.version].append(stored)
    if not by_version:
        return [stored.passage.meta for stored in passages]
    fields: dict[PassageId, dict[str, object]] = defaultdict(dict)
    for key in _FINDERS.keys() & keys:
        for members in by_version.values():
            for stored, value in zip(members, await _FINDERS[key](store, members), strict=True):
                if value is not None:
                    fields[stored.id][key] = value
    return [fields.get(stored.id) or stored.passage.meta for stored in passages]


async def _types(store: Store, members: _Layers) -> Sequence[object]:
    """A long text has several passages, and only one of them tells its type."""
    parts = _by_link(members)
    in_doubt = [link for link, own in parts.items() if not layers.is_type_known(own)]
    parts |= _by_link(await _rows(store, members, "link", in_doubt))
    types = {link: layers.type_of(own) for link, own in parts.items()}
    return [types[stored.passage.link or ""] for stored in members]


async def _hidden(store: Store, members: _Layers) -> Sequence[object]:
    found = await ancestries(store, members)
    return [
        found[stored.id].is_hidden if stored.id in found else bool(stored.passage.is_hidden)
        for stored in members
    ]


async def _pages(store: Store, members: _Layers) -> Sequence[object]:
    """A page is a child of the document, or the root, so the second ancestor at the most."""
    chains = await ancestors(store, members)
    tops = [[*chains[stored.id], stored][:2] for stored in members]
    distinct = list({stored.id: stored for top in tops for stored in top}.values())
    types = zip(distinct, await _types(store, distinct), strict=True)
    pages = {stored.id: stored.passage.title for stored, type in types if type == "CANVAS"}
    return [next((pages[each.id] for each in top if each.id in pages), None) for top in tops]


async def _components(store: Store, members: _Layers) -> Sequence[object]:
    """An instance's component by its id and name, and by those of the set that it belongs to."""
    ids = {id for stored in members if (id := stored.passage.component_id)}
    found = layers.components_in(await _rows(store, members, "node_id", ids))
    set_ids = {each.set_id for each in found.values() if each.set_id}
    found |= layers.components_in(await _rows(store, members, "node_id", set_ids))
    names = {id: layers.names_of_component(id, found) for id in ids}
    return [names.get(stored.passage.component_id or "") for stored in members]


_FINDERS = {"type": _types, "page": _pages, "component": _components, "hidden": _hidden}


async def _rows(
    store: Store, members: _Layers, by: LinkField, values: Collection[str]
) -> list[StoredPassage]:
    if not values:
        return []
    session, version = members[0].session, members[0].id.version
    return await store.linked(session, version, by, values, _MAX_ROWS, with_unlisted=True)


def _by_link(members: _Layers) -> dict[str, list[Passage]]:
    parts: dict[str, list[Passage]] = defaultdict(list)
    for stored in members:
        parts[stored.passage.link or ""].append(stored.passage)
    return parts
