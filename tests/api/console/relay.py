"""A way to a server on which a test can hold, cut and read what the browser sends."""

import asyncio
import re
from contextlib import asynccontextmanager, suppress

from yarl import URL

from tests.api_calls import PATIENCE_S
from tests.listening import listening

PIECE_BYTES = 128 * 1024


def piece(chunk_id):
    """What marks this piece of an upload. After a file's last comes an empty one that ends it."""
    return b'"chunk_id":%d,' % chunk_id


class Hold:
    """Stops each connection at a request or a WebSocket message that has the marker."""

    def __init__(self, marker):
        self.marker = marker
        self._reached, self._decided = asyncio.Event(), asyncio.Event()
        self._cuts = False

    async def reached(self):
        async with asyncio.timeout(PATIENCE_S):
            await self._reached.wait()

    def release(self):
        self._cuts = False
        self._decided.set()

    def cut(self):
        """Drops those connections, and later ones too until it is released."""
        self._cuts = True
        self._decided.set()

    async def wait(self):
        self._reached.set()
        await self._decided.wait()
        if self._cuts:
            raise ConnectionAbortedError


class Relay:
    def __init__(self, url):
        self.sent = []
        self._to, self._holds, self._pumps = URL(url), [], []

    def hold(self, marker):
        self._holds.append(Hold(marker))
        return self._holds[-1]

    @property
    def chunk_ids(self):
        return [int(n) for data in self.sent for n in re.findall(rb'"chunk_id":(\d+)', data)]

    async def _connect(self, reader, writer):
        try:
            far_reader, far_writer = await asyncio.open_connection(self._to.host, self._to.port)
        except ConnectionError:
            writer.close()
            return
        both_ways = [_pump(self._checked(reader), far_writer), _pump(_data(far_reader), writer)]
        self._pumps.extend(map(asyncio.create_task, both_ways))

    async def _checked(self, reader):
        async for raw, plain in _messages(reader):
            for hold in self._holds:
                if hold.marker in plain:
                    await hold.wait()
            self.sent.append(plain)
            yield raw


@asynccontextmanager
async def relaying(url):
    relay = Relay(url)
    try:
        async with listening(relay._connect) as relay.url:
            yield relay
    finally:
        for task in relay._pumps:
            task.cancel()
        await asyncio.gather(*relay._pumps, return_exceptions=True)


async def _pump(source, writer):
    try:
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            async for data in source:
                writer.write(data)
                await writer.drain()
    finally:
        writer.close()


async def _data(reader):
    while data := await reader.read(2**16):
        yield data


async def _messages(reader):
    """What a browser sends, each part as it came and as the server will read it."""
    async for data in _data(reader):
        yield data, data
        if b"\r\nupgrade: websocket\r\n" in data.lower():
            break
    while True:
        raw, plain, is_whole = b"", b"", False
        while not is_whole:
            frame, payload = await _frame(reader)
            raw, plain, is_whole = raw + frame, plain + payload, frame[0] & 0x80
        yield raw, plain


async def _frame(reader):
    head = await reader.readexactly(2)
    size = head[1] & 0x7F
    if size >= 126:
        head += await reader.readexactly(2 if size == 126 else 8)
        size = int.from_bytes(head[2:])
    mask, masked = await reader.readexactly(4), await reader.readexactly(size)
    key = (mask * (size // 4 + 1))[:size]
    return head + mask + masked, (int.from_bytes(masked) ^ int.from_bytes(key)).to_bytes(size)
