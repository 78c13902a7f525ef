"""The server that `ctxstream mcp` starts, as a program. It stops when unused or asked to.

Its one line of output is its URL, or why it could not start.
"""

import asyncio
import os
import sys
import time

from aiohttp import web
from aiohttp.typedefs import Handler

from ctxstream.api.process import handover
from ctxstream.api.process.server import Server, run_until_stopped
from ctxstream.errors import CannotStart, CtxstreamError
from ctxstream.settings import Settings, load_settings

BACKGROUND_HEADER = "X-Ctxstream-Background"


class _Usage:
    """Counts requests, to tell when the server has been idle for long enough to stop."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._requests = 0
        self._last_used = time.monotonic()

    def prepare(self, app: web.Application) -> None:
        app.middlewares.append(self._count)

    def announce(self, server: Server) -> None:
        self._last_used = time.monotonic()
        handover.note_background(self._settings, server.url)
        _say(server.url)

    async def until_unwanted(self, server: Server) -> None:
        idle_s = self._settings.server.background_idle_s
        while handover.background_url(self._settings) == server.url and (
            self._requests or time.monotonic() - self._last_used < idle_s
        ):
            await asyncio.sleep(handover.POLL_S)

    @web.middleware
    async def _count(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        self._requests += 1
        try:
            response = await handler(request)
            response.headers[BACKGROUND_HEADER] = "true"
            return response
        finally:
            self._requests -= 1
            self._last_used = time.monotonic()


def _say(line: str) -> None:
    """Print a line unbuffered: a buffer would fail at exit if the agent has closed the pipe."""
    try:
        os.write(sys.stdout.fileno(), f"{line}\n".encode())
    except BrokenPipeError:
        return


def _serve(port: int | None) -> None:
    settings = load_settings(None, {"server": {"host": "127.0.0.1", "port": port}})
    usage = _Usage(settings)
    run_until_stopped(settings, usage.announce, usage.prepare, usage.until_unwanted)


def main() -> None:
    try:
        try:
            _serve(port=None)
        except CannotStart as error:
            if error.code != "cannot_listen":
                raise
            _serve(port=0)  # agents find it by its database, wherever it listens
    except CtxstreamError as error:
        _say(error.message)
        sys.exit(1)


if __name__ == "__main__":
    main()
