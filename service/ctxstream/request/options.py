"""What a request may ask for. These models validate it, and describe it in /openapi.json."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)
from pydantic_core import PydanticCustomError

from ctxstream.errors import BadRequest
from ctxstream.formats.passage_text import fits_utf8
from ctxstream.formats.registry import APPENDING_FORMATS, FORMATS
from ctxstream.model.chunk import MAX_CHUNK_ID
from ctxstream.model.file import MAX_ORIGIN_BYTES, DecodeErrors
from ctxstream.model.passage import MAX_PASSAGE_BYTES, Kind, Role

MAX_K = 1000
MAX_DOCUMENT_NAME_BYTES = 512
SESSION_NAME = r"[A-Za-z0-9._-]{1,128}"

# The constraint also makes pydantic refuse lone surrogates.
Text = Annotated[str, StringConstraints(min_length=1)]
OneOrMore = Annotated[
    list[Text],
    Field(max_length=MAX_K),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
K = Annotated[int, Field(ge=1, le=MAX_K, description="How many hits to return.")]
By = Annotated[
    Literal["passage", "line", "pattern", "auto"],
    Field(description="What a hit is. auto is line for logs and tables, and else passage."),
]
Syntax = Annotated[
    Literal["plain", "boolean"], Field(description="boolean: AND, OR, NOT and brackets work.")
]
Typos = Annotated[bool, Field(description="Search for `did_you_mean` at once.")]
Origin = Annotated[
    str | None,
    Field(description="Any text of up to 8 KiB, which the version's receipts give back."),
]

RECEIPT_SEARCH_OPTIONS = frozenset({"q", "syntax", "typos", "k", "by", "mode"})
"""The search options that a write takes, for the ranking in its receipt."""

MAX_CONDITIONS = 32
MAX_CONTEXT_LINES = 100

if TYPE_CHECKING:  # a type checker cannot read a Literal that is computed
    FormatName = str
    PiecesFormat = str
else:
    FormatName = Literal[*FORMATS]
    PiecesFormat = Literal["auto", *FORMATS]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SearchOptions(Options):
    q: Annotated[str, StringConstraints(min_length=0)] | None = Field(
        None, description='Words, "a phrase", +required, -excluded, prefix*.'
    )
    syntax: Syntax = "plain"
    typos: Typos = False
    k: K = 10
    k1: float = Field(1.2, ge=0, le=1000, description="How long repeats of a word keep counting.")
    b: float = Field(0.75, ge=0, le=1, description="How much length counts against a passage.")
    title_weight: float = Field(0.75, ge=0, le=1000, description="The worth of a title match.")
    document: OneOrMore = Field([], description="Only these documents.")
    role: Role | None = Field(None, description="Only chunks with this role.")
    kind: Kind | None = Field(None, description="Only chat, only events, or only the rest.")
    state: Literal["complete"] | None = Field(None, description="Only complete documents.")
    meta: dict[str, Any] = Field({}, description="Only chunks whose meta has these values.")
    under: OneOrMore = Field(
        [],
        validation_alias=AliasChoices("under", "selection_id"),
        description="Only within these node ids or JSON pointers.",
    )
    descendants: bool = Field(True, description="Whether `under` takes in what is below.")
    passage_id: OneOrMore = Field([], description="Only these passages.")
    context_ref: Text | None = Field(None, description="Only the hits of an earlier answer.")
    by: By = "passage"
    where: Annotated[OneOrMore, Field(max_length=MAX_CONDITIONS)] = Field(
        [], description="Conditions on fields, such as level=error or status>=500. All must hold."
    )
    since: Text | None = Field(None, description="From this time on: ISO 8601, or such as 15m.")
    until: Text | None = Field(None, description="Before this time.")
    pattern_id: Text | None = Field(None, description="By line: only this pattern's entries.")
    context_lines: int = Field(
        0, ge=0, le=MAX_CONTEXT_LINES, description="By line: lines to add before and after a hit."
    )
    histogram: bool = Field(False, description="By line or pattern: count the matches over time.")
    order: str = Field("score", pattern=r"^(score|newest|oldest|time|count|rarest|-?meta\..+)$")
    max_chars: int | None = Field(None, ge=1, description="Cap on the returned text.")
    snippet_chars: int | None = Field(
        None, ge=1, le=MAX_PASSAGE_BYTES, description="A snippet's length; 8192 for all the text."
    )
    cursor: Text | None = Field(None, description="The `next_cursor` of the page before.")
    related: Literal["none", "near", "tree"] = Field("none", description="Passages round a hit.")
    expand: bool = Field(False, description="Add terms from the top hits to the query.")
    rerank: bool = Field(False, description="Blend the top 50 with embedding similarity.")
    blend: bool = Field(False, description="Weigh documents, the latest events and chat.")
    all_sessions: bool = Field(False, description="Every readable session; needs `history`.")
    mode: Text | None = Field(None, description="A preset of these options.")


Purpose = Literal[
    "scoring",  # which passages match the query, and their scores
    "filter",  # narrows the hits, by a rule in ranking/filters.py
    "selection",  # a filter that names passages or nodes, and so needs no query
    "entry_filter",  # narrows the entries, by a rule in lines/
    "unit",  # what a hit is
    "order",
    "limit",
    "paging",
    "stage",  # builds a ranking on other rankings, in engine/search/stages.py
    "presentation",  # how the hits are shown
    "scope",  # which sessions are searched
    "preset",  # only stands for other options
]

SEARCH_OPTION_PURPOSES: Mapping[str, Purpose] = {
    "q": "scoring",
    "syntax": "scoring",
    "typos": "scoring",
    "k": "limit",
    "k1": "scoring",
    "b": "scoring",
    "title_weight": "scoring",
    "document": "filter",
    "role": "filter",
    "kind": "filter",
    "state": "filter",
    "meta": "filter",
    "under": "selection",
    "descendants": "filter",
    "passage_id": "selection",
    "context_ref": "selection",
    "by": "unit",
    "where": "entry_filter",
    "since": "entry_filter",
    "until": "entry_filter",
    "pattern_id": "entry_filter",
    "context_lines": "presentation",
    "histogram": "presentation",
    "order": "order",
    "max_chars": "presentation",
    "snippet_chars": "presentation",
    "cursor": "paging",
    "related": "presentation",
    "expand": "stage",
    "rerank": "stage",
    "blend": "stage",
    "all_sessions": "scope",
    "mode": "preset",
}
"""What each of `SearchOptions` affects.

Planning reads this to tell whether a watch can roll, and whether `q` may be left out.
"""


class SearchRequest(SearchOptions):
    sessions: OneOrMore = Field(["default"], min_length=1, description="Taken as one collection.")


class UploadOptions(Options):
    q: Text | None = Field(None, description="Follow this query, and rank it in the receipt.")
    syntax: Syntax = "plain"
    typos: Typos = False
    k: K = 10
    by: By = "passage"
    live: bool = Field(False, description="Answer with events while the upload runs.")
    generation: Text | None = Field(None, description="Write to this version or not at all.")
    mode: Text | None = Field(None, description="What is kept, and a preset for `q`.")


class ChunkOptions(UploadOptions):
    replace: bool = Field(False, description="Start a new version.")
    first_chunk_id: int | None = Field(None, ge=0, le=1, description="1 to count from 1.")
    format: PiecesFormat | None = Field(
        None, description="The chunks are pieces of one file in this format. auto goes by the name."
    )
    encoding: Text | None = Field(None, description="Of content_base64. Default: UTF-8.")
    errors: DecodeErrors | None = Field(None, description="What to do with undecodable bytes.")
    origin: Origin = None


class FilesOptions(Options):
    format: FormatName | None = Field(None, description="For the files that give none.")
    encoding: Text | None = Field(None, description="Default: UTF-8.")
    errors: DecodeErrors = Field("strict", description="What to do with undecodable bytes.")
    mode: Text | None = Field(None, description="Any that takes files.")


class FileOptions(UploadOptions):
    format: FormatName | None = Field(
        None, description="Default: by name, Content-Type and first bytes."
    )
    encoding: Text | None = Field(None, description="Default: UTF-8.")
    errors: DecodeErrors = Field("strict", description="What to do with undecodable bytes.")
    append: bool = Field(
        False, description=f"Add to a {' or '.join(APPENDING_FORMATS)} document in place."
    )
    offset: int | None = Field(None, ge=0, description="Append only at this resume_offset.")
    origin: Origin = None


class FinishOptions(Options):
    last_chunk_id: int | None = Field(None, ge=0, le=MAX_CHUNK_ID)
    generation: Text | None = None
    q: Text | None = None
    syntax: Syntax = "plain"
    typos: Typos = False
    k: K = 10
    by: By = "passage"
    mode: Text | None = None


class DeleteOptions(Options):
    generation: Text | None = Field(None, description="Only if this is its one version.")


class PendingOptions(Options):
    generation: Text | None = Field(None, description="Drop this staged version or none.")


class ReadOptions(Options):
    before: int = Field(0, ge=0, le=100, description="Passages to add before this one.")
    after: int = Field(0, ge=0, le=100, description="Passages to add after it.")


_SPAN = r"^[1-9][0-9]{0,17}(-([1-9][0-9]{0,17})?)?$"


def _as_span(value: object) -> str:
    if not re.fullmatch(_SPAN, str(value)):
        raise PydanticCustomError("span", "Write a number from 1, or a range such as 3-5 or 3-")
    return str(value)


Span = Annotated[str, StringConstraints(pattern=_SPAN), BeforeValidator(_as_span)]
NodeName = Annotated[Text, Field(max_length=8192)]
MAX_TREE_DEPTH = 240
DEFAULT_READ_CHARS = 20_000


class PlaceOptions(Options):
    lines: Span | None = Field(None, description="Such as 120-180, 120, or 120- for the rest.")
    page: Span | None = Field(None, description="Pages or slides, such as 3 or 3-5.")
    cell: Span | None = Field(None, description="Cells of a notebook.")
    sheet: NodeName | None = Field(None, description="A sheet's name. Its lines are its rows.")
    member: NodeName | None = Field(None, description="A path in an archive, or an attachment.")
    node: NodeName | None = Field(None, description="A node id, a Figma link or a JSON pointer.")
    depth: int | None = Field(None, ge=0, description="Levels below the node. Default: all.")
    max_chars: int = Field(DEFAULT_READ_CHARS, ge=1, le=1_000_000)
    cursor: Text | None = Field(None, description="The `next_cursor` of the part before.")


class OutlineOptions(Options):
    depth: int = Field(2, ge=1, description="How many levels.")
    node: NodeName | None = Field(None, description="List only what is below this node.")
    limit: int = Field(1000, ge=1, le=1000)
    cursor: Text | None = None


class DeleteNodeOptions(Options):
    generation: Text | None = Field(None, description="Change this version or none.")


class PutNodeOptions(DeleteNodeOptions):
    parent_id: NodeName | None = Field(None, description="Add the node there, or move it there.")
    mode: Text | None = Field(None, description="What is kept of a chunk.")


class ListOptions(Options):
    limit: int = Field(100, ge=1, le=1000)
    cursor: Text | None = None


class ModeOptions(Options):
    mode: Text | None = Field(None, description="A preset for the tool that is called.")


OptionsT = TypeVar("OptionsT", bound=Options)


def parse_options(model: type[OptionsT], values: Mapping[str, Any]) -> OptionsT:
    """Validate a request's values. A value of None counts as left out."""
    try:
        return model.model_validate({k: v for k, v in values.items() if v is not None})
    except ValidationError as invalid:
        errors = invalid.errors(include_url=False)
    if unknown := [str(error["loc"][0]) for error in errors if error["type"] == "extra_forbidden"]:
        unknown = [name[:100] for name in unknown[:10]]
        valid = ", ".join(model.model_fields) or "none"
        raise BadRequest(
            "unknown_parameter", f"Unknown parameter: {', '.join(unknown)}. Valid here: {valid}."
        )
    problems = (f"{'.'.join(map(str, error['loc']))}: {error['msg']}" for error in errors[:5])
    raise BadRequest("bad_parameter", "; ".join(problems) + ".")


def require_query(q: str | None, syntax: Syntax, typos: bool) -> None:
    """Refuse the options that say how to read a query, if there is none."""
    if not q and (typos or syntax != "plain"):
        name = "typos" if typos else "syntax"
        raise BadRequest("bad_parameter", f"q is missing, and {name} needs it.")


def check_origin(origin: str | None) -> None:
    if origin and not (fits_utf8(origin) and len(origin.encode()) <= MAX_ORIGIN_BYTES):
        raise BadRequest("bad_parameter", f"origin may be up to {MAX_ORIGIN_BYTES} bytes of UTF-8.")


def check_session_name(name: str) -> None:
    if not re.fullmatch(SESSION_NAME, name) or name in (".", ".."):
        raise BadRequest(
            "bad_name",
            f"{name[:140]!r} cannot name a session. Use 1 to 128 letters, digits, '.', '_' or '-',"
            " other than '.' and '..'.",
        )


def check_document_name(name: str) -> None:
    encoded = name.encode(errors="ignore")
    if not 0 < len(encoded) <= MAX_DOCUMENT_NAME_BYTES or encoded.decode() != name:
        raise BadRequest(
            "bad_name", f"A document's name must be 1 to {MAX_DOCUMENT_NAME_BYTES} bytes of UTF-8."
        )
    if name in (".", ".."):
        raise BadRequest("bad_name", f"{name!r} cannot name a document. Choose another name.")
