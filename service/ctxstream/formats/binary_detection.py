"""Refuses binary files by their first bytes, with advice for each kind."""

import codecs
import re

from ctxstream.errors import Unsupported
from ctxstream.formats.registry import FORMATS

HEAD_BYTES = 512
"""How much of the start of a file is looked at."""

_LABELS = [entry.label for entry in FORMATS.values()]
_ACCEPTED = f"Accepted are {', '.join(_LABELS[:-1])} and {_LABELS[-1]}."
_EXPORT = "Export its text and send that."

_SIGNATURES = [
    (re.compile(signature, re.DOTALL), kind, advice)
    for signature, kind, advice in [
        (rb"%PDF-\d\.\d *[\r\n%]", "a PDF", "Extract its text first, with pdftotext for one."),
        (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,6}\0|RIFF....WEBP|II\*\0|MM\0\*", "an image", ""),
        (rb"PK\x03\x04|PK\x05\x06", "a zip archive or an Office file", _EXPORT),
        (rb"\xd0\xcf\x11\xe0", "an Office file", _EXPORT),
        (rb"fig-kiwi", "a .fig file", "Send the JSON from Figma's REST API."),
        (rb"\x1f\x8b", "gzip data", "Send it with Content-Encoding: gzip."),
        (rb"\x28\xb5\x2f\xfd", "zstd data", "Send it with Content-Encoding: zstd."),
        (rb"BZh\d1AY&SY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a", "an archive", "Unpack it first."),
        (rb".{257}ustar(?:  )?\0", "a tar archive", "Unpack it first."),
        (rb"\xff\xfe\0\0|\0\0\xfe\xff", "UTF-32 text", "Save it as UTF-8."),
    ]
]


def refuse_known_binary(head: bytes) -> None:
    for signature, kind, advice in _SIGNATURES:
        if signature.match(head):
            raise _refusal(f"This is {kind}. {advice}".strip())


def refuse_zero_bytes(head: bytes, encoding: str) -> None:
    """More than one zero byte in `head` means a binary file, unless the text is UTF-16."""
    has_bom = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if head.count(0) > 1 and not has_bom and not encoding.startswith("utf-16"):
        raise _refusal(
            "This is a binary file, or UTF-16 with no byte order mark; for that, pass "
            "encoding=utf-16le or encoding=utf-16be."
        )


def _refusal(cause: str) -> Unsupported:
    return Unsupported("binary_file", f"{cause} {_ACCEPTED}")
