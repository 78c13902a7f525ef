"""`Client`, with a method for each of the server's routes. It inherits those in queries.py."""

import inspect
import math
import os
import tempfile
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing
from pathlib import Path
from typing import Any, Unpack, cast

from ctxstream.client.base_transport import DEFAULT_RETRY_S
from ctxstream.client.encoding import node_bytes, session_path
from ctxstream.client.endpoint import Endpoint
from ctxstream.client.failures import Backoff, Interruption, connection_lost, raise_if_failure
from ctxstream.client.pieces import as_pieces
from ctxstream.client.proxy.events import run_with_events
from ctxstream.client.proxy.probes import Probes
from ctxstream.client.proxy.strategy import ProxiedUpload
from ctxstream.client.queries import By, Queries, SearchOptions, Syntax
from ctxstream.client.small_files import send_files
from ctxstream.client.sources import Uploadable, default_name, open_source
from ctxstream.client.transport import Transport
from ctxstream.client.uploads import Append, ChunkUpload, FileUpload, Upload
from ctxstream.errors import BadRequest, CtxstreamError
from ctxstream.formats.registry import format_from_path
from ctxstream.model.file import DecodeErrors, SmallFile
from ctxstream.model.replies import (
    CheckReport,
    Event,
    RebuildReport,
    Receipt,
)

__all__ = ["Client", "SearchOptions"]


class Client(Queries):
    """A connection to a ctxstream server. Use it with `async with`, or call `close`.

    `url` and `token` default to `CTXSTREAM_URL` and `CTXSTREAM_TOKEN`. A server that this client
    has never reached fails a call at once. One that has gone away, or is busy, is waited for
    until `retry_s` seconds have passed without progress. Failures are `CtxstreamError`s.
    """

    _transport: Transport

    def __init__(
        self, url: str | None = None, token: str | None = None, *, retry_s: float = DEFAULT_RETRY_S
    ) -> None:
        super().__init__(Transport(Endpoint(url, token), retry_s))
        self._probes = Probes(self._transport)

    async def upload(
        self,
        source: Uploadable,
        *,
        session: str = "default",
        document: str | None = None,
        q: str | None = None,
        syntax: Syntax | None = None,
        typos: bool | None = None,
        k: int | None = None,
        by: By | None = None,
        format: str | None = None,
        encoding: str | None = None,
        errors: DecodeErrors | None = None,
        append: bool = False,
        piece_bytes: int | None = None,
        origin: str | None = None,
        mode: str | None = None,
        on_event: Callable[[Event], object] | None = None,
    ) -> Receipt:
        """Create or replace a document, and return its receipt once it is complete.

        A path, bytes, a binary file or an (async) iterable of bytes is sent as a file. An (async)
        iterable of strings or mappings is sent as chunks, numbered from 0; with `format`, those are
        the pieces of one file. `piece_bytes` cuts a file into such pieces, so that it can resume
        midway in any format. `origin` is any text that the file's receipts are to give back.
        `on_event` is called with each ack, ranking and receipt, and may be async. An exception from
        the source is raised as it is.
        """
        name = default_name(source) if document is None else document
        path = session_path(session, "documents", name)
        _check_piece_bytes(piece_bytes, append)
        searching = SearchOptions(syntax=syntax, typos=typos, k=k, by=by, mode=mode)
        is_file = bool(append or piece_bytes or format or encoding or errors or origin)
        async with AsyncExitStack() as stack:
            async with self._transport.unless_closed():  # opening waits for the first item
                opened = await stack.enter_async_context(open_source(source, is_file=is_file))
            if opened.holds_chunks:
                _check_for_chunks(append or bool(piece_bytes), format, encoding or errors)
            elif format in (None, "", "auto"):
                format = None if append else format_from_path(name, default_name(source))
            if piece_bytes:
                opened, format = as_pieces(opened, piece_bytes), format or "auto"
                stack.push_async_callback(opened.close)
            reading = {"format": format, "encoding": encoding, "errors": errors}
            options = {"q": q, **searching, **reading, "origin": origin}
            if await self._probes.is_proxied():
                upload = ProxiedUpload(
                    self._transport, self._probes, path, name, opened, options, append
                )
                watch = None if q is None else self.watch(q, session=session, **searching)
                receipt = await run_with_events(upload.run, watch, on_event)
            else:
                kind: type[Upload] = Append if append else FileUpload
                kind = ChunkUpload if opened.holds_chunks else kind
                receipt = await kind(self._transport, path, opened, options, on_event).run()
        if q is not None and receipt["ranking"] is None:  # the reply that held it was lost
            receipt["ranking"] = await self.search(q, session=session, **searching)
        return receipt

    async def upload_files(
        self,
        files: Sequence[SmallFile],
        *,
        session: str = "default",
        format: str | None = None,
        encoding: str | None = None,
        errors: DecodeErrors = "strict",
    ) -> list[Receipt | CtxstreamError]:
        """Create or replace many small documents in one request.

        Returns each file's receipt or error, in order, and raises only for what fails them all.
        """
        reading = {"format": format, "encoding": encoding, "errors": errors}
        return await send_files(self._transport, session_path(session, "files"), files, reading)

    async def watch(
        self,
        q: str | None = None,
        *,
        session: str = "default",
        on_reconnect: Callable[[], object] | None = None,
        **options: Unpack[SearchOptions],
    ) -> AsyncGenerator[Event]:
        """The current ranking, and then every ranking and receipt, until the caller stops.

        Once it has begun it reconnects for as long as it takes, and then starts with the current
        ranking again. `on_reconnect` is called before each such attempt, and may be async.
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
            if on_reconnect and inspect.iscoroutine(called := on_reconnect()):
                await called

    async def put_node(
        self,
        document: str,
        node_id: str,
        node: Mapping[str, Any] | bytes | str,
        *,
        session: str = "default",
        parent_id: str | None = None,
        generation: str | None = None,
        mode: str | None = None,
    ) -> Receipt:
        """Replace one node of a complete document. With `parent_id`, add it or move it there.

        `node` is a Figma node with its subtree, or a chunk without `chunk_id`.
        """
        path = session_path(session, "documents", document, "nodes", node_id)
        reply = await self._transport.call(
            "PUT", path, node_bytes(node), parent_id=parent_id, generation=generation, mode=mode
        )
        return cast(Receipt, reply)

    async def delete_node(
        self,
        document: str,
        node_id: str,
        *,
        session: str = "default",
        generation: str | None = None,
    ) -> None:
        """Remove a node and all below it."""
        path = session_path(session, "documents", document, "nodes", node_id)
        await self._transport.call("DELETE", path, generation=generation)

    async def delete_session(self, session: str) -> None:
        await self._transport.call("DELETE", session_path(session))

    async def delete_document(
        self, document: str, *, session: str = "default", generation: str | None = None
    ) -> None:
        """Remove a document. With `generation`, only if that is its one version."""
        path = session_path(session, "documents", document)
        await self._transport.call("DELETE", path, generation=generation)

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


def _check_piece_bytes(piece_bytes: int | None, append: bool) -> None:
    if piece_bytes is None:
        return
    if type(piece_bytes) is not int or piece_bytes < 1:
        raise BadRequest("bad_parameter", "piece_bytes must be a whole number, 1 or more.")
    if append:
        message = "A file in pieces cannot be appended. Leave out append or piece_bytes."
        raise BadRequest("bad_parameter", message)


def _check_for_chunks(needs_bytes: bool, format: str | None, decoding: str | None) -> None:
    if needs_bytes:
        message = "append and piece_bytes are for files. Send bytes, not text."
        raise BadRequest("bad_parameter", message)
    if decoding and not format:
        message = "encoding and errors are for files. Send bytes, or add format for pieces of one."
        raise BadRequest("bad_parameter", message)
