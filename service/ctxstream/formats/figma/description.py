"""Describes a layer in one short, CSS-like line, with the most asked-for properties first."""

from collections.abc import Callable, Iterator

from ctxstream.formats.figma.paints import effect, keyword, number, paints, pixels
from ctxstream.formats.figma.schema import NODE_FIELDS, Node
from ctxstream.formats.passage_text import readable

_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_ALIGNMENT = {"CENTER": "center", "MAX": "end"}
_SIDES = ("Top", "Right", "Bottom", "Left")


def describe_layer(node: Node, folded_colours: list[str]) -> str:
    """`folded_colours` are those of the unnamed shapes that are folded into this layer."""
    parts = [node["type"].lower().replace("_", " ")]
    if node.get("visible") is False:
        parts.append("hidden")
    parts += _describe_fields(node, _SIZE_AND_FILL)
    if folded_colours:
        parts.append("vectors: " + ", ".join(folded_colours))
    parts += _describe_fields(node, _DETAILS)
    if not NODE_FIELDS.issuperset(node):
        parts += (f"{key}: {readable(node[key])}" for key in sorted(node.keys() - NODE_FIELDS))
    return "; ".join(parts)


def colours(node: Node) -> list[str]:
    try:
        return paints(node.get("fills", [])) + paints(node.get("strokes", []))
    except _MALFORMED:
        return []


_Describer = Callable[[Node], Iterator[str]]


def _describe_fields(node: Node, describers: dict[str, _Describer]) -> list[str]:
    """Run the describer of each field that is set. A malformed field is shown as it is."""
    parts: list[str] = []
    for key in filter(node.get, describers):
        try:
            parts += describers[key](node)
        except _MALFORMED:
            parts.append(f"{key}: {readable(node[key])}")
    return parts


def _bounds(node: Node) -> Iterator[str]:
    if not node.get("size"):  # `size` is better: it is measured before rotation
        box = node["absoluteBoundingBox"]
        yield f"width: {pixels(box['width'])}; height: {pixels(box['height'])}"


def _size(node: Node) -> Iterator[str]:
    yield f"width: {pixels(node['size']['x'])}; height: {pixels(node['size']['y'])}"


def _fills(node: Node) -> Iterator[str]:
    if fills := paints(node["fills"]):
        yield ("color: " if node["type"] == "TEXT" else "fill: ") + ", ".join(fills)


def _strokes(node: Node) -> Iterator[str]:
    if strokes := paints(node["strokes"]):
        sides = node.get("individualStrokeWeights")
        weights = [sides[side.lower()] for side in _SIDES] if sides else [node.get("strokeWeight")]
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
    yield from _link(style)


def _font_of(style: Node) -> str:
    words = [style.get("fontFamily", ""), "italic" if style.get("italic") else ""]
    words.append(number(style["fontWeight"]) if "fontWeight" in style else "")
    sizes = (pixels(style[key]) for key in ("fontSize", "lineHeightPx") if key in style)
    font = " ".join(filter(None, [*words, " / ".join(sizes)]))
    return font and "font: " + font


def _link(style: Node) -> Iterator[str]:
    if url := (style.get("hyperlink") or {}).get("url"):
        yield f"link: {url}"


def _spans(node: Node) -> Iterator[str]:
    """The fonts, colours and links that apply to only a part of a text."""
    spans = {
        part
        for style in node["styleOverrideTable"].values()
        for part in (_font_of(style), *paints(style.get("fills", [])), *_link(style))
    }
    if spans := spans - {""}:
        yield "in part " + ", ".join(sorted(spans))


def _layout(node: Node) -> Iterator[str]:
    mode = node["layoutMode"]
    if mode == "NONE":
        return
    yield f"auto-layout: {keyword(mode)}" + (" wrap" if node.get("layoutWrap") == "WRAP" else "")
    for name, key in (("gap", "itemSpacing"), ("row-gap", "counterAxisSpacing")):
        if float(node.get(key) or 0):
            yield f"{name}: {pixels(node[key])}"
    yield from _four_sides("padding", [node.get("padding" + side, "0") for side in _SIDES])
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
        yield f"{_property_name(name)}={readable(item['value'])}"


def _definitions(node: Node) -> Iterator[str]:
    for name, item in sorted(node["componentPropertyDefinitions"].items()):
        options = item.get("variantOptions") or [item["defaultValue"]]
        yield f"{_property_name(name)}={' | '.join(map(readable, options))}"


def _property_name(name: str) -> str:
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


_SIZE_AND_FILL: dict[str, _Describer] = {
    "size": _size,
    "absoluteBoundingBox": _bounds,
    "fills": _fills,
}
_DETAILS: dict[str, _Describer] = {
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
    "styleOverrideTable": _spans,
    **_one_field("component", "componentId", readable),
    "styles": _styles,
    "devStatus": _status,
    "flowStartingPoints": _flows,
}
