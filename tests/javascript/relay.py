"""A TCP relay in front of a server, whose open connections a test can deafen and cut."""

import asyncio
from contextlib import asynccontextmanager, suppress

from yarl import URL

from tests.listening import listening


class Relay:
    def __init__(self, server_url):
        self._server = URL(server_url)
        self._clients = set()
        self._deaf = set()
        self._links = set()

    def deafen(self):
        """The server's bytes are lost on the connections that are open now."""
        self._deaf |= self._clients

    def cut(self):
        for client in self._clients:
            client.transport.abort()

    async def link(self, reader, writer):
        self._links.add(asyncio.current_task())
        far_reader, far_writer = await asyncio.open_connection(self._server.host, self._server.port)
        self._clients.add(writer)
        await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))
        self._clients.remove(writer)

    async def _copy(self, reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                if writer not in self._deaf:
                    writer.write(data)
                    await writer.drain()
        writer.close()


@asynccontextmanager
async def relay_to(server_url):
    relay = Relay(server_url)
    try:
        async with listening(relay.link) as relay.url:
            yield relay
    finally:
        relay.cut()
        await asyncio.gather(*relay._links, return_exceptions=True)
