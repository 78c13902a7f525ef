"""Changing a node in a document of chunks."""

from dataclasses import replace
from typing import Any

from ctxstream.engine.documents.node_changes import Edit
from ctxstream.engine.nodes.subtrees import only_node, own_ancestor, parent_required, rows_below
from ctxstream.engine.reading.tree import Tree, TreeNode
from ctxstream.engine.refusals import no_such_node
from ctxstream.errors import BadContent, BadRequest
from ctxstream.formats.chunks.parsing import chunk_from
from ctxstream.model.chunk import MAX_CHUNK_ID, Keeps
from ctxstream.model.passage import Passage, StoredPassage
from ctxstream.request.node_names import figma_id, readings


def passages_of(fields: dict[str, Any], given: str, keeps: Keeps) -> list[Passage]:
    """Check the body. The passages have yet to get their chunk id, and may lack their links."""
    if keeps == "narrow":
        raise BadRequest("bad_mode", "Mode narrow keeps no node ids. Leave out the mode.")
    for name in ("chunk_id", "is_last"):
        if fields.get(name) is not None:
            raise BadContent("bad_chunk", f"A node's body cannot have {name}. Leave it out.")
    if fields.get("node_id") not in (None, *readings(given)):
        raise BadContent("bad_chunk", "The body's node_id is not the URL's. Leave it out.")
    node_id = fields.get("node_id") or (figma_id(given) if "node-id=" in given else None) or given
    return chunk_from(fields | {"chunk_id": 0, "node_id": node_id}, keeps).passages


async def put(tree: Tree, given: str, passages: list[Passage], parent_id: str | None) -> Edit:
    """The node's own text is replaced. Its children stay, since they are linked to its id."""
    edit, old, in_body = Edit(tree.source.version), await only_node(tree, given), passages[0]
    if parent_id and in_body.parent_link not in (None, *readings(parent_id)):
        raise BadContent("bad_chunk", "The body's parent_id is not the URL's. Leave one out.")
    node_id = old.node_id if old else in_body.node_id
    parent_link = old.parent_link if old else None
    if (wanted := parent_id or in_body.parent_link) and parent_link not in readings(wanted):
        parent_link = await _parent_link(tree, wanted, node_id)
    elif old is None:
        raise parent_required(given)
    place = old.place if old and old.parent_link == parent_link else edit.new_place()
    if place > MAX_CHUNK_ID:
        raise BadContent("bad_chunk", "The document has used its last chunk id. Upload it again.")
    new = [
        replace(each, chunk_id=place, node_id=node_id, link=node_id, parent_link=parent_link)
        for each in passages
    ]
    edit.rewrite(await _in_full(tree, old) if old else [], new, place)
    return edit


async def delete(tree: Tree, node: TreeNode) -> Edit:
    edit = Edit(tree.source.version, deleted_node=node.node_id)
    for row in node.rows:
        edit.remove(row)
    async for row in rows_below(tree, node):
        edit.remove(row)
    return edit


async def _parent_link(tree: Tree, given: str, node_id: str | None) -> str:
    """A parent need not have been sent, if other chunks name it too."""
    if parent := await only_node(tree, given):
        chain = [*await tree.ancestors(parent), parent]
        if node_id in {chain[0].parent_link, *(each.link for each in chain)}:
            raise own_ancestor(node_id)
        return parent.link or given
    if node_id in readings(given):
        raise own_ancestor(node_id)
    if not (siblings := await tree.rows("parent_link", readings(given), 1)):
        raise no_such_node(tree.source.address, given)
    return siblings[0].passage.parent_link or given


async def _in_full(tree: Tree, node: TreeNode) -> list[StoredPassage]:
    """With their syntax trees and annotations, to tell whether the body changes those."""
    source, links = tree.source, [node.link or ""]
    session, key = source.address.session, source.version.key
    return await source.store.linked(session, key, "link", links, len(node.rows))
