"""Which shapes are one pattern?"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from ctxstream.lines.patterns.shapes import Shapes


class Pattern(NamedTuple):
    id: str
    text: str
    shapes: list[int]


def mine(shapes: Shapes, counts: NDArray[np.int64]) -> list[Pattern]:
    return [
        Pattern(xxh3_64_hexdigest(shape)[:12], shape.decode(errors="replace"), [number])
        for shape, number in shapes.numbers.items()
    ]
