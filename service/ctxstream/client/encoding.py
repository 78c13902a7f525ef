"""How names, parameters and bodies are written in a request."""

import json
from collections.abc import Mapping
from urllib.parse import quote, urlencode

from ctxstream.errors import BadRequest


def session_path(session: str, *rest: str) -> str:
    return "/v1/sessions/" + "/".join(map(_segment, (session, *rest)))


def to_json(value: object) -> bytes:
    """Not orjson, which refuses lone surrogates and huge integers. The server accepts both."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


def body_bytes(body: object) -> bytes | None:
    """Bytes are taken to be JSON already."""
    return body if body is None or isinstance(body, bytes) else to_json(body)


def node_bytes(node: object) -> bytes:
    if isinstance(node, str):
        return node.encode(errors="backslashreplace")
    if isinstance(node, bytes | bytearray | memoryview):
        return bytes(node)
    if not isinstance(node, Mapping):
        message = f"The node is {type(node).__name__}. Give a mapping, or JSON as bytes or text."
        raise BadRequest("bad_source", message)
    try:
        return to_json(dict(node))
    except (TypeError, ValueError) as error:
        raise BadRequest("bad_source", f"The node is not JSON: {error}.") from None


def query_string(params: Mapping[str, object]) -> str:
    values = {
        name: to_json(value) if isinstance(value, bool | Mapping) else value
        for name, value in params.items()
        if value is not None
    }
    query = urlencode(values, doseq=True, quote_via=quote, errors="replace")
    return f"?{query}" if query else ""


def _segment(name: str) -> str:
    """A name as a path segment. "", "." and ".." would be normalized into another route."""
    if not isinstance(name, str) or name in ("", ".", ".."):
        raise BadRequest("bad_name", f"{name!r} cannot be a name. Choose another.")
    try:
        return quote(name, safe="")
    except UnicodeEncodeError:
        raise BadRequest("bad_name", f"The name {name!r} is not UTF-8. Choose another.") from None
