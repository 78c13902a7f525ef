"""A small design with pages, styles and components, and random edits of any design."""

import itertools

from tests.designs import NAMES, RandomLayers, box, node, solid, with_parents

BRAND, TEAL = solid(1, 0.2, 0.4), solid(0, 0.6, 0.6)
PART = {"fills": [solid(0, 0, 1)], "inheritFillStyleId": "9:3"}


def text(node_id, name, characters, **fields):
    layer = {"id": node_id, "name": name, "type": "TEXT", "characters": characters}
    return layer | box(80, 20) | fields


def frame(node_id, name, *children, **fields):
    return node(node_id, name, "FRAME", *children, **box(375, 812), **fields)


def button(node_id, kind, prefix="", **fields):
    label = text(f"{prefix}5:2", "Label", "Pay now", fills=[BRAND], styles={"fill": "9:1"})
    return node(node_id, "Button", kind, label, **box(120, 40), **fields)


def entry(key, name, description="", **fields):
    return {"key": key, "name": name, "description": description, "remote": False, **fields}


def shop():
    total = text("2:3", "Total", "42 euros")
    summary = frame("2:2", "Summary", total, text("2:4", "Tax", "included"), layoutMode="VERTICAL")
    checkout = frame(
        "2:1", "Checkout", summary, button("2:5", "INSTANCE", "I2:5;", componentId="5:1")
    )
    bell = node("3:3", "Icon", "INSTANCE", componentId="8:1", **box(24, 24))
    answer = text("3:2", "Answer", "Cards are welcome", fills=[TEAL], styles={"fill": "9:2"})
    rich = {"characterStyleOverrides": [1, 1], "styleOverrideTable": {"1": PART}}
    pages = [
        node("0:1", "Mobile", "CANVAS", checkout, frame("3:1", "Help", answer, bell)),
        node(
            "0:2",
            "Desktop",
            "CANVAS",
            frame("4:1", "Cart", text("4:2", "Empty", "No whales", **rich)),
        ),
        node(
            "0:3",
            "Parts",
            "CANVAS",
            node("5:0", "Buttons", "COMPONENT_SET", button("5:1", "COMPONENT")),
        ),
    ]
    return {
        "document": node("0:0", "Document", "DOCUMENT", *pages),
        "components": {
            "5:1": entry("c1", "Button", "Starts a payment", componentSetId="5:0"),
            "8:1": entry("c2", "Bell", "Rings for notifications", remote=True),
        },
        "componentSets": {"5:0": entry("c0", "Buttons", "Everything that can be pressed")},
        "styles": {
            "9:1": entry("s1", "Brand/Raspberry", styleType="FILL"),
            "9:2": entry("s2", "Brand/Lagoon", styleType="FILL"),
            "9:3": entry("s3", "Emphasis", styleType="FILL"),
        },
    }


class RandomEdits:
    """Those that a designer can make, except to the order of pages."""

    def __init__(self, dice):
        self._dice, self._layers = dice, RandomLayers(dice)
        self._numbers = itertools.count(1)

    def next(self, file):
        dice, number = self._dice, next(self._numbers)
        pairs = list(with_parents(file["document"]))[1:]
        own = [(layer, parent) for layer, parent in pairs if layer["id"][0] != "I"]
        holders = [layer for layer, _ in own if "children" in layer and layer["type"] != "INSTANCE"]
        scene = [pair for pair in own if pair[0]["type"] != "CANVAS"]
        tops = [pair for pair in scene if pair[1]["type"] == "CANVAS"]
        holder = dice.choice(holders)
        if not scene:
            return "create", self._new_layer(number), holder["id"]
        layer, parent = dice.choice(dice.choice([scene, scene, tops]))
        inside = [each for each, _ in with_parents(layer)]
        # This keeps components, and keeps them out of themselves.
        is_plain = not any(each["type"] in ("COMPONENT", "INSTANCE") for each in inside)
        place = dice.choice([None, dice.randint(0, len(holder["children"]))])
        fills = [solid(*(dice.randrange(5) / 4 for _ in range(3)))]
        name = f"{dice.choice(NAMES)} {number}"

        match dice.randrange(10):
            case 0 | 1:
                return "create", self._new_layer(number), holder["id"], place
            case 2 if not any(each["type"] == "COMPONENT" for each in inside):
                return "remove", layer["id"]
            case 3 | 4 if is_plain and not any(each is holder for each in inside):
                return "move", layer["id"], holder["id"], place
            case 5:
                return "move", layer["id"], parent["id"], dice.randrange(len(parent["children"]))
            case 6 if file["styles"]:
                return "restyle", dice.choice(list(file["styles"])), name, fills
            case 7:
                return "set", dice.choice(pairs)[0]["id"], {"name": name}
            case 8:
                return "set", layer["id"], {"visible": not layer.get("visible", True)}
        return "set", layer["id"], {"fills": fills, **box(number, 30)}

    def _new_layer(self, number):
        layer = self._layers.layer()
        for index, (each, _) in enumerate(with_parents(layer)):
            each["id"] = f"{900_000 + number}:{index}"
            if each["type"] not in ("FRAME", "GROUP", "BOOLEAN_OPERATION"):
                del each["children"]
        return layer
