"""Running a command's coroutine, and ending cleanly when told to stop."""

import signal
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import wraps
from typing import Any, NoReturn, ParamSpec

from ctxstream.cli.display.terminal import tell

P = ParamSpec("P")

_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def asynchronous(command: Callable[P, Coroutine[Any, Any, None]]) -> Callable[P, None]:
    """A signal cancels the command, once, so that its clean-up runs to the end."""

    @wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        import asyncio

        received: list[signal.Signals] = []

        async def main() -> None:
            task = asyncio.ensure_future(command(*args, **kwargs))

            def stop(number: signal.Signals) -> None:
                if not received:
                    received.append(number)
                    task.cancel()

            for each in _STOP_SIGNALS:
                if signal.getsignal(each) != signal.SIG_IGN:  # as under nohup
                    with suppress(NotImplementedError):  # on Windows, Ctrl-C cancels this task
                        asyncio.get_running_loop().add_signal_handler(each, stop, each)
            await task

        try:
            asyncio.run(main())
        finally:
            if received:
                die_of(received[0])

    return run


def die_of(number: signal.Signals) -> NoReturn:
    """Only a death by the signal itself stops the shell loop that the command runs in."""
    with suppress(OSError):
        tell("Interrupted.")
    if sys.platform != "win32":  # there, any signal ends a process with status 3
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    raise SystemExit(128 + number)
