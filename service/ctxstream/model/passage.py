"""What is indexed and ranked."""

from dataclasses import dataclass
from typing import Any, Literal

MAX_PASSAGE_BYTES = 8 * 1024
"""The most UTF-8 bytes in a passage's content."""

Role = Literal["user", "assistant", "system"]


@dataclass(slots=True)
class Passage:
    """A piece of a document, as a parser makes it. Its strings hold no lone surrogates."""

    content: str
    title: str = ""
    keywords: str = ""
    """Searchable but never shown, and no part of the length: a layer's ancestors, for one."""

    line: int | None = None
    end_line: int | None = None
    pointer: str | None = None
    members: list[str] | None = None
    """Where only some children of `pointer` are packed here: their keys, escaped as in it."""

    node_id: str | None = None
    link: str | None = None
    """Names this node within its document. Not always `node_id`, which may follow the children."""
    parent_link: str | None = None
    trail: list[str] | None = None
    """Ancestors' titles if known when parsed; otherwise they are found through the links."""
    component_id: str | None = None

    chunk_id: int | None = None
    weight: float = 1.0
    role: Role | None = None
    file_path: str | None = None
    meta: dict[str, Any] | None = None
    syntax_tree: Any = None
    annotations: Any = None
