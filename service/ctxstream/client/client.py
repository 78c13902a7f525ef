"""`Client`, with a method for each of the server's routes."""

import math
import os
import tempfile
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, Unpack, cast

from ctxstream.client.failures import Backoff, Interruption, connection_lost, raise_if_failure
from ctxstream.client.proxy.events import run_with_events
from ctxstream.client.proxy.probes import Probes
from ctxstream.client.proxy.strategy import ProxiedUpload
from ctxstream.client.sources import Uploadable, default_name, open_source
from ctxstream.client.transport import Transport, session_path
from ctxstream.client.uploads import Append, ChunkUpload, FileUpload, Upload
from ctxstream.errors import BadRequest
from ctxstream.formats.registry import format_from_path
from ctxstream.model.file import DecodeErrors
from ctxstream.model.passage import Kind, Role
from ctxstream.model.replies import (
    CheckReport,
    DocumentList,
    Event,
    PassageList,
    Ranking,
    RebuildReport,
    Receipt,
    SessionList,
    SessionTotals,
)

_DEFAULT_URL = "http://127.0.0.1:8765"


class SearchOptions(TypedDict, total=False):
    """The options of `POST /v1/search`. None stands for the server's default."""

    k: int | None
    k1: float | None
    b: float | None
    title_weight: float | None
    document: str | Sequence[str] | None
    role: Role | None
    kind: Kind | None
    state: Literal["complete"] | None
    meta: dict[str, Any] | None
    under: str | Sequence[str] | None
    descendants: bool | None
    passage_id: str | Sequence[str] | None
    context_ref: str | None
    order: str | None
    max_chars: int | None
    snippet_chars: int | None
    cursor: str | None
    related: Literal["none", "near", "tree"] | None
    expand: bool | None
    rerank: bool | None
    blend: bool | None
    all_sessions: bool | None
    mode: str | None


class Client:
    """A connection to a ctxstream server. Use it with `async with`, or call `close`.

    `url` and `token` default to `CTXSTREAM_URL` and `CTXSTREAM_TOKEN`. A server that this client
    has never reached fails a call at once. One that has gone away, or is busy, is waited for
    until `retry_s` seconds have passed without progress. Failures are `CtxstreamError`s.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, retry_s: float = 30.0
    ) -> None:
        url = url or os.environ.get("CTXSTREAM_URL") or _DEFAULT_URL
        token = os.environ.get("CTXSTREAM_TOKEN") if token is None else token
        self._transport = Transport(url, token, retry_s)
        self._probes = Probes(self._transport)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._transport.close()

    async def upload(
        self,
        source: Uploadable,
        *,
        session: str = "default",
        document: str | None = None,
        q: str | None = None,
        k: int | None = None,
        format: str | None = None,
        encoding: str | None = None,
        errors: DecodeErrors | None = None,
        append: bool = False,
        mode: str | None = None,
        on_event: Callable[[Event], object] | None = None,
    ) -> Receipt:
        """Create or replace a document, and return its receipt once it is complete.

        A path, bytes, a binary file or an (async) iterable of bytes is sent as a file. An (async)
        iterable of strings or mappings is sent as chunks, numbered from 0. `on_event` is called
        with each ack, ranking and receipt, and may be async. An exception from the source is raised
        as it is.
        """
        name = default_name(source) if document is None else document
        path = session_path(session, "documents", name)
        if not (format or append):
            format = format_from_path(name, default_name(source))
        reading = {"format": format, "encoding": encoding, "errors": errors}
        is_file = append or any(reading.values())
        async with AsyncExitStack() as stack:
            async with self._transport.unless_closed():  # opening waits for the first item
                opened = await stack.enter_async_context(open_source(source, is_file=is_file))
            if is_file and opened.holds_chunks:
                message = "format, encoding, errors and append are for files. Send bytes, not text."
                raise BadRequest("bad_parameter", message)
            options = {"q": q, "k": k, "mode": mode, **reading}
            if await self._probes.is_proxied():
                upload = ProxiedUpload(
                    self._transport, self._probes, path, name, opened, options, append
                )
                watch = None if q is None else self.watch(q, session=session, k=k, mode=mode)
                receipt = await run_with_events(upload.run, watch, on_event)
            else:
                kind: type[Upload] = Append if append else FileUpload
                kind = ChunkUpload if opened.holds_chunks else kind
                receipt = await kind(self._transport, path, opened, options, on_event).run()
        if q is not None and receipt["ranking"] is None:  # the reply that held it was lost
            receipt["ranking"] = await self.search(q, session=session, k=k, mode=mode)
        return receipt

    async def search(
        self,
        q: str | None = None,
        *,
        session: str | Sequence[str] = "default",
        **options: Unpack[SearchOptions],
    ) -> Ranking:
        """Search one session, or several as one collection."""
        sessions = [session] if isinstance(session, str) else list(session)
        body = _given({"q": q, "sessions": sessions, **options})
        return cast(Ranking, await self._transport.call("POST", "/v1/search", body))

    async def watch(
        self, q: str | None = None, *, session: str = "default", **options: Unpack[SearchOptions]
    ) -> AsyncGenerator[Event]:
        """The current ranking, and then every ranking and receipt, until the caller stops.

        Once it has begun it reconnects for as long as it takes, and then starts with the current
        ranking again.
        """
        transport, path = self._transport, session_path(session, "watch")
        backoff = Backoff(transport.retry_s)
        while True:
            try:
                async with (
                    transport.open("GET", path, {"q": q, **options}) as response,
                    aclosing(transport.events(response)) as events,
                ):
                    async for event in events:
                        raise_if_failure(event)
                        backoff = Backoff(math.inf)
                        yield event
                raise connection_lost(transport.url)
            except Interruption as interruption:
                await backoff.wait(interruption)

    async def read(
        self, passage_id: str, *, session: str = "default", before: int = 0, after: int = 0
    ) -> PassageList:
        """The full text of a passage, and of its neighbours."""
        path = session_path(session, "passages", passage_id)
        reply = await self._transport.call("GET", path, before=before, after=after)
        return cast(PassageList, reply)

    async def list_sessions(
        self, *, limit: int | None = None, cursor: str | None = None
    ) -> SessionList:
        """One page. Pass its `next_cursor` as `cursor` for the next."""
        reply = await self._transport.call("GET", "/v1/sessions", limit=limit, cursor=cursor)
        return cast(SessionList, reply)

    async def list_documents(
        self, session: str = "default", *, limit: int | None = None, cursor: str | None = None
    ) -> DocumentList:
        """One page. Pass its `next_cursor` as `cursor` for the next."""
        path = session_path(session, "documents")
        reply = await self._transport.call("GET", path, limit=limit, cursor=cursor)
        return cast(DocumentList, reply)

    async def get_session(self, session: str = "default") -> SessionTotals:
        return cast(SessionTotals, await self._transport.call("GET", session_path(session)))

    async def get_document(self, document: str, *, session: str = "default") -> Receipt:
        path = session_path(session, "documents", document)
        return cast(Receipt, await self._transport.call("GET", path))

    async def delete_session(self, session: str) -> None:
        await self._transport.call("DELETE", session_path(session))

    async def delete_document(self, document: str, *, session: str = "default") -> None:
        await self._transport.call("DELETE", session_path(session, "documents", document))

    async def backup(self, path: str | os.PathLike[str]) -> None:
        """Save a copy of the database, readable by its owner only. It is written atomically."""
        target = Path(path)
        if Path(f"{target}-wal").exists():  # SQLite would apply that log to the copy, and ruin it
            raise BadRequest(
                "bad_path",
                f"{target} is a database that is in use, or was when its server crashed. Choose"
                " another file.",
            )
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".ctxstream-") as folder:
            draft = Path(folder, "backup")
            draft.touch(mode=0o600)
            backoff = Backoff(self._transport.retry_s)
            while True:
                try:
                    await self._download("/v1/admin/backup", draft)
                    break
                except Interruption as interruption:
                    await backoff.wait(interruption)
            draft.replace(target)

    async def check(self) -> CheckReport:
        """Compare the index with the stored passages."""
        return cast(CheckReport, await self._transport.call("POST", "/v1/admin/check"))

    async def rebuild(self) -> RebuildReport:
        """Index all stored passages anew."""
        return cast(RebuildReport, await self._transport.call("POST", "/v1/admin/rebuild"))

    async def _download(self, route: str, path: Path) -> None:
        async with self._transport.open("POST", route, {}) as response:
            with path.open("wb") as file:
                async for piece in self._transport.pieces(response):
                    file.write(piece)
                file.flush()
                os.fsync(file.fileno())


def _given(values: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}
