"""A proxy in front of the cluster, with which a test can fail, delay or change a request."""

from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import RawTestServer

from tests.cluster import CLUSTER, prefix_of


def is_record_write(path, body):
    return path == "/_bulk" and b'"writes":' in body


def is_row_write(path, body):
    return path == "/_bulk" and b'"mark":' in body


class Relay:
    def __init__(self, db, http):
        self.is_down = False
        self.authorization = None
        self.urls = []
        self._prefix, self._http = prefix_of(db), http
        self._traps = []

    @asynccontextmanager
    async def running(self, tls=None):
        server = RawTestServer(self._handle, host="127.0.0.1")
        await server.start_server(ssl=tls)
        self.db = f"opensearch{'+https' if tls else ''}://127.0.0.1:{server.port}/{self._prefix}"
        try:
            yield self
        finally:
            await server.close()
        assert not self._traps, "the request that the test waited for never came"

    def once(self, matches, handle):
        """`await handle(body, send)` gives the next such request's reply, or None to hang up."""
        self._traps.append((matches, handle))

    async def _handle(self, request):
        body = await request.content.read()
        self.authorization = request.headers.get("Authorization")
        self.urls.append(request.rel_url)

        async def send(body):
            url, headers = (
                f"http://{CLUSTER}{request.raw_path}",
                {"Content-Type": "application/json"},
            )
            async with self._http.request(request.method, url, data=body, headers=headers) as reply:
                return web.json_response(await reply.json(), status=reply.status)

        reply = None
        if trap := next((t for t in self._traps if t[0](request.path, body)), None):
            self._traps.remove(trap)
            reply = await trap[1](body, send)
        elif not self.is_down:
            reply = await send(body)
        if reply is None:
            request.transport.close()
        return web.Response() if reply is None else reply
