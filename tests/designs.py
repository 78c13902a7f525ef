"""Small Figma files for tests, by hand and at random."""

import itertools

NAMES = ["Card", "Title", "Pay button", "Price", "Avatar"]
SHAPES = [
    *(("VECTOR", name) for name in ("Vector", "Vector 7", "Vector 8", "Stem")),
    *(("RECTANGLE", name) for name in ("Rectangle", "Rectangle 3")),
]
HOLDERS = [("GROUP", "Group"), ("GROUP", "Group 2"), ("BOOLEAN_OPERATION", "Union 1")]
HOLDERS += [("FRAME", name) for name in NAMES]


def solid(red, green, blue, **more):
    return {"type": "SOLID", "color": {"r": red, "g": green, "b": blue, "a": 1}, **more}


def node(node_id, name, kind, *children, **fields):
    return {"id": node_id, "name": name, "type": kind, "children": list(children), **fields}


def box(width, height, x=5, y=5):
    return {"absoluteBoundingBox": {"x": x, "y": y, "width": width, "height": height}}


def file_of(*frames, **tables):
    page = node("0:1", "Mobile", "CANVAS", *frames)
    return {"document": node("0:0", "Document", "DOCUMENT", page), **tables}


def with_parents(top, parent=None):
    yield top, parent
    for child in top.get("children", ()):
        yield from with_parents(child, top)


class RandomLayers:
    """Many are unnamed shapes, some are hidden, and some are too large to be parsed whole."""

    def __init__(self, dice):
        self._dice = dice
        self._ids = (f"1:{number}" for number in itertools.count(1))

    def layer(self, depth=2):
        dice = self._dice
        if depth and dice.random() < 0.6:
            kind, name = dice.choice(HOLDERS)
            children = [self.layer(depth - 1) for _ in range(dice.randrange(4))]
            fields = node(next(self._ids), name, kind, *children)
        elif dice.random() < 0.3:
            words = " ".join(dice.choices(NAMES, k=dice.choice([2, 2, 2, 600])))
            fields = node(next(self._ids), dice.choice(NAMES), "TEXT", characters=words)
        else:
            kind, name = dice.choice(SHAPES)
            fields = node(next(self._ids), name, kind)
        fields |= box(*(dice.randrange(1, 99) for _ in range(4)))
        fields["fills"] = [solid(dice.randrange(4) / 4, 0, 0)] * dice.randrange(2)
        if dice.random() < 0.15:
            fields["visible"] = False
        if dice.random() < 0.1:
            fields["fillGeometry"] = [{"path": "L1 1" * 5000}]
        return fields
