"""What the tools answer with, where that is not one of the service's own replies."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, NotRequired

from typing_extensions import TypedDict

from ctxstream.model.document import State
from ctxstream.model.replies import FullPassage, OutlineEntry, Receipt, SessionTotals


class Answer(NamedTuple):
    """A tool's answer as text and as data. A host may show only one, so each is complete."""

    text: str
    data: Mapping[str, Any]
    """In the shape of the tool's output schema, which programs rely on."""


def noted(body: str, data: Mapping[str, Any], notes: Sequence[str]) -> Answer:
    """An answer with the same notes in both forms."""
    return Answer("\n".join([body, *notes]), with_notes(data, notes))


def with_notes(data: Mapping[str, Any], notes: Sequence[str]) -> Mapping[str, Any]:
    return {**data, "notes": [*data.get("notes", ()), *notes]} if notes else data


class Reading(TypedDict, total=False):
    """Passages, the text of a place in a document, or the entries of its outline."""

    passages: list[FullPassage]
    text: str
    entries: list[OutlineEntry]
    truncated: bool
    next_cursor: str | None


class FileCounts(TypedDict):
    """What became of the files of a folder or a glob."""

    added: int
    updated: int
    unchanged: int
    removed: int
    failed: int
    skipped: dict[str, int]
    """By cause. A folder that is left out counts once."""


class Ingestion(Receipt):
    """For a folder or a glob, it has only `session`, `files` and `ranking`."""

    files: NotRequired[FileCounts]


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
    node: NotRequired[str]
