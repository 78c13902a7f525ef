"""Runs an iterator in a forked process, since PDFium cannot use a second core from a thread."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import IO, TypeVar

T = TypeVar("T")


def opened_again(file: IO[bytes]) -> IO[bytes] | None:
    """The same file with a position of its own, where a second process is possible and of use.

    That is on Linux alone: Windows cannot fork, and on macOS it is unsafe.
    """
    if sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1:
        with suppress(OSError):
            return open(f"/proc/self/fd/{file.fileno()}", "rb")  # noqa: PTH123
    return None


@contextmanager
def in_second_process(work: Callable[[], Iterator[T]]) -> Iterator[Iterator[T]]:
    """The items that `work` gives, without end: asking for one more is an error."""
    context = multiprocessing.get_context("fork")
    receiving, sending = context.Pipe(duplex=False)
    process = context.Process(target=_send_all, args=(work, sending), daemon=True)
    with receiving:
        with sending:
            process.start()
        try:
            yield _received(receiving)
        finally:
            process.kill()
            process.join()


def _received(connection: Connection) -> Iterator[T]:
    while True:
        try:
            yield connection.recv()
        except EOFError:
            raise ChildProcessError("its reader crashed") from None


def _send_all(work: Callable[[], Iterator[T]], connection: Connection) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for item in work():
        connection.send(item)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
