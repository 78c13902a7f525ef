"""A layer as one line of a read: all that a front-end developer needs to build it.

Unlike description.py, none of this is indexed. Lengths are in pixels, and defaults are left out.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ctxstream.formats.figma import auto_layout
from ctxstream.formats.figma.description import property_name
from ctxstream.formats.figma.geometry import Placement
from ctxstream.formats.figma.paints import effect_in_full, keyword, number, paints_in_full, sides
from ctxstream.formats.figma.schema import MALFORMED, NODE_FIELDS, SIDES, Node
from ctxstream.formats.figma.typography import font, span_words, spans, text_details
from ctxstream.formats.passage_text import readable
from ctxstream.formats.titles import shortened

_MAX_SPANS = 100
_FLAGS = {
    "clipsContent": "clips",
    "preserveRatio": "keeps ratio",
    "sectionContentsHidden": "contents collapsed",
}
_SCROLLING = {"FIXED": "fixed when scrolling", "STICKY_SCROLLS": "sticky"}
_SHOWN_AS_THEY_ARE = frozenset(
    """transformModifiers complexStrokeProperties variableWidthPoints targetAspectRatio
    connectorStart connectorEnd explicitVariableModes count starInnerScale children""".split()
)


class _Subject(NamedTuple):
    node: Node
    place: Placement
    names: Mapping[str, str]

    def styled(self, kind: str, value: str) -> str:
        """The value after the name of the shared style that it comes from, if there is one."""
        styles = self.node.get("styles") or {}
        style_id = styles.get(kind) or styles.get(f"{kind}s")
        return f"{self.name_of(style_id)} {value}".strip() if style_id else value

    def name_of(self, style_id: str) -> str:
        return self.names.get(style_id) or f"style {style_id}"


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def referenced_ids(node: Node) -> Iterator[str]:
    """The styles and components whose names `layer_line` would show."""
    yield from _values_of(("componentId", "inheritTextStyleId", "inheritFillStyleId"), node)
    if isinstance(styles := node.get("styles"), dict):
        yield from (each for each in styles.values() if isinstance(each, str))
    yield from _values_of(("value", "defaultValue"), _swaps(node))


def layer_heading(node: Node) -> str:
    """As `4:11 text "Title"`."""
    name = node["name"] and quoted(shortened(node["name"]))
    words = [node["id"], node["type"].lower().replace("_", " "), name]
    return " ".join(filter(None, words))


def layer_line(
    node: Node, place: Placement, names: Mapping[str, str], *, is_hidden: bool = False
) -> str:
    """`names` has those of `referenced_ids` that the file knows."""
    subject, head = _Subject(node, place, names), [layer_heading(node)]
    if isinstance(component := node.get("componentId"), str):
        head.append(f"of {names.get(component, component)}")
    parts = [" ".join([*head, *["hidden"] * is_hidden, *_geometry(place)])]
    for describe in _DESCRIBERS:
        try:
            parts += list(describe(subject))
        except MALFORMED:
            parts.append(f"{describe.__name__.strip('_').replace('_', ' ')} unreadable")
    others = (key for key in sorted(node) if key not in NODE_FIELDS or key in _SHOWN_AS_THEY_ARE)
    parts += (f"{key} {shortened(readable(node[key]))}" for key in others if node[key])
    line = "; ".join(filter(None, parts))
    return f"{line}: {quoted(readable(node['characters']))}" if "characters" in node else line


def _geometry(place: Placement) -> Iterator[str]:
    if place.is_malformed:
        yield "place and size unreadable"
    if place.position:
        yield "at {},{}".format(*map(number, place.position))
    if size := place.size or place.bounds:
        yield ("" if place.size else "bounds ") + "{}×{}".format(*map(number, size))
    degrees = number(math.degrees(math.remainder(place.turn.angle, math.tau)))
    if place.turn.is_flipped and degrees.lstrip("-") == "180":
        yield "flipped horizontally"
        return
    if degrees != "0":
        yield f"rotated {degrees}°"
    if place.turn.is_flipped:
        yield "flipped vertically"


def _layout(subject: _Subject) -> Iterator[str]:
    node = subject.node
    yield ", ".join(auto_layout.as_container(node))
    yield ", ".join(auto_layout.as_child(node))
    if constraints := node.get("constraints"):
        yield f"constraints {keyword(constraints['horizontal'])} {keyword(constraints['vertical'])}"
    yield from (words for key, words in _FLAGS.items() if node.get(key))
    if (direction := node.get("overflowDirection", "NONE")) != "NONE":
        yield keyword(direction)
    yield _SCROLLING.get("FIXED" if node.get("isFixed") else node.get("scrollBehavior", ""), "")


def _guides(subject: _Subject) -> Iterator[str]:
    for grid in subject.node.get("layoutGrids") or ():
        size = number(grid.get("sectionSize", 0))
        words = f"grid of {size}"
        if grid["pattern"] != "GRID":
            words = f"{grid['count']} {keyword(grid['pattern'])} of {size}, "
            words += f"gutter {number(grid['gutterSize'])}, offset {number(grid['offset'])}"
        yield "guides " + subject.styled("grid", words)


def _font(subject: _Subject) -> Iterator[str]:
    node = subject.node
    if style := node.get("style"):
        yield ", ".join(filter(None, [subject.styled("text", font(style)), *text_details(style)]))
    kinds, indents = node.get("lineTypes") or (), node.get("lineIndentations") or ()
    if any(kind != "NONE" for kind in kinds):
        levels = (f" {level}" if float(level) > 1 else "" for level in indents)
        yield "list lines " + ", ".join(keyword(kind) + next(levels, "") for kind in kinds)


def _fills(subject: _Subject) -> Iterator[str]:
    node = subject.node
    fills = node.get("fills") or []
    if node["type"] == "CANVAS" and "backgroundColor" in node:
        fills = [{"color": node["backgroundColor"]}]
    if words := subject.styled("fill", ", ".join(paints_in_full(fills, subject.place.size))):
        yield ("color " if node["type"] in ("TEXT", "TEXT_PATH") else "fill ") + words


def _strokes(subject: _Subject) -> Iterator[str]:
    node = subject.node
    if not (strokes := paints_in_full(node.get("strokes") or [], subject.place.size)):
        return
    each = node.get("individualStrokeWeights")
    weights = [each[side.lower()] for side in SIDES] if each else [node.get("strokeWeight", 1)]
    words = [subject.styled("stroke", ", ".join(strokes)), "width " + sides(weights)]
    words.append(keyword(node.get("strokeAlign") or "INSIDE"))
    if dashes := node.get("strokeDashes"):
        words.append("dashed " + " ".join(map(number, dashes)))
    for key, name, default in (("strokeCap", "cap", "NONE"), ("strokeJoin", "join", "MITER")):
        if node.get(key, default) != default:
            words.append(f"{name} {keyword(node[key])}")
    yield "stroke " + ", ".join(words)


def _shape(subject: _Subject) -> Iterator[str]:
    node = subject.node
    if (radii := sides(node.get("rectangleCornerRadii") or [node.get("cornerRadius", 0)])) != "0":
        smoothing = float(node.get("cornerSmoothing", 0))
        yield f"radius {radii}" + (f", smoothing {smoothing:.0%}" if smoothing else "")
    if arc := node.get("arcData"):
        start, end = (number(math.degrees(float(arc[f"{k}ingAngle"]))) for k in ("start", "end"))
        if (start, end, inner := float(arc["innerRadius"])) != ("0", "360", 0):
            yield f"arc {start}° to {end}°" + (f", hole {inner:.0%}" if inner else "")
    if operation := node.get("booleanOperation"):
        yield keyword(operation)
    if node.get("isMask"):
        yield f"{keyword(node.get('maskType', 'ALPHA'))} mask"


def _effects(subject: _Subject) -> Iterator[str]:
    node = subject.node
    shown = (
        effect_in_full(each) for each in node.get("effects") or () if each.get("visible", True)
    )
    if words := subject.styled("effect", ", ".join(shown)):
        yield f"effect {words}"
    if (opacity := float(node.get("opacity", 1))) != 1:
        yield f"opacity {number(100 * opacity)}%"
    if node.get("blendMode", "NORMAL") != "NORMAL":
        yield f"blend {keyword(node['blendMode'])}"


def _properties(subject: _Subject) -> Iterator[str]:
    node = subject.node

    def value(item: Node, key: str) -> str:
        if item.get("type") == "INSTANCE_SWAP":
            return subject.names.get(item[key]) or readable(item[key])
        return quoted(item[key]) if item.get("type") == "TEXT" else readable(item[key])

    if items := sorted((node.get("componentProperties") or {}).items()):
        yield ", ".join(f"{property_name(name)}={value(item, 'value')}" for name, item in items)
    for name, item in sorted((node.get("componentPropertyDefinitions") or {}).items()):
        default, options = value(item, "defaultValue"), item.get("variantOptions")
        values = f"{' | '.join(map(readable, options))}, default {default}" if options else default
        yield f"property {property_name(name)}={values}"
    for field, name in sorted((node.get("componentPropertyReferences") or {}).items()):
        yield f"{field} from property {property_name(name)}"


def _variables(subject: _Subject) -> Iterator[str]:
    """A file has only the ids of variables. A paint's own binding may repeat the layer's."""
    node = subject.node
    bound = dict.fromkeys(_aliases(node.get("boundVariables"), ""))
    known = {variable for _, variable in bound}
    for key in (
        "fills",
        "strokes",
        "effects",
        "style",
        "styleOverrideTable",
        "componentProperties",
    ):
        bound |= {each: None for each in _aliases(node.get(key), key) if each[1] not in known}
    if bound:
        yield "variables " + ", ".join(f"{path}={variable}" for path, variable in bound)


def _aliases(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        for item in value:
            yield from _aliases(item, path)
    elif isinstance(value, dict):
        if value.get("type") == "VARIABLE_ALIAS":
            yield path, value["id"]
        for key, item in sorted(value.items()):
            is_step = key != "boundVariables"
            yield from _aliases(
                item, f"{path}.{property_name(key)}".lstrip(".") if is_step else path
            )


def _behaviour(subject: _Subject) -> Iterator[str]:
    node = subject.node
    for interaction in node.get("interactions") or ():
        trigger = keyword((interaction.get("trigger") or {}).get("type", "TRIGGER"))
        for action in filter(None, interaction.get("actions") or ()):
            target = action.get("destinationId") or action.get("url") or action.get("variableId")
            kind = keyword(action.get("navigation") or action["type"])
            yield f"{trigger} {kind} {target or ''}".strip()
    if node.get("transitionNodeID") and not node.get("interactions"):
        yield f"leads to {node['transitionNodeID']}"
    if settings := node.get("exportSettings"):
        yield "export " + " ".join(dict.fromkeys(keyword(each["format"]) for each in settings))
    if (status := node.get("devStatus")) and status["type"] != "NONE":
        note = status.get("description")
        yield f"status {keyword(status['type'])}" + (f" {quoted(note)}" if note else "")


def _styled_parts(subject: _Subject) -> Iterator[str]:
    found = spans(subject.node)
    for text, style in found[:_MAX_SPANS]:
        ids = (style.get(key) for key in ("inheritTextStyleId", "inheritFillStyleId"))
        if words := span_words(style):
            names = filter(None, (subject.names.get(each or "") for each in ids))
            yield f"part {quoted(text)} " + ", ".join([*names, *words])
    if len(found) > _MAX_SPANS:
        yield f"{len(found) - _MAX_SPANS} more parts have styles of their own"


def _swaps(node: Node) -> list[Node]:
    tables = (node.get(key) for key in ("componentProperties", "componentPropertyDefinitions"))
    items = (item for table in tables if isinstance(table, dict) for item in table.values())
    return [
        item for item in items if isinstance(item, dict) and item.get("type") == "INSTANCE_SWAP"
    ]


def _values_of(keys: tuple[str, ...], value: Any) -> Iterator[str]:
    """The strings under these keys, at any depth."""
    if isinstance(value, dict):
        yield from (value[key] for key in keys if isinstance(value.get(key), str))
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            if not isinstance(item, str):
                yield from _values_of(keys, item)


_DESCRIBERS: list[Callable[[_Subject], Iterator[str]]] = [
    *(_layout, _guides, _font, _fills, _strokes, _shape, _effects),
    *(_properties, _variables, _behaviour, _styled_parts),
]
