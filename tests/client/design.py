"""A small Figma file."""

import json


def layer(node_id, name, *children, **fields):
    return {"id": node_id, "name": name, "type": "FRAME", "children": list(children), **fields}


def label(node_id, name, characters):
    return {"id": node_id, "name": name, "type": "TEXT", "characters": characters}


def design(*frames):
    page = layer("0:1", "Shop", *frames, type="CANVAS")
    return json.dumps({"document": layer("0:0", "Document", page, type="DOCUMENT")})


DESIGN = design(
    layer(
        "1:1",
        "Checkout",
        label("1:2", "Title", "Pay now"),
        layer("1:3", "Redlines", label("1:4", "Gap", "sixteen"), visible=False),
    ),
    layer("2:1", "Basket", label("2:2", "Empty", "Nothing here")),
)
