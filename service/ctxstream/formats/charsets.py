"""Bytes in any encoding to UTF-8, up to the first one that does not decode."""

import codecs

import webencodings

from ctxstream.errors import BadContent, BadRequest
from ctxstream.model.file import FileSpec

# No decoder gives a lone surrogate, so one marks the fault and the text before it is kept.
_MARK_FAULT = "ctxstream.mark_fault"
codecs.register_error(_MARK_FAULT, lambda error: ("\udfff", error.end))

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


class Decoder:
    """With `keep_offsets`, UTF-8 comes out byte for byte, and `errors=replace` is left undone."""

    def __init__(self, spec: FileSpec, head: bytes, line: int, *, keep_offsets: bool) -> None:
        self.line = line
        self.fault: BadContent | None = None
        self.bom_bytes = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
        self.encoding: str = webencodings.decode(head[:3], spec.encoding)[1].name
        self._column = 1
        self._reading, self._writing = _MARK_FAULT, "strict"
        if spec.errors == "replace":
            self._reading = "replace"
            if keep_offsets and self.encoding == "utf-8":
                self._reading = self._writing = "surrogateescape"
        self._decoder = webencodings.IncrementalDecoder(spec.encoding, self._reading)
        if len(head) < 3 and head.isascii():
            self._decoder.decode(b"", final=True)  # or it would hold a short line, awaiting a mark

    def decode(self, data: bytes, *, final: bool = False) -> bytes:
        """The UTF-8 of `data`. If `fault` is set afterwards, only of what came before it."""
        text: str = self._decoder.decode(data, final)
        try:
            decoded = text.encode("utf-8", self._writing)
        except UnicodeEncodeError as error:
            decoded = text[: error.start].encode()
            self._advance(decoded, text[: error.start])
            self.fault = BadContent(
                "bad_encoding",
                f"Line {self.line}, character {self._column} is not valid {self.encoding}. Name "
                "the file's encoding with encoding= (gbk or windows-1252, for example), or pass "
                "errors=replace to read past such bytes.",
            )
        else:
            self._advance(decoded, text)
        return decoded

    def _advance(self, decoded: bytes, text: str) -> None:
        last = text.rfind("\n")
        if last < 0:
            self._column += len(text)
        else:
            self.line += decoded.count(b"\n")
            self._column = len(text) - last
