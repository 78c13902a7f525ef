"""Converts text in any character encoding to UTF-8, up to the first byte that does not decode."""

import codecs

import webencodings

from ctxstream.errors import BadContent, BadRequest
from ctxstream.model.file import FileSpec

# This error handler writes a lone surrogate, which no decoder gives otherwise, for a bad byte.
# Unlike an exception, that shows where the fault is and keeps the text before it.
_MARK_FAULT = "ctxstream.mark_fault"
codecs.register_error(_MARK_FAULT, lambda error: ("\udfff", error.end))

DECLARATION_BYTES = 4096
"""How far into a file its own declaration of an encoding is looked for."""

_ALIASES = {
    "utf-8-sig": "utf-8",
    "utf-16-le": "utf-16le",
    "utf-16-be": "utf-16be",
    "latin-1": "windows-1252",
    "cp932": "shift_jis",
    "cp936": "gbk",
    "cp949": "euc-kr",
    "cp950": "big5",
}


def encoding_name(label: str) -> str:
    """The standard name for a web label (`latin1`) or a Python one (`utf_8`, `cp932`)."""
    label = label.encode("ascii", "replace").decode().lower()
    dashed = label.replace("_", "-")
    encoding = webencodings.lookup(label) or webencodings.lookup(_ALIASES.get(dashed, dashed))
    if encoding is None or encoding.name == "replacement":
        raise BadRequest(
            "bad_request",
            f"The encoding {label[:40]!r} is not known. Use a name such as utf-8, utf-16le, "
            "windows-1252, gbk or shift_jis.",
        )
    return str(encoding.name)


def declared_encoding(head: bytes) -> webencodings.Encoding | None:
    """What a page's `<meta>` or XML's declaration names, if it is an encoding that can be read."""
    from w3lib.encoding import html_body_declared_encoding  # clients import this module too

    name = html_body_declared_encoding(head)
    return (
        webencodings.Encoding(name, codecs.lookup(name)) if name and name != "replacement" else None
    )


class Decoder:
    """Decodes a file piece by piece, up to its first bad byte.

    With `keep_offsets` and `errors=replace`, bad bytes in UTF-8 pass through unchanged, so that the
    parser's byte offsets are the file's. The parser must then replace them itself.
    """

    def __init__(
        self, spec: FileSpec, head: bytes, *, keep_offsets: bool, may_declare: bool = False
    ) -> None:
        encoding = (may_declare and declared_encoding(head)) or spec.encoding
        self.has_fault = False
        self.bom_bytes = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
        self.encoding: str = webencodings.decode(head[:3], encoding)[1].name
        self._column = 1
        self._may_pass_through = False
        """Whether the file is UTF-8, and `_decoder` holds no part of a character or of a BOM."""
        self._decode_errors, self._encode_errors = _MARK_FAULT, "strict"
        if spec.errors == "replace":
            self._decode_errors = "replace"
            if keep_offsets and self.encoding == "utf-8":
                self._decode_errors = self._encode_errors = "surrogateescape"
        self._decoder = webencodings.IncrementalDecoder(encoding, self._decode_errors)
        if len(head) < 3 and head.isascii():
            # Or the decoder would hold a very short line back, waiting for a byte order mark.
            self._decoder.decode(b"", final=True)

    def decode(self, data: bytes, *, final: bool = False) -> bytes:
        """`data` as UTF-8. At a bad byte, set `has_fault` and return only the text before it."""
        passes = self._may_pass_through and _ends_in_ascii(data) and _is_utf8(data)
        decoded = data if passes else self._convert(data, final)
        line_start = decoded.rfind(b"\n") + 1
        if line_start:
            self._column = 1
        self._column += len(decoded[line_start:].decode(errors="replace"))
        return decoded

    def fault(self, line: int) -> BadContent:
        """The error for the bad byte, which is on `line`."""
        return BadContent(
            "bad_encoding",
            f"Line {line}, character {self._column} is not valid {self.encoding}. Name "
            "the file's encoding with encoding= (gbk or windows-1252, for example), or pass "
            "errors=replace to read past such bytes.",
        )

    def _convert(self, data: bytes, final: bool) -> bytes:
        text: str = self._decoder.decode(data, final)
        self._may_pass_through = self.encoding == "utf-8" and bool(text) and _ends_in_ascii(data)
        try:
            return text.encode("utf-8", self._encode_errors)
        except UnicodeEncodeError as error:
            self.has_fault = True
            return text[: error.start].encode()


def _ends_in_ascii(data: bytes) -> bool:
    return data[-1:].isascii()


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False
