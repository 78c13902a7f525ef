"""What each tool takes. These models validate a call, and describe it in the tool list."""

import secrets
from typing import Annotated

from pydantic import Field

from ctxstream.formats.registry import APPENDING_FORMATS
from ctxstream.model.file import DecodeErrors
from ctxstream.request.options import (
    DEFAULT_READ_CHARS,
    By,
    FormatName,
    K,
    NodeName,
    OneOrMore,
    Options,
    ReadOptions,
    SearchOptions,
    Span,
    Syntax,
    Text,
    Typos,
)

DEFAULT_SESSION = "default"
DEFAULT_MAX_CHARS = 6000
LOWEST_MAX_CHARS = 100
HIGHEST_MAX_CHARS = 1_000_000

MaxChars = Annotated[int, Field(ge=LOWEST_MAX_CHARS, le=HIGHEST_MAX_CHARS)]


def fresh_name() -> str:
    """For a document that was not named. Short, since a model reads it with every hit."""
    return f"text-{secrets.token_hex(6)}"


class IngestArguments(Options):
    path: Text | None = Field(
        None,
        description="A file, a folder or a glob (src/**/*.py). Later edits are picked up unasked.",
    )
    content: str | None = Field(None, description="The text itself, instead of path.")
    session: Text = Field(DEFAULT_SESSION, description="A named collection, made on first use.")
    document: Text | None = Field(None, description="Its name. Default: the path, or a fresh one.")
    q: Text | None = Field(None, description="Search the session for this in the same call.")
    syntax: Syntax = "plain"
    typos: Typos = False
    k: K = 10
    by: By = "passage"
    append: bool = Field(
        False,
        description=f"Add all of this to a {' or '.join(APPENDING_FORMATS)} document."
        " Not for a file that has grown.",
    )
    format: FormatName | None = Field(None, description="Default: by name and content.")
    encoding: Text | None = Field(None, description="Of the file. Default: UTF-8.")
    errors: DecodeErrors = "strict"
    node: NodeName | None = Field(
        None, description="Change only this node of document. content or path is its JSON."
    )
    parent_id: NodeName | None = Field(None, description="Add the node there, or move it there.")
    mode: Text | None = Field(None, description="A preset, as in search.")
    max_chars: MaxChars = DEFAULT_MAX_CHARS


class SearchArguments(SearchOptions):
    session: Text = DEFAULT_SESSION
    sessions: OneOrMore = Field([], description="Several sessions, instead of session.")
    max_chars: MaxChars = Field(DEFAULT_MAX_CHARS, description="Cap on the answer.")
    mode: Text | None = Field(None, description="A preset, such as partial, full or static.")


class ReadArguments(ReadOptions):
    passage_id: Text | None = Field(None, description="Of a hit; in text, the id in brackets.")
    document: Text | None = Field(None, description="Instead of passage_id.")
    lines: Span | None = Field(None, description="Such as 120-180, or 120- for the rest.")
    page: Span | None = None
    cell: Span | None = None
    sheet: NodeName | None = None
    member: NodeName | None = Field(None, description="A path in an archive.")
    node: NodeName | None = Field(None, description="A node id, a Figma link or a JSON pointer.")
    depth: int | None = Field(None, ge=0, description="How many levels down.")
    cursor: Text | None = None
    session: Text = DEFAULT_SESSION
    max_chars: MaxChars = Field(
        DEFAULT_MAX_CHARS,
        description=f"Default: {DEFAULT_MAX_CHARS}; with document, {DEFAULT_READ_CHARS}.",
        json_schema_extra={"default": None},  # some hosts send a schema's default as an argument
    )

    @property
    def document_max_chars(self) -> int:
        return self.max_chars if "max_chars" in self.model_fields_set else DEFAULT_READ_CHARS


class ListArguments(Options):
    session: Text | None = None
    limit: int = Field(100, ge=1, le=1000)
    cursor: Text | None = None
    max_chars: MaxChars = DEFAULT_MAX_CHARS


class DeleteArguments(Options):
    session: Text = DEFAULT_SESSION
    document: Text | None = None
    node: NodeName | None = Field(None, description="Only this node of document, and all below it.")
