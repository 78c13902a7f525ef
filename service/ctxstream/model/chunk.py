"""One JSON object that a client sends."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Required

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

from ctxstream.model.passage import Passage, Role

MAX_CHUNK_ID = 2**63 - 2

Keeps = Literal["stream", "full", "narrow"]
"""Which of a chunk's fields are kept and indexed."""

_Name = Annotated[str, Field(max_length=4096)]


@with_config(ConfigDict(strict=True, allow_inf_nan=False))
class ChunkFields(TypedDict, total=False):
    """Other keys go into `meta`. Only a bare end marker may go without `content`."""

    chunk_id: Required[Annotated[int, Field(ge=0, le=MAX_CHUNK_ID)]]
    content: str | None
    is_last: bool | None
    weight: Annotated[float, Field(gt=0, le=1e30)] | None
    file_path: _Name | None
    line_number: Annotated[int, Field(ge=0, le=2**53)] | None
    role: Role | None
    meta: dict[str, Any] | None
    syntax_tree: Any
    annotations: Any
    title: _Name | None
    node_id: _Name | None
    parent_id: _Name | None


@dataclass(slots=True)
class Chunk:
    id: int
    is_last: bool
    passages: list[Passage]
    """None at all in a bare end marker."""
    digest: int
    """Of all that is kept but `is_last`; a signed 64-bit number."""
    size_bytes: int
