"""What is kept of a Figma node, in `Passage.layer`, so that it can be read and changed later.

It is the node's own JSON without its children, its path geometry and its defaults. None of it is
indexed. The stored form is a JSON array: the fields, then those of `Contents` if it has children.
"""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from ctxstream.formats.figma.schema import DROPPED_FIELDS, Node
from ctxstream.formats.passage_text import without_surrogates

TOP_LINK = "#0"
"""The `parent_link` of a layer that has no parent."""

_DEFAULTS: Node = {
    "scrollBehavior": "SCROLLS",
    "blendMode": "PASS_THROUGH",
    "constraints": {"vertical": "TOP", "horizontal": "LEFT"},
    "layoutAlign": "INHERIT",
    "complexStrokeProperties": {"strokeType": "BASIC"},
    "styleOverrideTable": {},
    "lineTypes": ["NONE"],
    "lineIndentations": ["0"],
    **{key: [] for key in ("fills", "strokes", "effects", "characterStyleOverrides")},
    **{key: [] for key in ("interactions", "exportSettings", "layoutGrids")},
}
_NOT_KEPT = DROPPED_FIELDS | {"children"}


@dataclass(slots=True)
class Contents:
    """What a layer's descendants add to it. folding.py explains the last three."""

    layers: int = 0
    """All that are below it, at any depth."""
    children: int = 0
    folded: int = 0
    """It and `children` are kept up to date only where they decide whether the layer is folded."""
    colours: list[str] = field(default_factory=list)


class Layer(NamedTuple):
    fields: Node
    """Numbers are strings. `children` holds only what stood among the children and is no node."""
    contents: Contents


def kept_fields(node: Node) -> Node:
    return {
        key: value
        for key, value in node.items()
        if key not in _NOT_KEPT and (key not in _DEFAULTS or value != _DEFAULTS[key])
    }


def dump_layer(fields: Node, contents: Contents | None = None) -> str:
    stored: list[object] = [fields]
    if contents and contents.layers:
        stored += contents.layers, contents.children, contents.folded, contents.colours
    try:
        return orjson.dumps(stored).decode()
    except orjson.JSONEncodeError:
        return without_surrogates(json.dumps(stored, ensure_ascii=False, separators=(",", ":")))


def load_layer(stored: str) -> Layer:
    fields, *contents = orjson.loads(stored)
    return Layer(fields, Contents(*contents))
