"""What every upload does: read from a client, feed the writer, and account for the result."""

import asyncio
import secrets
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import Self

from ctxstream.engine.commit.finalizer import Finalizer
from ctxstream.engine.commit.writer import Outcome, Writer
from ctxstream.engine.documents.operations import Operation, Step
from ctxstream.engine.documents.receipts import receipt_of
from ctxstream.engine.documents.version_choice import Bound, Target, planned_generation
from ctxstream.engine.ingest.body import Intake
from ctxstream.engine.ingest.budgets import Room
from ctxstream.engine.live.mailbox import Mailbox, Message
from ctxstream.engine.live.watches import Watches
from ctxstream.engine.refusals import document_too_large
from ctxstream.engine.scheduling import Scheduler
from ctxstream.engine.search.searches import Search, Searches
from ctxstream.errors import BadRequest, CtxstreamError
from ctxstream.formats.compression import Inflater
from ctxstream.metrics import Metrics
from ctxstream.model.document import Address, Document, Reason, Version
from ctxstream.model.replies import Ranking, Receipt, error_reply
from ctxstream.settings import Limits
from ctxstream.store.protocol import Store

ENTRY_BYTES = 256
"""What a passage costs in the queue beyond its text."""


@dataclass(frozen=True, slots=True)
class Body:
    read: Callable[[], Awaitable[bytes]]
    """The next bytes, or none at the end. Raises `ConnectionError` if the client is gone.
    It is cancelled when the upload cannot wait, and must lose nothing by that."""
    content_type: str | None = None
    content_encoding: str | None = None
    length: int | None = None
    is_messages: bool = False
    """Each read is one whole chunk."""
    is_in_room: bool = False
    """The transport began to read before the upload, and answers to the `Room` itself."""


@dataclass(frozen=True, slots=True)
class Plumbing:
    """The parts of the engine that an upload works with."""

    store: Store
    writer: Writer
    finalizer: Finalizer
    watches: Watches
    searches: Searches
    metrics: Metrics
    limits: Limits
    room: Room
    turns: Scheduler
    large_chunks: asyncio.Lock
    """Analysis makes a chunk several times its size, so large ones take turns."""


def new_key() -> int:
    return secrets.randbits(60) | 1 << 60


class Upload(ABC):
    """Entering it refuses what can be refused unread. `run` then takes the body in.

    Nothing is written until the first bytes have been found fit, so a file that is refused
    outright disturbs no earlier version.
    """

    def __init__(
        self,
        plumbing: Plumbing,
        address: Address,
        target: Target,
        body: Body,
        search: Search | None,
        is_live: bool,
    ) -> None:
        self.events = Mailbox()
        """Filled only if the upload is live, and closed when it ends."""
        self._intake = Intake(body.read, body.length)
        self._plumbing = plumbing
        self._address = address
        self._target = target
        self._body = body
        self._search = search
        self._is_live = is_live
        self._inflater = Inflater(body.content_encoding)
        self._resources = AsyncExitStack()
        self._read_bytes = self._held_bytes = 0
        self._unanswered = 0
        self._all_answered = asyncio.Event()
        self._written: tuple[Document, Version] | None = None
        self._found: Document | None = None
        self._is_done_writing = False
        self._has_ended = asyncio.Event()

    @property
    def status(self) -> int:
        """The HTTP status that goes with the receipt."""
        return 200

    async def __aenter__(self) -> Self:
        plumbing = self._plumbing
        plumbing.writer.require_alive()
        if (self._body.length or 0) > plumbing.limits.max_document_bytes:
            raise document_too_large(plumbing.limits)
        async with AsyncExitStack() as resources:
            if not self._body.is_in_room:
                resources.enter_context(plumbing.room.entered(self._intake, is_upload=True))
            plumbing.finalizer.attach(self._address, self)
            resources.callback(plumbing.finalizer.detach, self._address, self)
            resources.callback(self._has_ended.set)
            await self._await_turn()
            self._found = (await plumbing.store.documents([self._address])).get(self._address)
            self._prepare(self._target.resolve(self._address, self._found)[1])
            if self._search and self._is_live:
                resources.enter_context(plumbing.watches.follow(self._search, self.events))
            self._resources = resources.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        self.events.close()
        await self._resources.aclose()
        self._intake.failure = None  # its traceback would keep this upload's buffers alive

    async def run(self) -> Receipt:
        try:
            await self._take_in()
            receipt = self._receipt(await self._ranking())
        except CtxstreamError as error:
            if self._is_live:  # its status line has gone out, so the transport will not count it
                self._plumbing.metrics.errors.labels(error.code).inc()
            self._tell(Message("error", error_reply(error)))
            if self._written:
                self._tell(Message("receipt", self._receipt()))
            raise
        else:
            if not (self.events.last and self.events.last.name == "receipt") or (
                self.events.last.fields != receipt
            ):
                self._tell(Message("receipt", receipt))
            return receipt
        finally:
            self.events.close()

    def note_buffered(self, size_bytes: int) -> None:
        """Count the start of a message, which the transport holds, against the shared limit."""
        self._intake.note_received(size_bytes)
        try:
            self._hold(self._held_bytes + size_bytes)
        except CtxstreamError as error:
            self.abort(error)

    # What the finalizer asks.

    @property
    def waiting_since(self) -> float | None:
        return self._intake.waiting_since

    def writes_to(self, version: Version) -> bool:
        if self._is_done_writing:
            return False
        return self._written is None or self._written[1].key == version.key

    def document_changed(self, document: Document | None) -> None:
        if isinstance(self._target, Bound):
            try:
                self._written = self._target.resolve(self._address, document)
            except CtxstreamError as error:
                self.abort(error)

    def version_finalized(self, document: Document, version: Version) -> None:
        if self._written and self._written[1] == version and not self._intake.failure:
            ranking = self._plumbing.watches.final_ranking(self._search) if self._search else None
            self._tell(Message("receipt", self._receipt(ranking)))

    def abort(self, error: CtxstreamError) -> None:
        self._intake.abort(error)

    # What each kind of upload adds.

    @abstractmethod
    async def _await_turn(self) -> None:
        """Wait for the uploads that must end before this one looks at the document."""

    @abstractmethod
    def _prepare(self, version: Version) -> None:
        """Get ready to write to this version."""

    @abstractmethod
    async def _read_body(self) -> None:
        """Read to the end, and submit all that was read."""

    @abstractmethod
    def _count(self, step: Step) -> None:
        """Note a committed step of this upload."""

    @abstractmethod
    def _add_counts(self, receipt: Receipt) -> None: ...

    # What they use.

    async def _read(self, patience_s: float | None = None) -> bytes | None:
        """The client's next bytes, or None if it sent none in time."""
        return await self._plumbing.room.read(self._intake, patience_s)

    def _pieces(self, data: bytes) -> Iterator[bytes]:
        """Decompressed, counted, and small enough not to hold the event loop."""
        for piece in [data] if self._body.is_messages else self._inflater.feed(data):
            self._intake.raise_failure()
            self._read_bytes += len(piece)
            self._plumbing.metrics.bytes_in.inc(len(piece))
            if self._read_bytes > self._plumbing.limits.max_document_bytes:
                raise document_too_large(self._plumbing.limits)
            yield piece

    def _hold(self, size_bytes: int) -> None:
        self._plumbing.room.hold(self._intake, size_bytes)
        self._held_bytes = size_bytes

    async def _submit(self, operation: Operation, size_bytes: int) -> None:
        """Only the first job is waited for: it settles which version the rest go to."""
        if self._written is None:
            self._intake.raise_failure()  # or it would bring back what was deleted meanwhile
        await self._plumbing.writer.submit(self._address, operation, size_bytes, self._answered)
        self._unanswered += 1
        if self._written is None:
            await self._drain()
            self._intake.raise_failure()

    def _tell(self, message: Message) -> None:
        if self._is_live:
            self.events.put(message)

    def _receipt(self, ranking: Ranking | None = None) -> Receipt:
        document, version = self._written or self._target.resolve(self._address, self._found)
        receipt = receipt_of(document, version)
        if not version.updated_us:
            receipt["generation"] = planned_generation(version, self._found)
        receipt["ranking"] = ranking
        self._add_counts(receipt)
        return receipt

    async def _take_in(self) -> None:
        reason: Reason = "error"
        try:
            await self._read_body()
        except ConnectionError:
            reason = "disconnect"
            self.abort(BadRequest("disconnected", "The body broke off before its end."))
        except CtxstreamError as error:
            self.abort(error)
        await self._drain()
        code = self._intake.failure and self._intake.failure.code
        if code not in (None, "superseded", "stale_generation") and self._written:
            reason = "restart" if code == "shutting_down" else reason
            await self._plumbing.finalizer.broke_off(self._address, self, reason)
        self._is_done_writing = True
        if self._is_live:
            await self._plumbing.finalizer.finalized(self._address)
        if code:
            self._intake.raise_failure()

    async def _ranking(self) -> Ranking | None:
        if self._search:
            with suppress(CtxstreamError):  # the upload has succeeded, and must be reported as that
                return await self._plumbing.searches.run(self._search, may_wait=True)
        return None

    async def _drain(self) -> None:
        while self._unanswered > 0:
            self._all_answered.clear()
            await self._all_answered.wait()

    def _answered(self, outcome: Outcome) -> None:
        self._unanswered -= 1
        self._all_answered.set()
        if isinstance(outcome, CtxstreamError):
            self.abort(outcome)
            return
        self._count(outcome)
        if outcome.document is None or outcome.version is None:
            return
        if self._written is None:
            file = outcome.version.file
            self._target = Bound(outcome.version.key, file.writer if file else None)
        self._written = outcome.document, outcome.version
        if self._is_live:
            self._tell(Message("ack", self._receipt()))
