"""An upload from start to receipt.

It has three parts. A `BodyReader` (body.py) reads the bytes. A feeder (chunks.py, files.py,
whole_files.py or pieces.py) turns them into operations. A `WriteTracker` (tracking.py) queues those
and notes their effects.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from ctxstream.engine.commit.finalizer import Finalizer
from ctxstream.engine.commit.running import RunningUpload, RunningUploads
from ctxstream.engine.commit.writer import Writer
from ctxstream.engine.documents.version_choice import ForChunks, VersionChoice
from ctxstream.engine.ingest.assemblies import Assemblies
from ctxstream.engine.ingest.body import BodyReader
from ctxstream.engine.ingest.chunks import ChunkFeeder, FrameReader
from ctxstream.engine.ingest.files import FileFeeder
from ctxstream.engine.ingest.pieces import PieceFeeder
from ctxstream.engine.ingest.tracking import WriteTracker
from ctxstream.engine.ingest.whole_files import WholeFiles
from ctxstream.engine.live.watches import Watches
from ctxstream.engine.refusals import disconnected
from ctxstream.engine.search.planning import Search
from ctxstream.engine.search.searches import Searches
from ctxstream.errors import BadRequest, CtxstreamError
from ctxstream.model.document import Address, Document, Reason, Version
from ctxstream.model.replies import Ranking, Receipt
from ctxstream.request.modes import mode_named
from ctxstream.request.options import ChunkOptions, check_origin
from ctxstream.settings import Limits
from ctxstream.store.protocol import Store

Feed = Callable[[], Awaitable[None]]
"""Reads a body to its end, and submits all of it to the upload's tracker."""


def new_upload_id() -> int:
    return secrets.randbits(60) | 1 << 60


def refuse_narrow_file(mode: str | None) -> None:
    if mode_named(mode).keeps == "narrow":
        raise BadRequest(
            "bad_mode",
            "Mode narrow keeps the content and role of chunks, and a file has no roles."
            " Send chunks, or leave out the mode.",
        )


@dataclass(frozen=True, slots=True)
class Uploads:
    """Starts uploads. Entering one refuses whatever can be refused with the body still unread."""

    store: Store
    writer: Writer
    running: RunningUploads
    finalizer: Finalizer
    watches: Watches
    searches: Searches
    assemblies: Assemblies
    whole_files: WholeFiles
    limits: Limits
    _one_large_chunk: asyncio.Lock = field(default_factory=asyncio.Lock)

    def of_chunks(
        self, address: Address, options: ChunkOptions, frames: FrameReader, search: Search | None
    ) -> AbstractAsyncContextManager["Upload"]:
        check_origin(options.origin)
        choice = ForChunks(
            *(new_upload_id(), options.generation, options.replace, options.first_chunk_id),
            *(options.format, options.encoding, options.errors),
            takes_commands=frames.reader.body.is_messages,
            origin=options.origin,
        )
        keeps = mode_named(options.mode).keeps

        def new_feed(tracker: WriteTracker, version: Version) -> Feed:
            spec = version.pieces.spec if version.pieces else None
            chunks = ChunkFeeder(frames, keeps, spec, tracker, self._one_large_chunk)
            if spec is None:
                return chunks.feed
            refuse_narrow_file(options.mode)
            return PieceFeeder(chunks, frames, tracker, self.assemblies).feed

        return self._start(address, choice, frames.reader, new_feed, search, options.live)

    def of_file(
        self,
        address: Address,
        choice: VersionChoice,
        reader: BodyReader,
        search: Search | None,
        *,
        is_live: bool,
        is_format_guessed: bool = False,
        in_place_of: RunningUpload | None = None,
    ) -> AbstractAsyncContextManager["Upload"]:
        def new_feed(tracker: WriteTracker, version: Version) -> Feed:
            return FileFeeder(
                reader, version, tracker, self.limits, is_format_guessed, self.whole_files
            ).feed

        return self._start(address, choice, reader, new_feed, search, is_live, in_place_of)

    @asynccontextmanager
    async def _start(
        self,
        address: Address,
        choice: VersionChoice,
        reader: BodyReader,
        new_feed: Callable[[WriteTracker, Version], Feed],
        search: Search | None,
        is_live: bool,
        in_place_of: RunningUpload | None = None,
    ) -> AsyncIterator["Upload"]:
        self.writer.require_alive()
        tracker = WriteTracker(address, choice, reader, self.writer, self.running, is_live=is_live)
        with ExitStack() as stack:
            stack.enter_context(self.running.registered(tracker))
            if in_place_of:
                self.running.move_behind(tracker, in_place_of)
            stack.callback(self.finalizer.restart_idle_time, address)
            await self.running.wait_for_older_appends(tracker)
            find = partial(self._find, address)
            feed = new_feed(tracker, tracker.choose_version(await find()))
            if search and is_live:
                ranker = stack.enter_context(self.watches.follow(search, tracker.events, "upload"))
                tracker.final_ranking = lambda: ranker.final_ranking
            stack.callback(tracker.events.close)
            yield Upload(reader, feed, tracker, self.finalizer, partial(self._rank, search), find)

    async def _find(self, address: Address) -> Document | None:
        return (await self.store.documents([address])).get(address)

    async def _rank(self, search: Search | None) -> Ranking | None:
        if search:
            with suppress(CtxstreamError):  # the upload has succeeded, and must be reported as that
                return await self.searches.run(search, for_receipt=True)
        return None


class Upload:
    """An upload that has been admitted, and waits for its transport to `run` it."""

    def __init__(
        self,
        reader: BodyReader,
        feed: Feed,
        tracker: WriteTracker,
        finalizer: Finalizer,
        rank: Callable[[], Awaitable[Ranking | None]],
        find: Callable[[], Awaitable[Document | None]],
    ) -> None:
        self.events = tracker.events
        """Gets events only if the upload is live, and is closed when the upload ends."""
        self.has_client_left = False
        """Set before the body's end, if the client has said that it will send no more."""
        self.count_buffered = reader.count_buffered
        self.pass_over_message = reader.pass_over_message
        self.wait_until_acknowledged = tracker.wait_until_acknowledged
        self._feed = feed
        self._tracker = tracker
        self._finalizer = finalizer
        self._rank = rank
        self._find = find

    @property
    def status(self) -> int:
        """The HTTP status that goes with the receipt."""
        return self._tracker.counts.status

    async def standing(self) -> Receipt:
        """The receipt of the version that the next chunk would go to, as the store has it now."""
        return self._tracker.receipt_given(await self._find())

    async def run(self) -> Receipt:
        """Store the body. After an error, all that was committed before it stays."""
        try:
            await self._store_body()
            receipt = self._tracker.receipt(await self._rank())
            self._tracker.announce_receipt(receipt)
            return receipt
        except CtxstreamError as error:
            self._tracker.announce_failure(error)
            raise
        finally:
            self.events.close()

    async def _store_body(self) -> None:
        tracker = self._tracker
        reason: Reason = "error"
        try:
            await self._feed()
        except ConnectionError:
            reason = "disconnect"
            tracker.abort(disconnected())
        except CtxstreamError as error:
            tracker.abort(error)
        await tracker.wait_for_commits()

        code = tracker.failure and tracker.failure.code
        # With these two codes, the version is gone or belongs to another upload.
        if code not in (None, "superseded", "stale_generation") and tracker.has_written:
            reason = "restart" if code == "shutting_down" else reason
            await self._finalizer.upload_failed(tracker, reason)
        elif self.has_client_left and tracker.has_written and not code:
            await self._finalizer.upload_failed(tracker, "disconnect")
        tracker.is_done_writing = True
        if tracker.is_live:
            await self._finalizer.wait_until_finalized(tracker.address)
        if code and tracker.failure:
            raise tracker.failure
