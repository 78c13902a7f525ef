"""A TCP relay in front of a server, which breaks connections where a test says."""

import asyncio
from contextlib import asynccontextmanager, suppress

from yarl import URL

from tests.listening import listening


class Relay:
    """Each fault is for one upload request, in order: `("request", n)` cuts it after n bytes,
    and `("reply", text)` cuts it just before the client would read that text."""

    def __init__(self, server_url, faults):
        self.faults = list(faults)
        self.request_lines = []
        self.before_cut = lambda: asyncio.sleep(0.05)  # lets acks reach the client first
        self._server = URL(server_url)
        self._tasks = set()

    async def serve(self, reader, writer):
        self._tasks.add(asyncio.current_task())
        far_reader, far_writer = await asyncio.open_connection(self._server.host, self._server.port)
        link = {"fault": (None, None), "sent": 0}
        directions = [
            asyncio.create_task(self._requests(reader, far_writer, link)),
            asyncio.create_task(self._replies(far_reader, writer, link)),
        ]
        try:
            with suppress(asyncio.CancelledError):
                await asyncio.wait(directions, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for direction in directions:
                direction.cancel()
            writer.close()
            far_writer.close()
            await asyncio.gather(*directions, return_exceptions=True)

    async def _requests(self, reader, writer, link):
        while data := await reader.read(16384):
            if data.startswith((b"PUT /", b"PATCH /", b"POST /", b"DELETE /")):
                self.request_lines.append(data.partition(b"\r\n")[0].decode())
                link.update(fault=self.faults.pop(0) if self.faults else (None, None), sent=0)
            kind, limit = link["fault"]
            if kind == "request" and link["sent"] + len(data) >= limit:
                writer.write(data[: limit - link["sent"]])
                await self.before_cut()
                return
            link["sent"] += len(data)
            writer.write(data)
            await writer.drain()

    async def _replies(self, reader, writer, link):
        while data := await reader.read(2**20):
            kind, text = link["fault"]
            if kind in ("reply", "silence") and text in data:
                return
            if kind != "silence":
                writer.write(data)


@asynccontextmanager
async def relay_to(server_url, *faults):
    """`("silence", text)` is a reply fault in which the client hears nothing before, either."""
    relay = Relay(server_url, faults)
    try:
        async with listening(relay.serve) as relay.url:
            yield relay
    finally:
        for task in relay._tasks:
            task.cancel()
        await asyncio.gather(*relay._tasks, return_exceptions=True)
