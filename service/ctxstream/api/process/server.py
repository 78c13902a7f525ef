"""A server's life: listen, serve, drain, stop."""

import asyncio
import logging
import signal
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from ipaddress import ip_address

from aiohttp import web

from ctxstream.api.app import make_app
from ctxstream.api.http.connection import Connections
from ctxstream.api.http.origins import require_safe_settings
from ctxstream.api.process.handover import taking_over
from ctxstream.api.process.tuning import tune_process
from ctxstream.engine.service import Service, open_service
from ctxstream.errors import CannotStart
from ctxstream.formats.reader import import_parsers
from ctxstream.logs import log_to_stderr
from ctxstream.settings import ServerSettings, Settings
from ctxstream.store.opening import owner_of
from ctxstream.text.scanning import IS_COMPILED

log = logging.getLogger(__name__)

_NO_SCANNER = (
    "ctxstream was installed without its compiled scanner, and ingests several times slower."
    " Install a C compiler and Python's headers, then install ctxstream again."
)


@dataclass(frozen=True, slots=True)
class Server:
    url: str
    service: Service
    connections: Connections


@asynccontextmanager
async def running(
    settings: Settings, prepare: Callable[[web.Application], None] | None = None
) -> AsyncIterator[Server]:
    """Serve on the current event loop for as long as the context lasts."""
    require_safe_settings(settings)
    tls = _tls(settings.server)
    import_parsers()
    with _bind(settings) as listener:
        url = _url(listener, settings.server)
        async with open_service(settings, url) as service:
            app = make_app(service)
            if prepare:
                prepare(app)
            runner = web.AppRunner(app, shutdown_timeout=1)
            await runner.setup()
            assert runner.server
            connections = Connections(runner.server, settings)
            accepting = await asyncio.get_running_loop().create_server(
                connections, sock=listener, ssl=tls, backlog=1024
            )
            try:
                yield Server(url, service, connections)
            finally:
                accepting.close()
                await service.drain()  # first: `runner.cleanup` discards unread request bytes
                await runner.cleanup()


def serve(settings: Settings, on_ready: Callable[[Server], None] = lambda _: None) -> None:
    """Run a server as this process's whole job, in place of the agents' background server."""
    with ExitStack() as start_lock:
        start_lock.enter_context(taking_over(settings))

        def ready(server: Server) -> None:
            start_lock.close()
            on_ready(server)

        run_until_stopped(settings, ready)


def run_until_stopped(
    settings: Settings,
    on_ready: Callable[[Server], None],
    prepare: Callable[[web.Application], None] | None = None,
    until: Callable[[Server], Coroutine[None, None, None]] | None = None,
) -> None:
    """Serve until SIGTERM, Ctrl-C or the end of `until`."""

    async def main() -> None:
        stop = asyncio.Event()
        async with running(settings, prepare) as server:
            for each in (signal.SIGTERM, signal.SIGINT):
                with suppress(NotImplementedError):  # on Windows, Ctrl-C cancels this task instead
                    asyncio.get_running_loop().add_signal_handler(each, stop.set)
            if not IS_COMPILED:
                log.warning(_NO_SCANNER)
            log.info("listening", extra={"url": server.url})
            on_ready(server)
            if until:
                waiting = asyncio.create_task(until(server))
                waiting.add_done_callback(lambda _: stop.set())
            await stop.wait()
            log.info("stopping")

    log_to_stderr(settings.server.log_level)
    tune_process()
    asyncio.run(main())


def _bind(settings: Settings) -> socket.socket:
    host, port = settings.server.host, settings.server.port
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        advice = "Choose another --port."
        if owner := owner_of(settings):
            advice = f"The database is in use by the server at {owner}."
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise CannotStart(
            "cannot_listen", f"Cannot listen on {host}:{port}: {reason}. {advice}"
        ) from None


def _url(listener: socket.socket, settings: ServerSettings) -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    scheme = "https" if settings.tls_cert else "http"
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def _tls(settings: ServerSettings) -> ssl.SSLContext | None:
    if not settings.tls_cert and not settings.tls_key:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key or None)
    except OSError as error:
        raise CannotStart(
            "bad_settings", f"Cannot load server.tls_cert and server.tls_key: {error}"
        ) from None
    return context
