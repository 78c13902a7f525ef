"""A chunk: one JSON object that a client sends."""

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
    """Other keys go into `meta`. `content` is required, unless the chunk only sets `is_last`."""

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


@with_config(ConfigDict(strict=True, extra="forbid"))
class PieceFields(TypedDict, total=False):
    """With `format=`. One of the two contents is required, unless it only sets `is_last`."""

    chunk_id: Required[Annotated[int, Field(ge=0, le=MAX_CHUNK_ID)]]
    content: str | None
    content_base64: str | None
    is_last: bool | None


@dataclass(slots=True)
class Piece:
    """A part of a file that is sent in chunks, as it waits in the spool."""

    id: int
    data: bytes
    is_text: bool
    """Whether it came as a string. `data` is then UTF-8, but may hold lone surrogates."""


@dataclass(slots=True)
class Chunk:
    """A chunk once it is validated and cut into passages."""

    id: int
    is_last: bool
    passages: list[Passage]
    """Empty for a chunk that has `is_last` and no content."""
    digest: int
    """A signed 64-bit hash of the kept fields but `is_last`. It tells a repeat from a conflict."""
    size_bytes: int
    piece: Piece | None = None
    """Set if the chunk is a piece of a file. It then has no passages of its own."""

    @property
    def is_end_marker(self) -> bool:
        return self.is_last and not self.passages and not (self.piece and self.piece.data)
