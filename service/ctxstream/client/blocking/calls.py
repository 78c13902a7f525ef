"""Waiting for a coroutine on the background loop, while running the functions it hands back."""

import asyncio
import contextvars
import inspect
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from ctxstream.client.blocking import background
from ctxstream.errors import BadRequest, CtxstreamError

T = TypeVar("T")

_SIGNAL_CHECK_S = 0.1
"""Ctrl-C does not end a wait on Windows, nor elsewhere if the signal goes to another thread."""


class Inbox:
    """Work that the loop hands to one thread.

    It shares only a `SimpleQueue` with the loop: Ctrl-C could leave a lock held, and hang the loop.
    """

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()

    def run(self, start: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """The result of a coroutine. An exception on this thread, such as Ctrl-C, cancels it."""
        _require_waitable()
        loop, call = background.loop(), _Call(start, self._wake)
        try:
            loop.call_soon_threadsafe(call.begin)
            while not call.has_ended:
                self._take()()
        except BaseException:
            loop.call_soon_threadsafe(call.cancel)
            while not call.has_ended:  # so that its files and connections are closed
                self._take()
            raise
        return call.task.result()

    def callback(self, function: Callable[..., object]) -> Callable[..., Awaitable[None]]:
        """`function` for the loop to await. If it is async, its body runs on the loop."""

        async def handed_over(*arguments: object) -> None:
            outcome = await self.hand_over(partial(function, *arguments))
            if inspect.iscoroutine(called := outcome()):
                await called

        return handed_over

    @contextmanager
    def helper(self) -> Iterator["Inbox"]:
        """The inbox of a new thread, for work that cannot wait while this one is busy."""
        inbox, is_over = Inbox(), False

        def serve() -> None:
            try:
                while not is_over:
                    inbox._take()()
            except BaseException as error:  # as from sys.exit
                self._jobs.put(partial(_raise, error))

        context = contextvars.copy_context()
        try:
            threading.Thread(target=context.run, args=[serve], daemon=True).start()
            yield inbox
        finally:
            is_over = True
            inbox._wake()

    def has_work(self) -> bool:
        """The end of the call counts as work."""
        return not self._jobs.empty()

    def hand_over(self, function: Callable[[], T]) -> asyncio.Future[Callable[[], T]]:
        """Called on the loop, to have the inbox's thread call `function`.

        The result returns or raises what `function` did, since a future refuses StopIteration.
        """
        loop = asyncio.get_running_loop()
        reply: asyncio.Future[Callable[[], T]] = loop.create_future()

        def settle(outcome: Callable[[], T]) -> None:
            if not reply.cancelled():
                reply.set_result(outcome)

        def job() -> None:
            if reply.cancelled():
                return
            try:
                value = function()
            except Exception as error:
                loop.call_soon_threadsafe(settle, partial(_raise, error))
            else:
                loop.call_soon_threadsafe(settle, lambda: value)

        self._jobs.put(job)
        return reply

    def _take(self) -> Callable[[], object]:
        with suppress(Empty):
            return self._jobs.get(timeout=_SIGNAL_CHECK_S)
        return _nothing

    def _wake(self) -> None:
        self._jobs.put(_nothing)


class _Call(Generic[T]):
    """A task, for another thread to wait for. The methods run on the loop."""

    task: asyncio.Task[T]

    def __init__(
        self, start: Callable[[], Coroutine[Any, Any, T]], on_end: Callable[[], None]
    ) -> None:
        self.has_ended = False
        self._has_begun = False
        self._start = start
        self._on_end = on_end

    def begin(self) -> None:
        self._has_begun = True
        self.task = asyncio.create_task(self._run())
        self.task.add_done_callback(self._end)

    def cancel(self) -> None:
        if self._has_begun:
            self.task.cancel()
        else:
            self._end()

    async def _run(self) -> T:
        return await self._start()

    def _end(self, task: asyncio.Task[T] | None = None) -> None:
        if task and not task.cancelled():
            task.exception()  # or asyncio would log one that an interrupted caller never reads
        self.has_ended = True
        self._on_end()


def _require_waitable() -> None:
    if background.can_be_waited_for():
        return
    if sys.is_finalizing():
        raise CtxstreamError("client_closed", "Python is exiting. Make this call earlier.")
    raise BadRequest(
        "would_deadlock",
        "An async source or callback runs on the blocking client's event loop, so it cannot wait"
        " for that client. Make it a plain generator or function.",
    )


def _raise(error: BaseException) -> Any:
    raise error


def _nothing() -> None:
    pass
