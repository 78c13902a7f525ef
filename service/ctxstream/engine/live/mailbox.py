"""The events that wait for one client, who may read them slowly or never."""

import asyncio
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, Literal, Self

import orjson

from ctxstream.errors import CtxstreamError
from ctxstream.model.replies import error_reply

EventName = Literal["ack", "ranking", "receipt", "error"]

MAX_EVENTS = 128

_ROLLING_RANKING, _FINAL_RANKING = ("ranking", False), ("ranking", True)


class LiveEvent:
    """An event of a watch or a live upload. It is serialised once, however many clients get it."""

    def __init__(
        self, name: EventName, fields: Mapping[str, Any], status: int | None = None
    ) -> None:
        self.name = name
        self.fields = fields
        self.status = status
        """Of an error: what HTTP would answer."""

    @classmethod
    def of_error(cls, error: CtxstreamError) -> Self:
        return cls("error", error_reply(error), error.status)

    @cached_property
    def json(self) -> bytes:
        return orjson.dumps({"event": self.name, **self.fields})

    def json_with(self, more: Mapping[str, object]) -> bytes:
        """With further fields that are for one client alone."""
        return b"%b,%b" % (self.json[:-1], orjson.dumps(more)[1:])


class Mailbox:
    """A bounded queue that never blocks the sender: a new event replaces unread, outdated ones.

    An ack outdates an ack. A ranking outdates a rolling ranking, and a final one also a final one.
    A receipt outdates one with the same generation and state. Past `MAX_EVENTS`, the oldest
    receipt or error is dropped.
    """

    def __init__(self) -> None:
        self.closing_receipt: Mapping[str, Any] | None = None
        """Set while the event that was put last, read or not, is a receipt."""
        self.on_read: Callable[[], None] = lambda: None
        self._unread: dict[Hashable, LiveEvent] = {}
        self._changed = asyncio.Event()
        self._is_closed = False

    @property
    def has_unread_ranking(self) -> bool:
        return _ROLLING_RANKING in self._unread or _FINAL_RANKING in self._unread

    def put(self, event: LiveEvent) -> None:
        if self._is_closed:
            return
        key: Hashable = id(event)
        if event.name == "ack":
            key = "ack"
        elif event.name == "receipt":
            key = "receipt", event.fields["generation"], event.fields["state"]
        elif event.name == "ranking":
            key = _FINAL_RANKING if event.fields["final"] else _ROLLING_RANKING
            self._unread.pop(_ROLLING_RANKING, None)
        self._unread.pop(key, None)
        self._unread[key] = event
        self.closing_receipt = event.fields if event.name == "receipt" else None
        if len(self._unread) > MAX_EVENTS:
            droppable = (k for k, e in self._unread.items() if e.name in ("receipt", "error"))
            del self._unread[next(droppable)]
        self._changed.set()

    def close(self) -> None:
        """Take no more events. Those that are unread can still be read."""
        self._is_closed = True
        self._changed.set()

    async def get(self) -> LiveEvent | None:
        """The oldest unread event, or None once the mailbox is closed and empty. Safe to cancel."""
        while not self._unread and not self._is_closed:
            self._changed.clear()
            await self._changed.wait()
        event = self._unread.pop(next(iter(self._unread))) if self._unread else None
        self.on_read()
        return event
