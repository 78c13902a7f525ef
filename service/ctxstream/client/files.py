"""Files, pipes and bytes in memory, as sources of an upload."""

import asyncio
import gzip
import io
import os
import stat
import sys
import threading
import zlib
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TypeVar, cast

from ctxstream.client.backlog import PIECE_BYTES, cannot_rewind
from ctxstream.errors import BadContent, CtxstreamError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

T = TypeVar("T")


class SeekableFile:
    """A `Source` that resends by seeking, and so keeps nothing in memory."""

    holds_chunks = False

    def __init__(self, file: IO[bytes]) -> None:
        self.length: int | None = None
        self._file = file
        self._origin = file.tell()
        self._lock = threading.Lock()  # the read of an abandoned attempt may still be running

    async def pieces(self, start: int) -> AsyncIterator[bytes]:
        if start and not await in_thread(partial(self._read_at, start - 1)):
            raise cannot_rewind("the file has become shorter")
        while data := await in_thread(partial(self._read_at, start)):
            start += len(data)
            yield data
        self.length = start

    def acknowledge(self, position: int) -> None:
        """Nothing is kept."""

    async def close(self) -> None:
        """The file is closed by whoever opened it."""

    def _read_at(self, position: int) -> bytes:
        with self._lock:
            self._file.seek(self._origin + position)
            return _read_some(self._file)


async def read_stream(file: IO[bytes]) -> AsyncIterator[bytes]:
    """Yield each piece as it arrives, without waiting for a full buffer."""
    while data := await in_thread(partial(_read_some, file)):
        yield data


def can_seek(file: IO[bytes] | io.IOBase) -> bool:
    """Pipes on Windows, and terminals on some systems, claim to seek and stay where they are."""
    if not file.seekable():
        return False
    if isinstance(raw := getattr(file, "raw", file), io.FileIO):
        mode = os.fstat(raw.fileno()).st_mode
        return not (stat.S_ISFIFO(mode) or stat.S_ISCHR(mode))
    return True


def is_compressed(path: Path) -> bool:
    """Whether `unpacked` decompresses it."""
    return path.suffix.lower() in (".gz", ".zst") and not path.stem.lower().endswith(".tar")


@contextmanager
def unpacked(path: Path, file: IO[bytes]) -> Iterator[IO[bytes]]:
    """Decompress a .gz or .zst file here: the server cannot resume a compressed body midway.

    An archive stays packed: it cannot be resumed either way, and the server can refuse a bomb.
    """
    suffix = path.suffix.lower()
    if suffix in (".gz", ".zst", ".xz", ".bz2") and path.is_file() and not path.stat().st_size:
        raise _cannot_unpack(path, "it is empty")  # it would be taken for an empty text
    if not is_compressed(path):
        yield file
        return
    unpack = gzip.open if suffix == ".gz" else zstd.open
    try:
        yield cast(IO[bytes], unpack(file))
    except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
        raise _cannot_unpack(path, error) from None


def _cannot_unpack(path: Path, cause: object) -> BadContent:
    message = f"The file cannot be unpacked ({cause}). Check that it is a whole {path.suffix}."
    return BadContent("bad_document", message)


async def in_thread(work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, a read that waits on a quiet pipe does not hold up the exit."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


def _read_some(file: IO[bytes]) -> bytes:
    data = (
        file.read1(PIECE_BYTES) if isinstance(file, io.BufferedIOBase) else file.read(PIECE_BYTES)
    )
    if data is None:
        raise CtxstreamError(
            "bad_source", "The input is in non-blocking mode. Pipe it through cat."
        )
    return data
