"""A document's socket: a chunk or a command in each message, and events back."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial

from aiohttp import WSCloseCode, WSMsgType, web

from ctxstream.api.http.call import Call
from ctxstream.api.http.connection import connection_of
from ctxstream.api.http.responses import forward_events
from ctxstream.api.sockets.commands import Commands
from ctxstream.api.sockets.socket import Socket
from ctxstream.engine.service import Body, Upload
from ctxstream.errors import Conflict, CtxstreamError
from ctxstream.formats.chunks.framing import MAX_SKIPPED_BYTES, too_large
from ctxstream.formats.chunks.parsing import LARGE_JSON_BYTES
from ctxstream.model.replies import Receipt
from ctxstream.request.commands import (
    DeleteNode,
    DocumentCommand,
    Message,
    Status,
    may_be_command,
    read_message,
)
from ctxstream.request.options import ChunkOptions


async def document_socket(call: Call, options: ChunkOptions) -> web.StreamResponse:
    """Send chunks over a WebSocket, one a message, with commands between them. Get events back."""
    return await _DocumentSocket(call, options.model_copy(update={"live": True})).serve()


class _DocumentSocket:
    _upload: Upload

    def __init__(self, call: Call, options: ChunkOptions) -> None:
        self._call = call
        self._options = options
        self._limits = call.service.settings.limits
        self._socket = Socket(call, self._limits.max_chunk_bytes + MAX_SKIPPED_BYTES)
        self._commands = Commands(call, self._socket, self._run_on_document)
        self._messages = 0

    async def serve(self) -> web.WebSocketResponse:
        call, socket, body = self._call, self._socket, Body(self._next_chunk, is_messages=True)
        async with AsyncExitStack() as stack:
            async with call.service.send_chunks(call.address, self._options, body) as self._upload:
                await socket.accept(call.request, "POST to /chunks")
                await stack.enter_async_context(self._commands)
                sending = asyncio.create_task(
                    forward_events(self._upload.events, socket.send_event)
                )
                code = await self._run_upload()
            self._commands.watches.end_all()
            await self._commands.wait_until_answered()
            await sending
        await socket.close(code=code)
        return socket

    async def _run_upload(self) -> WSCloseCode:
        connection = connection_of(self._call.request)
        connection.on_data = self._upload.count_buffered
        try:
            await self._upload.run()
        except CtxstreamError as error:  # it has gone out as an event
            self._call.service.metrics.errors.labels(error.code).inc()
            may_retry = error.status in (429, 503, 507)
            return WSCloseCode.TRY_AGAIN_LATER if may_retry else WSCloseCode.POLICY_VIOLATION
        finally:
            connection.on_data = None
        return WSCloseCode.OK

    async def _next_chunk(self) -> bytes:
        """Runs the commands that come before it."""
        while data := await self._receive():
            self._messages += 1
            if not (command := await self._as_command(data)):
                return data
            self._upload.pass_over_message()
            await self._commands.run(command, self._messages)
            del data, command  # a node may be large, and the next message long in coming
        return b""

    async def _receive(self) -> bytes:
        message = await self._socket.receive()
        if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
            return bytes(message.data) or b" "  # no bytes would mean the end of the body
        if message.type == WSMsgType.CLOSE:
            self._upload.has_client_left = message.data == WSCloseCode.GOING_AWAY
            return b""
        if self._socket.close_code == WSCloseCode.MESSAGE_TOO_BIG:
            raise too_large(self._limits.max_chunk_bytes)
        raise ConnectionResetError

    async def _as_command(self, data: bytes) -> Message | None:
        if not may_be_command(data):
            return None
        read = partial(
            read_message, data, self._limits.max_chunk_bytes, self._limits.max_json_depth
        )
        message = await asyncio.to_thread(read) if len(data) > LARGE_JSON_BYTES else read()
        return message if message.is_command else None

    async def _run_on_document(self, command: DocumentCommand) -> Receipt:
        await self._upload.wait_until_acknowledged()
        if isinstance(command, Status):
            return await self._upload.standing()
        if self._options.replace and (await self._upload.standing())["state"] != "complete":
            message = "This socket replaces the document. Send all its chunks, then change a node."
            raise Conflict("unfinished_upload", message)
        # What the socket's URL says holds for a command that does not say otherwise.
        service, address = self._call.service, self._call.address
        pinned = {"generation": command.generation or self._options.generation}
        if isinstance(command, DeleteNode):
            return await service.delete_node(
                address, command.node_id, command.model_copy(update=pinned)
            )
        options = command.model_copy(update=pinned | {"mode": command.mode or self._options.mode})
        return await service.put_node(address, command.node_id, options, Body.of_json(command.node))
