"""Decompresses a request's body in pieces of bounded size."""

import sys
import zlib
from collections.abc import Iterator

from ctxstream.errors import BadContent, Unsupported

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

PIECE_BYTES = 64 * 1024
_MAX_ZSTD_WINDOW_LOG = 25  # 32 MiB; zstd's levels up to 19 need 8 MiB


class _GzipMember:
    """Gives zlib's decompressor the interface of `zstd.ZstdDecompressor`."""

    def __init__(self) -> None:
        self._zlib = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS)
        self.needs_input = True
        self.eof = False
        self.unused_data = b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        piece = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        self.needs_input = len(piece) < max_length
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        return piece


class Inflater:
    """Undoes a `Content-Encoding`. A body may hold several gzip members or zstd frames."""

    def __init__(self, content_encoding: str | None) -> None:
        self._coding = (content_encoding or "").strip().lower().removeprefix("x-") or "identity"
        if self._coding not in ("gzip", "zstd", "identity"):
            raise Unsupported(
                "unsupported_encoding",
                f"Content-Encoding {self._coding[:40]!r} is not supported. Use gzip or zstd.",
            )
        self._member: _GzipMember | zstd.ZstdDecompressor | None = None

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Pieces of at most `PIECE_BYTES`, each inflated only when it is asked for."""
        for start in range(0, len(data), PIECE_BYTES):
            piece = data[start : start + PIECE_BYTES]
            if self._coding == "identity":
                yield piece
            else:
                yield from self._inflate(piece)

    def close(self) -> None:
        if self._coding != "identity" and not (self._member and self._member.eof):
            raise BadContent(
                "bad_document",
                f"The {self._coding} data is truncated. Check the file and send it again.",
            )

    def _inflate(self, data: bytes) -> Iterator[bytes]:
        while True:
            if self._member is None or self._member.eof:
                if self._member and self._coding == "gzip":
                    data = data.lstrip(b"\0")  # padding, which gzip itself allows
                if not data:
                    return
                self._member = self._new_member()
            try:
                piece = self._member.decompress(data, PIECE_BYTES)
            except (zlib.error, zstd.ZstdError) as error:
                raise self._damaged(error) from None
            if piece:
                yield piece
            data = self._member.unused_data
            if self._member.needs_input and not self._member.eof:
                return

    def _new_member(self) -> _GzipMember | zstd.ZstdDecompressor:
        if self._coding == "gzip":
            return _GzipMember()
        return zstd.ZstdDecompressor(
            options={zstd.DecompressionParameter.window_log_max: _MAX_ZSTD_WINDOW_LOG}
        )

    def _damaged(self, error: Exception) -> BadContent:
        advice = "Check the file, and that Content-Encoding names what it is."
        if "too much memory" in str(error):
            advice = "Compress it without --long or --ultra."
        return BadContent(
            "bad_document", f"The body cannot be read as {self._coding} ({error}). {advice}"
        )
