"""The server as `ctxstream push` uses it: with the command's options, and its progress shown."""

import io
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any, Self

from ctxstream.cli.display.progress import ProgressView
from ctxstream.cli.running import connect, connect_for_queries
from ctxstream.errors import CtxstreamError
from ctxstream.model.file import SmallFile
from ctxstream.model.replies import DocumentList, Receipt

if TYPE_CHECKING:
    from ctxstream.client.client import Client


class Server:
    """A `Target`. The whole client is slow to load, and a push with no changes does without it."""

    def __init__(self, url: str | None, token: str | None, options: Mapping[str, Any]) -> None:
        self.options = options
        self.session: str = options["session"]
        self.queries = connect_for_queries(url, token)
        self.progress = ProgressView()
        self.rolling: Mapping[str, Any] = {}
        """The search that an upload follows."""
        self._url, self._token = url, token

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.queries.close()
        if "_client" in vars(self):
            await self._client.close()

    @cached_property
    def _client(self) -> "Client":
        return connect(self._url, self._token)

    async def upload(self, source: str | IO[bytes], /, **given: Any) -> Receipt:
        size_bytes = None
        if isinstance(source, io.FileIO) and given.get("origin"):  # neither a pipe nor compressed
            size_bytes = os.fstat(source.fileno()).st_size
        self.progress.begin(given["document"], size_bytes)
        try:
            options = {**self.options, **self.rolling, **given}
            return await self._client.upload(source, on_event=self.progress.take, **options)
        finally:
            self.progress.end()

    async def upload_files(
        self, files: Sequence[SmallFile], **given: Any
    ) -> list[Receipt | CtxstreamError]:
        return await self._client.upload_files(files, **given)

    async def list_documents(self, session: str, **given: Any) -> DocumentList:
        return await self.queries.list_documents(session, **given)

    async def delete_document(self, document: str, **given: Any) -> None:
        await self._client.delete_document(document, **given)
