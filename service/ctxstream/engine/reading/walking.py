"""Going through a tree in reading order: each node, and then its children."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ctxstream.engine.reading.tree import PAGE_ROWS, Tree, TreeNode
from ctxstream.formats.figma.geometry import Placement, placement


@dataclass
class Visit:
    node: TreeNode
    parent: "Visit | None"
    path: tuple[int, ...]
    """The places of the nodes from the walk's top down to this one. Empty above the top."""

    @property
    def depth(self) -> int:
        return len(self.path) - 1

    @cached_property
    def above(self) -> list["Visit"]:
        """Its ancestors, outermost first."""
        return [*self.parent.above, self.parent] if self.parent else []

    @cached_property
    def placement(self) -> Placement:
        outer = self.parent.placement if self.parent else Placement()
        return placement(self.node.layer.fields, outer) if self.node.layer else outer

    @property
    def is_closed(self) -> bool:
        """A hidden layer is entered only if it was asked for."""
        return self.depth > 0 and self.node.is_hidden


class Walk:
    """Over one node and what is below it or, with no node, over the whole version."""

    def __init__(
        self, tree: Tree, top: TreeNode | None, ancestors: Sequence[TreeNode] = ()
    ) -> None:
        self.tree = tree
        self.top = top
        self._outer: Visit | None = None
        for ancestor in ancestors:
            self._outer = Visit(ancestor, self._outer, ())
            _ = self._outer.above, self._outer.placement  # level by level, so as not to recurse

    async def visits(self, depth: int, start: Sequence[int] = ()) -> AsyncIterator[Visit]:
        """Down to this depth, from the visit whose path is `start`."""
        tops = _only(self.top) if self.top else self.tree.tops(start[0] if start else 0)
        open_levels, start = [(tops, self._outer)], tuple(start)
        while open_levels:
            nodes, parent = open_levels[-1]
            if (node := await anext(nodes, None)) is None:
                open_levels.pop()
                continue
            visit = Visit(node, parent, (*(parent.path if parent else ()), node.place))
            if node.link and any(each.path and each.node.link == node.link for each in visit.above):
                continue  # the links of chunks may form a cycle
            is_before_start = visit.path == start[: len(visit.path)] != start
            if not is_before_start:
                yield visit
            if visit.depth < depth and not visit.is_closed:
                if not self.tree.is_loaded(node):
                    await self.tree.load([node], depth - visit.depth, PAGE_ROWS)
                from_place = start[len(visit.path)] if is_before_start else 0
                open_levels.append((self.tree.children(node, from_place), visit))


async def _only(node: TreeNode) -> AsyncIterator[TreeNode]:
    yield node
