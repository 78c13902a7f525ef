"""A layer's own size, and its place and rotation in its parent.

Figma always gives `absoluteBoundingBox`, the upright box round a layer as it lies on the page. It
gives `size` and `relativeTransform` only to a request with `geometry=paths`.
"""

import math
from typing import NamedTuple

from ctxstream.formats.figma.schema import MALFORMED, Node

Pair = tuple[float, float]

_NEARLY_DIAGONAL = 0.02


class Turn(NamedTuple):
    """A rotation, clockwise in radians, after an optional flip from top to bottom."""

    angle: float = 0.0
    is_flipped: bool = False

    def within(self, outer: "Turn") -> "Turn":
        angle = outer.angle + (-self.angle if outer.is_flipped else self.angle)
        return Turn(angle, self.is_flipped != outer.is_flipped)

    def undo(self, x: float, y: float) -> Pair:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return cos * x + sin * y, (cos * y - sin * x) * (-1 if self.is_flipped else 1)


class Placement(NamedTuple):
    """What the file says of a layer's geometry. Whatever it lacks is None."""

    position: Pair | None = None
    """The top left corner in the parent, before the layer is turned about its centre, as in CSS."""
    size: Pair | None = None
    bounds: Pair | None = None
    """The size of the upright box round the layer."""
    turn: Turn = Turn()
    turn_on_page: Turn = Turn()
    centre_on_page: Pair | None = None
    is_malformed: bool = False
    is_page: bool = True
    """Whether its children's coordinates on the page are also those in it. So too above the top."""


def placement(node: Node, parent: Placement) -> Placement:
    try:
        turn = own_turn(node)
        on_page = turn.within(parent.turn_on_page)
        size, bounds = size_of(node, on_page), bounds_of(node)
        centre = None
        if bounds and "x" in (box := node["absoluteBoundingBox"]):
            centre = _finite(box["x"]) + bounds[0] / 2, _finite(box["y"]) + bounds[1] / 2
        position = None
        if (extent := size or bounds) and (middle := _centre_in(parent, node, size, centre)):
            position = middle[0] - extent[0] / 2, middle[1] - extent[1] / 2
    except MALFORMED:
        return Placement(turn_on_page=parent.turn_on_page, is_malformed=True, is_page=False)
    return Placement(
        position, size, bounds, turn, on_page, centre, is_page=node["type"] == "CANVAS"
    )


def own_turn(node: Node) -> Turn:
    if transform := node.get("relativeTransform"):
        (a, c, _), (b, d, _) = (map(_finite, row) for row in transform)
        return Turn(math.atan2(b, a), a * d < b * c)
    return Turn(_finite(node.get("rotation") or 0))


def bounds_of(node: Node) -> Pair | None:
    box = node.get("absoluteBoundingBox")
    return (_finite(box["width"]), _finite(box["height"])) if box else None


def size_of(node: Node, on_page: Turn) -> Pair | None:
    """The size before rotation. Near 45°, the bounds alone cannot tell width from height."""
    if size := node.get("size"):
        return _finite(size["x"]), _finite(size["y"])
    if (bounds := bounds_of(node)) is None or not on_page.angle:
        return bounds
    if node["type"] == "LINE":
        return math.hypot(*bounds), 0.0
    cos, sin = abs(math.cos(on_page.angle)), abs(math.sin(on_page.angle))
    if abs(divisor := cos * cos - sin * sin) < _NEARLY_DIAGONAL:
        return None
    width = (bounds[0] * cos - bounds[1] * sin) / divisor
    height = (bounds[1] * cos - bounds[0] * sin) / divisor
    return (max(width, 0.0), max(height, 0.0)) if min(width, height) > -1 else None


def _centre_in(
    parent: Placement, node: Node, size: Pair | None, centre: Pair | None
) -> Pair | None:
    if size and (transform := node.get("relativeTransform")):
        (a, c, x), (b, d, y) = (map(_finite, row) for row in transform)
        return x + (a * size[0] + c * size[1]) / 2, y + (b * size[0] + d * size[1]) / 2
    extent, origin = parent.size or parent.bounds, parent.centre_on_page
    if centre is None or extent is None or origin is None:
        return centre if parent.is_page else None  # the parent's box may be yet to come
    x, y = parent.turn_on_page.undo(centre[0] - origin[0], centre[1] - origin[1])
    return x + extent[0] / 2, y + extent[1] / 2


def _finite(value: str | float) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError(value)
    return number
