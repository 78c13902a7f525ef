"""The connections that a client has on one event loop, and how they end."""

import asyncio
import os
import socket
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import suppress
from weakref import WeakSet

import aiohttp

_KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}
"""TCP_KEEPALIVE is the name of TCP_KEEPIDLE on macOS."""


class Pool:
    """Made on the loop that it serves. Any loop may close it."""

    def __init__(
        self, headers: Mapping[str, str], middleware: aiohttp.ClientMiddlewareType
    ) -> None:
        self.on_close: set[Callable[[], None]] = set()
        """Each ends a wait of a running call."""
        self._loop = asyncio.get_running_loop()
        self._process_id = os.getpid()
        self._sockets: WeakSet[socket.socket] = WeakSet()
        self._guard: AsyncGenerator[None] | None = None
        # With a limit, open watches and uploads would starve every other call.
        self._connector = _Connector(limit=0, socket_factory=self._new_socket)
        self.http = aiohttp.ClientSession(
            connector=self._connector,
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=10),
            headers=headers,
            middlewares=[middleware],
        )

    async def close_with_loop(self, forget: Callable[[], object]) -> None:
        """A loop has no hook for its end, but `asyncio.run` closes the generators left on it."""

        async def guard() -> AsyncGenerator[None]:
            try:
                yield
            finally:
                forget()
                await self._connector.close()

        self._guard = guard()
        await anext(self._guard)

    async def close(self) -> None:
        """Another loop is not waited for, since it may be waiting for this one."""
        if self._process_id != os.getpid():  # after a fork, the parent still uses the sockets
            return
        if self._loop is asyncio.get_running_loop():
            self._end_waits()
            await self._connector.close()
            if self._guard:
                await self._guard.aclose()
            return
        with suppress(RuntimeError):  # the loop is closed
            self._loop.call_soon_threadsafe(self._end_waits)
            self._loop.call_soon_threadsafe(self._connector.abort)
        if not self._loop.is_running():  # and it may never run again
            for sock in list(self._sockets):
                with suppress(OSError):
                    sock.shutdown(socket.SHUT_RDWR)
            with suppress(RuntimeError):
                self._connector.abort()

    def _end_waits(self) -> None:
        while self.on_close:
            self.on_close.pop()()

    def _new_socket(self, address: aiohttp.AddrInfoType) -> socket.socket:
        sock = _keepalive_socket(address)
        self._sockets.add(sock)
        return sock


class _Connector(aiohttp.TCPConnector):
    def abort(self) -> None:
        """Close without a task on the loop, which may end before that task does."""
        self._close(abort_ssl=True)


def _keepalive_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """Streams have no timeout, so TCP keep-alive has to detect a server that has vanished."""
    sock = socket.socket(*address[:3])
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEPALIVE.items():
        if hasattr(socket, name):
            with suppress(OSError):  # the system may lack an option that Python was built with
                sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return sock
