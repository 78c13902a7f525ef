"""Events on their three transports: JSON lines, server-sent events and the WebSocket."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from aiohttp import WSCloseCode, WSMsgType, web

from ctxstream.api.http.call import Call
from ctxstream.api.http.connection import connection_of
from ctxstream.api.http.responses import json_response
from ctxstream.engine.ingest.upload import Body, Upload
from ctxstream.engine.live.mailbox import Mailbox, Message
from ctxstream.errors import BadRequest, CtxstreamError
from ctxstream.formats.chunks.framing import MAX_SKIPPED_BYTES, too_large
from ctxstream.request.options import ChunkOptions, SearchOptions

JSON_LINES = "application/x-ndjson"
EVENT_STREAM = "text/event-stream"
_UNBUFFERED = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}


async def answer_upload(call: Call, upload: Upload, is_live: bool) -> web.StreamResponse:
    if not is_live:
        async with upload:
            return json_response(await upload.run(), upload.status)

    response = web.StreamResponse(headers={"Content-Type": JSON_LINES, **_UNBUFFERED})
    async with upload:
        with suppress(ConnectionError):  # what the client sent before it left still goes in
            await response.prepare(call.request)
        sending = asyncio.create_task(
            _forward(upload.events, lambda message: response.write(message.json + b"\n"))
        )
        with suppress(CtxstreamError):  # it has gone out as an event
            await upload.run()
    await sending
    return response


async def watch(call: Call, options: SearchOptions) -> web.StreamResponse:
    """Follow a query as server-sent events. The current ranking comes first."""
    response = web.StreamResponse(headers={"Content-Type": EVENT_STREAM, **_UNBUFFERED})
    connection = connection_of(call.request)

    def send(message: Message) -> Awaitable[None]:
        return response.write(b"event: %s\ndata: %s\n\n" % (message.name.encode(), message.json))

    async with call.caller.watch(call.session, options) as mailbox:
        if call.request.method == "HEAD":
            return response
        connection.on_lost = mailbox.close
        await response.prepare(call.request)
        beat_s = call.engine.settings.server.heartbeat_s
        await _forward(mailbox, send, lambda: response.write(b": keep-alive\n\n"), beat_s)
    return response


async def websocket(call: Call, options: ChunkOptions) -> web.StreamResponse:
    """Send chunks over a WebSocket, one a message, and get events back."""
    settings = call.engine.settings
    max_bytes = settings.limits.max_chunk_bytes
    socket = web.WebSocketResponse(
        protocols=call.offered_protocols[:1],
        max_msg_size=max_bytes + MAX_SKIPPED_BYTES,
        autoclose=False,  # the last events go out before the close is answered
        compress=False,
        decode_text=False,
    )

    async def receive() -> bytes:
        message = await socket.receive()
        if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
            return bytes(message.data) or b" "
        if message.type == WSMsgType.CLOSE:
            return b""
        if socket.close_code == WSCloseCode.MESSAGE_TOO_BIG:
            raise too_large(max_bytes)
        raise ConnectionResetError

    options = options.model_copy(update={"live": True})
    upload = await call.caller.send_chunks(call.address, options, Body(receive, is_messages=True))
    if call.request.method != "GET" or not socket.can_prepare(call.request).ok:
        raise BadRequest("not_websocket", "Open this route as a WebSocket, or POST to /chunks.")
    connection, code = connection_of(call.request), WSCloseCode.OK
    async with upload:
        await socket.prepare(call.request)
        # A ping needs no answer: a client may read nothing until it has sent everything.
        sending = asyncio.create_task(
            _forward(
                upload.events,
                lambda message: socket.send_frame(message.json, WSMsgType.TEXT),
                socket.ping,
                settings.server.heartbeat_s,
            )
        )
        connection.on_data = upload.note_buffered
        try:
            await upload.run()
        except CtxstreamError as error:
            may_retry = error.status in (429, 503, 507)
            code = WSCloseCode.TRY_AGAIN_LATER if may_retry else WSCloseCode.POLICY_VIOLATION
        finally:
            connection.on_data = None
    await sending
    await socket.close(code=code)
    return socket


async def _forward(
    mailbox: Mailbox,
    send: Callable[[Message], Awaitable[None]],
    beat: Callable[[], Awaitable[None]] | None = None,
    beat_s: float | None = None,
) -> None:
    """Send events until there are no more or the consumer is gone."""
    with suppress(ConnectionError, RuntimeError):  # the latter if the answer could never start
        while True:
            try:
                async with asyncio.timeout(beat_s):
                    message = await mailbox.get()
            except TimeoutError:
                assert beat
                await beat()
                continue
            if message is None:
                return
            await send(message)
