"""A node's ancestors, and what they add to its passage: a trail, and perhaps being hidden."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ctxstream.formats.figma.description import says_hidden
from ctxstream.model.passage import Passage, PassageId, StoredPassage
from ctxstream.store.protocol import Store

_MAX_ANCESTORS = 200
_MAX_NODES_A_LEVEL = 20_000


class Ancestry(NamedTuple):
    trail: list[str]
    """Ancestors' titles, outermost first."""
    is_hidden: bool


Ancestries = Mapping[PassageId, Ancestry]
"""For those passages that were stored without knowing it."""


async def ancestries(store: Store, passages: Sequence[StoredPassage]) -> Ancestries:
    nodes = [stored for stored in passages if stored.passage.link or stored.passage.parent_link]
    unknown = [stored for stored in nodes if _needs_all_ancestors(stored.passage)]
    chains = await ancestors(store, unknown)
    found = {}
    for stored in unknown:
        above = [ancestor.passage for ancestor in chains[stored.id]]
        is_hidden = any(map(_is_hidden, [*above, stored.passage]))
        found[stored.id] = Ancestry([each.title for each in above if each.title], is_hidden)

    in_doubt = (each for each in nodes if each.passage.may_be_hidden_by and each.id not in found)
    for (session, version), members in _by_version(in_doubt).items():
        links = {link for stored in members for link in stored.passage.may_be_hidden_by or ()}
        ended = await store.linked(session, version, "link", links, _MAX_NODES_A_LEVEL)
        hidden = {stored.passage.link for stored in ended if stored.passage.is_hidden}
        for stored in members:
            if hidden.intersection(stored.passage.may_be_hidden_by or ()):
                found[stored.id] = Ancestry(stored.passage.trail or [], is_hidden=True)
    return found


def _needs_all_ancestors(passage: Passage) -> bool:
    """The layers of format 1 have a trail, but neither `layer` nor `is_hidden`."""
    return passage.trail is None or passage.layer is None


def _is_hidden(passage: Passage) -> bool:
    is_old_layer = passage.layer is None and passage.chunk_id is None
    return bool(passage.is_hidden or (is_old_layer and says_hidden(passage.content)))


def _by_version(passages: Iterable[StoredPassage]) -> dict[tuple[str, int], list[StoredPassage]]:
    by_version: dict[tuple[str, int], list[StoredPassage]] = defaultdict(list)
    for stored in passages:
        by_version[stored.session, stored.id.version].append(stored)
    return by_version


async def ancestors(
    store: Store, passages: Sequence[StoredPassage]
) -> dict[PassageId, list[StoredPassage]]:
    """Each passage's ancestors, outermost first. One store call for each version and level."""
    chains: dict[PassageId, list[StoredPassage]] = {}
    for (session, version), members in _by_version(passages).items():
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
