"""Reading a request's body: decompressed, in small pieces, and within the server's limits."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import orjson

from ctxstream.engine.ingest.budgets import Receiver, SharedBudget
from ctxstream.engine.refusals import disconnected, document_too_large
from ctxstream.engine.scheduling import Scheduler
from ctxstream.errors import CtxstreamError, TooLarge
from ctxstream.formats.compression import Inflater
from ctxstream.metrics import Metrics
from ctxstream.settings import Limits

Read = Callable[[], Awaitable[bytes]]


@dataclass(frozen=True, slots=True)
class Body:
    """A body as a transport hands it over."""

    read: Read
    """Returns the next bytes, empty at the end, and raises `ConnectionError` if the client is
    gone. It is cancelled when the upload cannot wait, and must lose no bytes by that."""
    content_type: str | None = None
    content_encoding: str | None = None
    length: int | None = None
    is_messages: bool = False
    """Each read gives one whole chunk, as on a WebSocket."""

    @classmethod
    def of_json(cls, value: object) -> Self:
        return cls.of_bytes(orjson.dumps(value))

    @classmethod
    def of_bytes(cls, data: bytes) -> Self:
        unread = [data]

        async def read() -> bytes:
            return unread.pop() if unread else b""

        return cls(read)


@dataclass(frozen=True, slots=True)
class Bodies:
    """Admits bodies, under the limits that all requests share."""

    budget: SharedBudget
    scheduler: Scheduler
    limits: Limits
    metrics: Metrics

    @contextmanager
    def open(
        self, body: Body, *, needs_slot: bool = True, is_document: bool = True
    ) -> Iterator["BodyReader"]:
        """Take an upload slot for the body until the context ends."""
        reader = BodyReader(body, self)
        if is_document and (body.length or 0) > self.limits.max_document_bytes:
            raise document_too_large(self.limits)
        try:
            with self.budget.admitted(reader.receiver, needs_slot=needs_slot):
                yield reader
        finally:
            reader.receiver.failure = None  # its traceback would keep the upload's buffers alive

    @contextmanager
    def held_in_memory(self, read: Read) -> Iterator[Read]:
        """Wrap `read`, for a body that is kept whole. Its bytes count until the context ends."""
        receiver = Receiver(read)

        async def read_and_hold() -> bytes:
            data = await receiver.read() or b""
            self.budget.hold(receiver, receiver.received_bytes)
            return data

        with self.budget.admitted(receiver, needs_slot=False):
            yield read_and_hold


class BodyReader:
    """One upload's body. Call `read`, then for each of its `pieces`, `wait_to_parse`."""

    def __init__(self, body: Body, shared: Bodies) -> None:
        self.body = body
        self.receiver = Receiver(body.read, body.length)
        self.offset = 0
        """The bytes after decompression so far. A file that is continued sets where they start."""
        self.other_messages = 0
        """Those that the transport has dealt with itself. They count in the messages' numbers."""
        self._shared = shared
        self._inflater = Inflater(body.content_encoding)
        self._held_bytes = self._buffered_bytes = 0

    async def read(self, timeout_s: float | None = None) -> bytes | None:
        """The client's next bytes, empty at the body's end, or None if it sent none in time."""
        await self._shared.budget.wait_for_slot(self.receiver)
        data = await self.receiver.read(timeout_s)
        if data == b"":
            self._inflater.close()
        return data

    def pieces(self, data: bytes) -> Iterator[bytes]:
        """What `read` gave, decompressed and cut so small that parsing cannot block the loop.

        A WebSocket message stays whole.
        """
        for piece in [data] if self.body.is_messages else self._inflater.feed(data):
            self.receiver.raise_failure()
            self.offset += len(piece)
            self._shared.metrics.bytes_in.inc(len(piece))
            if self.offset > self._shared.limits.max_document_bytes:
                raise document_too_large(self._shared.limits)
            yield piece

    async def whole(self, max_bytes: int) -> bytes:
        """All of a body that is not itself a document. It counts as held memory."""
        pieces, size_bytes = [], 0
        message = f"This body may have {max_bytes} bytes after decompression. Send it in several."
        if (self.body.length or 0) > max_bytes:
            raise TooLarge("body_too_large", message)
        try:
            while data := await self.read():
                for piece in self._inflater.feed(data):
                    if (size_bytes := size_bytes + len(piece)) > max_bytes:
                        raise TooLarge("body_too_large", message)
                    self.hold(size_bytes)
                    pieces.append(piece)
        except ConnectionError:
            raise disconnected() from None
        return b"".join(pieces)

    async def wait_to_parse(self, size_bytes: int) -> None:
        await self._shared.scheduler.wait_to_parse(size_bytes)

    def hold(self, size_bytes: int) -> None:
        """Say how many bytes are read but not yet queued for the writer. Raises if too many."""
        self._shared.budget.hold(self.receiver, size_bytes)
        self._held_bytes, self._buffered_bytes = size_bytes, 0

    def count_buffered(self, size_bytes: int) -> None:
        """Count part of a message, which the transport keeps until the message is whole."""
        self.receiver.count_received(size_bytes)
        self._buffered_bytes += size_bytes
        try:
            self._shared.budget.hold(self.receiver, self._held_bytes + self._buffered_bytes)
        except CtxstreamError as error:
            self.receiver.abort(error)

    def pass_over_message(self) -> None:
        """Call it within `Body.read`, for a message that is no chunk. It is not taken for data."""
        self.other_messages += 1
        self.receiver.discount_received()
        self.hold(self._held_bytes)
