"""A watch as a plain generator, which any thread may close."""

import asyncio
from collections.abc import AsyncGenerator, Generator
from typing import Any

from ctxstream.client.blocking import background
from ctxstream.client.blocking.calls import Inbox
from ctxstream.model.replies import Event


class Watch(Generator[Event, None, None]):
    """A real generator could not be closed while another thread waits for its next event."""

    def __init__(self, events: AsyncGenerator[Event], inbox: Inbox, client: object) -> None:
        self._reader = _Reader(events)
        self._inbox = inbox
        self._client = client  # which would close if it were collected
        self._release = background.keep(self._reader, self)

    def send(self, value: None) -> Event:
        try:
            event = self._inbox.run(self._reader.next)
        except BaseException:
            self._release()
            raise
        if event is None:
            raise StopIteration
        return event

    def throw(self, typ: Any, val: Any = None, tb: Any = None) -> Event:
        self.close()
        return super().throw(typ, val, tb)

    def close(self) -> None:
        if background.can_be_waited_for():
            Inbox().run(self._reader.close)
        self._release()


class _Reader:
    """The side of a watch that is on the loop."""

    def __init__(self, events: AsyncGenerator[Event]) -> None:
        self._events = events
        self._turn = asyncio.Lock()
        self._waiting: asyncio.Task[Any] | None = None
        self._is_closed = False

    async def next(self) -> Event | None:
        """None once it has ended."""
        async with self._turn:
            self._waiting = asyncio.current_task()
            try:
                return None if self._is_closed else await anext(self._events)
            except StopAsyncIteration:
                return None
            except asyncio.CancelledError:
                if self._is_closed:
                    return None
                raise
            finally:
                self._waiting = None

    async def close(self) -> None:
        if self._waiting and not self._is_closed:
            self._waiting.cancel()
        self._is_closed = True
        async with self._turn:
            await self._events.aclose()
