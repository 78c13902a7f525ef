"""Turns a tree of Figma nodes into passages: one for each layer, linked to its parent's.

An icon is many unnamed shapes that nobody searches for. Such a shape is *folded*: it gets no
passage, and its colours are listed in its parent's.
"""

import re
from dataclasses import dataclass, field
from itertools import count

from ctxstream.formats.figma.description import colours, describe_layer
from ctxstream.formats.figma.schema import NODE_FIELDS, SHAPE_TYPES, Node, is_node
from ctxstream.formats.passage_text import readable, without_surrogates
from ctxstream.formats.text.parser import passage_contents
from ctxstream.formats.titles import MAX_TITLE_CHARS, shortened
from ctxstream.model.passage import Passage

_SEARCHED_ANCESTORS = 3
_MAX_FOLDED_COLOURS = 12
_DRAWING_TYPES = SHAPE_TYPES | {"GROUP"}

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
    keywords: str
    """The last few of `names`, which are searchable with each child."""
    children: int = 0
    folded: int = 0
    folded_colours: dict[str, None] = field(default_factory=dict)
    lone_shape: list[Passage] = field(default_factory=list)
    """The passages of a numbered shape, such as "Vector 7". Dropped if a sibling is folded too."""


class Layers:
    """Appends the passages of the nodes that it is given to `ready`."""

    def __init__(self, ready: list[Passage]) -> None:
        self.count = 0
        self._ready = ready
        self._links = (f"#{number}" for number in count(1))

    def begin(self, node: Node | None, parent: Parent | None) -> Parent:
        """Prepare for a node's children. `node` is None if they precede its id, name or type."""
        link = next(self._links)
        if node is None:
            return Parent(link, is_known=False, names=[], has_all_names=False, keywords="")
        title = _title(node)
        names = (parent.names if parent else []) + ([title] if title else [])
        has_all_names = parent is None or parent.has_all_names
        return Parent(link, True, names, has_all_names, "\n".join(names[-_SEARCHED_ANCESTORS:]))

    def add(self, node: Node, parent: Parent | None, own: Parent | None = None) -> None:
        """Emit the passages of `node` and its children. `own` is from `begin`, if that ran."""
        self.count += 1
        non_nodes = []
        if children := node.get("children"):
            own = own or self.begin(node, parent)
            for child in children if isinstance(children, list) else [children]:
                if isinstance(child, dict) and is_node(child, expected=True):
                    self.add(child, own)
                else:
                    non_nodes.append(readable(child))
        link = own.link if own else next(self._links)
        if parent:
            parent.children += 1
            if node["type"] in _DRAWING_TYPES and not non_nodes and _fold(node, link, own, parent):
                return
        if own:
            self._ready += own.lone_shape
        self._ready += _passages(node, link, own, parent, non_nodes)


def _fold(node: Node, link: str, own: Parent | None, parent: Parent) -> bool:
    """Fold `node` if it is an unnamed shape or a group of only those. Return whether it was."""
    default_name = _DEFAULT_NAME.fullmatch(node["name"])
    if not default_name or (node["type"] == "GROUP" and not (own and own.folded)):
        return False
    if node.get("visible") is not False and not node.get("isMask"):
        # A boolean operation's own colours hide those of the shapes that it combines.
        for colour in colours(node) or (own.folded_colours if own else ()):
            if len(parent.folded_colours) < _MAX_FOLDED_COLOURS:
                parent.folded_colours[colour] = None
    is_numbered = bool(default_name[1])
    is_backdrop = is_numbered and node["type"] == "RECTANGLE"  # often a background, so kept
    has_text = "characters" in node or not NODE_FIELDS.issuperset(node)
    if is_backdrop or has_text or (own and own.folded < own.children):
        return False
    parent.folded += 1
    is_lone = is_numbered and parent.folded == 1
    parent.lone_shape = _passages(node, link, own, parent, []) if is_lone else []
    return True


def _title(node: Node) -> str:
    return "" if node["type"] == "DOCUMENT" else without_surrogates(shortened(node["name"]))


def _passages(
    node: Node, link: str, own: Parent | None, parent: Parent | None, non_nodes: list[str]
) -> list[Passage]:
    name, characters = node["name"], readable(node.get("characters", ""))
    text = describe_layer(node, own.folded_colours if own else ())
    if characters or non_nodes:
        text = "\n".join(filter(None, [characters, text, *non_nodes]))
    title_lacks_name = len(name) > MAX_TITLE_CHARS or (
        node["type"] == "DOCUMENT" and name not in ("Document", "")
    )
    if title_lacks_name and name.split() != characters.split():
        text += "\n" + name
    component_id = node.get("componentId")
    passages = []
    for content in passage_contents(text):
        passage = Passage(content, _title(node))
        passage.node_id, passage.link = without_surrogates(node["id"]), link
        if parent:
            passage.keywords, passage.parent_link = parent.keywords, parent.link
            passage.trail = parent.names if parent.has_all_names else None
        else:
            passage.trail = []
        if isinstance(component_id, str):
            passage.component_id = without_surrogates(shortened(component_id))
        passages.append(passage)
    return passages
