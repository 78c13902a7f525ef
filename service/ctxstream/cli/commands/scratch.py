"""A file or a folder and one query, on an engine of their own that is gone afterwards."""

import asyncio
import gc
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, cast

from ctxstream.cli.display.progress import ProgressView
from ctxstream.client.sources import Source, open_source
from ctxstream.engine.service import Body, Mailbox, Service, open_service
from ctxstream.errors import CtxstreamError, NotFound
from ctxstream.model.document import Address
from ctxstream.model.file import SmallFile
from ctxstream.model.replies import Ranking, Receipt
from ctxstream.request.options import FileOptions, FilesOptions, SearchOptions, parse_options
from ctxstream.settings import load_settings

SESSION = "default"
_NO_TIMEOUT_S = 1e6
"""Nothing is indexed, so a search of a large file takes as long as reading much of it again."""


@asynccontextmanager
async def open_scratch() -> AsyncIterator["Scratch"]:
    gc.set_threshold(50_000)  # reference counts free all that an upload makes
    with TemporaryDirectory(prefix="ctxstream-") as folder:
        store = {"db": str(Path(folder, "sift.db"))}
        limits = dict.fromkeys(("search_timeout_s", "scan_timeout_s"), _NO_TIMEOUT_S)
        settings = load_settings(None, {"store": store, "limits": limits})
        async with open_service(settings, "sift", is_scratch=True) as opened:
            yield Scratch(opened.with_local_rights())


class Scratch:
    """The one session of a temporary engine."""

    def __init__(self, service: Service) -> None:
        self._service = service

    async def check(self, searching: Mapping[str, Any]) -> None:
        """Raise for a bad option now, and not once the file has been read."""
        with suppress(NotFound):  # the session is yet to come
            await self.search(**searching)

    async def upload(
        self,
        file: str | IO[bytes],
        /,
        *,
        document: str,
        session: str = SESSION,
        progress: ProgressView | None = None,
        **options: Any,
    ) -> Receipt:
        wanted = parse_options(FileOptions, {**options, "live": progress is not None})
        async with open_source(file) as source:
            address, body = Address(session, document), Body(_Reader(source).read)
            async with self._service.send_file(address, wanted, body) as upload:
                receipt, _ = await asyncio.gather(upload.run(), _relay(upload.events, progress))
        return cast(Receipt, receipt)

    async def upload_files(
        self, files: Sequence[SmallFile], *, session: str, **options: Any
    ) -> list[Receipt | CtxstreamError]:
        return await self._service.send_files(session, parse_options(FilesOptions, options), files)

    async def search(self, **options: Any) -> Ranking:
        return await self._service.search([SESSION], parse_options(SearchOptions, options))


class _Reader:
    """The engine cancels a read that takes too long, and the next must get the same bytes."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._pieces = source.pieces(0)
        self._position = 0
        self._reading: asyncio.Future[bytes] | None = None

    async def read(self) -> bytes:
        self._reading = self._reading or asyncio.ensure_future(anext(self._pieces, b""))
        data = await asyncio.shield(self._reading)
        self._reading = None
        self._position += len(data)
        self._source.acknowledge(self._position)
        return data


async def _relay(events: Mailbox, progress: ProgressView | None) -> None:
    while progress and (event := await events.get()):
        progress.take({"event": event.name, **event.fields})
