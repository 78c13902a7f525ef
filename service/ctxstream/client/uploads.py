"""A live upload that resumes after interruptions, in as many requests as it takes."""

import inspect
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import aclosing
from typing import Any, NamedTuple, cast

from aiohttp import ClientResponse

from ctxstream.client.backlog import cannot_rewind
from ctxstream.client.failures import Backoff, Interruption, connection_lost, raise_if_failure
from ctxstream.client.sources import Source
from ctxstream.client.transport import Transport
from ctxstream.errors import BadContent, Conflict, CtxstreamError, NotFound
from ctxstream.model.replies import Event, Receipt

QUIET_S = 5.0
"""A request that is cut after being idle this long does not count against `retry_s`."""
NO_QUERY = dict.fromkeys(("q", "syntax", "typos", "k", "by"))
"""Takes the query out of an upload's options."""
_STALE_OFFSET_CODES = ("wrong_offset", "nothing_to_resume")
"""Worth a retry: the server was still committing the last attempt when it gave its offset."""


class Attempt(NamedTuple):
    method: str
    path: str
    start: int
    """The position in the source at which the body starts."""
    params: Mapping[str, object]
    headers: Mapping[str, str] = {}


class Upload(ABC):
    """The retry loop. A subclass decides where each attempt starts."""

    def __init__(
        self,
        transport: Transport,
        path: str,
        source: Source,
        options: Mapping[str, object],
        on_event: Callable[[Event], object] | None,
        generation: str | None = None,
    ) -> None:
        self._transport = transport
        self._path = path
        self._source = source
        self._options = options
        self._on_event = on_event
        self._generation = generation
        self._is_in_doubt = False
        """Whether an attempt may have got further than the server has said."""
        self._backoff = Backoff(transport.retry_s)
        self._most_bytes = 0
        self._response: ClientResponse | None = None
        self._source_fault: Exception | None = None

    async def run(self) -> Receipt:
        while True:
            try:
                step = await self._next_attempt()
                return await self._send(step) if isinstance(step, Attempt) else step
            except Interruption as interruption:
                failure = interruption
            except CtxstreamError as error:
                if not (self._is_in_doubt and error.code in _STALE_OFFSET_CODES):
                    raise
                failure = Interruption(error)
            if self._source_fault:
                raise self._source_fault
            await self._backoff.wait(failure)

    @abstractmethod
    async def _next_attempt(self) -> Attempt | Receipt:
        """The next request, or the receipt if the last one turns out to have finished the job."""

    @abstractmethod
    def _acknowledge(self, receipt: Receipt, attempt: Attempt) -> None:
        """Tell the source how much of it the server has committed."""

    async def _look_up(self) -> Receipt | None:
        try:
            return cast(Receipt, await self._transport.call_once("GET", self._path))
        except NotFound:
            return None

    async def _own_version(self) -> Receipt:
        """The receipt of the version that this upload writes, be it current or staged."""
        document = await self._look_up()
        for version in (document, document["pending"]) if document else ():
            if version and version["generation"] == self._generation:
                return version
        message = "The document was replaced or deleted during this upload. Upload it again."
        raise Conflict("stale_generation", message)

    async def _send(self, attempt: Attempt) -> Receipt:
        params = {**attempt.params, "generation": self._generation, "live": True}
        body = self._body(self._source.pieces(attempt.start))
        request = self._transport.open(attempt.method, attempt.path, params, body, attempt.headers)
        try:
            async with request as self._response:
                if self._source_fault:
                    raise self._source_fault
                return await self._follow(self._response, attempt)
        except Interruption:
            self._is_in_doubt = True
            raise
        finally:
            self._response = None

    async def _body(self, pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        yield b""  # sends the headers, so that a refusal does not wait for a slow source
        try:
            async for piece in pieces:
                yield piece
        except Exception as fault:  # aiohttp would wrap it, and leave the request open
            self._source_fault = fault
            if self._response:
                self._response.close()
            raise

    async def _follow(self, response: ClientResponse, attempt: Attempt) -> Receipt:
        last: Receipt | None = None
        heard_at = time.monotonic()
        try:
            async with aclosing(self._transport.events(response)) as events:
                async for event in events:
                    last = await self._handle(event, attempt) or last
                    heard_at = time.monotonic()  # an error event has raised before this
        finally:
            if time.monotonic() - heard_at > QUIET_S:  # cut for being idle, not failing
                self._backoff.reset()
        if last is None or last["state"] != "complete":
            raise connection_lost(self._transport.url)
        return last

    async def _handle(self, event: Event, attempt: Attempt) -> Receipt | None:
        raise_if_failure(event)
        receipt = None
        if event["event"] in ("ack", "receipt"):
            fields: dict[str, Any] = {key: event[key] for key in event if key != "event"}
            receipt = cast(Receipt, fields)
            self._generation = receipt["generation"]
            self._acknowledge(receipt, attempt)
            if receipt["bytes"] > self._most_bytes:
                self._most_bytes = receipt["bytes"]
                self._backoff.reset()
        if self._on_event and inspect.iscoroutine(called := self._on_event(event)):
            await called
        return receipt


class ChunkUpload(Upload):
    async def run(self) -> Receipt:
        """The counts cover all attempts, and chunks that were resent are not duplicates."""
        receipt = await super().run()
        return {**receipt, "accepted": receipt["chunks"], "duplicates": 0}

    async def _next_attempt(self) -> Attempt:
        headers = {"Content-Type": "application/x-ndjson"}
        path = f"{self._path}/chunks"
        if self._generation is None:
            return Attempt("POST", path, 0, {**self._options, "replace": True}, headers)
        version = await self._own_version()
        return Attempt("POST", path, version["next_chunk_id"], self._options, headers)

    def _acknowledge(self, receipt: Receipt, attempt: Attempt) -> None:
        for rejection in receipt["rejected"]:
            chunk_id = attempt.start + rejection["line"] - 1
            raise BadContent(rejection["code"], f"Chunk {chunk_id}: {rejection['message']}")
        self._source.acknowledge(receipt["next_chunk_id"])


class FileUpload(Upload):
    _base = 0
    """Where in the document the source begins."""

    async def _next_attempt(self) -> Attempt | Receipt:
        if self._generation is None:
            return Attempt("PUT", self._path, 0, self._options)
        return self._resume(await self._own_version())

    def _resume(self, version: Receipt) -> Attempt | Receipt:
        offset = version["resume_offset"]
        if version["state"] == "complete":
            if offset - self._base == self._source.length:
                return version
            message = "Another upload has written to the document meanwhile. Check what it holds."
            raise Conflict("superseded", message)
        if offset < self._base:
            raise cannot_rewind("an append that is not UTF-8 cannot be resumed")
        params = {name: self._options.get(name) for name in (*NO_QUERY, "mode")}
        headers = {"Upload-Offset": str(offset)}
        return Attempt("PATCH", self._path, offset - self._base, params, headers)

    def _acknowledge(self, receipt: Receipt, attempt: Attempt) -> None:
        self._source.acknowledge(receipt["resume_offset"] - self._base)


class Append(FileUpload):
    """Every request names the offset that it expects, so that none can add the same text twice."""

    async def _next_attempt(self) -> Attempt | Receipt:
        version = await (self._own_version() if self._generation else self._look_up())
        if version:
            self._generation = version["generation"]
            if not self._is_in_doubt:
                self._base = version["resume_offset"]
            elif self._has_begun(version):
                return self._resume(version)
        params = {**self._options, "append": True, "offset": self._base}
        return Attempt("PUT", self._path, 0, params)

    def _has_begun(self, version: Receipt) -> bool:
        # Text that is not UTF-8 stays at offset 0 however much of it is in.
        is_new = self._base == 0 and version["state"] != "complete"
        return is_new or version["resume_offset"] != self._base
