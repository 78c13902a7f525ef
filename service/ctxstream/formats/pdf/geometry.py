"""Places on a page, in points. The page is turned so that its text is upright, and y points up."""

from typing import NamedTuple

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


class Line(NamedTuple):
    """A line of text, or the part of it that is in one column."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def continues_row(self, before: "Line") -> bool:
        shared_height = min(self.top, before.top) - max(self.bottom, before.bottom)
        return self.left > before.left and shared_height > 0.6 * max(self.height, before.height)


def turned(box: Box, turns: int) -> Box:
    """Where a box is after so many clockwise quarter turns about the origin."""
    left, top, right, bottom = box
    for _ in range(turns):
        left, top, right, bottom = bottom, -left, top, -right
    return left, top, right, bottom
