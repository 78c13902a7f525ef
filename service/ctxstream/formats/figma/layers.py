"""Turns a tree of Figma nodes into passages: one for each layer, linked to its parent's.

An icon is many unnamed shapes that nobody searches for. Such a shape is *folded*: it gets no
passage, and its colours are listed in its parent's.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from ctxstream.formats.figma.description import colours, describe_layer
from ctxstream.formats.figma.schema import NODE_FIELDS, SHAPE_TYPES, Node, is_node
from ctxstream.formats.passage_text import readable, without_surrogates
from ctxstream.formats.text.parser import passage_contents
from ctxstream.formats.titles import MAX_TITLE_CHARS, shortened
from ctxstream.model.passage import Passage

_SEARCHED_ANCESTORS = 3
_MAX_FOLDED_COLOURS = 12

# What drawing tools call a shape that nobody has named.
_DEFAULT_NAME = re.compile(
    r"(?:Vector|Path|Shape|Combined Shape|Fill|Stroke|Line|Arrow|Ellipse|Oval|Polygon|Star|Group"
    r"|Union|Subtract|Intersect|Exclude|Rectangle|) ?(\d*)(?: \(Stroke\))?",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Parent:
    """What a node's children need to know of it, and what they add to its passage."""

    link: str
    is_known: bool
    """Whether its id, name and type came before its children."""
    names: list[str]
    """The titles of its known ancestors, outermost first, and then its own."""
    has_all_names: bool
    children: int = 0
    folded: int = 0
    folded_colours: dict[str, None] = field(default_factory=dict)
    lone_shape: list[Passage] = field(default_factory=list)
    """The passages of a numbered shape, such as "Vector 7". Dropped if a sibling is folded too."""


class Layers:
    def __init__(self, emit: Callable[[Passage], None]) -> None:
        self.count = 0
        self._emit = emit
        self._links = 0

    def begin(self, node: Node | None, parent: Parent | None) -> Parent:
        """Prepare for a node's children. `node` is None if they precede its id, name or type."""
        self._links += 1
        link = f"#{self._links}"
        if node is None:
            return Parent(link, is_known=False, names=[], has_all_names=False)
        title = _title(node)
        names = (parent.names if parent else []) + ([title] if title else [])
        return Parent(link, True, names, parent is None or parent.has_all_names)

    def add(self, node: Node, parent: Parent | None, own: Parent | None = None) -> None:
        """Emit the passages of `node` and its children. `own` is from `begin`, if that ran."""
        self.count += 1
        own = own or self.begin(node, parent)
        non_nodes = []
        children = node.get("children") or []
        for child in children if isinstance(children, list) else [children]:
            if isinstance(child, dict) and is_node(child, expected=True):
                self.add(child, own)
            else:
                non_nodes.append(readable(child))
        if parent:
            parent.children += 1
            if not non_nodes and self._fold(node, own, parent):
                return
        for passage in own.lone_shape + _passages(node, own, parent, non_nodes):
            self._emit(passage)

    def _fold(self, node: Node, own: Parent, parent: Parent) -> bool:
        """Fold `node` if it is an unnamed shape or a group of only those. Return whether it was."""
        is_drawing = node["type"] in SHAPE_TYPES or (node["type"] == "GROUP" and own.folded)
        default_name = _DEFAULT_NAME.fullmatch(node["name"]) if is_drawing else None
        if not default_name:
            return False
        if node.get("visible") is not False and not node.get("isMask"):
            # A boolean operation's own colours hide those of the shapes that it combines.
            for colour in colours(node) or own.folded_colours:
                if len(parent.folded_colours) < _MAX_FOLDED_COLOURS:
                    parent.folded_colours[colour] = None
        is_numbered = bool(default_name[1])
        is_backdrop = is_numbered and node["type"] == "RECTANGLE"  # often a background, so kept
        has_text = "characters" in node or not NODE_FIELDS.issuperset(node)
        if is_backdrop or has_text or own.folded < own.children:
            return False
        parent.folded += 1
        is_lone = is_numbered and parent.folded == 1
        parent.lone_shape = _passages(node, own, parent, []) if is_lone else []
        return True


def _title(node: Node) -> str:
    return "" if node["type"] == "DOCUMENT" else without_surrogates(shortened(node["name"]))


def _passages(
    node: Node, own: Parent, parent: Parent | None, non_nodes: list[str]
) -> list[Passage]:
    name, text = node["name"], readable(node.get("characters", ""))
    lines = [text, describe_layer(node, list(own.folded_colours)), *non_nodes]
    title_lacks_name = len(name) > MAX_TITLE_CHARS or (
        node["type"] == "DOCUMENT" and name != "Document"
    )
    if title_lacks_name and name.split() != text.split():
        lines.append(name)
    names = parent.names if parent else []
    component_id = node.get("componentId")
    passages = []
    for content in passage_contents("\n".join(filter(None, lines))):
        passage = Passage(content, _title(node), "\n".join(names[-_SEARCHED_ANCESTORS:]))
        passage.node_id, passage.link = without_surrogates(node["id"]), own.link
        passage.parent_link = parent.link if parent else None
        passage.trail = names if parent is None or parent.has_all_names else None
        if isinstance(component_id, str):
            passage.component_id = without_surrogates(shortened(component_id))
        passages.append(passage)
    return passages
