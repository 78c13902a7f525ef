"""What changing one node does to the layers round it, so that they are as a new upload makes them.

Its ancestors count the layers below them. If unnamed shapes are involved, an ancestor's colours may
change too, it may be folded or unfolded, and another of its children may become its lone shape.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ctxstream.formats.figma.folding import (
    NOT_FOLDED,
    Folding,
    add_child,
    folding,
    is_unnamed_drawing,
)
from ctxstream.formats.figma.layers import Layers, Parent, layer_passages, searchable_passages
from ctxstream.formats.figma.schema import Node, is_node
from ctxstream.formats.figma.stored import Contents, Layer, load_layer
from ctxstream.model.passage import Passage


@dataclass(eq=False, slots=True)
class Branch:
    """A layer that a change may affect."""

    link: str
    layer: Layer
    parent: "Branch | None" = None
    children: "list[Branch] | None" = None
    """In order. None unless `needs_children` has asked for them."""

    def upward(self) -> Iterator["Branch"]:
        branch: Branch | None = self
        while branch:
            yield branch
            branch = branch.parent

    def as_parent(self) -> Parent:
        parent = Parent()
        for branch in reversed(list(self.upward())):
            parent = parent.child(branch.layer.fields, branch.link)
        return parent

    @property
    def folds(self) -> Folding:
        return folding(*self.layer) if self.parent else NOT_FOLDED


def needs_children(parent: Node, child: Node) -> bool:
    """Whether a change at or below `child` may affect the parent's text or its other children."""
    return any(map(is_unnamed_drawing, [parent, child]))


def all_nodes(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += _children(node)


def height(node: Node) -> int:
    return 1 + max(map(height, _children(node)), default=0)


def _children(node: Node) -> list[Node]:
    children = node.get("children") or []
    children = children if isinstance(children, list) else [children]
    return [each for each in children if isinstance(each, dict) and is_node(each, expected=True)]


def grow(
    node: Node, parent: Branch | None, link_for: Callable[[Node], str]
) -> tuple[Branch, list[Passage]]:
    """A new branch that is not attached yet, and the passages of the layers below it."""
    passages: list[Passage] = []
    Layers(passages, link_for).add(node, parent.as_parent() if parent else None)
    link = passages[-1].link or ""
    [layer] = (load_layer(each.layer) for each in passages if each.link == link and each.layer)
    return Branch(link, layer, parent), [each for each in passages if each.link != link]


def exchange(old: Branch | None, new: Branch | None) -> dict[str, list[Passage]]:
    """Take `old` out and put `new` in: in its place if they have one parent, and else last.

    Returns, by link, the passages of `new` and of every other layer that may have changed.
    """
    above: dict[Branch, None] = {}
    for branch, sign in ((old, -1), (new, +1)):
        if branch and branch.parent:
            for ancestor in branch.parent.upward():
                ancestor.layer.contents.layers += sign * (1 + branch.layer.contents.layers)
                above[ancestor] = None
    _relink(old, new)
    for ancestor in sorted(above, key=lambda each: -len(list(each.upward()))):
        _add_up_children(ancestor)

    changed = [*above, *([new] if new else [])]
    changed += [child for each in above for child in each.children or () if child.folds.may_be_lone]
    return {branch.link: _passages(branch) for branch in changed}


def _relink(old: Branch | None, new: Branch | None) -> None:
    index = None
    if old and old.parent and (siblings := old.parent.children) is not None:
        index = siblings.index(old) if new and new.parent is old.parent else None
        siblings.remove(old)
    if new and new.parent and (siblings := new.parent.children) is not None:
        siblings.insert(len(siblings) if index is None else index, new)


def _add_up_children(branch: Branch) -> None:
    if branch.children is not None:
        contents = Contents(branch.layer.contents.layers)
        for child in branch.children:
            add_child(contents, child.folds)
        branch.layer = branch.layer._replace(contents=contents)


def _passages(branch: Branch) -> list[Passage]:
    outer, folds = branch.parent, branch.folds
    parent = outer.as_parent() if outer else Parent()
    is_unlisted = folds.is_folded or not branch.layer.fields["id"]
    passages = layer_passages(branch.layer, branch.link, parent, is_folded=is_unlisted)
    if (
        outer
        and folds.may_be_lone
        and outer.layer.contents.folded == 1
        and not outer.folds.is_folded
    ):
        passages += searchable_passages(branch.layer, branch.link, parent)
    return passages


def with_keywords_of(old: Passage | None, passages: list[Passage]) -> list[Passage]:
    """Which ancestors' names a layer is found by depends on the order of its file's keys."""
    if old is None:
        return passages
    return [each if each.is_unlisted else replace(each, keywords=old.keywords) for each in passages]
