"""One file and one query, on an engine of their own that is gone afterwards."""

import asyncio
import gc
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ctxstream.cli.commands.inputs import Input
from ctxstream.cli.display.progress import ProgressView
from ctxstream.client.sources import Source, open_source
from ctxstream.engine.service import Body, Mailbox, open_service
from ctxstream.model.document import Address
from ctxstream.model.replies import Ranking, Receipt
from ctxstream.request.options import FileOptions, SearchOptions, parse_options
from ctxstream.settings import load_settings

_SESSION = "default"
_NO_TIMEOUT_S = 1e6
"""Nothing is indexed, so a search of a large file takes as long as reading much of it again."""


async def sift_file(
    file: Input,
    reading: Mapping[str, Any],
    searching: Mapping[str, Any],
    progress: ProgressView | None,
) -> tuple[Receipt, Ranking]:
    search = parse_options(SearchOptions, searching)
    rolling = {"live": True, "q": search.q or None, "k": search.k} if progress else {}
    options = parse_options(FileOptions, {**reading, **rolling})
    gc.set_threshold(50_000)  # reference counts free all that an upload makes
    with TemporaryDirectory(prefix="ctxstream-") as folder:
        store, limits = {"db": str(Path(folder, "sift.db"))}, {"search_timeout_s": _NO_TIMEOUT_S}
        settings = load_settings(None, {"store": store, "limits": limits})
        async with (
            open_service(settings, "sift", is_scratch=True) as opened,
            open_source(file.source) as source,
        ):
            service = opened.with_local_rights()
            body = Body(_Reader(source).read)
            async with service.send_file(Address(_SESSION, file.name), options, body) as upload:
                receipt, _ = await asyncio.gather(upload.run(), _relay(upload.events, progress))
            return receipt, await service.search([_SESSION], search)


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
