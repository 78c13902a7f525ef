"""Which format and encoding does an upload have?"""

import re

from ctxstream.formats.decoding import encoding_name
from ctxstream.model.file import DecodeErrors, FileSpec, Format

_BY_EXTENSION: dict[str, Format] = {
    "txt": "text",
    "text": "text",
    "log": "text",
    "md": "markdown",
    "markdown": "markdown",
    "mdx": "markdown",
    "json": "json",
    "geojson": "json",
    "har": "json",
    "ipynb": "json",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "csv": "csv",
    "tsv": "csv",
    "html": "html",
    "htm": "html",
    "xhtml": "html",
    "figma": "figma",
}
_BY_MEDIA_TYPE: dict[str, Format] = {
    "text/markdown": "markdown",
    "text/x-markdown": "markdown",
    "application/json": "json",
    "text/json": "json",
    "application/jsonl": "jsonl",
    "application/jsonlines": "jsonl",
    "application/x-jsonlines": "jsonl",
    "application/ndjson": "jsonl",
    "application/x-ndjson": "jsonl",
    "text/csv": "csv",
    "application/csv": "csv",
    "text/tab-separated-values": "csv",
    "text/html": "html",
    "application/xhtml+xml": "html",
}
_EXTENSION = re.compile(r"\.(\w+?)(?:\.gz|\.zst)?\Z")
_DOCKER_LOG = re.compile(r"-json\.log(?:\.\d+)?(?:\.gz)?\Z")
_CHARSET = re.compile(r";\s*charset\s*=\s*[\"']?([^\s;\"']+)")


def choose_spec(
    name: str,
    *,
    format: Format | None,
    content_type: str | None,
    encoding: str | None,
    errors: DecodeErrors,
) -> FileSpec:
    """What the client says outright comes first, then the name, then the `Content-Type` header."""
    header = (content_type or "").lower()
    charset = _CHARSET.search(header)
    return FileSpec(
        format or _by_name(name) or _by_header(header) or "text",
        encoding_name(encoding or (charset[1] if charset else "utf-8")),
        errors,
    )


def is_format_declared(name: str, format: Format | None) -> bool:
    """Whether the client or the name says what the format is."""
    return bool(format or _by_name(name))


def format_from_path(name: str, path: str) -> Format | None:
    """What a client must say outright, when it sends a file under a name that tells nothing."""
    return None if _by_name(name) else _by_name(path)


def _by_name(name: str) -> Format | None:
    if _DOCKER_LOG.search(name):
        return "jsonl"
    extension = _EXTENSION.search(name.lower())
    return _BY_EXTENSION.get(extension[1]) if extension else None


def _by_header(header: str) -> Format | None:
    media_type = header.partition(";")[0].strip()
    return "json" if media_type.endswith("+json") else _BY_MEDIA_TYPE.get(media_type)
