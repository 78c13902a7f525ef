"""Outlines: of a tree of nodes, and of what a scan of the passages finds, headings or keys."""

from collections.abc import AsyncIterator, Callable, Iterator
from typing import NamedTuple

from ctxstream.engine.reading.cursors import Position, numbers_of
from ctxstream.engine.reading.source import Source
from ctxstream.engine.reading.walking import Visit, Walk
from ctxstream.formats.json.pointers import keys_in
from ctxstream.formats.titles import TRAIL_SEPARATOR, shortened
from ctxstream.model.passage import Passage, PassageId, StoredPassage
from ctxstream.model.replies import Location, OutlineEntry, location_of

TREE_KIND, SCAN_KIND = "n", "s"

EntriesOf = Callable[[Passage, Passage | None], Iterator[OutlineEntry]]
"""Gives the entries that begin in a passage. It is also given the passage before."""


class Entries(NamedTuple):
    entries: list[OutlineEntry]
    next: Position | None


async def of_tree(walk: Walk, depth: int, limit: int, position: Position | None) -> Entries:
    """The node that was asked for, and a Figma file's own `DOCUMENT`, have no entry."""
    entries: list[OutlineEntry] = []
    async for visit in walk.visits(depth, numbers_of(position, TREE_KIND, 0)):
        top = visit.above[-visit.depth] if visit.depth else visit
        is_top_listed = walk.top is None and bool(top.node.title or _is_chunk(top))
        if 0 < (own_depth := visit.depth + is_top_listed) <= depth and visit.node.node_id:
            if len(entries) == limit:
                return Entries(entries, Position(TREE_KIND, visit.path))
            entries.append(_node_entry(visit, own_depth, walk.tree.is_counted))
    return Entries(entries, None)


def _is_chunk(visit: Visit) -> bool:
    return visit.node.rows[0].passage.chunk_id is not None


def _node_entry(visit: Visit, depth: int, is_counted: bool) -> OutlineEntry:
    node, trail = visit.node, [each.node.title for each in visit.above if each.node.title]
    location: Location = {"node_id": node.node_id or "", "trail": trail}
    entry: OutlineEntry = {"title": shortened(node.title), "depth": depth, "location": location}
    if is_counted and node.layer:
        entry["layers"] = node.layer.contents.layers
    if any(each.node.is_hidden for each in [*visit.above, visit]):
        entry["hidden"] = True
    return entry


async def by_scan(
    source: Source,
    passages_from: Callable[[int, int], AsyncIterator[StoredPassage]],
    entries_of: EntriesOf,
    depth: int,
    limit: int,
    position: Position | None,
) -> Entries:
    """A position has a passage's place and part, and how many of its entries to skip."""
    place, part, skipped, *_ = numbers_of(position, SCAN_KIND, 3)
    before = None
    if position:
        start = PassageId(source.version.key, place, part)
        earlier = (await source.store.around(source.address.session, start, 1, 0))[:-1]
        before = earlier[0].passage if earlier else None
    entries: list[OutlineEntry] = []
    async for stored in passages_from(place, part):
        own = [entry for entry in entries_of(stored.passage, before) if entry["depth"] <= depth]
        taken = own[skipped : skipped + limit - len(entries)]
        entries += taken
        if skipped + len(taken) < len(own):
            return Entries(entries, Position(SCAN_KIND, (*stored.id[1:], skipped + len(taken))))
        before, skipped = stored.passage, 0
    return Entries(entries, None)


def headings(passage: Passage, before: Passage | None) -> Iterator[OutlineEntry]:
    """A member of an archive is an entry too, with its own headings below it."""
    member = passage.member
    if member and not (before and before.member == member):
        yield {"title": shortened(member), "depth": 1, "location": {"member": member}}
    for depth, title, page in passage.empty_sections or ():
        location = location_of(passage)
        if page:
            location["page"] = page
        yield {"title": title, "depth": depth + bool(member), "location": location}
    if passage.heading:
        depth, title = passage.heading
        yield {"title": title, "depth": depth + bool(member), "location": location_of(passage)}
    for depth, title, line, end_line, trail in passage.outline or ():
        location = location_of(passage)
        location["line"], location["end_line"] = line, end_line
        if trail:
            location["trail"] = [member, *trail] if member else trail
        yield {"title": title, "depth": depth + bool(member), "location": location}


def headings_from_trails(passage: Passage, before: Passage | None) -> Iterator[OutlineEntry]:
    """For format 1, which kept only each passage's title."""
    if passage.title and not (before and before.title == passage.title):
        trail = passage.title.split(TRAIL_SEPARATOR)
        yield {"title": trail[-1], "depth": len(trail), "location": location_of(passage)}


def chunk_titles(passage: Passage, before: Passage | None) -> Iterator[OutlineEntry]:
    if passage.title and not (before and before.title == passage.title):
        yield {"title": shortened(passage.title), "depth": 1, "location": location_of(passage)}


def keys(
    passage: Passage, before: Passage | None, *, below: str, depth: int
) -> Iterator[OutlineEntry]:
    known = {pointer for pointer, _, _ in keys_in(before, below, depth)} if before else set()
    for pointer, key, its_depth in keys_in(passage, below, depth):
        if pointer not in known:
            known.add(pointer)
            yield {"title": shortened(key), "depth": its_depth, "location": {"pointer": pointer}}
