"""Which shapes are folded into their parent.

An icon is many unnamed shapes that nobody searches for. Such a shape is *folded*: its passage is
unlisted, and its colours are listed in its parent's. A *lone shape* is one with a number, such as
"Vector 7", that is the only folded child of a layer which is not folded itself. It keeps its text.
"""

import re
from typing import NamedTuple

from ctxstream.formats.figma.description import colours
from ctxstream.formats.figma.schema import NODE_FIELDS, SHAPE_TYPES, Node
from ctxstream.formats.figma.stored import Contents

_MAX_COLOURS = 12
_DRAWING_TYPES = SHAPE_TYPES | {"GROUP"}

# What drawing tools call a shape that nobody has named.
_DEFAULT_NAME = re.compile(
    r"(?:Vector|Path|Shape|Combined Shape|Fill|Stroke|Line|Arrow|Ellipse|Oval|Polygon|Star|Group"
    r"|Union|Subtract|Intersect|Exclude|Rectangle|) ?(\d*)(?: \(Stroke\))?",
    re.IGNORECASE,
)


class Folding(NamedTuple):
    """What a layer gives its parent."""

    colours: tuple[str, ...] = ()
    is_folded: bool = False
    may_be_lone: bool = False


NOT_FOLDED = Folding()


def is_unnamed_drawing(node: Node) -> bool:
    return node["type"] in _DRAWING_TYPES and bool(_DEFAULT_NAME.fullmatch(node["name"]))


def folding(node: Node, contents: Contents) -> Folding:
    """An unnamed shape is folded, and so is an unnamed group of only those."""
    if node["type"] not in _DRAWING_TYPES or "children" in node:
        return NOT_FOLDED
    default_name = _DEFAULT_NAME.fullmatch(node["name"])
    if not default_name or (node["type"] == "GROUP" and not contents.folded):
        return NOT_FOLDED
    is_drawn = node.get("visible") is not False and not node.get("isMask")
    # A boolean operation's own colours hide those of the shapes that it combines.
    shown = tuple(colours(node) or contents.colours) if is_drawn else ()
    is_numbered = bool(default_name[1])
    is_backdrop = is_numbered and node["type"] == "RECTANGLE"  # often a background, so kept
    has_text = "characters" in node or not NODE_FIELDS.issuperset(node)
    if is_backdrop or has_text or contents.folded < contents.children:
        return Folding(shown)
    return Folding(shown, True, is_numbered)


def add_child(contents: Contents, child: Folding) -> None:
    contents.children += 1
    contents.folded += child.is_folded
    for colour in child.colours:
        if colour not in contents.colours and len(contents.colours) < _MAX_COLOURS:
            contents.colours.append(colour)
