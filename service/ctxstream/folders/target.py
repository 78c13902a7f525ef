"""Where a push sends files. `Client` is one."""

from collections.abc import Sequence
from typing import IO, Protocol

from ctxstream.errors import CtxstreamError
from ctxstream.model.file import DecodeErrors, SmallFile
from ctxstream.model.replies import DocumentList, Receipt


class Target(Protocol):
    async def upload(
        self,
        source: IO[bytes],
        /,
        *,
        session: str,
        document: str,
        format: str | None,
        encoding: str | None,
        errors: DecodeErrors | None,
        origin: str | None,
    ) -> Receipt:
        """Gets one file at a time: a large one, a compressed one, or the only one of a push."""

    async def upload_files(
        self,
        files: Sequence[SmallFile],
        *,
        session: str,
        encoding: str | None,
        errors: DecodeErrors,
    ) -> list[Receipt | CtxstreamError]:
        """A few of these calls run at once, and beside `upload`."""

    async def list_documents(self, session: str, *, limit: int, cursor: str | None) -> DocumentList:
        """Not called if the `Pusher` was given the `earlier` documents."""

    async def delete_document(self, document: str, *, session: str, generation: str) -> None:
        """Only called to sync."""
