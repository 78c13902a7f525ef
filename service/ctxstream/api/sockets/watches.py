"""The watches of one socket, by the ids that its client has given them."""

import asyncio
from contextlib import AbstractContextManager, ExitStack
from functools import partial

from ctxstream.api.http.responses import forward_events
from ctxstream.api.sockets.socket import Socket
from ctxstream.engine.service import Mailbox
from ctxstream.errors import Overloaded
from ctxstream.formats.chunks.labels import Label


class SocketWatches:
    """Each watch has its own mailbox, so a slow reader skips to each one's newest ranking."""

    def __init__(self, socket: Socket, max_watches: int) -> None:
        self._socket = socket
        self._max_watches = max_watches
        self._running: dict[Label, tuple[ExitStack, asyncio.Task[None]]] = {}

    def start(self, watch_id: Label, line: int, watch: AbstractContextManager[Mailbox]) -> None:
        """It takes the place of any that has this id. `line` is its command's number."""
        self.end(watch_id)
        if len(self._running) >= self._max_watches:
            raise Overloaded(
                "too_many_watches",
                f"A socket may have {self._max_watches} watches. End one with unwatch, or change"
                " one by sending its id again.",
            )
        stack, send = ExitStack(), partial(self._socket.send_event, id=watch_id, line=line)
        forwarding = asyncio.create_task(forward_events(stack.enter_context(watch), send))
        self._running[watch_id] = stack, forwarding

    def end(self, watch_id: Label) -> None:
        """None of its events is sent after this."""
        if running := self._running.pop(watch_id, None):
            stack, forwarding = running
            forwarding.cancel()
            stack.close()

    def end_all(self) -> None:
        for watch_id in list(self._running):
            self.end(watch_id)

    async def wait_until_closed(self) -> None:
        """Wait for the last events of watches that the server has closed."""
        await asyncio.gather(*(forwarding for _, forwarding in self._running.values()))
