"""The objects that the service answers with, exactly as they appear in JSON."""

from typing import Any, Literal, NotRequired, cast

from typing_extensions import TypedDict

from ctxstream.errors import CtxstreamError
from ctxstream.model.document import Reason, State
from ctxstream.model.passage import Passage, Role

Event = dict[str, Any]
"""The fields of a receipt, a ranking or an error, plus `event`, which names the kind."""


class ErrorDetail(TypedDict):
    code: str
    message: str


class ErrorReply(TypedDict):
    error: ErrorDetail


def error_reply(error: CtxstreamError) -> ErrorReply:
    return {"error": {"code": error.code, "message": error.message}}


class Location(TypedDict, total=False):
    member: str
    page: int
    sheet: str
    cell: int
    time: str
    end_time: str
    line: int
    end_line: int
    pointer: str
    node_id: str
    trail: list[str]


_PLACES = [name for name in Location.__annotations__ if name != "trail"]


def location_of(passage: Passage) -> Location:
    """Without `trail`, for which a node needs its ancestors."""
    location = {name: value for name in _PLACES if (value := getattr(passage, name)) is not None}
    if passage.line is not None:
        location["end_line"] = passage.end_line or passage.line
    return cast(Location, location)


class PassageFields(TypedDict):
    passage_id: str
    session: str
    document: str
    chunk_id: int | None
    title: str
    location: Location
    meta: dict[str, Any]
    role: NotRequired[Role]
    file_path: NotRequired[str]
    item_range: NotRequired[list[int]]
    hidden: NotRequired[bool]


class FullPassage(PassageFields):
    content: str
    syntax_tree: NotRequired[Any]
    annotations: NotRequired[Any]


class RelatedPassage(FullPassage):
    relation: str


class Occurrence(TypedDict):
    """Where and when an entry of a pattern is."""

    session: str
    document: str
    location: Location
    time: str | None


class Hit(PassageFields):
    score: float
    snippet: str
    highlights: list[list[int]]
    title_highlights: NotRequired[list[list[int]]]
    """Only if the title has any."""
    snippet_line: NotRequired[int]
    related: NotRequired[list[RelatedPassage]]
    time: NotRequired[str | None]
    """By line or pattern: the entry's timestamp, in UTC."""
    before: NotRequired[list[str]]
    after: NotRequired[list[str]]
    pattern: NotRequired[str]
    pattern_id: NotRequired[str]
    count: NotRequired[int]
    first: NotRequired[Occurrence]
    last: NotRequired[Occurrence]


class Source(TypedDict):
    source: str
    score: float
    hits: int


class Weights(TypedDict):
    """The weights in a blend: alpha for documents, beta for events and gamma for chat."""

    alpha: float
    beta: float
    gamma: float


class Note(TypedDict):
    """Says what might otherwise be taken for "no matches" or for "that is all"."""

    code: str
    message: str


class Histogram(TypedDict):
    """How many matches have their time in each step from `start` on."""

    start: str
    step_s: int
    counts: list[int]


class Ranking(TypedDict):
    query: str
    did_you_mean: str | None
    final: bool
    complete: bool
    passages: int
    matches: int
    hits: list[Hit]
    sources: list[Source]
    next_cursor: str | None
    context_ref: str
    notes: list[Note]
    weights: NotRequired[Weights]
    by: NotRequired[Literal["line", "pattern"]]
    """Absent if the hits are passages."""
    patterns: NotRequired[int]
    """How many there are, on all pages together."""
    histogram: NotRequired[Histogram | None]
    new_hits: NotRequired[int]
    """In a watch by line, newest first: how many of the first hits were not sent before."""


class Rejection(TypedDict):
    line: int
    code: str
    message: str


class SkippedPart(TypedDict):
    name: str
    code: str
    message: str


class Receipt(TypedDict):
    session: str
    document: str
    format: str | None
    generation: str
    state: State
    reason: Reason | None
    chunks: int
    passages: int
    bytes: int
    missing: list[list[int]]
    next_chunk_id: int
    resume_offset: int
    pending: "Receipt | None"
    accepted: int
    duplicates: int
    rejected: list[Rejection]
    ranking: Ranking | None
    origin: NotRequired[str]
    """What the client that sent the file said of where it came from."""
    skipped: NotRequired[list[SkippedPart]]
    notes: NotRequired[list[Note]]
    error: NotRequired[ErrorDetail]


class RefusedFile(ErrorReply):
    status: int
    """The HTTP status that a PUT of it would have had."""


class FileOutcomes(TypedDict):
    files: list[Receipt | RefusedFile]
    """One for each file of the request, in order."""


class SessionTotals(TypedDict):
    session: str
    documents: int
    passages: int
    bytes: int
    complete: bool


class SessionState(SessionTotals):
    unindexed: int
    """Passages that the index has yet to take in. Searches find them all the same."""


class SessionList(TypedDict):
    sessions: list[SessionTotals]
    next_cursor: str | None


class DocumentList(TypedDict):
    documents: list[Receipt]
    next_cursor: str | None


class Access(TypedDict):
    rights: list[str]
    sessions: list[str]
    """Names, in which * and ? are wildcards."""


class PassageList(TypedDict):
    passages: list[FullPassage]


class Excerpt(TypedDict):
    text: str
    truncated: bool
    next_cursor: str | None
    notes: list[Note]


class OutlineEntry(TypedDict):
    title: str
    depth: int
    location: Location
    layers: NotRequired[int]
    """How many are below a layer, where that is known."""
    hidden: NotRequired[bool]


class Outline(TypedDict):
    entries: list[OutlineEntry]
    next_cursor: str | None
    notes: list[Note]


class CheckReport(TypedDict):
    ok: bool
    passages: int
    problems: list[str]


class RebuildReport(TypedDict):
    passages: int
