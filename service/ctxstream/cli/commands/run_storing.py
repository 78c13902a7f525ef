"""Where `ctxstream run` keeps output: in a temporary file, from which it is uploaded as it grows.

So the command never waits for the server, and a failed upload can start again.
"""

import asyncio
import os
import re
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from ctxstream.cli.commands.querying import checked
from ctxstream.client.backlog import PIECE_BYTES
from ctxstream.client.client import Client
from ctxstream.client.sources import fresh_name
from ctxstream.errors import CtxstreamError, Forbidden, NotFound, Overloaded, Unavailable
from ctxstream.model.replies import Event, Ranking

_POLL_S = 0.05
_PAUSE_S = 0.5
_RETRY_S = 5.0
"""For how long a server that has gone away is tried, once the command has ended."""
_SILENCE_S = 60.0
"""The same for one that keeps the connection and does not answer."""
_PLAIN_START = b"\x1b[m"
"""A colour code, which the server drops. It would refuse a text that starts as a PDF does."""


class Spool:
    """One thread writes it, and the event loop follows."""

    def __init__(self) -> None:
        descriptor, name = tempfile.mkstemp(prefix="ctxstream-run-", suffix=".log")
        self.path = Path(name)
        self.closed_at: float | None = None
        self.fault: OSError | None = None
        """Why the rest of the output is missing."""
        self._file = os.fdopen(descriptor, "wb")

    def write(self, text: str) -> None:
        if text and not self.fault:
            try:
                self._file.write(text.encode(errors="replace"))
                self._file.flush()
            except OSError as error:
                self.fault = error

    def close(self) -> None:
        with suppress(OSError):  # `write` has met it already
            self._file.close()
        self.closed_at = time.monotonic()

    async def pieces(self) -> AsyncIterator[bytes]:
        start = _PLAIN_START
        with self.path.open("rb", buffering=0) as file:
            while True:
                was_closed = self.closed_at is not None
                if data := file.read(PIECE_BYTES):
                    yield start + data
                    start = b""
                elif was_closed:
                    return
                else:
                    await asyncio.sleep(_POLL_S)


class Destination:
    """A document on the server at `url`, or else on the local one that `ctxstream mcp` uses."""

    def __init__(
        self, url: str | None, token: str | None, session: str, name: str | None, program: str
    ) -> None:
        label = re.sub(r"[^A-Za-z0-9_]+", "-", PurePath(program).name)[:20].strip("-")
        self.document = f"{fresh_name(label or 'run')}.log" if name is None else name
        self.session = session
        self.url = url or ""
        """Where the server was last found."""
        self._token = token
        self._may_exist = name is not None
        self._heard_at = self._advanced_at = 0.0
        self._most_bytes = 0
        self._local = None
        if not url:
            from ctxstream.client.local_server import LocalServer
            from ctxstream.settings import load_settings

            self._local = LocalServer(load_settings())

    async def check(self, searching: dict[str, Any]) -> None:
        """Raise what storing or searching would, as far as can be known. It changes nothing."""
        async with await self._client() as client:
            with suppress(NotFound):
                await client.get_document(self.document, session=self.session)
            if "write" not in (await client.get_access())["rights"]:
                raise Forbidden("forbidden", "This token lacks the write right. Use another.")
            if searching:
                await checked(partial(client.search, session=self.session), searching)

    async def store(self, spool: Spool) -> None:
        """Returns once the spool is closed and all of it is stored."""
        storing = asyncio.ensure_future(self._upload_until_stored(spool))
        try:
            while not (await asyncio.wait([storing], timeout=_PAUSE_S))[0]:
                if _has_waited(spool, self._heard_at, _SILENCE_S):
                    raise Unavailable("unreachable", f"{self.url} has stopped answering.")
            storing.result()
        finally:
            storing.cancel()
            await asyncio.wait([storing])

    async def search(self, searching: dict[str, Any]) -> Ranking:
        async with await self._client() as client:
            return await client.search(session=self.session, document=self.document, **searching)

    async def _client(self) -> Client:
        if self._local is None:
            return Client(self.url, self._token, retry_s=_RETRY_S)
        self.url = await self._local.url()
        return Client(self.url, self._token, retry_s=0)  # later, another database may be there

    async def _upload_until_stored(self, spool: Spool) -> None:
        while True:
            try:
                return await self._upload(spool)
            except CtxstreamError as error:
                if not _may_pass(error) or _has_waited(spool, self._advanced_at, _RETRY_S):
                    raise
            await asyncio.sleep(_PAUSE_S)

    async def _upload(self, spool: Spool) -> None:
        async with await self._client() as client:
            if self._may_exist:  # a replacement could not be searched until the command ends
                with suppress(NotFound):
                    await client.delete_document(self.document, session=self.session)
                self._may_exist = False
            await client.upload(
                spool.pieces(),
                session=self.session,
                document=self.document,
                format="text",
                errors="replace",  # a full disk may have cut a character in two
                on_event=self._note,
            )

    def _note(self, event: Event) -> None:
        self._heard_at = time.monotonic()
        if event.get("bytes", 0) > self._most_bytes:
            self._most_bytes, self._advanced_at = event["bytes"], self._heard_at


def _may_pass(error: CtxstreamError) -> bool:
    is_transient = isinstance(error, Unavailable | Overloaded)
    return is_transient or error.code in ("cannot_rewind", "bad_reply")


def _has_waited(spool: Spool, since: float, wait_s: float) -> bool:
    """Time in which the command runs does not count."""
    return spool.closed_at is not None and time.monotonic() - max(spool.closed_at, since) > wait_s
