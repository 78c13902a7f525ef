"""Requests that find out whether there is a proxy, and whether it buffers requests."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from ctxstream.client.failures import Backoff, Interruption
from ctxstream.client.transport import Transport
from ctxstream.errors import CtxstreamError, NotFound

_PAUSES_S = (0.05, 0.05)


async def open_body(data: bytes) -> AsyncIterator[bytes]:
    """A body that sends `data` and then stays open until its request is cancelled."""
    yield data
    await asyncio.Event().wait()


class Probes:
    """Each finding is kept for the life of the client."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._are_requests_buffered: bool | None = None

    async def is_proxied(self) -> bool:
        """Judged by any response's headers, so a request is sent only if none has come yet."""
        transport, backoff = self._transport, Backoff(self._transport.retry_s)
        while not transport.endpoint.has_answered:
            try:
                await transport.call_once("GET", "/healthz")
            except Interruption as interruption:
                if not transport.endpoint.has_answered:
                    await backoff.wait(interruption)
            except CtxstreamError:
                if not transport.endpoint.has_answered:
                    raise
        return transport.has_seen_proxy

    async def are_requests_buffered(self, path: str) -> bool:
        """Whether the proxy keeps a request from the server until its body has ended.

        `path` is that of a document, which need not exist.
        """
        backoff = Backoff(self._transport.retry_s)
        while self._are_requests_buffered is None:
            try:
                self._are_requests_buffered = not await self._is_open_request_answered(path)
            except Interruption as interruption:
                await backoff.wait(interruption)
        return self._are_requests_buffered

    async def _is_open_request_answered(self, path: str) -> bool:
        """Whether a request is answered while its body is still open.

        It has until two later, ordinary requests are answered. With a fixed timeout, a slow server
        would pass for a buffering proxy.
        """
        probe = asyncio.create_task(self._send_open_request(path))
        try:
            for pause_s in _PAUSES_S:
                await asyncio.wait([probe], timeout=pause_s)
                if probe.done():
                    break
                with suppress(NotFound):
                    await self._transport.call_once("GET", path)
            return probe.done() and probe.result()
        finally:
            probe.cancel()
            await asyncio.gather(probe, return_exceptions=True)

    async def _send_open_request(self, path: str) -> bool:
        """True if the server answered, and not the proxy. The server ignores a GET's body."""
        try:
            async with self._transport.open("GET", path, {}, open_body(b" ")):
                return True
        except CtxstreamError as error:
            return error.code != "bad_reply"
