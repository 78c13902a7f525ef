"""Events on their way to one consumer, who may be slow or may never read."""

import asyncio
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, Literal

import orjson

EventName = Literal["ack", "ranking", "receipt", "error"]

MAX_EVENTS = 128


class Message:
    """An event, which is serialised at most once however many consumers get it."""

    def __init__(self, name: EventName, fields: Mapping[str, Any]) -> None:
        self.name = name
        self.fields = fields

    @cached_property
    def json(self) -> bytes:
        return orjson.dumps({"event": self.name, **self.fields})


class Mailbox:
    """Putting never waits. A newer event takes the place of an unread one that it outdates."""

    def __init__(self) -> None:
        self.last: Message | None = None
        self.on_read: Callable[[], None] = lambda: None
        self._unread: dict[Hashable, Message] = {}
        self._changed = asyncio.Event()
        self._is_closed = False

    @property
    def has_unread_ranking(self) -> bool:
        return ("ranking", False) in self._unread or ("ranking", True) in self._unread

    def put(self, message: Message) -> None:
        if self._is_closed:
            return
        key: Hashable = id(message)
        if message.name == "ack":
            key = "ack"
        elif message.name == "receipt":
            key = "receipt", message.fields["generation"], message.fields["state"]
        elif message.name == "ranking":
            key = "ranking", message.fields["final"]
            self._unread.pop(("ranking", False), None)
        self._unread.pop(key, None)
        self._unread[key] = self.last = message
        if len(self._unread) > MAX_EVENTS:
            plentiful = (k for k, m in self._unread.items() if m.name in ("receipt", "error"))
            del self._unread[next(plentiful)]
        self._changed.set()

    def close(self) -> None:
        self._is_closed = True
        self._changed.set()

    async def get(self) -> Message | None:
        """The oldest unread event, or None once it is closed and empty. Safe to cancel."""
        while not self._unread and not self._is_closed:
            self._changed.clear()
            await self._changed.wait()
        message = self._unread.pop(next(iter(self._unread))) if self._unread else None
        self.on_read()
        return message
