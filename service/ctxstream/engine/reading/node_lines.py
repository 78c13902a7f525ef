"""The line that a node has in a read."""

import asyncio
from collections.abc import Sequence

from ctxstream.engine.reading.tree import Tree, TreeNode
from ctxstream.engine.reading.walking import Visit
from ctxstream.formats.figma.details import layer_heading, layer_line, quoted, referenced_ids
from ctxstream.formats.figma.schema import Node
from ctxstream.formats.figma.stored import load_layer

_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (*range(0x20), 0x85, 0x2028, 0x2029)}
_LINES_A_TURN = 64


class NodeLines:
    """Call `prepare` for some visits, and then `line` for each."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._names: dict[str, str] = {}
        """Of styles and components, by id."""
        self._looked_up: set[str] = set()
        self._details: dict[tuple[int, ...], str] = {}

    async def prepare(self, visits: Sequence[Visit]) -> None:
        new = [v for v in visits if v.path not in self._details and not v.is_closed]
        layers = (visit.node.layer for visit in new if visit.node.layer)
        await self._look_up({each for layer in layers for each in referenced_ids(layer.fields)})
        for count, visit in enumerate(new, 1):
            self._details[visit.path] = self._describe(visit).translate(_LINE_BREAKS)
            if count % _LINES_A_TURN == 0:
                await asyncio.sleep(0)

    def line(self, visit: Visit, is_cut: bool) -> str:
        """`is_cut` says that its children are not shown."""
        line = f"{heading(visit.node)} hidden" if visit.is_closed else self._details[visit.path]
        if is_cut or visit.is_closed:
            count, is_exact = self._tree.count_below(visit.node)
            if not is_exact:
                return f"{line}; +{count} or more layers"
            if count:
                return f"{line}; +{count} layer{'s' * (count > 1)}"
        return line

    def _describe(self, visit: Visit) -> str:
        node, place = visit.node, visit.placement
        is_hidden = not visit.depth and any(each.node.is_hidden for each in [*visit.above, visit])
        if node.layer is None:
            text = "\n".join(row.passage.content for row in node.rows)
            return f"{heading(node)}{' hidden' * is_hidden}: {quoted(text)}"
        if not visit.depth and not (visit.parent and visit.parent.placement.bounds):
            place = place._replace(position=None)  # where a screen lies on its page is of no use
        return layer_line(node.layer.fields, place, self._names, is_hidden=is_hidden)

    async def _look_up(self, ids: set[str]) -> None:
        entries = await self._entries(ids)
        sets = {entry.get("componentSetId") for entry in entries.values()}
        await self._entries({each for each in sets if isinstance(each, str)})
        for node_id, entry in entries.items():
            if set_name := self._names.get(str(entry.get("componentSetId"))):
                self._names[node_id] = f"{set_name}/{self._names.get(node_id, '')}"

    async def _entries(self, ids: set[str]) -> dict[str, Node]:
        """Note the names that are new. A component's layer has the latest, if the file has it."""
        rows = await self._tree.rows("node_id", ids - self._looked_up)
        self._looked_up |= ids
        entries: dict[str, Node] = {}
        for passage in sorted((row.passage for row in rows), key=lambda each: bool(each.link)):
            if passage.layer and passage.node_id:
                entry = entries.setdefault(passage.node_id, {})
                entry |= load_layer(passage.layer).fields
                self._names[passage.node_id] = entry.get("name", "")
        return entries


def heading(node: TreeNode) -> str:
    """What names the node, and no more."""
    if node.layer:
        return layer_heading(node.layer.fields).translate(_LINE_BREAKS)
    words = [node.node_id or f"chunk {node.place}", node.title and quoted(node.title)]
    return " ".join(filter(None, words)).translate(_LINE_BREAKS)
