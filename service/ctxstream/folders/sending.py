"""Sending the files that have changed: small ones together, in a few requests at once."""

import asyncio
import io
import os
from collections import deque
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, NamedTuple

from ctxstream.errors import BadRequest, CtxstreamError, TooLarge
from ctxstream.folders import contents
from ctxstream.folders.names import Job
from ctxstream.folders.origins import Origin, Reading, this_machine
from ctxstream.folders.outcomes import SKIPPED_AS, Outcome
from ctxstream.folders.target import Target
from ctxstream.formats.passage_text import fits_utf8
from ctxstream.formats.recognition import HEAD_BYTES
from ctxstream.formats.registry import choose_spec
from ctxstream.model.file import (
    MAX_ORIGIN_BYTES,
    MAX_SMALL_FILE_BYTES,
    MAX_SMALL_FILES,
    MAX_SMALL_FILES_BYTES,
    SmallFile,
)
from ctxstream.model.replies import Receipt

Unpack = Callable[[Path, IO[bytes]], AbstractContextManager[IO[bytes]]]
"""Given a file's name and its bytes, gives what is to be sent."""

_REQUESTS_AT_ONCE = 3
_BATCH_FILES = MAX_SMALL_FILES // 4
_BATCH_BYTES = MAX_SMALL_FILES_BYTES // 4
_MOST_FILES_A_TURN = 500
"""Files are read on the event loop: a thread would wait for the GIL after each system call."""
_COMPRESSED = (".gz", ".zst", ".xz", ".bz2")
_ERRORS_OF_CONTENT = (
    *("binary_file", "encrypted_document", "no_text", "bad_encoding", "bad_document"),
    *("document_too_large", "too_large", "too_deep"),
)
_ERRORS_OF_ONE_FILE = (
    *_ERRORS_OF_CONTENT,
    *("bad_name", "path_too_long", "cannot_append", "cannot_rewind", "kind_mismatch"),
    *("stale_generation", "superseded", "unfinished_upload", "wrong_offset"),
)
_OF_AN_EARLIER_RELEASE = ("server_too_old", "unknown_parameter")


def as_it_is(_: Path, file: IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(file)


def failure(path: str, error: CtxstreamError | OSError, is_in_folder: bool) -> Outcome:
    """What an error means for one file. Raises it if the other files would meet it too."""
    if isinstance(error, CtxstreamError):
        is_too_large_for_proxy = error.code == "bad_reply" and isinstance(error, TooLarge)
        if error.code not in _ERRORS_OF_ONE_FILE and not is_too_large_for_proxy:
            raise error
        if is_in_folder and error.code in SKIPPED_AS:
            return Outcome("skipped", path, cause=error.code, error=error)
    return Outcome("failed", path, error=error)


class _Read(NamedTuple):
    """A small file that is ready to go."""

    job: Job
    origin: Origin
    data: bytes


class _Verdict(NamedTuple):
    """What reading a file has shown, which holds for as long as its stamp does."""

    stamp: str
    digest: str
    refusal: CtxstreamError | None = None


class Sender:
    def __init__(self, target: Target, session: str, unpack: Unpack, uses_batches: bool) -> None:
        self.keeps_origins = True
        """False once the server has proved to be of a release that has none."""
        self._target = target
        self._session = session
        self._unpack = unpack
        self._uses_batches = uses_batches
        self._verdicts: dict[tuple[str, Reading], _Verdict] = {}
        self._one_at_a_time = asyncio.Lock()

    def has_nothing_new(self, origin: Origin, status: os.stat_result) -> bool:
        """Whether the file is as it was when it was sent, or when it was last refused."""
        verdict = self._verdict(origin, status)
        return self._is_same(origin, status) or bool(verdict and verdict.refusal)

    async def send(self, items: Sequence[Job | Outcome]) -> AsyncGenerator[Outcome]:
        """Yields in the order of the items. A file that has just vanished is left out."""
        running: deque[asyncio.Task[list[Outcome]]] = deque()
        waiting = deque(items)
        is_alone = len(items) == 1
        try:
            while waiting or running:
                if waiting and len(running) < _REQUESTS_AT_ONCE:
                    running.append(asyncio.create_task(self._send(self._take(waiting, is_alone))))
                    await asyncio.sleep(0)
                else:
                    for outcome in await running[0]:
                        yield outcome
                    running.popleft()
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    def _take(self, waiting: deque[Job | Outcome], is_alone: bool) -> list[Outcome | _Read | Job]:
        """The next items: up to one request's small files, and then at most one large file."""
        group: list[Outcome | _Read | Job] = []
        files = size_bytes = 0
        while waiting and len(group) < _MOST_FILES_A_TURN:
            item = waiting.popleft()
            step = item if isinstance(item, Outcome) else self._prepare(item, is_alone)
            if step is None:
                continue
            group.append(step)
            if isinstance(step, _Read):
                files, size_bytes = files + 1, size_bytes + len(step.data)
            if isinstance(step, Job) or files == _BATCH_FILES or size_bytes >= _BATCH_BYTES:
                break
        return group

    def _prepare(self, job: Job, is_alone: bool) -> Outcome | _Read | Job | None:
        """The outcome if no request is needed, a small file's bytes, or the job of a large one."""
        file = job.file
        if job.earlier and self._is_same(job.earlier, file.status):
            return Outcome("unchanged", file.spelled, job.receipt)
        if (verdict := self._verdict(job.origin, file.status)) and verdict.refusal:
            return failure(file.spelled, verdict.refusal, job.is_in_folder)
        if is_alone or not self._uses_batches or file.spelled.lower().endswith(_COMPRESSED):
            return job
        try:
            with contents.open_regular(file.path, file.status) as opened:
                status = os.fstat(opened.fileno())
                if status.st_size > MAX_SMALL_FILE_BYTES:
                    return job
                stamp, data = contents.settled_stamp_of(status), opened.readall()
            if len(data) > MAX_SMALL_FILE_BYTES:  # it has just grown
                return job
            _refuse_binary(job, data[:HEAD_BYTES])
            origin = _with_state(job, len(data), stamp, contents.digest_of(data))
        except (OSError, CtxstreamError) as error:
            return self._failed(job, error)
        return self._if_only_touched(job, origin) or _Read(job, origin, data)

    async def _send(self, group: list[Outcome | _Read | Job]) -> list[Outcome]:
        small = [step for step in group if isinstance(step, _Read)]
        replies = iter(await self._send_together(small))
        outcomes = []
        for step in group:
            if isinstance(step, Outcome):
                outcome: Outcome | None = step
            elif isinstance(step, Job):
                outcome = await self._send_alone(step)
            elif (reply := next(replies, None)) is None:
                outcome = await self._send_alone(step.job)
            elif isinstance(reply, CtxstreamError):
                outcome = self._failed(step.job, reply, step.origin.stamp)
            else:
                outcome = Outcome("sent", step.job.file.spelled, reply)
            outcomes += [outcome] if outcome else []
        return outcomes

    async def _send_together(self, small: list[_Read]) -> list[Receipt | CtxstreamError]:
        """No replies, if the server cannot take them so. They all have the same encoding."""
        if not small:
            return []
        files = [SmallFile(job.name, data, o.dump(), o.reading.format) for job, o, data in small]
        _, encoding, errors = small[0].origin.reading
        try:
            return await self._target.upload_files(
                files, session=self._session, encoding=encoding, errors=errors or "strict"
            )
        except CtxstreamError as error:
            if error.code not in _OF_AN_EARLIER_RELEASE:
                raise
        self._uses_batches = self.keeps_origins = False
        return []

    async def _send_alone(self, job: Job) -> Outcome | None:
        file, stamp = job.file, ""
        try:
            async with self._one_at_a_time:
                with contents.open_regular(file.path, file.status) as opened:
                    status = os.fstat(opened.fileno())
                    stamp, digest = contents.settled_stamp_of(status), ""
                    if not file.spelled.lower().endswith(_COMPRESSED):
                        _refuse_binary(job, opened.read(HEAD_BYTES))
                    if status.st_size <= contents.MAX_HASHED_BYTES:
                        digest = await asyncio.to_thread(contents.digest_of, opened)
                    origin = _with_state(job, status.st_size, stamp, digest)
                    if outcome := self._if_only_touched(job, origin):
                        return outcome
                    return Outcome("sent", file.spelled, await self._upload(job, opened, origin))
        except (OSError, CtxstreamError) as error:
            return self._failed(job, error, stamp)

    async def _upload(self, job: Job, file: io.FileIO, origin: Origin) -> Receipt:
        text = origin.dump() if self.keeps_origins else None
        format, encoding, errors = origin.reading
        file.seek(0)
        try:
            with self._unpack(Path(job.file.spelled), file) as source:
                return await self._target.upload(
                    source,
                    session=self._session,
                    document=job.name,
                    format=format,
                    encoding=encoding,
                    errors=errors,
                    origin=text,
                )
        except CtxstreamError as error:
            if not (text and error.code in _OF_AN_EARLIER_RELEASE):
                raise
        self._uses_batches = self.keeps_origins = False
        return await self._upload(job, file, origin)

    def _is_same(self, origin: Origin, status: os.stat_result) -> bool:
        if origin.stamp == contents.stamp_of(status):
            return True
        verdict = self._verdict(origin, status)
        return bool(verdict and verdict.digest and verdict.digest == origin.digest)

    def _verdict(self, origin: Origin, status: os.stat_result) -> _Verdict | None:
        verdict = self._verdicts.get((origin.path, origin.reading))
        return verdict if verdict and verdict.stamp == contents.stamp_of(status) else None

    def _if_only_touched(self, job: Job, now: Origin) -> Outcome | None:
        if not (job.earlier and now.digest and job.earlier.digest == now.digest):
            return None
        self._verdicts[now.path, now.reading] = _Verdict(now.stamp, now.digest)
        return Outcome("unchanged", job.file.spelled, job.receipt)

    def _failed(self, job: Job, error: CtxstreamError | OSError, stamp: str = "") -> Outcome | None:
        if job.is_in_folder and isinstance(error, FileNotFoundError):
            return None
        outcome = failure(job.file.spelled, error, job.is_in_folder)
        if isinstance(error, CtxstreamError) and error.code in _ERRORS_OF_CONTENT:
            refusal = type(error)(error.code, error.message)  # its traceback would keep the data
            stamp = stamp or contents.settled_stamp_of(job.file.status)
            self._verdicts[job.file.path, job.origin.reading] = _Verdict(stamp, "", refusal)
        return outcome


def _refuse_binary(job: Job, head: bytes) -> None:
    if contents.may_be_binary(head):
        format, encoding, errors = job.origin.reading
        spec = choose_spec(
            job.name, format=format, content_type=None, encoding=encoding, errors=errors or "strict"
        )
        contents.refuse_binary(head, spec)


def _with_state(job: Job, size_bytes: int, stamp: str, digest: str) -> Origin:
    origin = job.origin._replace(
        size_bytes=size_bytes, stamp=stamp, digest=digest, machine=this_machine()
    )
    if len(origin.path) > MAX_ORIGIN_BYTES // 8 and len(origin.dump().encode()) > MAX_ORIGIN_BYTES:
        raise BadRequest("path_too_long", "Its path is too long to be kept. Move it higher up.")
    if not fits_utf8(job.name):
        raise BadRequest("bad_name", "Its name is not UTF-8. Rename it.")
    return origin
