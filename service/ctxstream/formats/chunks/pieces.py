"""Chunks that are the pieces of one file: checking each, and joining them again."""

import binascii
import re
from typing import Any

from pydantic import TypeAdapter, ValidationError
from xxhash import xxh3_64_intdigest

from ctxstream.errors import BadContent
from ctxstream.formats.chunks.parsing import wrong_field
from ctxstream.model.chunk import Chunk, Piece, PieceFields

_validate = TypeAdapter(PieceFields).validator.validate_python
_CONTENTS = ("content", "content_base64")

# Surrogates, as UTF-8 would write them if it allowed them.
_HIGH, _LOW = rb"\xed[\xa0-\xaf].", rb"\xed[\xb0-\xbf]."
_SURROGATES = re.compile(rb"(?:%b|%b)+" % (_HIGH, _LOW), re.DOTALL)
_ENDS_IN_HIGH = re.compile(_HIGH, re.DOTALL).fullmatch


def piece_from(fields: dict[str, Any], encoding: str) -> Chunk:
    """`content` in `fields` may hold half of a surrogate pair. `encoding` is the version's."""
    given = {key: value for key, value in fields.items() if value is not None}
    if others := sorted(given.keys() - PieceFields.__annotations__.keys()):
        raise BadContent(
            "bad_chunk",
            f"A piece of a file cannot have {others[0][:60]!r}. Send only chunk_id, is_last, and"
            " content or content_base64.",
        )
    text, packed = map(given.get, _CONTENTS)
    try:
        _validate(given | {"content": ""} if isinstance(text, str) else given)
    except ValidationError as invalid:
        raise wrong_field(invalid, given) from None
    if text is not None and packed is not None:
        raise BadContent("bad_chunk", "The piece has both content and content_base64. Send one.")
    if text is None and packed is None and not given.get("is_last"):
        raise BadContent("bad_chunk", "The piece has neither content nor content_base64. Add one.")
    if text and encoding != "utf-8":
        raise BadContent(
            "bad_chunk",
            f"The file is read as {encoding}, and content is text already. Send its bytes as"
            " content_base64, or leave out encoding.",
        )
    data = _unpacked(packed) if packed else (text or "").encode("utf-8", "surrogatepass")
    piece, digest = Piece(given["chunk_id"], data, not packed), xxh3_64_intdigest(data) - 2**63
    return Chunk(piece.id, bool(given.get("is_last")), [], digest, len(data), piece)


def _unpacked(packed: str) -> bytes:
    try:
        return binascii.a2b_base64("".join(packed.split()), strict_mode=True)
    except ValueError as error:
        raise BadContent(
            "bad_chunk",
            f"content_base64 is not base64 ({error}). Cut the bytes first, then encode each piece.",
        ) from None


class PieceJoiner:
    """Gives the bytes of pieces in order, and mends an emoji that a cut in a string has halved."""

    def __init__(self) -> None:
        self._first_half = b""

    def feed(self, piece: Piece) -> bytes:
        if not piece.is_text:
            return self.close() + piece.data
        data, self._first_half = self._first_half + piece.data, b""
        if _ENDS_IN_HIGH(data[-3:]):
            data, self._first_half = data[:-3], data[-3:]
        return _SURROGATES.sub(_paired, data) if b"\xed" in data else data

    def close(self) -> bytes:
        data, self._first_half = self._first_half, b""
        return _SURROGATES.sub(_paired, data)


def _paired(surrogates: re.Match[bytes]) -> bytes:
    """One that has no partner becomes U+FFFD."""
    units = surrogates[0].decode("utf-8", "surrogatepass").encode("utf-16-le", "surrogatepass")
    return units.decode("utf-16-le", "replace").encode()
