"""What each tool takes. These models validate a call, and describe it in the tool list."""

import secrets
from typing import Annotated

from pydantic import Field

from ctxstream.formats.registry import APPENDING_FORMATS
from ctxstream.model.file import DecodeErrors
from ctxstream.request.options import (
    FormatName,
    K,
    OneOrMore,
    Options,
    ReadOptions,
    SearchOptions,
    Text,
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
    path: Text | None = Field(None, description="A file to read; .gz and .zst are unpacked.")
    content: str | None = Field(None, description="The text itself, instead of path.")
    session: Text = Field(DEFAULT_SESSION, description="A named collection, made on first use.")
    document: Text | None = Field(None, description="Its name. Default: the path, or a fresh one.")
    q: Text | None = Field(None, description="Search the session for this in the same call.")
    k: K = 10
    append: bool = Field(
        False,
        description=f"Add all of this to a {' or '.join(APPENDING_FORMATS)} document."
        " Not for a file that has grown.",
    )
    format: FormatName | None = Field(None, description="Default: by the name's extension.")
    encoding: Text | None = Field(None, description="Of the file. Default: UTF-8.")
    errors: DecodeErrors = "strict"
    mode: Text | None = Field(None, description="A preset, as in search.")
    max_chars: MaxChars = DEFAULT_MAX_CHARS


class SearchArguments(SearchOptions):
    session: Text = DEFAULT_SESSION
    sessions: OneOrMore = Field([], description="Several sessions, instead of session.")
    max_chars: MaxChars = Field(DEFAULT_MAX_CHARS, description="Cap on the answer.")
    mode: Text | None = Field(None, description="A preset, such as partial, full or static.")


class ReadArguments(ReadOptions):
    passage_id: Text = Field(description="Of a hit; in text, the id in brackets.")
    session: Text = DEFAULT_SESSION
    max_chars: MaxChars = DEFAULT_MAX_CHARS


class ListArguments(Options):
    session: Text | None = None
    limit: int = Field(100, ge=1, le=1000)
    cursor: Text | None = None
    max_chars: MaxChars = DEFAULT_MAX_CHARS


class DeleteArguments(Options):
    session: Text = DEFAULT_SESSION
    document: Text | None = None
