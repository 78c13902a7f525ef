"""What changing a node needs of a tree, be it of layers or of chunks."""

from collections.abc import AsyncIterator

from ctxstream.engine.reading.tree import PAGE_ROWS, Tree, TreeNode
from ctxstream.errors import BadRequest, Conflict
from ctxstream.model.passage import StoredPassage


async def only_node(tree: Tree, given: str) -> TreeNode | None:
    if len(found := await tree.named(given)) > 1:
        raise Conflict(
            "ambiguous_node",
            f"The file has {len(found)} nodes with the id {found[0].node_id!r}. Upload it with"
            " each node once, and then change it.",
        )
    return found[0] if found else None


async def rows_below(tree: Tree, node: TreeNode) -> AsyncIterator[StoredPassage]:
    """Each passage of its descendants, once, and few at a time."""
    level, seen = [node.link or ""], {node.link}
    while level:
        links, level = level[-PAGE_ROWS:], level[:-PAGE_ROWS]
        children = []
        async for row in tree.all_rows("parent_link", links):
            if (link := row.passage.link) is None or tree.has_layers:
                yield row
            if link is not None and link not in seen:
                seen.add(link)
                children.append(link)
        level += children
        if not tree.has_layers:  # a node's later chunks need not name its parent
            async for row in tree.all_rows("link", children):
                yield row


def parent_required(node_id: str) -> BadRequest:
    return BadRequest(
        "parent_required", f"There is no node {node_id[:200]!r} yet. To add it, give parent_id."
    )


def own_ancestor(node_id: str | None) -> Conflict:
    return Conflict(
        "own_ancestor", f"Node {node_id!r} would become its own ancestor. Choose another parent."
    )
