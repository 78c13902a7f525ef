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
from ctxstream.model.file import Certainty, DecodeErrors, FileSpec

Places = Literal["lines", "line_ranges", "pointers", "pages", "cells", "sheets", "members"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Format:
    label: str
    """What a message to the user calls it."""
    parser: str
    """As `module:function`. If `kind` is `streamed`, it takes a `ParserSetup` and returns a
    `Parser`. Otherwise it is a `Reader`."""
    kind: Literal["streamed", "whole_text", "binary"] = "streamed"
    """The last two are spooled until they are whole, and then read in a worker process."""
    extensions: tuple[str, ...] = ()
    """In lower case, without the dot."""
    name_pattern: str | None = None
    """A regular expression to search a document's name for. A match overrides the extension."""
    media_types: tuple[str, ...] = ()
    """In lower case. One that starts with `+` is a suffix, as in `application/ld+json`."""
    appends: bool = False
    """Whether it takes appends and resumes at any line. Its parser must then be a `LineParser`."""
    is_code: bool = False
    """Source code. Its parser is a slow `LineParser` that holds much, and appends are `text`."""
    places: Places = "lines"
    """What a read can ask for. With `lines`, a passage has one line for each of those it covers."""
    has_headings: bool = False
    declares_encoding: bool = False
    """Whether a file can name its own encoding."""
    refuses_figma_errors: Literal["always", "if_guessed", "never"] = "never"
    """When to refuse a file that is only an error reply of Figma's API.

    `if_guessed` means when neither `format=` nor the document's name chose this format.
    """


def _code(name: str, label: str, extensions: str) -> dict[str, Format]:
    parser, suffixes = f"ctxstream.formats.code.parser:{name}", tuple(extensions.split())
    entry = Format(label=label, parser=parser, extensions=suffixes, is_code=True, has_headings=True)
    return {name: entry}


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
        extensions=("json", "geojson", "har", "jsonc"),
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
        declares_encoding=True,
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
    "xml": Format(
        label="XML",
        parser="ctxstream.formats.xml.parser:new_parser",
        extensions=("xml", "rss", "atom"),
        media_types=("application/xml", "text/xml", "+xml"),
        declares_encoding=True,
        places="line_ranges",
    ),
    "subtitles": Format(
        label="subtitles",
        parser="ctxstream.formats.subtitles.parser:new_parser",
        extensions=("srt", "vtt"),
        media_types=("text/vtt", "application/x-subrip"),
        places="line_ranges",
    ),
    **_code("python", "Python", "py pyi pyw"),
    **_code("javascript", "JavaScript", "js jsx mjs cjs"),
    **_code("typescript", "TypeScript", "ts mts cts"),
    **_code("tsx", "TypeScript with JSX", "tsx"),
    **_code("go", "Go", "go"),
    **_code("rust", "Rust", "rs"),
    **_code("java", "Java", "java"),
    **_code("c", "C", "c h"),
    **_code("cpp", "C++", "cpp cc cxx hpp hh hxx ipp tpp tcc inl"),
    "notebook": Format(
        label="notebook",
        parser="ctxstream.formats.notebook.reader:read",
        extensions=("ipynb",),
        media_types=("application/x-ipynb+json",),
        kind="whole_text",
        places="cells",
        has_headings=True,
    ),
    "eml": Format(
        label="mail",
        parser="ctxstream.formats.mail.message:read",
        extensions=("eml",),
        media_types=("message/rfc822",),
        kind="whole_text",
        places="members",
        has_headings=True,
    ),
    "mbox": Format(
        label="mailbox",
        parser="ctxstream.formats.mail.mailbox:read",
        extensions=("mbox",),
        media_types=("application/mbox",),
        kind="whole_text",
        places="members",
        has_headings=True,
    ),
    "pdf": Format(
        label="PDF",
        parser="ctxstream.formats.pdf.reader:read",
        extensions=("pdf",),
        media_types=("application/pdf",),
        kind="binary",
        places="pages",
        has_headings=True,
    ),
    "docx": Format(
        label="Word document",
        parser="ctxstream.formats.office.docx:read",
        extensions=("docx", "docm", "dotx", "dotm"),
        media_types=("application/vnd.openxmlformats-officedocument.wordprocessingml.document",),
        kind="binary",
        has_headings=True,
    ),
    "odt": Format(
        label="OpenDocument text",
        parser="ctxstream.formats.office.opendocument:read_text",
        extensions=("odt", "ott"),
        media_types=("application/vnd.oasis.opendocument.text",),
        kind="binary",
        has_headings=True,
    ),
    "pptx": Format(
        label="PowerPoint presentation",
        parser="ctxstream.formats.office.pptx:read",
        extensions=("pptx", "pptm", "ppsx", "potx"),
        media_types=("application/vnd.openxmlformats-officedocument.presentationml.presentation",),
        kind="binary",
        places="pages",
        has_headings=True,
    ),
    "odp": Format(
        label="OpenDocument presentation",
        parser="ctxstream.formats.office.opendocument:read_slides",
        extensions=("odp",),
        media_types=("application/vnd.oasis.opendocument.presentation",),
        kind="binary",
        places="pages",
        has_headings=True,
    ),
    "xlsx": Format(
        label="Excel workbook",
        parser="ctxstream.formats.sheets.reader:read",
        extensions=("xlsx", "xlsm", "xlsb"),
        media_types=("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",),
        kind="binary",
        places="sheets",
        has_headings=True,
    ),
    "xls": Format(
        label="Excel 97 workbook",
        parser="ctxstream.formats.sheets.reader:read",
        extensions=("xls",),
        kind="binary",
        places="sheets",
        has_headings=True,
    ),
    "ods": Format(
        label="OpenDocument spreadsheet",
        parser="ctxstream.formats.sheets.reader:read",
        extensions=("ods",),
        media_types=("application/vnd.oasis.opendocument.spreadsheet",),
        kind="binary",
        places="sheets",
        has_headings=True,
    ),
    "epub": Format(
        label="EPUB book",
        parser="ctxstream.formats.epub.reader:read",
        extensions=("epub",),
        media_types=("application/epub+zip",),
        kind="binary",
        has_headings=True,
    ),
    "zip": Format(
        label="zip archive",
        parser="ctxstream.formats.archives.zip:read",
        extensions=("zip",),
        media_types=("application/zip",),
        kind="binary",
        places="members",
        has_headings=True,
    ),
    "tar": Format(
        label="tar archive",
        parser="ctxstream.formats.archives.tar:read",
        extensions=("tar", "tgz", "tbz2", "txz"),
        media_types=("application/x-tar",),
        kind="binary",
        places="members",
        has_headings=True,
    ),
}
"""By the name that `format=` takes and that a document's record stores."""

APPENDING_FORMATS = tuple(name for name, entry in FORMATS.items() if entry.appends)
CODE_FORMATS = tuple(name for name, entry in FORMATS.items() if entry.is_code)
APPENDED_AS_TEXT = ("xml", "subtitles", "eml", "mbox", *CODE_FORMATS)
"""Clients rely on appending text to a name such as `events.xml`, with no `format=`."""

_BY_EXTENSION = {each: name for name, entry in FORMATS.items() for each in entry.extensions}
_BY_MEDIA_TYPE = {each: name for name, entry in FORMATS.items() for each in entry.media_types}
_EXTENSION = re.compile(r"\.(\w+?)(?:\.gz|\.zst|\.xz|\.bz2)?\Z")
_NO_TYPE_IN_NAME = re.compile(r"(?s)(?!.*\.[a-z]\w*\Z).*|.*\.(?:bin|dat|tmp|part|gz|zst|xz|bz2)")
_CHARSET = re.compile(r";\s*charset\s*=\s*[\"']?([^\s;\"']+)")


def choose_spec(
    name: str,
    *,
    format: str | None,
    content_type: str | None,
    encoding: str | None,
    errors: DecodeErrors,
    is_append: bool = False,
) -> FileSpec:
    """How to read a file: the parameters decide, else the document's name, else `Content-Type`.

    Its first bytes may yet show another format.
    """
    header = (content_type or "").lower()
    charset = _CHARSET.search(header)
    encoding = encoding or (charset[1] if charset else None)
    named = _by_name(name)
    if named is None or named in CODE_FORMATS:  # `Node.js` may well name a page
        named = _by_header(header) or named
    certainty: Certainty = (
        "named" if named or not _NO_TYPE_IN_NAME.fullmatch(name.lower()) else "unknown"
    )
    if is_append and named and (named in APPENDED_AS_TEXT or FORMATS[named].kind == "binary"):
        named = "text"
    return FileSpec(
        format or named or "text",
        encoding_name(encoding or "utf-8"),
        errors,
        "given" if format or is_append else certainty,
        is_encoding_given=bool(encoding),
    )


def is_format_declared(name: str, format: str | None) -> bool:
    """Whether `format=` or the document's name says what the format is."""
    return bool(format or _by_name(name))


def format_from_path(name: str, path: str) -> str | None:
    """The `format=` for a client to send, if the file's path shows one and `name` does not.

    A binary format shows in the file's bytes, which are more reliable.
    """
    format = None if _by_name(name) else _by_name(path)
    return format if format and FORMATS[format].kind != "binary" else None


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
