"""The temporary files in which uploads wait until they are whole.

Such a file has no name, so the system frees it however the server ends. It need not outlive the
server: a `PUT` of these formats starts again from 0, and pieces are safe in the store.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO

from ctxstream.errors import DiskFull
from ctxstream.settings import Limits, MiB
from ctxstream.store.protocol import Store


class SpoolFile:
    def __init__(self, file: IO[bytes], charge: Callable[[int], None]) -> None:
        self.size_bytes = 0
        self._file = file
        self._charge = charge
        self._unwritten = bytearray()

    async def write(self, data: bytes) -> None:
        self._charge(len(data))
        self.size_bytes += len(data)
        self._unwritten += data
        if len(self._unwritten) >= MiB // 2:
            await self._flush()

    async def rewound(self) -> IO[bytes]:
        await self._flush()
        self._file.seek(0)
        return self._file

    async def _flush(self) -> None:
        data, self._unwritten = self._unwritten, bytearray()
        with _as_disk_full():
            await asyncio.to_thread(lambda: (self._file.write(data), self._file.flush()))


class Spool:
    """Shares `limits.max_spool_bytes` with the pieces that the store holds."""

    def __init__(self, store: Store, limits: Limits) -> None:
        self.used_bytes = 0
        self._store = store
        self._max_bytes = limits.max_spool_bytes

    @asynccontextmanager
    async def new_file(self, *, is_counted: bool = True) -> AsyncIterator[SpoolFile]:
        """A copy of pieces is not counted, since they are."""
        room_bytes = self._max_bytes - await self._store.spool_bytes() if is_counted else 0
        charged_bytes = 0

        def charge(size_bytes: int) -> None:
            nonlocal charged_bytes
            if not is_counted:
                return
            if self.used_bytes + size_bytes > room_bytes:
                raise DiskFull(
                    "spool_full",
                    f"Unfinished files may take {self._max_bytes} bytes together. Try again when"
                    " others have ended, or delete abandoned ones.",
                )
            self.used_bytes += size_bytes
            charged_bytes += size_bytes

        with _as_disk_full():
            file = TemporaryFile()  # noqa: SIM115
        try:
            yield SpoolFile(file, charge)
        finally:
            self.used_bytes -= charged_bytes
            with suppress(OSError):  # closing tries a failed write again
                file.close()


@contextmanager
def _as_disk_full() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DiskFull(
            "disk_full",
            f"The file cannot be kept in the server's temporary folder: {error.strerror}. Make room"
            " there, or set TMPDIR.",
        ) from None
