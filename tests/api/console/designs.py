"""A small Figma file for the browser tests, and another client's changes to it."""

import orjson

from tests.api_calls import document_path

NAME = "shop.json"
LINK = "https://www.figma.com/design/AbC123/Shop?node-id={}&t=x-0"


def layer(node_id, name, *children, type="FRAME", **fields):
    return {"id": node_id, "type": type, "name": name, "children": list(children), **fields}


def text(node_id, name, characters):
    return {"id": node_id, "type": "TEXT", "name": name, "characters": characters}


def design(*frames):
    pages = [layer("0:1", "Screens", *frames, type="CANVAS"), layer("0:2", "Drafts", type="CANVAS")]
    styles = {"7:1": {"key": "k", "name": "Brand", "styleType": "FILL"}}
    return orjson.dumps({"document": layer("0:0", "", *pages, type="DOCUMENT"), "styles": styles})


SHOP = design(
    layer(
        "1:1",
        "Checkout",
        layer("1:2", "Footer", text("1:3", "Label", "Pay now")),
        layer("1:4", "Redlines", text("1:5", "Remark", "measure twice"), visible=False),
        layer(
            "1:6", "Icon", *({"id": f"1:{n}", "type": "VECTOR", "name": "Vector"} for n in (7, 8))
        ),
    ),
    layer("2:1", "Basket", text("2:2", "Hint", "Pay later")),
)


async def put_node(api, node):
    path = f"{document_path(NAME)}/nodes/{node['id']}"
    return (await api.request("PUT", path, json=node)).ok


async def delete_node(api, node_id):
    return (await api.request("DELETE", f"{document_path(NAME)}/nodes/{node_id}")).ok


async def read(api, document=NAME, **place):
    reply = await api.request("GET", f"{document_path(document)}/read", **place)
    return reply.ok["text"]
