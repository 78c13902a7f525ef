"""Changing a node in a Figma file: load the layers that it may affect, and rewrite them."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

from ctxstream.engine.documents.node_changes import Edit
from ctxstream.engine.nodes.subtrees import only_node, own_ancestor, parent_required, rows_below
from ctxstream.engine.reading.tree import Tree, TreeNode, nodes_of
from ctxstream.engine.refusals import no_such_node
from ctxstream.errors import BadContent, Conflict, TooLarge
from ctxstream.formats.figma import changes
from ctxstream.formats.figma.changes import Branch
from ctxstream.formats.figma.schema import Node
from ctxstream.formats.json.node_body import NodeBody
from ctxstream.model.passage import Passage, StoredPassage
from ctxstream.request.node_names import readings
from ctxstream.request.options import MAX_TREE_DEPTH

_MAX_SIBLINGS = 50_000
_ON_LOOP_NODES = 200


async def put(tree: Tree, given: str, body: NodeBody, parent_id: str | None) -> Edit:
    node, change = body.node, _Change(tree)
    if node["id"] not in readings(given):
        raise BadContent(
            "bad_node", f"The body is node {node['id']!r}, but the URL names {given[:200]!r}."
        )
    old = await only_node(tree, node["id"])
    old_branch = await change.branch_of(old) if old else None
    parent = old_branch.parent if old_branch else None
    if parent_id:
        if (wanted := await only_node(tree, parent_id)) is None:
            raise no_such_node(tree.source.address, parent_id)
        parent = await change.branch_of(wanted)
    elif old is None:
        raise parent_required(node["id"])

    ids = [each["id"] for each in changes.all_nodes(node)]
    above = {each.layer.fields["id"] for each in parent.upward()} if parent else set()
    if node["id"] in above:
        raise own_ancestor(node["id"])
    if parent and sum(1 for _ in parent.upward()) + changes.height(node) > MAX_TREE_DEPTH:
        raise TooLarge("too_deep", f"A design may be {MAX_TREE_DEPTH} layers deep. Flatten it.")
    kept = await change.take_out_below(old, set(ids)) if old else []
    new_ids = set(ids[1:]).difference(each.node_id for each in kept)
    if repeated := new_ids & {*above, node["id"]}:
        raise own_ancestor(min(repeated))
    await _refuse_ids_used_elsewhere(tree, new_ids)
    await change.put(old_branch, node, parent, kept, is_large=len(ids) > _ON_LOOP_NODES)
    await change.put_library(body.library)
    return change.edit


async def delete(tree: Tree, node: TreeNode) -> Edit:
    change = _Change(tree)
    change.edit.deleted_node = node.node_id
    branch = await change.branch_of(node)
    await change.take_out_below(node, set())
    await change.load_siblings(branch.parent, branch.layer.fields)
    for row in node.rows:
        change.edit.remove(row)
    change.rewrite_others(changes.exchange(branch, None))
    return change.edit


async def _refuse_ids_used_elsewhere(tree: Tree, ids: set[str]) -> None:
    async for row in tree.all_rows("node_id", ids):
        if row.passage.link:
            raise Conflict(
                "duplicate_node",
                f"Node {row.passage.node_id!r} is elsewhere in the file. Move it with parent_id,"
                " or delete it, first.",
            )


class _Change:
    def __init__(self, tree: Tree) -> None:
        self.edit = Edit(tree.source.version)
        self._tree = tree
        self._nodes: dict[str, TreeNode] = {}
        self._branches: dict[str, Branch] = {}

    async def branch_of(self, node: TreeNode) -> Branch:
        """With its ancestors."""
        branch = None
        for each in await self._tree.ancestors(node):
            branch = self._branch(each, branch)
        return self._branch(node, branch)

    async def load_siblings(self, parent: Branch | None, child: Node) -> None:
        """At each level above a changed child, if they matter there."""
        for branch in parent.upward() if parent else ():
            if branch.children is None and changes.needs_children(branch.layer.fields, child):
                rows = await self._tree.rows("parent_link", [branch.link], _MAX_SIBLINGS + 1)
                if len(rows) > _MAX_SIBLINGS:
                    raise TooLarge(
                        "too_many_siblings",
                        f"An unnamed shape among over {_MAX_SIBLINGS} siblings cannot be changed"
                        " by itself. Upload the file again.",
                    )
                branch.children = [self._branch(each, branch) for each in nodes_of(rows)]
            child = branch.layer.fields

    async def take_out_below(self, node: TreeNode, staying_ids: set[str]) -> list[TreeNode]:
        """Remove its descendants, but return those that have one of these ids."""
        staying = []
        async for row in rows_below(self._tree, node):
            if row.passage.node_id in staying_ids:
                staying.append(row)
            else:
                self.edit.remove(row)
        return nodes_of(staying)

    async def put(
        self,
        old: Branch | None,
        node: Node,
        parent: Branch | None,
        kept: list[TreeNode],
        is_large: bool,
    ) -> None:
        await self.load_siblings(parent, node)
        if old:
            await self.load_siblings(old.parent, old.layer.fields)
        if is_large:
            await asyncio.to_thread(self._put, old, node, parent, kept)
        else:
            self._put(old, node, parent, kept)

    async def put_library(self, passages: list[Passage]) -> None:
        new, old = _grouped(passages, "node_id"), defaultdict[str, list[StoredPassage]](list)
        async for row in self._tree.all_rows("node_id", new):
            if row.passage.link is None:
                old[row.passage.node_id or ""].append(row)
        for node_id, own in new.items():
            rows = old[node_id]
            self.edit.rewrite(rows, own, rows[0].id.place if rows else self.edit.new_place())

    def rewrite_others(self, passages: dict[str, list[Passage]]) -> None:
        """Layers outside the changed node keep their ids, and are left alone if they can be."""
        for link, new in passages.items():
            node = self._nodes[link]
            if _essence(row.passage for row in node.rows) != _essence(new):
                new = changes.with_keywords_of(node.listed[0].passage if node.listed else None, new)
                self.edit.rewrite(node.rows, new, node.place, keeps_ids=True)

    def _put(
        self, old: Branch | None, node: Node, parent: Branch | None, kept: list[TreeNode]
    ) -> None:
        edit, before = self.edit, {each.link or "": each for each in kept}
        links = {each.node_id: link for link, each in before.items()}
        if old:
            links[node["id"]] = old.link
        fresh_links = (f"#{edit.version.node_changes + 1}.{number}" for number in count())
        new, below = changes.grow(
            node, parent, lambda each: links.pop(each["id"], None) or next(fresh_links)
        )
        last_places: dict[str | None, int] = {}
        for link, own in _grouped(below, "link").items():
            stored, siblings = before.pop(link, None), own[0].parent_link
            is_in_order = stored and stored.place > last_places.get(siblings, -1)
            last_places[siblings] = stored.place if stored and is_in_order else edit.new_place()
            edit.rewrite(stored.rows if stored else [], own, last_places[siblings])
        for row in (row for repeated in before.values() for row in repeated.rows):
            edit.remove(row)

        others = changes.exchange(old, new)
        stored = self._nodes[old.link] if old else None
        place = stored.place if stored and old and old.parent is parent else edit.new_place()
        edit.rewrite(stored.rows if stored else [], others.pop(new.link), place)
        self.rewrite_others(others)

    def _branch(self, node: TreeNode, parent: Branch | None) -> Branch:
        assert node.link and node.layer
        self._nodes.setdefault(node.link, node)
        return self._branches.setdefault(node.link, Branch(node.link, node.layer, parent))


def _grouped(passages: list[Passage], field: str) -> dict[str, list[Passage]]:
    groups: dict[str, list[Passage]] = defaultdict(list)
    for passage in passages:
        groups[getattr(passage, field)].append(passage)
    return groups


def _essence(passages: Iterable[Passage]) -> tuple[str | None, list[str]]:
    """A node's latest layer, and its text."""
    layer, contents = None, []
    for passage in passages:
        layer = passage.layer or layer
        contents += [] if passage.is_unlisted else [passage.content]
    return layer, contents
