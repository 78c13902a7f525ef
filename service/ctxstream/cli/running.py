"""What a command runs on: an event loop that signals stop cleanly, and a client of the server."""

import atexit
import gc
import signal
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import TYPE_CHECKING, Any, NoReturn, ParamSpec

from ctxstream.cli.display.terminal import tell

if TYPE_CHECKING:
    from ctxstream.client.client import Client
    from ctxstream.client.queries import Queries

P = ParamSpec("P")

_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def asynchronous(command: Callable[P, Coroutine[Any, Any, None]]) -> Callable[P, None]:
    """Let click call an async command.

    The first stop signal cancels it. Later ones are ignored, so that its clean-up runs to the end.
    """

    @wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        import asyncio

        atexit.register(gc.freeze)  # spares the collections at exit, which only free memory
        received: list[signal.Signals] = []

        async def main() -> None:
            task = asyncio.ensure_future(command(*args, **kwargs))

            def stop(number: signal.Signals) -> None:
                if not received:
                    received.append(number)
                    task.cancel()

            for each in _STOP_SIGNALS:
                if signal.getsignal(each) != signal.SIG_IGN:  # nohup ignores SIGHUP; keep that
                    with suppress(NotImplementedError):  # on Windows, Ctrl-C cancels this task
                        asyncio.get_running_loop().add_signal_handler(each, stop, each)
            await task

        try:
            asyncio.run(main())
        finally:
            if received:
                exit_by_signal(received[0])

    return run


@contextmanager
def importing() -> Iterator[None]:
    """Keep the garbage collector from scanning what large imports create, now and later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def exit_by_signal(number: signal.Signals) -> NoReturn:
    """End the process by this signal. A mere exit status would not stop a calling shell loop."""
    with suppress(OSError):
        tell("Interrupted.")
    if sys.platform != "win32":  # there, any signal ends a process with status 3
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    raise SystemExit(128 + number)


def connect(url: str | None, token: str | None) -> "Client":
    from ctxstream.client.client import Client

    _tell_client_log()
    return Client(url, token)


def connect_for_queries(url: str | None, token: str | None) -> "Queries":
    """The part of a client that only reads. With a local server it loads far sooner."""
    from ctxstream.client.endpoint import Endpoint
    from ctxstream.client.loopback import LoopbackTransport
    from ctxstream.client.queries import Queries

    _tell_client_log()
    return Queries(LoopbackTransport(Endpoint(url, token)))


def _tell_client_log() -> None:
    """Send the client's log messages, such as "Still trying", to standard error."""
    import logging

    from ctxstream.client.failures import log

    class ToStandardError(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            tell(record.getMessage())

    log.handlers = [ToStandardError()]
    log.setLevel(logging.INFO)
