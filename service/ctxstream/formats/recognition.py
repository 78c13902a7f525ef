"""Tells a file's format from its first bytes, and refuses the binary files that no format reads.

A format that the client gave is kept. One from a name gives way to a binary signature, and a binary
one gives way to text: `report.pdf` often names the text that was extracted from it.
"""

import codecs
import re

from ctxstream.errors import Unsupported
from ctxstream.formats.charsets import Decoder
from ctxstream.formats.registry import FORMATS
from ctxstream.model.file import FileSpec

HEAD_BYTES = 512
"""How much of the start of a file is looked at."""

COMPRESSIONS = ("gzip", "zstd", "xz", "bz2")
OLE = "ole"
"""The container of old Office files, and of new ones that are locked."""


def _compiled(patterns: dict[str, bytes]) -> dict[str, re.Pattern[bytes]]:
    return {name: re.compile(pattern, re.DOTALL) for name, pattern in patterns.items()}


_READABLE_BINARY = _compiled(
    {
        "pdf": rb"(?:\xef\xbb\xbf)?\s*%PDF-\d\.\d *[\r\n%]",
        "zip": rb"PK\x03\x04|PK\x05\x06",
        OLE: rb"\xd0\xcf\x11\xe0",
        "gzip": rb"\x1f\x8b",
        "zstd": rb"\x28\xb5\x2f\xfd",
        "xz": rb"\xfd7zXZ",
        "bz2": rb"BZh\d(?:1AY&SY|\x17rE8P)",
        "tar": rb".{257}ustar(?:  )?\0",
    }
)
_UNREADABLE_BINARY = _compiled(
    {
        "an image.": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,6}\0|RIFF....WEBP|II\*\0|MM\0\*",
        "a .fig file. Send the JSON from Figma's REST API.": rb"fig-kiwi",
        "a 7z or RAR archive. Unpack it, or pack it as zip or tar.": rb"7z\xbc\xaf|Rar!\x1a",
        "UTF-32 text. Save it as UTF-8.": rb"\xff\xfe\0\0|\0\0\xfe\xff",
    }
)

# Notes and logs also have lines such as `From: Ada`, so a mail needs a field that programs write.
_MAIL = (
    rb"(?i)(?:(?:[\w-]+:|[ \t])[^\n]*+\n)*?(?:(?:Return-Path|Message-ID): <|MIME-Version: 1\.0"
    rb"|Delivered-To: \S+@|Received: (?:from \S+\s+(?:\(|by )|by \S+\s+(?:\(|with ))"
    rb"|Content-Type: (?:text|multipart)/[^\n]*+\n(?:[ \t]|Content-Transfer-Encoding: ))"
)
_TEXT = _compiled(
    {
        "html": rb"(?i)\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|table)[\s>]",
        "xml": rb"\s*<(?:\?xml|rss|feed)\s",
        "subtitles": rb"WEBVTT\s|\s*\d+\r?\n\d+:\d\d:\d\d[,.]\d+ --> ",
        "notebook": rb'\s*\{\s*"(?:nbformat"|cells"\s*:\s*\[\s*\{.*"cell_type")',
        "mbox": rb"From \S+ +(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) [^\n]*\n[\w-]+:",
        "eml": _MAIL
        + rb"|(?=.*\bSubject: )(?:(?:To|Cc|Date|Subject): [^\n]*+\n)*From: [^\n]*@[^\n]*+\n"
        rb"(?:(?:To|Cc|Date|Subject): [^\n]*+\n)*\r?\n",
    }
)
_QT_TRANSLATIONS = re.compile(rb"\s*<(?:\?xml|!DOCTYPE|TS version)")
"""Their extension is `.ts` too."""

_ACCEPTED = (
    "Accepted are text, Markdown, HTML, XML, CSV, JSON, PDF, Office and OpenDocument files, EPUB,"
    " notebooks, mail, subtitles, zip and tar."
)


def signature_of(head: bytes) -> str | None:
    """`pdf`, `zip`, `tar`, `OLE` or one of `COMPRESSIONS`. Later bytes cannot change a result."""
    return next((name for name, start in _READABLE_BINARY.items() if start.match(head)), None)


def shows_whole_file(spec: FileSpec, head: bytes) -> bool:
    """Whether these bytes, however few, show a binary file that is to be spooled."""
    found = signature_of(head)
    return found in COMPRESSIONS or (found is not None and spec.certainty != "given")


def format_of(spec: FileSpec, head: bytes) -> str:
    """The format of a file that does not `shows_whole_file`."""
    if spec.certainty == "given":
        return spec.format
    shown = next((name for name, start in _TEXT.items() if start.match(_as_ascii(head))), None)
    if FORMATS[spec.format].kind == "binary":
        refuse_unreadable(head)
        if not head or b"%PDF-" in head or not _is_text(spec, head):
            return spec.format
        is_table = FORMATS[spec.format].places == "sheets"  # web pages export these as .xls
        return shown or ("csv" if is_table else "text")
    if spec.format == "xml" and not _as_ascii(head).lstrip().startswith(b"<"):
        return "text"
    if spec.format == "typescript" and _QT_TRANSLATIONS.match(_as_ascii(head)):
        return "text"
    # A page with no name stays text, whose lines are its source's.
    return shown if shown and shown != "html" and spec.certainty == "unknown" else spec.format


def refuse_unreadable(head: bytes) -> None:
    for kind, start in _UNREADABLE_BINARY.items():
        if start.match(head):
            raise binary_file(f"This is {kind}")


def refuse_as_text(head: bytes) -> None:
    """For a file that must be read as text: its format was given, or it is appended."""
    refuse_unreadable(head)
    if (found := signature_of(head)) in COMPRESSIONS:
        raise binary_file(f"This is {found} data. Unpack it first, or use Content-Encoding.")
    if found:
        kind = f"a {FORMATS[found].label}" if found in FORMATS else "an Office file"
        raise binary_file(f"This is {kind}. To have it read as one, leave out format and append.")


def refuse_zero_bytes(head: bytes, encoding: str) -> None:
    """More than one zero byte in `head` means a binary file, unless the text is UTF-16."""
    if _has_zero_bytes(head, encoding):
        raise binary_file(
            "This is a binary file, or UTF-16 with no byte order mark; for that, pass "
            "encoding=utf-16le or encoding=utf-16be."
        )


def binary_file(cause: str) -> Unsupported:
    return Unsupported("binary_file", f"{cause} {_ACCEPTED}")


def _is_text(spec: FileSpec, head: bytes) -> bool:
    decoder = Decoder(spec, head, keep_offsets=False)
    decoder.decode(head)
    return not (decoder.has_fault or _has_zero_bytes(head, spec.encoding))


def _has_zero_bytes(head: bytes, encoding: str) -> bool:
    return head.count(0) > 1 and not _is_marked_utf16(head) and not encoding.startswith("utf-16")


def _is_marked_utf16(head: bytes) -> bool:
    return head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _as_ascii(head: bytes) -> bytes:
    """Without a byte order mark, and with UTF-16's ASCII characters as one byte each."""
    return (
        head[2:].replace(b"\0", b"")
        if _is_marked_utf16(head)
        else head.removeprefix(codecs.BOM_UTF8)
    )
