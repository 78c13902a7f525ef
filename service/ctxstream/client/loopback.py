"""Calls to a server on this machine without aiohttp, which takes longer to import than to search.

Only plain HTTP is handled here. TLS, other hosts, failures to connect and responses unlike the
server's are left to `Transport`. It may repeat the request, so use this only for reading.
"""

import asyncio
import socket
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from threading import Thread
from typing import Any, TypeVar

from yarl import URL

from ctxstream.client.base_transport import BaseTransport
from ctxstream.client.encoding import body_bytes, query_string
from ctxstream.client.failures import Reply, connection_lost, json_of

T = TypeVar("T")

_HOSTS = ("127.0.0.1", "::1", "localhost")
_CONNECT_TIMEOUT_S = 0.25
"""For each address of the host in turn."""


class LoopbackTransport(BaseTransport):
    """For a process that makes a few calls and ends: each call has a connection of its own."""

    _fallback: BaseTransport | None = None

    async def call_once(self, method: str, path: str, body: object = None, **params: object) -> Any:
        if self._fallback is None:
            url = URL(f"{self.url}{path}{query_string(params)}", encoded=True)
            data = body_bytes(body)
            if reply := await _in_daemon_thread(lambda: self._send(method, url, data)):
                return json_of(self.url, reply)
            from ctxstream.client.transport import Transport

            self._fallback = Transport(self.endpoint, self.retry_s)
        return await self._fallback.call_once(method, path, body, **params)

    async def close(self) -> None:
        if self._fallback:
            await self._fallback.close()

    def _send(self, method: str, url: URL, data: bytes | None) -> Reply | None:
        """The reply, or None if the request is left to `Transport`."""
        if not (connection := _connect(url)):
            return None
        headers = {"Accept": "*/*", "User-Agent": "ctxstream", **self.endpoint.headers}
        if data is not None:
            headers["Content-Type"] = "application/octet-stream"
        in_utf8 = {name: value.encode() for name, value in headers.items()}
        with closing(connection):
            try:
                connection.request(method, url.raw_path_qs, data, in_utf8)
                # http.client waits for a line end, which another protocol's greeting may lack.
                if connection.sock.recv(1, socket.MSG_PEEK) not in (b"H", b""):
                    return None
                response = connection.getresponse()
            except OSError as error:
                raise self.endpoint.hung_up() from error
            except HTTPException:
                return None
            with response:
                # http.client takes a 103, a cut head or a bad Content-Length for a whole response.
                if response.status < 200 or (response.length is None and not response.chunked):
                    return None
                self.endpoint.has_answered = True
                try:
                    body = response.read()
                except (HTTPException, OSError, ValueError) as error:
                    raise connection_lost(self.url) from error
        retry_after = response.headers.get("Retry-After", "")
        return Reply(url.raw_path, response.status, response.reason, retry_after, body)


def _connect(url: URL) -> HTTPConnection | None:
    if url.scheme != "http" or url.host not in _HOSTS:
        return None
    connection = HTTPConnection(url.host, url.port, timeout=_CONNECT_TIMEOUT_S)
    try:
        connection.connect()
    except OSError:
        return None
    connection.sock.settimeout(None)
    return connection


async def _in_daemon_thread(function: Callable[[], T]) -> T:
    """Not `asyncio.to_thread`: after Ctrl-C, `asyncio.run` would wait for that thread to end."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(function())
        except Exception as error:
            result.set_exception(error)

    Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)
