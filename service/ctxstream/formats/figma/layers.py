"""Turns a tree of Figma nodes into passages, linked to their parents'.

A layer's passages follow those of its children, since Figma writes most fields after `children`.
Its first passage holds the `layer`, and siblings' first passages are in the siblings' order.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from ctxstream.formats.figma.description import describe_layer
from ctxstream.formats.figma.folding import NOT_FOLDED, add_child, folding
from ctxstream.formats.figma.schema import Node, is_node
from ctxstream.formats.figma.stored import TOP_LINK, Contents, Layer, dump_layer, kept_fields
from ctxstream.formats.passage_text import readable, without_surrogates
from ctxstream.formats.text.parser import passage_contents
from ctxstream.formats.titles import MAX_TITLE_CHARS, shortened
from ctxstream.model.passage import Passage

_SEARCHED_ANCESTORS = 3
_NO_CONTENTS = Contents()


@dataclass(slots=True)
class Parent:
    """What a node's children need to know of it, and what they add to its passage."""

    link: str = TOP_LINK
    is_known: bool = False
    """Whether its id, name and type came before its children."""
    names: list[str] = field(default_factory=list)
    """The titles of its known ancestors, outermost first, and then its own."""
    has_all_names: bool = True
    keywords: str = ""
    """The last few of `names`, which are searchable with each child."""
    is_hidden: bool = False
    may_be_hidden_by: list[str] | None = None
    contents: Contents = field(default_factory=Contents)
    lone_shape: tuple[Layer, str] | None = None
    """The child, with its link, that is a lone shape unless a later sibling is folded too."""

    def child(self, node: Node, link: str) -> "Parent":
        """The parent that `node`, a child of this one, is to its own children."""
        names = [*self.names, title] if (title := _title(node)) else self.names
        return Parent(
            *(link, True, names, self.has_all_names, "\n".join(names[-_SEARCHED_ANCESTORS:])),
            is_hidden=self.is_hidden or node.get("visible") is False,
            may_be_hidden_by=self.may_be_hidden_by,
        )


class Layers:
    """Appends the passages of the nodes that it is given to `ready`."""

    def __init__(self, ready: list[Passage], link_for: Callable[[Node], str] | None = None) -> None:
        self.count = 0
        self._ready = ready
        numbers = count(1)
        self._link_for = link_for or (lambda node: f"#{next(numbers)}")

    def begin(self, node: Node | None, parent: Parent | None) -> Parent:
        """Prepare for the children of a node that has not ended.

        `node` has the fields so far, or is None if its id, name or type is yet to come. It gets an
        unlisted passage at once, so that its children can be found under it during the upload.
        """
        link, parent = self._link_for(node or {}), parent or Parent()
        if node is None:
            return Parent(link, has_all_names=False)
        own = parent.child(node, link)
        if "visible" not in node and node["type"] != "DOCUMENT":
            own.may_be_hidden_by = [*(parent.may_be_hidden_by or ()), link]
        self._ready.append(_unlisted(Layer(kept_fields(node), _NO_CONTENTS), link, parent))
        return own

    def add(self, node: Node, parent: Parent | None, own: Parent | None = None) -> None:
        """Emit the passages of `node` and its children. `own` is from `begin`, if that ran."""
        self.count += 1
        fields, parent = kept_fields(node), parent or Parent()
        if children := node.get("children"):
            own = own or parent.child(node, self._link_for(node))
            for child in children if isinstance(children, list) else [children]:
                if isinstance(child, dict) and is_node(child, expected=True):
                    self.add(child, own)
                else:
                    fields.setdefault("children", []).append(child)
        link = own.link if own else self._link_for(node)
        layer = Layer(fields, own.contents if own else _NO_CONTENTS)
        folds = NOT_FOLDED if parent.link == TOP_LINK else folding(*layer)
        add_child(parent.contents, folds)
        parent.contents.layers += 1 + layer.contents.layers
        if folds.is_folded:
            is_lone = folds.may_be_lone and parent.contents.folded == 1
            parent.lone_shape = (layer, link) if is_lone else None
        elif own and own.lone_shape:
            self._ready += searchable_passages(*own.lone_shape, own)
        self._ready += layer_passages(layer, link, parent, is_folded=folds.is_folded)

    def end_other(self, own: Parent, parent: Parent | None) -> None:
        """An object with `children` has proved to be no node. Keep the way to the nodes in it."""
        if own.contents.layers:
            layer = Layer({"id": "", "name": "", "type": "LIST"}, own.contents)
            self._ready.append(_unlisted(layer, own.link, parent or Parent()))


def layer_passages(layer: Layer, link: str, parent: Parent, *, is_folded: bool) -> list[Passage]:
    if is_folded or not (passages := searchable_passages(layer, link, parent)):
        return [_unlisted(layer, link, parent)]
    passages[0].layer = dump_layer(*layer)
    return passages


def searchable_passages(layer: Layer, link: str, parent: Parent) -> list[Passage]:
    node = layer.fields
    name, characters = node["name"], readable(node.get("characters", ""))
    text = describe_layer(node, layer.contents.colours)
    if characters or "children" in node:
        others = map(readable, node.get("children", ()))
        text = "\n".join(filter(None, [characters, text, *others]))
    title_lacks_name = len(name) > MAX_TITLE_CHARS or (
        node["type"] == "DOCUMENT" and name not in ("Document", "")
    )
    if title_lacks_name and name.split() != characters.split():
        text += "\n" + name
    component_id = node.get("componentId")
    passages = []
    for content in passage_contents(text):
        passage = Passage(content, _title(node), parent.keywords)
        passage.node_id, passage.link = without_surrogates(node["id"]), link
        passage.parent_link = parent.link
        passage.trail = parent.names if parent.has_all_names else None
        if parent.is_hidden or node.get("visible") is False:
            passage.is_hidden = True
        else:
            passage.may_be_hidden_by = parent.may_be_hidden_by
        if isinstance(component_id, str):
            passage.component_id = without_surrogates(shortened(component_id))
        passages.append(passage)
    return passages


def _unlisted(layer: Layer, link: str, parent: Parent) -> Passage:
    passage = Passage("", link=link, parent_link=parent.link, is_unlisted=True)
    passage.node_id = without_surrogates(layer.fields["id"]) or None
    passage.layer = dump_layer(*layer)
    return passage


def _title(node: Node) -> str:
    return "" if node["type"] == "DOCUMENT" else without_surrogates(shortened(node["name"]))
