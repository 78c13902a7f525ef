"""Describes a layer in one short, CSS-like line, with the most asked-for properties first."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache

import orjson

from ctxstream.formats.figma.geometry import Turn, bounds_of, own_turn, size_of
from ctxstream.formats.figma.paints import effect, keyword, number, paints, pixels
from ctxstream.formats.figma.schema import DETAIL_FIELDS, MALFORMED, NODE_FIELDS, SIDES, Node
from ctxstream.formats.figma.typography import span_words, spans
from ctxstream.formats.passage_text import readable

_ALIGNMENT = {"CENTER": "center", "MAX": "end"}
_MAX_CACHED_BYTES = 2048
_UPRIGHT = Turn()
_SAYS_HIDDEN = re.compile(r"^[a-z0-9 ]+; hidden(?:;|$)", re.MULTILINE)

_Describer = Callable[[Node], Iterator[str]]


def describe_layer(node: Node, folded_colours: Collection[str]) -> str:
    """`folded_colours` are those of the unnamed shapes that are folded into this layer."""
    parts = [node["type"].lower().replace("_", " ")]
    if node.get("visible") is False:
        parts.append("hidden")
    if size := _size(node):
        parts.append(size)
    if fill := _fill(node):
        parts.append(fill)
    if folded_colours:
        parts.append("vectors: " + ", ".join(folded_colours))
    parts += _details(node)
    if node.get("styleOverrideTable"):
        parts += _styled_parts(node)
    if not NODE_FIELDS.issuperset(node):
        parts += (_as_it_is(node, key) for key in sorted(node.keys() - NODE_FIELDS))
    return "; ".join(parts)


def says_hidden(content: str) -> bool:
    """Whether a passage has the description of a layer that is itself hidden."""
    return bool(_SAYS_HIDDEN.search(content))


def colours(node: Node) -> list[str]:
    try:
        return paints(node.get("fills", [])) + paints(node.get("strokes", []))
    except MALFORMED:
        return []


def _as_it_is(node: Node, key: str) -> str:
    """How an unknown or malformed field is shown."""
    return f"{key}: {readable(node[key])}"


def _size(node: Node) -> str:
    """An ancestor's rotation may be yet to come in the file, so only the layer's own is undone."""
    try:
        if size := size_of(node, own_turn(node) if "rotation" in node else _UPRIGHT):
            return f"width: {pixels(size[0])}; height: {pixels(size[1])}"
        return "bounds: {} by {}".format(*map(pixels, box)) if (box := bounds_of(node)) else ""
    except MALFORMED:
        keys = ("size", "absoluteBoundingBox", "rotation")
        return "; ".join(_as_it_is(node, key) for key in keys if key in node)


def _styled_parts(node: Node) -> list[str]:
    """What applies to only a part of a text."""
    try:
        words = sorted({word for span in spans(node) for word in span_words(span.style)})
    except MALFORMED:
        return [_as_it_is(node, "styleOverrideTable")]
    return ["in part " + ", ".join(words)] if words else []


def _fill(node: Node) -> str:
    try:
        fills = paints(node.get("fills") or [])
    except MALFORMED:
        return _as_it_is(node, "fills")
    return ("color: " if node["type"] == "TEXT" else "fill: ") + ", ".join(fills) if fills else ""


def _details(node: Node) -> tuple[str, ...]:
    """A design repeats a few fonts, strokes and layouts, so their descriptions are cached."""
    fields = {key: node[key] for key in node if key in DETAIL_FIELDS}
    try:
        source = orjson.dumps(fields)
    except orjson.JSONEncodeError:  # a lone surrogate
        return _run_describers(fields)
    return _cached_details(source) if len(source) <= _MAX_CACHED_BYTES else _run_describers(fields)


@lru_cache(maxsize=256)
def _cached_details(source: bytes) -> tuple[str, ...]:
    return _run_describers(orjson.loads(source))


def _run_describers(fields: Node) -> tuple[str, ...]:
    parts: list[str] = []
    for key in filter(fields.get, _DESCRIBERS):
        try:
            parts += _DESCRIBERS[key](fields)
        except MALFORMED:
            parts.append(_as_it_is(fields, key))
    return tuple(parts)


def _strokes(node: Node) -> Iterator[str]:
    if strokes := paints(node["strokes"]):
        sides = node.get("individualStrokeWeights")
        weights = [sides[side.lower()] for side in SIDES] if sides else [node.get("strokeWeight")]
        words = [pixels(weight) for weight in weights if weight]
        if node.get("strokeDashes"):
            words.append("dashed")
        if node.get("strokeAlign", "INSIDE") != "INSIDE":
            words.append(keyword(node["strokeAlign"]))
        yield " ".join(["stroke:", *words, ", ".join(strokes)])


def _radius(node: Node) -> Iterator[str]:
    if float(node["cornerRadius"]) and not node.get("rectangleCornerRadii"):
        yield "border-radius: " + pixels(node["cornerRadius"])


def _radii(node: Node) -> Iterator[str]:
    yield from _four_sides("border-radius", node["rectangleCornerRadii"])


def _four_sides(name: str, values: list[str]) -> Iterator[str]:
    if any(map(float, values)):
        yield f"{name}: " + " ".join(map(pixels, values if len(set(values)) > 1 else values[:1]))


def _font(node: Node) -> Iterator[str]:
    style = node["style"]
    if font := _font_of(style):
        yield font
    if float(number(style.get("letterSpacing", 0))):
        yield "letter-spacing: " + pixels(style["letterSpacing"])
    for name, key, default in (
        ("text-align", "textAlignHorizontal", "LEFT"),
        ("text-case", "textCase", "ORIGINAL"),
        ("text-decoration", "textDecoration", "NONE"),
    ):
        if style.get(key, default) != default:
            yield f"{name}: {keyword(style[key])}"
    if url := (style.get("hyperlink") or {}).get("url"):
        yield f"link: {url}"


def _font_of(style: Node) -> str:
    words = [style.get("fontFamily", ""), "italic" if style.get("italic") else ""]
    words.append(number(style["fontWeight"]) if "fontWeight" in style else "")
    sizes = (pixels(style[key]) for key in ("fontSize", "lineHeightPx") if key in style)
    font = " ".join(filter(None, [*words, " / ".join(sizes)]))
    return font and "font: " + font


def _layout(node: Node) -> Iterator[str]:
    mode = node["layoutMode"]
    if mode == "NONE":
        return
    yield f"auto-layout: {keyword(mode)}" + (" wrap" if node.get("layoutWrap") == "WRAP" else "")
    for name, key in (("gap", "itemSpacing"), ("row-gap", "counterAxisSpacing")):
        if float(node.get(key) or 0):
            yield f"{name}: {pixels(node[key])}"
    yield from _four_sides("padding", [node.get("padding" + side, "0") for side in SIDES])
    for name, key in (
        ("justify-content", "primaryAxisAlignItems"),
        ("align-items", "counterAxisAlignItems"),
    ):
        if node.get(key, "MIN") != "MIN":
            yield f"{name}: {_ALIGNMENT.get(node[key]) or keyword(node[key])}"


def _effects(node: Node) -> Iterator[str]:
    return (effect(item) for item in node["effects"] if item.get("visible", True))


def _properties(node: Node) -> Iterator[str]:
    for name, item in sorted(node["componentProperties"].items()):
        yield f"{property_name(name)}={readable(item['value'])}"


def _definitions(node: Node) -> Iterator[str]:
    for name, item in sorted(node["componentPropertyDefinitions"].items()):
        options = item.get("variantOptions") or [item["defaultValue"]]
        yield f"{property_name(name)}={' | '.join(map(readable, options))}"


def property_name(name: str) -> str:
    return name.rpartition("#")[0] or name  # Figma appends an id: "Label#12:0"


def _styles(node: Node) -> Iterator[str]:
    return (f"{kind} style: {style_id}" for kind, style_id in sorted(node["styles"].items()))


def _status(node: Node) -> Iterator[str]:
    status = node["devStatus"]
    yield f"status: {keyword(status['type'])} {status.get('description', '')}".strip()


def _flows(node: Node) -> Iterator[str]:
    return (f"flow: {flow['name']}" for flow in node["flowStartingPoints"])


def _one_field(
    name: str, key: str, spell: Callable[[str], str], *defaults: str
) -> dict[str, _Describer]:
    """A describer that shows the field `key` as `name: value`, unless it has a default value."""

    def describe(node: Node) -> Iterator[str]:
        if node[key] not in defaults:
            yield f"{name}: {spell(node[key])}"

    return {key: describe}


_DESCRIBERS: dict[str, _Describer] = {
    "style": _font,
    "strokes": _strokes,
    "cornerRadius": _radius,
    "rectangleCornerRadii": _radii,
    "componentProperties": _properties,
    "componentPropertyDefinitions": _definitions,
    "layoutMode": _layout,
    "effects": _effects,
    **_one_field("opacity", "opacity", number, "1", "1.0"),
    **_one_field("blend-mode", "blendMode", keyword, "PASS_THROUGH", "NORMAL"),
    **_one_field("position", "layoutPositioning", keyword, "AUTO"),
    **_one_field("horizontal-sizing", "layoutSizingHorizontal", keyword, "FIXED"),
    **_one_field("vertical-sizing", "layoutSizingVertical", keyword, "FIXED"),
    **_one_field("min-width", "minWidth", pixels),
    **_one_field("max-width", "maxWidth", pixels),
    **_one_field("min-height", "minHeight", pixels),
    **_one_field("max-height", "maxHeight", pixels),
    **_one_field("component", "componentId", readable),
    "styles": _styles,
    "devStatus": _status,
    "flowStartingPoints": _flows,
}
"""Each runs if its field is set. Every field that it reads must be in `DETAIL_FIELDS`."""
