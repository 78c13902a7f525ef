"""The uploads that are running, by document, and the order among those of one file."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import NamedTuple, Protocol

from ctxstream.engine.documents.version_choice import ForAppend, ForChunks, VersionChoice
from ctxstream.engine.refusals import superseded
from ctxstream.errors import CtxstreamError
from ctxstream.model.document import Address, Document, Version

_LONGEST_APPEND_WAIT_S = 5.0


class RunningUpload(Protocol):
    address: Address
    choice: VersionChoice

    @property
    def has_written(self) -> bool:
        """Whether its first operation has been committed."""

    @property
    def waiting_since(self) -> float | None:
        """When it began to wait for its client. None while the server is the one that is busy."""

    def may_write_to(self, version: Version) -> bool: ...

    def document_changed(self, document: Document | None) -> None:
        """Called after each commit to its document. It aborts itself if its version is gone."""

    def version_finalized(self, version: Version) -> None:
        """Called once the final rankings for a version of its document have gone out."""

    def abort(self, error: CtxstreamError) -> None: ...


class _Registration(NamedTuple):
    is_file: bool
    is_append: bool
    has_ended: asyncio.Event


class RunningUploads:
    def __init__(self) -> None:
        self._by_document: dict[Address, dict[RunningUpload, _Registration]] = {}

    @contextmanager
    def registered(self, upload: RunningUpload) -> Iterator[None]:
        uploads = self._by_document.setdefault(upload.address, {})
        uploads[upload] = _Registration(
            is_file=not isinstance(upload.choice, ForChunks),
            is_append=isinstance(upload.choice, ForAppend),
            has_ended=asyncio.Event(),
        )
        try:
            yield
        finally:
            uploads.pop(upload).has_ended.set()
            if not uploads:
                del self._by_document[upload.address]

    def move_behind(self, upload: RunningUpload, older: RunningUpload) -> None:
        """Count the newest upload as begun just after `older`, whose work it takes on."""
        uploads, before = self._by_document[upload.address], self._older_than(older)
        for other in [each for each in uploads if each not in (*before, older, upload)]:
            uploads[other] = uploads.pop(other)

    def to_document(self, address: Address) -> list[RunningUpload]:
        return list(self._by_document.get(address, ()))

    def in_session(self, session: str) -> list[RunningUpload]:
        return [upload for upload in self.all() if upload.address.session == session]

    def all(self) -> list[RunningUpload]:
        return [upload for uploads in self._by_document.values() for upload in uploads]

    async def wait_for_older_appends(self, upload: RunningUpload) -> None:
        """Appends to a document run one by one. After too long a wait, the newer one takes over."""
        if self._by_document[upload.address][upload].is_append:
            with suppress(TimeoutError):
                for older in self._older_than(upload).values():
                    if older.is_append:
                        await asyncio.wait_for(older.has_ended.wait(), _LONGEST_APPEND_WAIT_S)

    def supersede_older_files(self, upload: RunningUpload) -> None:
        """Before a file's first write, abort the older files that have not written yet.

        The last file to make its first write takes the document, and that must be the newest.
        Older files that have written are aborted by the commit itself.
        """
        if self._by_document[upload.address][upload].is_file:
            for older, registration in self._older_than(upload).items():
                if registration.is_file and not older.has_written:
                    older.abort(superseded())

    def _older_than(self, upload: RunningUpload) -> dict[RunningUpload, _Registration]:
        uploads = self._by_document[upload.address]
        return dict(takewhile(lambda pair: pair[0] is not upload, uploads.items()))
