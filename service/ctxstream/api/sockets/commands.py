"""Running a socket's commands, one after another, and sending their answers."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Self

import orjson
from aiohttp import WSMsgType

from ctxstream.api.http.call import Call
from ctxstream.api.sockets.rate import CommandRate
from ctxstream.api.sockets.socket import Socket
from ctxstream.api.sockets.watches import SocketWatches
from ctxstream.errors import BadRequest, CtxstreamError
from ctxstream.model.replies import Event, Receipt, error_reply
from ctxstream.request.commands import Command, DocumentCommand, Message, Ping, Unwatch, Watch

_MAX_UNSENT_ANSWERS = 256
"""No answer is dropped. With this many unread, the socket is not read either."""

RunOnDocument = Callable[[DocumentCommand], Awaitable[Receipt]]


class Commands:
    """Use it with `async with`, on an open socket. It also sends the socket's keep-alives."""

    def __init__(
        self, call: Call, socket: Socket, on_document: RunOnDocument | None = None
    ) -> None:
        limits = call.service.settings.limits
        self.watches = SocketWatches(socket, limits.max_socket_watches)
        self._call = call
        self._socket = socket
        self._on_document = on_document
        self._rate = CommandRate(limits.max_commands_per_s, time.monotonic())
        self._unsent: asyncio.Queue[Event] = asyncio.Queue(_MAX_UNSENT_ANSWERS)

    async def __aenter__(self) -> Self:
        self._sending = asyncio.create_task(self._send_answers())
        return self

    async def __aexit__(self, *_: object) -> None:
        self.watches.end_all()
        self._sending.cancel()

    async def run(self, message: Message, line: int) -> None:
        """`line` is the message's number. A bad command is answered like any other."""
        try:
            self._rate.admit(time.monotonic())
            answer = await self._answer(message.command(), line)
        except CtxstreamError as error:
            self._call.service.metrics.errors.labels(error.code).inc()
            answer = _error_event(error) | {"line": line} | message.label("chunk_id")
        if answer:
            await self._unsent.put(answer | message.label("id"))

    async def announce_failure(self, error: CtxstreamError) -> None:
        await self._unsent.put(_error_event(error))

    async def wait_until_answered(self) -> None:
        await self._unsent.join()

    async def _answer(self, command: Command, line: int) -> Event | None:
        match command:
            case Ping():
                return {"event": "pong"}
            case Unwatch():
                self.watches.end(command.id)
                return {"event": "done"}
            case Watch():
                watch = await self._call.service.prepare_watch(
                    self._call.session, command.options, is_beside_upload=bool(self._on_document)
                )
                self.watches.start(command.id, line, watch)
                return None
        if self._on_document is None:
            raise BadRequest(
                "bad_command",
                f"{command.op} is about a document. Send it to that document's socket.",
            )
        return {"event": "ack", **await self._on_document(command)}

    async def _send_answers(self) -> None:
        # Pings are not checked for an answer: a client may read nothing until it has sent all.
        heartbeat_s = self._call.service.settings.server.heartbeat_s
        while True:
            try:
                async with asyncio.timeout(heartbeat_s):
                    answer = await self._unsent.get()
            except TimeoutError:
                await self._socket.send(b"", WSMsgType.PING)
            else:
                await self._socket.send(orjson.dumps(answer))
                self._unsent.task_done()


def _error_event(error: CtxstreamError) -> Event:
    return {"event": "error", **error_reply(error), "status": error.status}
