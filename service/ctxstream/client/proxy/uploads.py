"""Uploads that are not live: in batches of a request each, or in one request with polling."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import NamedTuple, cast

from ctxstream.client.failures import Interruption, connection_lost
from ctxstream.client.proxy.probes import open_body
from ctxstream.client.sources import Source
from ctxstream.client.uploads import (
    NO_QUERY,
    QUIET_S,
    Append,
    Attempt,
    ChunkUpload,
    FileUpload,
    Upload,
)
from ctxstream.errors import CtxstreamError
from ctxstream.model.replies import Event, Receipt

MAX_BATCH_BYTES = 2**20
"""The largest body that nginx takes by default."""
_MAX_LINE_BYTES = 32 * 2**20
_LINGER_S = 0.1
_FIRST_POLL_S = 0.1
_LONGEST_POLL_S = 1.0
_TIMING_OUT = ("open", "partial")
"""The change of state that the idle timeout makes. A live upload would get a receipt for it."""
_HEAD_BYTES = 16 * 2**10
"""Small enough for a socket's buffer, so that a proxy passes it on whatever the server answers."""
_HEAD_TIMEOUT_S = 5.0


class Batch(NamedTuple):
    data: bytes
    is_last: bool


async def first_bytes(source: Source) -> Batch:
    return await _gather(source, 0, needs_line=False)


async def whole_lines(source: Source, start: int) -> Batch:
    """The lines that the source has ready, up to MAX_BATCH_BYTES, or else one longer line.

    The batch is empty if no line ends within _MAX_LINE_BYTES.
    """
    data, is_last = await _gather(source, start, needs_line=True)
    if is_last and len(data) <= MAX_BATCH_BYTES:
        return Batch(data, is_last=True)
    end = data.rfind(b"\n", 0, MAX_BATCH_BYTES) + 1 or data.find(b"\n") + 1
    return Batch(data[:end], is_last=False)


async def _gather(source: Source, start: int, *, needs_line: bool) -> Batch:
    """Wait for data, and then briefly for more. Nothing is acknowledged, so it can be reread."""
    data, is_ready = bytearray(), False
    try:
        async with asyncio.timeout(None) as linger:
            async for piece in source.pieces(start):
                data += piece
                if not is_ready and (not needs_line or b"\n" in piece):
                    is_ready = True
                    linger.reschedule(asyncio.get_running_loop().time() + _LINGER_S)
                if len(data) > (MAX_BATCH_BYTES if is_ready else _MAX_LINE_BYTES):
                    break
            else:
                return Batch(bytes(data), is_last=True)
    except TimeoutError:
        if not linger.expired():  # the source itself raised it
            raise
    return Batch(bytes(data), is_last=False)


class BatchedChunks(ChunkUpload):
    """A request for each batch, whose receipt serves as the ack."""

    async def _send(self, attempt: Attempt) -> Receipt:
        while True:
            async with self._transport.unless_closed():
                batch = await whole_lines(self._source, attempt.start)
            params = {**attempt.params, "generation": self._generation}
            # Only the first batch needs the query, to have it checked, and the last, to rank it.
            if self._generation and not batch.is_last:
                params |= NO_QUERY
            receipt = await self._transport.receipt(
                attempt.method, attempt.path, params, batch.data, attempt.headers
            )
            await self._handle({"event": "ack", **receipt, "ranking": None}, attempt)
            if batch.is_last:
                return receipt
            attempt = attempt._replace(start=receipt["next_chunk_id"])


class _Polled(Upload):
    """One request for the rest of the source, while the document's receipt is polled for acks."""

    _waiting_since: float | None = None
    """When the request began to wait for the source."""

    async def _send(self, attempt: Attempt) -> Receipt:
        params = {**attempt.params, "generation": self._generation}
        body = self._body(self._timed(self._source.pieces(attempt.start)))
        self._waiting_since = None
        polling = asyncio.create_task(self._poll(attempt))
        try:
            return await self._transport.receipt(
                attempt.method, attempt.path, params, body, attempt.headers
            )
        except Interruption:
            self._is_in_doubt = True
            if self._waiting_since and time.monotonic() - self._waiting_since > QUIET_S:
                self._backoff.reset()  # the proxy cut it for being idle
            raise
        finally:
            polling.cancel()
            await asyncio.wait([polling])

    async def _timed(self, pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        self._waiting_since = time.monotonic()
        async for piece in pieces:
            self._waiting_since = None
            yield piece
            self._waiting_since = time.monotonic()
        self._waiting_since = None

    async def _poll(self, attempt: Attempt) -> None:
        pause_s = _FIRST_POLL_S
        last: Receipt | None = None
        while True:
            await asyncio.sleep(pause_s)
            pause_s = min(2 * pause_s, _LONGEST_POLL_S)
            with suppress(Interruption, CtxstreamError):  # the request itself reports a failure
                document = await self._look_up()
                version = document and (document["pending"] or document)
                if version and version != last and self._is_in_progress(version):
                    has_timed_out = last and (last["state"], version["state"]) == _TIMING_OUT
                    event = {"event": "receipt" if has_timed_out else "ack", **version}
                    last, pause_s = version, _FIRST_POLL_S
                    await self._report(event, attempt)

    def _is_in_progress(self, version: Receipt) -> bool:
        if self._generation is None:
            return version["state"] == "open"
        return version["generation"] == self._generation and version["state"] != "complete"

    async def _report(self, event: Event, attempt: Attempt) -> None:
        if self._generation or isinstance(self, Append):  # an append's version is the newest
            await self._handle(event, attempt)
        elif self._on_event:  # the version may be another client's: show it, but never resume it
            self._on_event(event)


class PolledAppend(_Polled, Append):
    """It needs no generation to resume: each request names the offset that it expects."""


class PolledFile(_Polled, FileUpload):
    async def open_version(self, head: bytes) -> None:
        """Send the first bytes live and hang up, to learn the generation that resuming needs.

        Without this, an interrupted upload starts over.
        """
        while self._generation is None:
            try:
                async with asyncio.timeout(_HEAD_TIMEOUT_S):
                    await self._send_head(head[:_HEAD_BYTES])
            except TimeoutError:  # the proxy buffers responses
                return
            except Interruption as interruption:
                await self._backoff.wait(interruption)
        self._is_in_doubt = True
        with suppress(Interruption, TimeoutError):
            async with asyncio.timeout(_HEAD_TIMEOUT_S):
                # The offset may move until the server has seen the hang-up.
                while (await self._own_version())["state"] == "open":
                    await asyncio.sleep(0.01)

    async def _send_head(self, head: bytes) -> None:
        attempt = cast(Attempt, await self._next_attempt())
        params = {**attempt.params, "live": True}
        async with (
            self._transport.open(attempt.method, attempt.path, params, open_body(head)) as response,
            aclosing(self._transport.events(response)) as events,
        ):
            async for event in events:
                if event["event"] != "ranking" and await self._handle(event, attempt):
                    response.close()
                    return
        raise connection_lost(self._transport.url)
