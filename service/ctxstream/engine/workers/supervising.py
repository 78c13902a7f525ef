"""Starts a worker for each whole file, and ends one that takes too much time or memory."""

import asyncio
import logging
import os
import subprocess
import sys
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from typing import IO

import psutil

from ctxstream.engine.workers.messages import Job, Report
from ctxstream.engine.workers.spool import SpoolFile
from ctxstream.errors import BadContent, CtxstreamError, TooLarge
from ctxstream.model.file import FileSpec
from ctxstream.settings import Limits, MiB

log = logging.getLogger(__name__)

WORKER_COMMAND = [sys.executable, "-P", "-m", "ctxstream.engine.workers.main"]

_CHECK_EVERY_S = 0.05
_FIND_CHILDREN_EVERY_S = 0.5
_MAX_REPORT_BYTES = 2 * MiB
_SILENCE_S_PER_MIB = 1.0
"""A workbook is loaded whole before its first row can be given."""
_ALWAYS_UNPACKED_BYTES = 128 * MiB
_CHECK_THE_FILE = "Check that it opens in its own program, and save it again from there."


class Workers:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._slots = asyncio.Semaphore(limits.max_workers)

    async def read(
        self, file: SpoolFile, spec: FileSpec, raise_if_aborted: Callable[[], None]
    ) -> AsyncGenerator[Report]:
        """Yield each report, up to the last. Close the generator, or the worker goes on."""
        job = self._job(spec, file.size_bytes)
        async with self._slot(raise_if_aborted):
            process = await _start(job, await file.rewound())
            worker = _Worker(process, job, self._limits.max_worker_bytes, raise_if_aborted)
            async with aclosing(worker):
                while not (report := await worker.next_report()).is_last:
                    yield report
        yield report

    def _job(self, spec: FileSpec, size_bytes: int) -> Job:
        limits = self._limits
        unpacked_bytes = max(limits.max_unpack_ratio * size_bytes, _ALWAYS_UNPACKED_BYTES)
        return Job(
            spec,
            limits.max_chunk_bytes,
            limits.max_json_depth,
            min(unpacked_bytes, limits.max_document_bytes),
            limits.worker_timeout_s + _SILENCE_S_PER_MIB * size_bytes / MiB,
        )

    @asynccontextmanager
    async def _slot(self, raise_if_aborted: Callable[[], None]) -> AsyncIterator[None]:
        acquiring = asyncio.ensure_future(self._slots.acquire())
        try:
            while not acquiring.done():
                raise_if_aborted()
                await asyncio.wait([acquiring], timeout=_CHECK_EVERY_S)
            yield
        finally:
            if not acquiring.cancel():
                self._slots.release()


async def _start(job: Job, file: IO[bytes]) -> asyncio.subprocess.Process:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("CTXSTREAM_")}
    try:
        return await asyncio.create_subprocess_exec(
            *WORKER_COMMAND,
            job.dump(),
            stdin=file,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment | {"OPENBLAS_NUM_THREADS": "1"},
            limit=_MAX_REPORT_BYTES,
            process_group=0,  # Ctrl-C is for the server, which may let the upload end
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise _cannot_start(error.strerror) from None


class _Worker:
    """A running worker, as the server sees it."""

    def __init__(
        self,
        process: asyncio.subprocess.Process,
        job: Job,
        max_bytes: int,
        raise_if_aborted: Callable[[], None],
    ) -> None:
        self._process = process
        self._job = job
        self._max_bytes = max_bytes
        self._raise_if_aborted = raise_if_aborted
        self._has_reported = False
        self._children: list[psutil.Process] = []
        self._children_due_at = time.monotonic() + _FIND_CHILDREN_EVERY_S
        self._handle: psutil.Process | None = None
        with suppress(psutil.Error):
            self._handle = psutil.Process(process.pid)

    async def aclose(self) -> None:
        """By psutil, since asyncio's `kill` can reap the process before its own watcher does."""
        with suppress(psutil.Error):
            if self._handle:
                self._handle.kill()
        await self._process.communicate()

    async def next_report(self) -> Report:
        assert self._process.stdout
        deadline = time.monotonic() + self._job.longest_silence_s
        while True:
            self._raise_if_aborted()
            self._check_memory()
            try:
                async with asyncio.timeout(_CHECK_EVERY_S):
                    line = await self._process.stdout.readline()
                report = Report.load(line)
            except TimeoutError:
                if time.monotonic() > deadline:
                    raise self._hung() from None
            except ValueError:  # its output has ended early, or is no report
                raise await self._crashed() from None
            else:
                self._has_reported = True
                return report

    def _check_memory(self) -> None:
        """A reader may start a second process. Looking for one is slow, and so is done seldom."""
        if self._handle is None:
            return
        with suppress(psutil.Error):
            if time.monotonic() > self._children_due_at:
                self._children = self._handle.children()
                self._children_due_at = time.monotonic() + _FIND_CHILDREN_EVERY_S
            size_bytes = self._handle.memory_info().rss
            size_bytes += sum(
                each.memory_info().rss for each in self._children if each.is_running()
            )
            if size_bytes > self._max_bytes:
                raise TooLarge(
                    "too_large",
                    f"Reading this file takes more than {self._max_bytes} bytes of memory. Split"
                    " it, or save a sheet as CSV.",
                )

    def _hung(self) -> CtxstreamError:
        return BadContent(
            "bad_document",
            f"The reader of this file got no further in {self._job.longest_silence_s:.0f} s, and"
            f" was stopped. {_CHECK_THE_FILE}",
        )

    async def _crashed(self) -> CtxstreamError:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), 1)
        status = self._process.returncode
        log.warning("a worker crashed", extra={"status": status, "format": self._job.spec.format})
        if not self._has_reported:
            return _cannot_start(f"it ended with status {status}")
        return BadContent("bad_document", f"The reader of this file crashed. {_CHECK_THE_FILE}")


def _cannot_start(cause: object) -> CtxstreamError:
    return CtxstreamError(
        "worker_failed", f"The server cannot start the process that reads this file: {cause}."
    )
