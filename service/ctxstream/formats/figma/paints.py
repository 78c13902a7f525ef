"""Figma's numbers, colours and effects, spelled as in CSS."""

from functools import lru_cache
from typing import Any

from ctxstream.formats.figma.schema import Node


def number(value: str) -> str:
    return f"{float(value):.2f}".rstrip("0").rstrip(".")


@lru_cache(maxsize=1024)
def pixels(value: str) -> str:
    return number(value) + "px"


def keyword(constant: str) -> str:
    return constant.lower().replace("_", "-")


def paints(items: list[Node]) -> list[str]:
    return [_paint(item) for item in items if item.get("visible", True)]


def effect(item: Node) -> str:
    parts = [keyword(item["type"]) + ":"]
    if "offset" in item:
        parts += [pixels(item["offset"]["x"]), pixels(item["offset"]["y"])]
    if "radius" in item:
        parts.append(pixels(item["radius"]))
    if float(item.get("spread", 0)):
        parts.append(pixels(item["spread"]))
    if "color" in item:
        parts.append(_colour(item["color"]))
    return " ".join(parts)


def _paint(item: Node) -> str:
    if "color" in item:
        return _colour(item["color"], item.get("opacity", 1))
    if "gradientStops" in item:
        stops = ", ".join(_colour(stop["color"]) for stop in item["gradientStops"])
        return f"{keyword(item['type']).removeprefix('gradient-')}-gradient({stops})"
    return keyword(item["type"])


def _colour(rgba: Node, opacity: Any = 1) -> str:
    """As `#1a1a1a 50%`: with the opacity apart, a search for the hex code finds every use."""
    digits = f"#{_hex(rgba['r'])}{_hex(rgba['g'])}{_hex(rgba['b'])}"
    alpha = float(rgba.get("a", 1)) * float(opacity)
    return digits if alpha > 0.995 else f"{digits} {alpha:.0%}"


@lru_cache(maxsize=256)
def _hex(channel: str) -> str:
    return bytes([int(float(channel) * 255 + 0.5)]).hex()
