"""The body of a request that changes one node of a design."""

from itertools import chain
from typing import NamedTuple

from ctxstream.errors import BadContent, CtxstreamError, TooLarge
from ctxstream.formats.chunks.parsing import has_more_values
from ctxstream.formats.figma.changes import all_nodes
from ctxstream.formats.figma.library import library_of
from ctxstream.formats.figma.schema import Node, is_node
from ctxstream.formats.json.building import values_of
from ctxstream.formats.json.scanning import OR_AS_TEXT, JsonScanner
from ctxstream.model.passage import Passage

_MAX_VALUES, _MAX_LAYERS = 1_000_000, 20_000
"""A change is worked out in memory, and these bound that."""


class NodeBody(NamedTuple):
    node: Node
    library: list[Passage]
    """Of the components and styles that came with it."""


def node_too_large(limit: str) -> TooLarge:
    return TooLarge(
        "node_too_large", f"A node may have {limit}. Change its children, or upload the file."
    )


def read_node(data: bytes, max_depth: int) -> NodeBody:
    """A node, or one as `document` beside its tables, as a plugin or /nodes gives it."""
    if has_more_values(data, _MAX_VALUES):
        raise node_too_large(f"{_MAX_VALUES} JSON values")
    scanner = JsonScanner(len(data), max_depth)
    scanner.keys_may_repeat = False
    try:
        values = values_of(chain(scanner.feed(data), scanner.close()))
    except CtxstreamError as error:  # a node cannot be sent as text, as a file can
        raise type(error)(error.code, error.message.replace(OR_AS_TEXT, "")) from None
    value = values[0] if len(values) == 1 and isinstance(values[0], dict) else {}
    if isinstance(nodes := value.get("nodes"), dict) and len(nodes) == 1 and "type" not in value:
        [value] = nodes.values()
    if isinstance(value, dict):
        for node in (value, value.get("document")):
            if isinstance(node, dict) and is_node(node, expected=True):
                if sum(1 for _ in all_nodes(node)) > _MAX_LAYERS:
                    raise node_too_large(f"{_MAX_LAYERS} layers")
                return NodeBody(node, [] if node is value else library_of(value))
    raise BadContent(
        "bad_node",
        "The body is not one Figma node. Send a JSON object with an id, a name and a type in"
        " capitals, as Figma's REST API gives it.",
    )
