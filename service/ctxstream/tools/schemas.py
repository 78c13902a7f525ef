"""JSON Schemas without references or ornament: a model reads them all in every conversation."""

from typing import Any

from pydantic import TypeAdapter

Json = dict[str, Any]

_KEPT = ("type", "enum", "description", "minimum", "maximum")
_OUTPUT_DEPTH = 2


def input_schema(model: type, without: tuple[str, ...] = ()) -> Json:
    """An optional argument has one type and may be left out, which is all that some hosts take."""
    full = TypeAdapter(model).json_schema()
    properties = {name: _argument(each) for name, each in full["properties"].items()}
    return {
        "type": "object",
        "properties": {name: each for name, each in properties.items() if name not in without},
        **({"required": full["required"]} if "required" in full else {}),
        "additionalProperties": False,
    }


def _argument(full: Json) -> Json:
    full = {**full.get("anyOf", [{}])[0], **full}
    schema = {key: full[key] for key in _KEPT if key in full}
    if "const" in full:
        schema["enum"] = [full["const"]]
    if "items" in full:
        schema["items"] = _argument(full["items"])
    if full.get("default"):
        schema["default"] = full["default"]
    return schema


def output_schema(model: Any, opaque: tuple[str, ...] = ()) -> Json:
    """Names and types, two objects deep. Of the `opaque` fields it gives the type alone."""
    full = TypeAdapter(model).json_schema()

    def shape(node: Json, depth: int) -> Json:
        if "$ref" in node:
            return shape(full["$defs"][node["$ref"].rpartition("/")[2]], depth)
        if "anyOf" in node:
            return {"type": [shape(each, 0)["type"] for each in node["anyOf"]]}
        schema = {"type": node["type"]} if "type" in node else {}
        if depth and "items" in node:
            schema["items"] = shape(node["items"], depth)
        if depth and "properties" in node:
            schema["properties"] = {
                name: shape(each, 0 if name in opaque else depth - 1)
                for name, each in node["properties"].items()
            }
        return schema

    return shape(full, _OUTPUT_DEPTH)
