"""Figma's numbers, colours and effects, spelled as in CSS."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from ctxstream.formats.figma.schema import Node


def number(value: str | float) -> str:
    digits = f"{float(value):.2f}".rstrip("0").rstrip(".")
    return "0" if digits == "-0" else digits


def sides(values: Sequence[str | float]) -> str:
    """The lengths of four sides or corners, or one if they are equal."""
    lengths = list(map(number, values))
    return " ".join(lengths if len(set(lengths)) > 1 else lengths[:1])


@lru_cache(maxsize=1024)
def pixels(value: str | float) -> str:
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
        return f"{_gradient_name(item)}({stops}){_opacity(item)}"
    return keyword(item["type"]) + _opacity(item)


def _gradient_name(item: Node) -> str:
    return f"{keyword(item['type']).removeprefix('gradient-')}-gradient"


def _opacity(item: Node) -> str:
    opacity = float(item.get("opacity", 1))
    return "" if opacity > 0.995 else f" {opacity:.0%}"


# For a read, which has room for more than a layer's description.


def paints_in_full(items: list[Node], size: tuple[float, float] | None) -> list[str]:
    """Bottom first. `size` is the layer's, which a gradient's angle depends on."""
    return [
        _paint_in_full(item, size) + _blend(item) for item in items if item.get("visible", True)
    ]


def effect_in_full(item: Node) -> str:
    words = [effect({"type": "INNER_SHADOW", **item}).replace(":", "").replace("px", "")]
    if item.get("blurType") == "PROGRESSIVE":
        words.append(f"progressive from {number(item['startRadius'])}")
    words += (f"{key} {number(item[key])}" for key in ("noiseSize", "density") if key in item)
    if "secondaryColor" in item:
        words.append(_colour(item["secondaryColor"]))
    return " ".join(words) + _blend(item)


def _paint_in_full(item: Node, size: tuple[float, float] | None) -> str:
    if "color" in item:
        return _paint(item)
    if "gradientStops" in item:
        name, details = _gradient_name(item), _gradient(item, size or (1, 1))
    else:
        name, details = keyword(item["type"]), _picture(item)
    return f"{name}({', '.join(details)}){_opacity(item)}"


def _gradient(item: Node, size: tuple[float, float]) -> Iterator[str]:
    """The stops lie between two handles, which are given as shares of the layer's size."""
    if handles := item.get("gradientHandlePositions"):
        (x, y), (to_x, to_y) = ((float(each["x"]), float(each["y"])) for each in handles[:2])
        angle = math.degrees(math.atan2((to_x - x) * size[0], (y - to_y) * size[1]))
        if item["type"] == "GRADIENT_LINEAR":
            yield f"{round(angle) % 360}deg"
        yield "from {}% {}% to {}% {}%".format(*(round(100 * each) for each in (x, y, to_x, to_y)))
    for stop in item["gradientStops"]:
        position = f" at {number(100 * float(stop['position']))}%" if "position" in stop else ""
        yield _colour(stop["color"]) + position


def _picture(item: Node) -> Iterator[str]:
    """An image, a pattern, or a kind of paint that Figma adds later."""
    yield from (item[key] for key in ("imageRef", "gifRef", "sourceNodeId") if item.get(key))
    yield from (keyword(item[key]) for key in ("scaleMode", "tileType") if key in item)
    amounts = {"scale": item.get("scalingFactor"), "rotated": item.get("rotation")}
    for name, amount in (amounts | (item.get("filters") or {})).items():
        if float(amount or 0):
            yield f"{name} {number(amount or 0)}"
    if transform := item.get("imageTransform"):
        (width, _, x), (_, height, y) = ([round(100 * float(n)) for n in row] for row in transform)
        yield f"crop {width}%×{height}% at {x}% {y}%"


def _blend(item: Node) -> str:
    mode = item.get("blendMode", "NORMAL")
    return "" if mode == "NORMAL" else f" {keyword(mode)}"


def _colour(rgba: Node, opacity: Any = 1) -> str:
    """As `#1a1a1a 50%`: with the opacity apart, a search for the hex code finds every use."""
    digits = f"#{_hex(rgba['r'])}{_hex(rgba['g'])}{_hex(rgba['b'])}"
    alpha = float(rgba.get("a", 1)) * float(opacity)
    return digits if alpha > 0.995 else f"{digits} {alpha:.0%}"


@lru_cache(maxsize=256)
def _hex(channel: str) -> str:
    return bytes([int(float(channel) * 255 + 0.5)]).hex()
