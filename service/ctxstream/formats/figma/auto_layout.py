"""Auto layout and grids for a read, in the words of CSS flexbox and grid."""

from collections.abc import Iterator

from ctxstream.formats.figma.paints import keyword, number, sides
from ctxstream.formats.figma.schema import SIDES, Node

_DIRECTIONS = {"HORIZONTAL": "row", "VERTICAL": "column"}
_ALIGNMENT = {"MIN": "start", "MAX": "end"}
_LIMITS = {"minWidth": "min-width", "maxWidth": "max-width"}
_LIMITS |= {"minHeight": "min-height", "maxHeight": "max-height"}


def as_container(node: Node) -> Iterator[str]:
    """How the layer arranges its children."""
    if (mode := node.get("layoutMode") or "NONE") == "NONE":
        return
    yield _DIRECTIONS.get(mode) or keyword(mode)
    yield from _tracks(node) if mode == "GRID" else _flow(node)
    if (padding := sides([node.get(f"padding{side}", 0) for side in SIDES])) != "0":
        yield f"padding {padding}"
    if node.get("itemReverseZIndex"):
        yield "first on top"
    if node.get("strokesIncludedInLayout"):
        yield "strokes take room"


def _flow(node: Node) -> Iterator[str]:
    if node.get("layoutWrap") == "WRAP":
        yield "wrap"
    yield from _lengths(node, itemSpacing="gap", counterAxisSpacing="row-gap")
    yield from _alignments(
        node,
        ("MIN", "AUTO"),
        primaryAxisAlignItems="justify",
        counterAxisAlignItems="align",
        counterAxisAlignContent="align-content",
    )


def _tracks(node: Node) -> Iterator[str]:
    for axis in ("Column", "Row"):
        count, sizes = node.get(f"grid{axis}Count"), node.get(f"grid{axis}sSizing")
        if count or sizes:
            words = [count and number(count), f"{axis.lower()}s", sizes and f"({sizes.strip()})"]
            yield " ".join(filter(None, words))
    yield from _lengths(node, gridColumnGap="column-gap", gridRowGap="row-gap")


def as_child(node: Node) -> Iterator[str]:
    """How the layer is sized, and placed by its parent."""
    if node.get("layoutPositioning") == "ABSOLUTE":
        yield "absolute"
    if float(node.get("layoutGrow") or 0):
        yield "grow"
    if node.get("layoutAlign") == "STRETCH":
        yield "stretch"
    yield from _alignments(node, ("INHERIT", "STRETCH"), layoutAlign="align-self")
    for name, axis in (("width", "Horizontal"), ("height", "Vertical")):
        if (sizing := node.get(f"layoutSizing{axis}") or _implied_sizing(node, axis)) != "FIXED":
            yield f"{keyword(sizing)} {name}"
    yield from _lengths(node, **_LIMITS)
    for axis in ("Column", "Row"):
        index, span = node.get(f"grid{axis}AnchorIndex"), float(node.get(f"grid{axis}Span") or 1)
        start = [] if index is None or float(index) < 0 else [number(float(index) + 1)]
        if words := start + [f"span {number(span)}"] * (span > 1):
            yield f"grid-{axis.lower()} {' '.join(words)}"
    yield from _alignments(
        node,
        ("AUTO",),
        gridChildHorizontalAlign="justify-self",
        gridChildVerticalAlign="align-self",
    )


def _implied_sizing(node: Node, axis: str) -> str:
    """Files without `layoutSizingHorizontal` say it by these fields, which default to hugging."""
    if (mode := node.get("layoutMode")) in _DIRECTIONS:
        key = "primaryAxisSizingMode" if mode == axis.upper() else "counterAxisSizingMode"
        return "FIXED" if node.get(key) == "FIXED" else "HUG"
    resize = (node.get("style") or {}).get("textAutoResize")
    hugs = resize == "WIDTH_AND_HEIGHT" or (resize == "HEIGHT" and axis == "Vertical")
    return "HUG" if hugs else "FIXED"


def _lengths(node: Node, **names: str) -> Iterator[str]:
    return (
        f"{name} {number(node[key])}" for key, name in names.items() if float(node.get(key) or 0)
    )


def _alignments(node: Node, defaults: tuple[str, ...], **names: str) -> Iterator[str]:
    for key, name in names.items():
        if (value := node.get(key)) and value not in defaults:
            yield f"{name} {_ALIGNMENT.get(value) or keyword(value)}"
