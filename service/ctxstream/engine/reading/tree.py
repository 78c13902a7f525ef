"""The nodes of one version, loaded a level at a time as they are needed."""

from collections.abc import AsyncIterator, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from ctxstream.engine.reading.source import Source
from ctxstream.formats.figma.description import says_hidden
from ctxstream.formats.figma.stored import TOP_LINK, Layer, load_layer
from ctxstream.model.passage import StoredPassage
from ctxstream.request.node_names import readings
from ctxstream.request.options import MAX_TREE_DEPTH
from ctxstream.store.protocol import LinkField

PAGE_ROWS = 1000
_MAX_NAMED_ROWS = 50_000
_SAMPLED_PASSAGES = 256


@dataclass
class TreeNode:
    rows: list[StoredPassage]
    """All its passages, unlisted ones too, in the order of their ids."""

    @property
    def place(self) -> int:
        """Siblings are in the order of this."""
        return self.rows[0].id.place

    @property
    def node_id(self) -> str | None:
        return self.rows[0].passage.node_id

    @property
    def link(self) -> str | None:
        return self.rows[0].passage.link

    @property
    def parent_link(self) -> str | None:
        return next(filter(None, (row.passage.parent_link for row in self.rows)), None)

    @cached_property
    def listed(self) -> list[StoredPassage]:
        return [row for row in self.rows if not row.passage.is_unlisted]

    @cached_property
    def layer(self) -> Layer | None:
        """None for a chunk, or a layer of format 1. Of two, the first only keeps its place."""
        stored = [row.passage.layer for row in self.rows if row.passage.layer]
        return load_layer(stored[-1]) if stored else None

    @property
    def title(self) -> str:
        if self.listed or self.layer is None:
            return self.listed[0].passage.title if self.listed else ""
        return "" if self.layer.fields["type"] == "DOCUMENT" else str(self.layer.fields["name"])

    @property
    def is_hidden(self) -> bool:
        """Whether it is switched off itself."""
        if self.layer:
            return self.layer.fields.get("visible") is False
        passages = [row.passage for row in self.rows]
        return any(each.chunk_id is None and says_hidden(each.content) for each in passages)


def nodes_of(rows: Iterable[StoredPassage]) -> list[TreeNode]:
    """A chunk that has a parent but no id of its own is a node too."""
    nodes: dict[str | int, TreeNode] = {}
    for row in rows:
        nodes.setdefault(row.passage.link or row.id.place, TreeNode([])).rows.append(row)
    return list(nodes.values())


class Tree:
    def __init__(self, source: Source) -> None:
        version = source.version
        self.source = source
        self.has_layers = version.spec is not None and version.parser_version > 1
        self.is_counted = self.has_layers and version.state == "complete"
        """Whether each node knows how many are below it."""
        self._children: dict[str, list[TreeNode]] = {}

    async def rows(
        self,
        by: LinkField,
        values: Collection[str],
        limit: int = _MAX_NAMED_ROWS,
        from_place: int = 0,
    ) -> list[StoredPassage]:
        if not values:
            return []
        store, session, key = (
            self.source.store,
            self.source.address.session,
            self.source.version.key,
        )
        return await store.linked(
            session, key, by, values, limit, from_place=from_place, with_unlisted=True
        )

    async def all_rows(
        self, by: LinkField, values: Collection[str]
    ) -> AsyncIterator[StoredPassage]:
        from_place, limit = 0, PAGE_ROWS
        while rows := await self.rows(by, values, limit, from_place):
            is_last, from_place = len(rows) < limit, rows[-1].id.place
            if not is_last and rows[0].id.place == from_place:
                limit *= 4
                continue
            for row in rows:
                if is_last or row.id.place < from_place:
                    yield row
            if is_last:
                return

    async def named(self, given: str) -> list[TreeNode]:
        """The nodes that a name stands for: more than one if the file repeats an id."""
        rows = await self.rows("node_id", readings(given))
        for name in readings(given):
            if found := [row for row in rows if row.passage.node_id == name and row.passage.link]:
                return nodes_of(found)
        return []

    async def ancestors(self, node: TreeNode) -> list[TreeNode]:
        """Outermost first. The links of chunks may form a cycle."""
        chain: list[TreeNode] = []
        seen = {node.link, TOP_LINK if self.has_layers else None}
        while (link := node.parent_link) and link not in seen:
            seen.add(link)
            if not (found := nodes_of(await self.rows("link", [link]))):
                break
            chain.append(node := found[0])
        return chain[::-1]

    async def tops(self, from_place: int = 0) -> AsyncIterator[TreeNode]:
        """The nodes that have no parent in the version."""
        if self.has_layers:
            async for node in self._paged(TOP_LINK, from_place):
                yield node
            return
        links = [link for link, place in await self._scan_for_tops() if place >= from_place]
        for start in range(0, len(links), PAGE_ROWS):
            for node in nodes_of(await self.rows("link", links[start : start + PAGE_ROWS])):
                yield node

    async def children(self, node: TreeNode, from_place: int = 0) -> AsyncIterator[TreeNode]:
        if node.link is None or not self._may_have_children(node):
            return
        if node.link in self._children:
            for child in self._children[node.link]:
                if child.place >= from_place:
                    yield child
        else:
            async for child in self._paged(node.link, from_place):
                yield child

    def is_loaded(self, node: TreeNode) -> bool:
        return node.link in self._children or not self._may_have_children(node)

    async def load(self, level: list[TreeNode], depth: int, max_rows: int) -> int:
        """Load whole levels below these nodes while they fit. Returns how many are then loaded.

        What is below a hidden layer is loaded only if it must be counted.
        """
        for loaded in range(depth):
            links = {node.link: None for node in level if node.link and not self.is_loaded(node)}
            rows = await self.rows("parent_link", links, max_rows + 1)
            if (max_rows := max_rows - len(rows)) < 0:
                return loaded
            self._children.update({link: [] for link in links})
            level = nodes_of(rows) if self.has_layers else await self._whole(nodes_of(rows))
            for child in level:
                self._children.get(child.parent_link or "", []).append(child)
            level = [child for child in level if not (self.is_counted and child.is_hidden)]
            if not level:
                break
        return depth

    def count_below(self, node: TreeNode) -> tuple[int, bool]:
        """The number, and whether it is exact. If not, it covers only what is loaded."""
        if self.is_counted and node.layer:
            return node.layer.contents.layers, True
        count, is_exact, level, seen = 0, True, [node], {node.link}
        for _ in range(MAX_TREE_DEPTH):
            is_exact &= all(map(self.is_loaded, level))
            below = (child for each in level for child in self._children.get(each.link or "", ()))
            if not (
                level := [child for child in below if not child.link or child.link not in seen]
            ):
                return count, is_exact
            count += len(level)
            seen.update(child.link for child in level)
        return count, False

    def _may_have_children(self, node: TreeNode) -> bool:
        if self.is_counted and node.layer:
            return node.layer.contents.layers > 0
        return node.link is not None

    async def _paged(self, link: str, from_place: int) -> AsyncIterator[TreeNode]:
        while rows := await self.rows("parent_link", [link], PAGE_ROWS, from_place):
            for node in await self._whole(nodes_of(rows)):
                if node.place >= from_place:
                    yield node
            if len(rows) < PAGE_ROWS:
                return
            from_place = rows[-1].id.place + 1

    async def _whole(self, nodes: list[TreeNode]) -> list[TreeNode]:
        """Add the rows that were on another page, or that are chunks which name no parent."""
        links = [node.link for node in nodes if node.link]
        whole = {node.link: node for node in nodes_of(await self.rows("link", links))}
        return sorted((whole.get(node.link, node) for node in nodes), key=lambda node: node.place)

    async def _scan_for_tops(self) -> list[tuple[str, int]]:
        """Links with their places. A document that does not start with nodes is not scanned."""
        if not any(row.passage.link for row in await self.source.some(0, _SAMPLED_PASSAGES)):
            return []
        places: dict[str, int] = {}
        parents: dict[str, str | None] = {}
        async for stored in self.source.passages():
            if link := stored.passage.link:
                places.setdefault(link, stored.id.place)
                parents[link] = parents.get(link) or stored.passage.parent_link
        return [(link, place) for link, place in places.items() if parents[link] not in places]
