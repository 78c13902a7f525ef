"""What the tools answer with, where that is not one of the service's own replies."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NotRequired

from typing_extensions import TypedDict

from ctxstream.model.document import State
from ctxstream.model.replies import FullPassage, SessionTotals


class Answer(NamedTuple):
    text: str
    """For a model to read."""
    data: Mapping[str, Any]
    """For a program, in the shape of the tool's output schema."""


class Reading(TypedDict):
    passages: list[FullPassage]
    truncated: bool


class DocumentSummary(TypedDict):
    session: str
    document: str
    state: State
    passages: int
    bytes: int


class Listing(TypedDict):
    sessions: NotRequired[list[SessionTotals]]
    documents: list[DocumentSummary]
    next_cursor: str | None


class Deletion(TypedDict):
    session: str
    document: str | None
