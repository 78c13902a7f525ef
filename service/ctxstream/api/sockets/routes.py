"""An upload of chunks over a WebSocket: a chunk in each message, and events back."""

import asyncio

from aiohttp import WSCloseCode, WSMsgType, web

from ctxstream.api.http.call import DOCUMENT_PATH, Call, Route
from ctxstream.api.http.connection import connection_of
from ctxstream.api.http.responses import forward_events
from ctxstream.engine.service import Body
from ctxstream.errors import BadRequest, CtxstreamError
from ctxstream.formats.chunks.framing import MAX_SKIPPED_BYTES, too_large
from ctxstream.request.options import ChunkOptions


async def websocket(call: Call, options: ChunkOptions) -> web.StreamResponse:
    """Send chunks over a WebSocket, one a message, and get events back."""
    settings = call.service.settings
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
            return bytes(message.data) or b" "  # no bytes would mean the end of the body
        if message.type == WSMsgType.CLOSE:
            return b""
        if socket.close_code == WSCloseCode.MESSAGE_TOO_BIG:
            raise too_large(max_bytes)
        raise ConnectionResetError

    options, body = options.model_copy(update={"live": True}), Body(receive, is_messages=True)
    connection, code = connection_of(call.request), WSCloseCode.OK
    async with call.service.send_chunks(call.address, options, body) as upload:
        if call.request.method != "GET" or not socket.can_prepare(call.request).ok:
            raise BadRequest("not_websocket", "Open this route as a WebSocket, or POST to /chunks.")
        await socket.prepare(call.request)
        # Pings are not checked for an answer: a client may read nothing until it has sent all.
        sending = asyncio.create_task(
            forward_events(
                upload.events,
                lambda event: socket.send_frame(event.json, WSMsgType.TEXT),
                socket.ping,
                settings.server.heartbeat_s,
            )
        )
        connection.on_data = upload.count_buffered
        try:
            await upload.run()
        except CtxstreamError as error:  # it has gone out as an event
            call.service.metrics.errors.labels(error.code).inc()
            may_retry = error.status in (429, 503, 507)
            code = WSCloseCode.TRY_AGAIN_LATER if may_retry else WSCloseCode.POLICY_VIOLATION
        finally:
            connection.on_data = None
    await sending
    await socket.close(code=code)
    return socket


ROUTES = [Route("GET", f"{DOCUMENT_PATH}/ws", websocket, ChunkOptions, token_in_url=True)]
