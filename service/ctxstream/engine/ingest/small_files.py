"""Many small files from one request: read on threads, and each stored by a single operation.

A file that one operation cannot store is uploaded as by a PUT. See small_reading.py.
"""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import ExitStack, aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import cast

from ctxstream.engine.commit.writer import Outcome
from ctxstream.engine.documents.receipts import receipt_of
from ctxstream.engine.documents.version_choice import ForNewFile, VersionChoice
from ctxstream.engine.ingest.body import Bodies, Body
from ctxstream.engine.ingest.small_reading import Reading, Unread, read_all
from ctxstream.engine.ingest.upload import Uploads, new_upload_id
from ctxstream.engine.refusals import document_too_large
from ctxstream.errors import CtxstreamError
from ctxstream.formats.registry import choose_spec, is_format_declared
from ctxstream.model.document import Address, Document, Version
from ctxstream.model.file import SmallFile
from ctxstream.model.replies import Receipt
from ctxstream.request.options import FilesOptions
from ctxstream.request.small_files import check_file

FileOutcome = Receipt | CtxstreamError

_THREADS = 2
"""One can analyse while the other is in a parser that needs no GIL."""
_GROUP_BYTES = 96 * 1024
"""What a thread reads at a time. A search that begins meanwhile shares the GIL with it."""
_FILE_OVERHEAD_BYTES = 512
_PUTS_AT_ONCE = 2


class _File:
    """A file on its way. It is a `RunningUpload`, so that deletions and newer uploads end it."""

    waiting_since = None

    def __init__(self, address: Address, unread: Unread) -> None:
        self.address = address
        self.unread = unread
        self.choice: VersionChoice = unread.choice
        self.has_written = False
        self.outcome: FileOutcome | None = None

    def may_write_to(self, version: Version) -> bool:
        return False

    def document_changed(self, document: Document | None) -> None:
        """It has no unfinished version that could be taken from it."""

    def version_finalized(self, version: Version) -> None:
        """It has no events."""

    def abort(self, error: CtxstreamError) -> None:
        self.outcome = self.outcome or error


class _Commits:
    """Gives files the outcomes of their operations."""

    def __init__(self) -> None:
        self.uncommitted = 0
        self._has_outcome = asyncio.Event()

    def note(self, file: _File, outcome: Outcome) -> None:
        if isinstance(outcome, CtxstreamError):
            file.outcome = outcome
        else:
            assert outcome.document
            file.has_written, file.outcome = True, receipt_of(outcome.document, outcome.version)
        self.uncommitted -= 1
        self._has_outcome.set()

    async def wait(self) -> None:
        while self.uncommitted:
            self._has_outcome.clear()
            await self._has_outcome.wait()


@dataclass(frozen=True, slots=True)
class SmallFiles:
    uploads: Uploads
    bodies: Bodies
    _threads: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_THREADS))
    _thread_for_few: asyncio.Semaphore = field(default_factory=asyncio.Semaphore)
    """So that a file which was just saved does not wait in line behind a whole folder."""

    async def store(
        self, session: str, options: FilesOptions, files: Sequence[SmallFile]
    ) -> list[FileOutcome]:
        """Files with the same name are stored one after the other, so the last one stays."""
        self.uploads.writer.require_alive()
        checked = [self._checked(session, options, file) for file in files]
        rounds: defaultdict[int, list[_File]] = defaultdict(list)
        times_seen: Counter[Address] = Counter()
        for file in checked:
            if isinstance(file, _File):
                rounds[times_seen[file.address]].append(file)
                times_seen[file.address] += 1
        for some in rounds.values():
            with ExitStack() as stack:
                for file in some:
                    stack.enter_context(self.uploads.running.registered(file))
                await self._store_distinct(some)
        return [cast(FileOutcome, f.outcome) if isinstance(f, _File) else f for f in checked]

    def _checked(
        self, session: str, options: FilesOptions, file: SmallFile
    ) -> _File | CtxstreamError:
        name, format = file.document, file.format or options.format
        try:
            check_file(file)
            spec = choose_spec(
                name,
                format=format,
                content_type=None,
                encoding=options.encoding,
                errors=options.errors,
            )
        except CtxstreamError as error:
            return error
        if len(file.data) > self.uploads.limits.max_document_bytes:
            return document_too_large(self.uploads.limits)
        choice = ForNewFile(new_upload_id(), spec, origin=file.origin)
        unread = Unread(choice, file.data, not is_format_declared(name, format))
        return _File(Address(session, name), unread)

    async def _store_distinct(self, files: list[_File]) -> None:
        commits, for_put = _Commits(), []
        async with aclosing(self._read(files)) as groups:
            async for group, readings in groups:
                size_bytes = 0
                for file, reading in zip(group, readings, strict=True):
                    if reading is None:
                        for_put.append(file)
                        continue
                    size_bytes += len(file.unread.data)
                    if isinstance(reading, CtxstreamError):
                        file.abort(reading)
                    elif not file.outcome:
                        self.uploads.running.supersede_older_files(file)
                        commits.uncommitted += 1
                        report = partial(commits.note, file)
                        await self.uploads.writer.submit(file.address, *reading, report)
                self.bodies.metrics.bytes_in.inc(size_bytes)
        if for_put:
            await asyncio.gather(*map(self._put_each, [iter(for_put)] * _PUTS_AT_ONCE))
        await commits.wait()

    async def _read(self, files: list[_File]) -> AsyncGenerator[tuple[list[_File], list[Reading]]]:
        """Groups of files in order, while the threads are already at the next."""
        ahead: deque[asyncio.Task[tuple[list[_File], list[Reading]]]] = deque()
        groups = list(_groups(files))
        threads = self._threads if len(groups) > 1 else self._thread_for_few
        try:
            for group in groups:
                ahead.append(asyncio.create_task(self._read_group(group, threads)))
                if len(ahead) > _THREADS:
                    yield await ahead.popleft()
            while ahead:
                yield await ahead.popleft()
        finally:
            for task in ahead:
                task.cancel()

    async def _read_group(
        self, group: list[_File], threads: asyncio.Semaphore
    ) -> tuple[list[_File], list[Reading]]:
        scheduler = self.bodies.scheduler
        unread = [file.unread for file in group]
        async with threads:
            await scheduler.wait_to_parse(sum(len(each.data) for each in unread))
            with scheduler.parsing_on_a_thread():
                return group, await asyncio.to_thread(read_all, unread, self.uploads.limits)

    async def _put_each(self, files: Iterator[_File]) -> None:
        for file in files:
            if not file.outcome:
                try:
                    file.outcome = await self._put(file)
                    file.has_written = True
                except CtxstreamError as error:
                    file.outcome = error

    async def _put(self, file: _File) -> Receipt:
        choice, data, is_guessed = file.unread
        with self.bodies.open(Body.of_bytes(data), needs_slot=False) as reader:
            async with self.uploads.of_file(
                *(file.address, choice, reader, None),
                is_live=False,
                is_format_guessed=is_guessed,
                in_place_of=file,
            ) as upload:
                return await upload.run()


def _groups(files: list[_File]) -> Iterator[list[_File]]:
    group, size_bytes = [], 0
    for file in files:
        group.append(file)
        size_bytes += len(file.unread.data) + _FILE_OVERHEAD_BYTES
        if size_bytes >= _GROUP_BYTES:
            yield group
            group, size_bytes = [], 0
    if group:
        yield group
