"""Handing one upload's operations to the writer, and accounting for what came of them."""

import asyncio
from collections.abc import Awaitable, Callable

from ctxstream.engine.commit.running import RunningUploads
from ctxstream.engine.commit.writer import Outcome, Writer
from ctxstream.engine.documents.operations import Effect, Operation, Rejection, Withdraw
from ctxstream.engine.documents.receipts import ChunkCounts, receipt_of
from ctxstream.engine.documents.version_choice import (
    SameVersion,
    VersionChoice,
    planned_generation,
)
from ctxstream.engine.ingest.body import BodyReader
from ctxstream.engine.live.mailbox import LiveEvent, Mailbox
from ctxstream.errors import CtxstreamError
from ctxstream.model.document import Address, Document, Version
from ctxstream.model.replies import Ranking, Receipt

PASSAGE_OVERHEAD_BYTES = 256
"""What a passage takes in the writer's queue, beyond its text."""


class WriteTracker:
    """Knows the version that an upload writes to. Makes its receipt and, if live, its events."""

    def __init__(
        self,
        address: Address,
        choice: VersionChoice,
        reader: BodyReader,
        writer: Writer,
        running: RunningUploads,
        *,
        is_live: bool,
    ) -> None:
        self.address = address
        self.choice = choice
        """For the next operation. It becomes `SameVersion` with the first commit."""
        self.counts = ChunkCounts()
        self.events = Mailbox()
        self.is_live = is_live
        self.is_done_writing = False
        self.final_ranking: Callable[[], Ranking | None] = lambda: None
        """Gives the ranking for a receipt that goes out while the upload is still open."""
        self.on_written: Callable[[Effect], None] | None = None
        """If set, it is called after each commit in place of `acknowledge`."""
        self.wait_until_acknowledged: Callable[[], Awaitable[None]] = self.wait_for_commits
        """Waits for the acks of all that has been submitted. Whoever holds acks back sets it."""
        self._receiver = reader.receiver
        self._is_messages = reader.body.is_messages
        self._writer = writer
        self._running = running
        self._found: Document | None = None
        self._written: tuple[Document, Version] | None = None
        self._uncommitted = 0
        self._has_outcome = asyncio.Event()

    def choose_version(self, found: Document | None) -> Version:
        """Return the version that a write to this record would go to, or raise why it cannot."""
        self._found = found
        return self.choice.resolve(self.address, found)[1]

    async def submit(self, operation: Operation, size_bytes: int) -> None:
        """Queue an operation. Only the first is waited for: it decides the version for the rest."""
        if not self.has_written:
            # An aborted upload must not write: that could create a deleted document again.
            self._receiver.raise_failure()
            self._running.supersede_older_files(self)
        await self._writer.submit(self.address, operation, size_bytes, self._note_outcome)
        self._uncommitted += 1
        if not self.has_written:
            await self.wait_for_commits()
            self._receiver.raise_failure()

    @property
    def replaces_a_document(self) -> bool:
        return self._found is not None

    @property
    def would_drop_current_version(self) -> bool:
        """Whether its first write would take an unfinished version's place, and not be staged."""
        found = None if self.has_written else self._found
        return found is not None and found.current.state != "complete"

    async def withdraw_version(self, error: CtxstreamError) -> None:
        """Fail with this error, and remove the version that the upload has started, if any."""
        self.abort(error)
        if self.has_written:
            await self.submit(Withdraw(self.choice), 0)
            await self.wait_for_commits()
            self._written = None

    def _note_outcome(self, outcome: Outcome) -> None:
        self._uncommitted -= 1
        self._has_outcome.set()
        if isinstance(outcome, CtxstreamError):
            self.abort(outcome)
            return
        self.counts.accepted += len(outcome.digests)
        self.counts.duplicates += outcome.duplicates
        if outcome.rejected:
            self.reject(outcome.rejected)
        if outcome.document and (version := outcome.version):
            if not self.has_written:
                file = version.file
                self.choice = SameVersion(version.key, file.writer if file else None)
            self._written = outcome.document, version
            if self.on_written:
                self.on_written(outcome)
            elif self.is_live:
                self.acknowledge(self.receipt())

    def acknowledge(self, receipt: Receipt) -> None:
        self._announce(LiveEvent("ack", receipt))

    def reject(self, rejected: list[Rejection]) -> None:
        self.counts.reject(rejected)
        for line, cause, chunk_id in rejected if self._is_messages else ():
            error = {"code": cause.code, "message": f"Message {line}: {cause.message}"}
            named = {} if chunk_id is None else {"chunk_id": chunk_id}
            fields = {"error": error, "line": line, **named}
            self._announce(LiveEvent("error", fields, cause.status))

    async def wait_for_commits(self) -> None:
        while self._uncommitted > 0:
            self._has_outcome.clear()
            await self._has_outcome.wait()

    def receipt(self, ranking: Ranking | None = None) -> Receipt:
        document, version = self._written or self.choice.resolve(self.address, self._found)
        return {**self._receipt_of(document, version), "ranking": ranking}

    def receipt_given(self, found: Document | None) -> Receipt:
        """The receipt, by a record that has just been read. Others may have written to it."""
        resolved = self.choice.resolve(self.address, found)
        self._found = found
        return self._receipt_of(*resolved)

    def _receipt_of(self, document: Document, version: Version) -> Receipt:
        receipt = receipt_of(document, version)
        if not version.updated_us:
            receipt["generation"] = planned_generation(version, self._found)
        # On a WebSocket, each rejection has been an `error` event of its own.
        self.counts.add_to(receipt, with_error=not self._is_messages)
        return receipt

    def announce_receipt(self, receipt: Receipt) -> None:
        """Unless the last event was this very receipt, sent when the version was finalized."""
        if self.events.closing_receipt != receipt:
            self._announce(LiveEvent("receipt", receipt))

    def announce_failure(self, error: CtxstreamError) -> None:
        self._announce(LiveEvent.of_error(error))
        if self.has_written:
            self._announce(LiveEvent("receipt", self.receipt()))

    def _announce(self, event: LiveEvent) -> None:
        if self.is_live:
            self.events.put(event)

    @property
    def version(self) -> Version | None:
        """The one that it has written to, as last committed."""
        return self._written[1] if self._written else None

    @property
    def failure(self) -> CtxstreamError | None:
        return self._receiver.failure

    # The rest is the `RunningUpload` protocol, which commit/running.py explains.

    @property
    def has_written(self) -> bool:
        return self._written is not None

    @property
    def waiting_since(self) -> float | None:
        return self._receiver.waiting_since

    def may_write_to(self, version: Version) -> bool:
        if self.is_done_writing:
            return False
        return self._written is None or self._written[1].key == version.key

    def document_changed(self, document: Document | None) -> None:
        if self.has_written:
            try:
                self._written = self.choice.resolve(self.address, document)
            except CtxstreamError as error:
                self.abort(error)

    def version_finalized(self, version: Version) -> None:
        if self._written and self._written[1] == version and not self.failure:
            self._announce(LiveEvent("receipt", self.receipt(self.final_ranking())))

    def abort(self, error: CtxstreamError) -> None:
        self._receiver.abort(error)
