"""One WebSocket: its handshake, and sending on it from several tasks."""

import asyncio
from contextlib import suppress

from aiohttp import WSMsgType, web

from ctxstream.api.http.call import Call
from ctxstream.engine.service import LiveEvent
from ctxstream.errors import BadRequest


class Socket(web.WebSocketResponse):
    def __init__(self, call: Call, max_message_bytes: int) -> None:
        super().__init__(
            protocols=call.offered_protocols[:1],
            max_msg_size=max_message_bytes,
            autoclose=False,  # the last events go out before the close is answered
            compress=False,
            decode_text=False,
        )
        self._senders_in_line = asyncio.Lock()
        self._latest_write: asyncio.Task[None] | None = None

    async def accept(self, request: web.Request, other_way: str) -> None:
        """Call it after all other checks, since a browser cannot see why a handshake is refused.

        It learns that from a plain GET of the same URL. `other_way` does the job with no socket.
        """
        if request.method != "GET" or not self.can_prepare(request).ok:
            raise BadRequest("not_websocket", f"Open this route as a WebSocket, or {other_way}.")
        await self.prepare(request)

    async def send_event(self, event: LiveEvent, **labels: object) -> None:
        """A socket has no status line, so an error carries its own."""
        more = labels | ({"status": event.status} if event.status else {})
        await self.send(event.json_with(more) if more else event.json)

    async def send(self, data: bytes, kind: WSMsgType = WSMsgType.TEXT) -> None:
        """Send once the client has made room. Safe to cancel, and silent if the client is gone.

        A write is never cancelled itself: aiohttp would then cancel every later one too.
        """
        async with self._senders_in_line:
            if self._latest_write and not self._latest_write.done():
                await asyncio.wait([self._latest_write])
            self._latest_write = asyncio.create_task(self._write(data, kind))
            await asyncio.shield(self._latest_write)

    async def _write(self, data: bytes, kind: WSMsgType) -> None:
        with suppress(ConnectionError):  # whoever reads the socket ends it
            await self.send_frame(data, kind)
