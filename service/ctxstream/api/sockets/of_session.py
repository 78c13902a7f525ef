"""A session's socket, for consumers: commands in, and events out."""

import asyncio

from aiohttp import WSCloseCode, WSMsgType, web

from ctxstream.api.http.call import MAX_OPTIONS_BYTES, Call
from ctxstream.api.sockets.commands import Commands
from ctxstream.api.sockets.socket import Socket
from ctxstream.request.commands import read_message
from ctxstream.request.options import Options


async def session_socket(call: Call, _: Options) -> web.StreamResponse:
    """Follow queries over a WebSocket, and change them in place."""
    call.service.admit_consumer(call.session)
    # A command that is somewhat too large gets an error. Past twice that, aiohttp closes.
    socket, code = Socket(call, 2 * MAX_OPTIONS_BYTES), WSCloseCode.OK
    await socket.accept(call.request, "GET /watch")
    async with Commands(call, socket) as commands:
        reading = asyncio.create_task(_run_commands(call, socket, commands))
        stopping = asyncio.create_task(call.service.wait_until_drained())
        try:
            await asyncio.wait([reading, stopping], return_when="FIRST_COMPLETED")
        finally:
            reading.cancel()
            stopping.cancel()
        if reading.done():
            reading.result()
        else:
            await commands.watches.wait_until_closed()
            await commands.announce_failure(stopping.result())
            code = WSCloseCode.TRY_AGAIN_LATER
        commands.watches.end_all()
        await commands.wait_until_answered()
    await socket.close(code=code)
    return socket


async def _run_commands(call: Call, socket: Socket, commands: Commands) -> None:
    max_depth, line = call.service.settings.limits.max_json_depth, 0
    while (received := await socket.receive()).type in (WSMsgType.TEXT, WSMsgType.BINARY):
        line += 1
        await commands.run(read_message(bytes(received.data), MAX_OPTIONS_BYTES, max_depth), line)
