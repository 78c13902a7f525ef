"""The table of file formats, and the choice of a format and an encoding for an upload.

To add a format, write its parser in a folder of its own and add an entry to `FORMATS`. The options
of the HTTP API, the CLI and MCP take their choices from this table. The client and
`ctxstream --help` import it too, so an entry names its parser and does not import it.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ctxstream.formats.charsets import encoding_name
from ctxstream.model.file import DecodeErrors, FileSpec


@dataclass(frozen=True, slots=True, kw_only=True)
class Format:
    label: str
    """What a message to the user calls it."""
    parser: str
    """`module:function` of a function that takes a `ParserSetup` and returns a `Parser`."""
    extensions: tuple[str, ...] = ()
    """In lower case, without the dot."""
    name_pattern: str | None = None
    """A regular expression to search a document's name for. A match overrides the extension."""
    media_types: tuple[str, ...] = ()
    """In lower case. One that starts with `+` is a suffix, as in `application/ld+json`."""
    appends: bool = False
    """Whether it takes appends and resumes at any line. Its parser must then be a `LineParser`."""
    places: Literal["lines", "line_ranges", "pointers"] = "lines"
    """What a read can ask for. With `lines`, a passage has one line for each of the file's."""
    has_headings: bool = False
    refuses_figma_errors: Literal["always", "if_guessed", "never"] = "never"
    """When to refuse a file that is only an error reply of Figma's API.

    `if_guessed` means when neither `format=` nor the document's name chose this format.
    """


FORMATS: Mapping[str, Format] = {
    "text": Format(
        label="text",
        parser="ctxstream.formats.text.parser:new_parser",
        extensions=("txt", "text", "log"),
        appends=True,
        refuses_figma_errors="if_guessed",
    ),
    "markdown": Format(
        label="Markdown",
        parser="ctxstream.formats.markdown.parser:new_parser",
        extensions=("md", "markdown", "mdx"),
        media_types=("text/markdown", "text/x-markdown"),
        has_headings=True,
    ),
    "json": Format(
        label="JSON",
        parser="ctxstream.formats.json.parser:new_parser",
        extensions=("json", "geojson", "har", "ipynb"),
        media_types=("application/json", "text/json", "+json"),
        places="pointers",
        refuses_figma_errors="always",
    ),
    "jsonl": Format(
        label="JSON lines",
        parser="ctxstream.formats.json.lines:new_parser",
        extensions=("jsonl", "ndjson"),
        name_pattern=r"-json\.log(?:\.\d+)?(?:\.gz)?\Z",  # Docker's logs
        media_types=(
            "application/jsonl",
            "application/jsonlines",
            "application/x-jsonlines",
            "application/ndjson",
            "application/x-ndjson",
        ),
        appends=True,
    ),
    "csv": Format(
        label="CSV",
        parser="ctxstream.formats.csv.parser:new_parser",
        extensions=("csv", "tsv"),
        media_types=("text/csv", "application/csv", "text/tab-separated-values"),
    ),
    "html": Format(
        label="HTML",
        parser="ctxstream.formats.html.parser:new_parser",
        extensions=("html", "htm", "xhtml"),
        media_types=("text/html", "application/xhtml+xml"),
        places="line_ranges",
        has_headings=True,
    ),
    "figma": Format(
        label="Figma's JSON",
        parser="ctxstream.formats.json.parser:new_figma_parser",
        extensions=("figma",),
        places="pointers",
        refuses_figma_errors="always",
    ),
}
"""By the name that `format=` takes and that a document's record stores."""

APPENDING_FORMATS = tuple(name for name, entry in FORMATS.items() if entry.appends)

_BY_EXTENSION = {each: name for name, entry in FORMATS.items() for each in entry.extensions}
_BY_MEDIA_TYPE = {each: name for name, entry in FORMATS.items() for each in entry.media_types}
_EXTENSION = re.compile(r"\.(\w+?)(?:\.gz|\.zst)?\Z")
_CHARSET = re.compile(r";\s*charset\s*=\s*[\"']?([^\s;\"']+)")


def choose_spec(
    name: str,
    *,
    format: str | None,
    content_type: str | None,
    encoding: str | None,
    errors: DecodeErrors,
) -> FileSpec:
    """How to read a file: the parameters decide, else the document's name, else `Content-Type`."""
    header = (content_type or "").lower()
    charset = _CHARSET.search(header)
    return FileSpec(
        format or _by_name(name) or _by_header(header) or "text",
        encoding_name(encoding or (charset[1] if charset else "utf-8")),
        errors,
    )


def is_format_declared(name: str, format: str | None) -> bool:
    """Whether `format=` or the document's name says what the format is."""
    return bool(format or _by_name(name))


def format_from_path(name: str, path: str) -> str | None:
    """The `format=` for a client to send, if the file's path shows one and `name` does not."""
    return None if _by_name(name) else _by_name(path)


def _by_name(name: str) -> str | None:
    for format, entry in FORMATS.items():
        if entry.name_pattern and re.search(entry.name_pattern, name):
            return format
    extension = _EXTENSION.search(name.lower())
    return _BY_EXTENSION.get(extension[1]) if extension else None


def _by_header(header: str) -> str | None:
    media_type = header.partition(";")[0].strip()
    _, plus, suffix = media_type.rpartition("+")
    return _BY_MEDIA_TYPE.get(media_type) or _BY_MEDIA_TYPE.get(plus + suffix)
