"""The event loop that all blocking clients of a process share, in a daemon thread.

It is never stopped. So the exit waits for nothing, and a client still works in a thread that
outlives the main one.
"""

import asyncio
import os
import socket
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, Protocol

from ctxstream.client.files import in_thread


class Resource(Protocol):
    async def close(self) -> None: ...


class _Loop(asyncio.SelectorEventLoop):
    kept: ClassVar[set[object]] = set()
    """What the thread can reach is not destroyed at exit, and so does not warn that it is open."""

    def __init__(self) -> None:
        super().__init__()
        self.thread = threading.Thread(target=self._run, name="ctxstream", daemon=True)

    async def getaddrinfo(self, host: Any, port: Any, **options: Any) -> Any:
        """The default executor holds up the exit, and refuses work once the main thread ends."""
        return await in_thread(partial(socket.getaddrinfo, host, port, **options))

    def _run(self) -> None:
        while not self.is_closed():
            # An async callback may raise these. Its task passes them on to the caller as well.
            with suppress(SystemExit, KeyboardInterrupt):
                self.run_forever()
                self.close()


_by_process: dict[int, _Loop] = {}
"""A forked child has its parent's loop, but not the thread."""


def loop() -> asyncio.AbstractEventLoop:
    """Started on first use. There is no lock, which a fork could leave held."""
    if (process_id := os.getpid()) not in _by_process:
        new = _Loop()
        new.thread.start()
        if _by_process.setdefault(process_id, new) is not new:
            new.call_soon_threadsafe(new.stop)
    return _by_process[process_id]


def can_be_waited_for() -> bool:
    """Not from its own thread, nor once the interpreter has frozen the daemon threads."""
    if sys.is_finalizing():
        return False
    running = _by_process.get(os.getpid())
    return running is None or running.thread is not threading.current_thread()


def keep(resource: Resource, owner: object) -> Callable[[], object]:
    """Close `resource` once `owner` is collected or the returned function is called.

    Neither waits, because the collector can run on any thread, the loop's included.
    """
    _Loop.kept.add(resource)
    release = weakref.finalize(owner, _release, resource, os.getpid())
    release.atexit = False
    return release


def _release(resource: Resource, maker_id: int) -> None:
    def close() -> None:
        closing = asyncio.create_task(resource.close())
        _Loop.kept.add(closing)
        closing.add_done_callback(_Loop.kept.discard)
        closing.add_done_callback(lambda _: forget())

    def forget() -> None:
        if maker_id == os.getpid():  # collected in a child, it would unhook the parent's sockets
            _Loop.kept.discard(resource)

    if running := _by_process.get(os.getpid()):
        running.call_soon_threadsafe(close)
    else:
        forget()
