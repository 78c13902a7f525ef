"""The limit on what one upload may unpack to, and streams that are unpacked within it."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO, Any

from ctxstream.errors import TooLarge
from ctxstream.formats.compression import zstd
from ctxstream.formats.refusals import damaged

_STEP_BYTES = 1024 * 1024
_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {
    "gzip": gzip.open,
    "zstd": zstd.open,
    "xz": lzma.open,
    "bz2": bz2.open,
}


class UnpacksTooLarge(TooLarge):
    """Unlike other errors in a member of an archive, this one ends the upload."""


class Allowance:
    """Counts bytes, over all members and levels of one upload."""

    def __init__(self, max_bytes: int) -> None:
        self.used_bytes = 0
        self._max_bytes = max_bytes

    def take(self, size_bytes: int) -> None:
        self.used_bytes += size_bytes
        if self.used_bytes > self._max_bytes:
            raise UnpacksTooLarge(
                "too_large",
                f"This file unpacks to more than {self._max_bytes} bytes, the limit for one of its"
                " size. If that is meant, unpack it and send what it holds.",
            )


@contextmanager
def copied(data: IO[bytes], on_step: Callable[[int], None]) -> Iterator[IO[bytes]]:
    """The rest of a stream in a temporary file, which can seek and has no name."""
    with TemporaryFile() as copy:
        while step := data.read(_STEP_BYTES):
            on_step(len(step))
            copy.write(step)
        copy.seek(0)
        yield copy


@contextmanager
def decompressed(
    data: IO[bytes], compression: str, on_step: Callable[[int], None]
) -> Iterator[IO[bytes]]:
    """All of it at once, so that a bomb or a cut is found before anything is stored."""
    with ExitStack() as stack:
        try:
            copy = stack.enter_context(copied(_OPENERS[compression](data), on_step))
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            if getattr(error, "errno", None):  # the disk's fault, not the file's
                raise
            raise damaged(f"{compression} file", error) from None
        if data.read(_STEP_BYTES).strip(b"\0"):  # `lzma` and `bz2` stop there, and say nothing
            raise damaged(f"{compression} file", "other data follows its end")
        yield copy
