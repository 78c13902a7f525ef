"""Whether the database can be written to, as far as its last writes have shown."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from ctxstream.errors import CtxstreamError
from ctxstream.settings import MiB
from ctxstream.store.sqlite.failures import CANNOT_WRITE, disk_failure

_TRIAL_BYTES = MiB


class WriteHealth:
    """After a write has failed, reports the fault until a trial file and a small write succeed.

    A later commit that succeeds is no proof: a small one fits into the space that the failed one
    left in the WAL. And a load balancer sends an unhealthy server no writes, so none may come.
    """

    def __init__(self, files: list[Path], small_write: Callable[[], Awaitable[None]]) -> None:
        self._files = files
        self._small_write = small_write
        self._fault_code: str | None = None
        self._one_trial = asyncio.Lock()

    @contextmanager
    def observing(self) -> Iterator[None]:
        try:
            yield
        except CANNOT_WRITE as error:
            self._fault_code = error.code
            raise

    async def check(self) -> None:
        """Raise the cause for as long as writes would fail."""
        async with self._one_trial:
            if self._fault_code:
                if fault := await asyncio.to_thread(self._try_to_grow):
                    raise fault
                await self._small_write()
                self._fault_code = None

    def _try_to_grow(self) -> CtxstreamError | None:
        try:
            with TemporaryFile(dir=self._files[0].parent) as trial:
                if self._fault_code == "file_size_limit":  # a sparse file, as large as ours
                    trial.seek(max(file.stat().st_size for file in self._files))
                trial.write(secrets.token_bytes(_TRIAL_BYTES))  # zeros might be compressed away
        except OSError as error:
            return disk_failure(error.errno)
        return None
