"""What may happen to a document next. Rules only: no I/O, no clock."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from ctxstream.engine.documents.version_choice import (
    Target,
    addressed,
    require_chunks,
)
from ctxstream.engine.refusals import document_too_large, no_such_document
from ctxstream.errors import BadContent, Conflict, CtxstreamError, Unavailable
from ctxstream.model.chunk import Chunk
from ctxstream.model.document import Address, Document, Reason, State, Version
from ctxstream.model.file import Checkpoint
from ctxstream.model.ranges import IdRanges
from ctxstream.settings import Limits
from ctxstream.store.protocol import Entry


class Situation(NamedTuple):
    address: Address
    document: Document | None
    now_us: int
    limits: Limits
    digests: Mapping[int, int] = {}
    """Of the chunks that `AddChunks.repeats` named."""


@dataclass(slots=True)
class Step:
    """What an operation comes to. Nothing has happened until it is committed."""

    document: Document | None
    version: Version | None = None
    """The version that it concerned, as it then stands."""
    is_final: bool = False
    """It made that version complete or partial."""
    entries: list[Entry] = field(default_factory=list)
    digests: dict[int, int] = field(default_factory=dict)
    duplicates: int = 0
    rejected: list[tuple[int, CtxstreamError]] = field(default_factory=list)
    """By line."""


class Operation(Protocol):
    def apply(self, situation: Situation) -> Step:
        """Changes nothing that it is given, so that it can be tried again."""


def _moved(step: Step, now_us: int, state: State = "open", reason: Reason | None = None) -> Step:
    """Complete a step whose version has changed."""
    assert step.document and step.version
    updated_us = max(now_us, step.version.updated_us + 1)
    step.version = replace(step.version, state=state, reason=reason, updated_us=updated_us)
    step.document = step.document.with_version(step.version)
    step.is_final = state != "open"
    return step


def _is_whole(version: Version) -> bool:
    last = version.last_chunk_id
    return last is not None and version.chunk_ids.lowest_absent(version.first_chunk_id) > last


def _wrong_end(chunk_id: int, is_last: bool, ids: IdRanges, last: int | None) -> BadContent | None:
    if last is not None and chunk_id > last:
        return BadContent(
            "beyond_last",
            f"Chunk {chunk_id} is beyond the last chunk, {last}. Start over with replace=true.",
        )
    if is_last and chunk_id < (highest := max(last or 0, ids.highest or 0)):
        return BadContent("beyond_last", f"Chunk {chunk_id} cannot be last: {highest} follows it.")
    return None


class ReadyChunk(NamedTuple):
    line: int
    chunk: Chunk
    entries: list[Entry]


@dataclass(frozen=True, slots=True)
class AddChunks:
    target: Target
    chunks: list[ReadyChunk]

    def repeats(self, address: Address, document: Document | None) -> tuple[int, list[int]]:
        """The version, and the ids that it already has, whose digests `apply` needs."""
        _, version = self.target.resolve(address, document)
        return version.key, [c.chunk.id for c in self.chunks if c.chunk.id in version.chunk_ids]

    def apply(self, situation: Situation) -> Step:
        document, version = self.target.resolve(situation.address, situation.document)
        step = Step(document, version)
        ids, last, size_bytes = version.chunk_ids.copy(), version.last_chunk_id, version.bytes
        for line, chunk, entries in self.chunks:
            is_repeat = chunk.id in ids
            fault = _wrong_end(chunk.id, chunk.is_last, ids, last) or (
                _conflict(chunk, step.digests.get(chunk.id, situation.digests.get(chunk.id)))
                if is_repeat
                else _out_of_bounds(chunk.id, ids, version.first_chunk_id, situation.limits)
            )
            if fault:
                step.rejected.append((line, fault))
                continue
            if chunk.is_last:
                last = chunk.id
            if is_repeat:
                step.duplicates += 1
            else:
                ids.add(chunk.id)
                step.digests[chunk.id] = chunk.digest
                step.entries += entries
                size_bytes += chunk.size_bytes

        if version.updated_us and not step.digests and last == version.last_chunk_id:
            return step
        if step.rejected and not step.digests and not version.updated_us:
            return Step(situation.document, rejected=step.rejected)  # bad chunks start no version
        step.version = replace(
            version,
            chunk_ids=ids,
            last_chunk_id=last,
            passages=version.passages + len(step.entries),
            bytes=size_bytes,
        )
        if step.version.bytes > situation.limits.max_document_bytes:
            raise document_too_large(situation.limits)
        if _is_whole(step.version):
            return _moved(step, situation.now_us, "complete", "is_last")
        return _moved(step, situation.now_us)


def _conflict(chunk: Chunk, stored_digest: int | None) -> BadContent | None:
    if chunk.digest == stored_digest or not chunk.passages:  # a bare marker only says "last"
        return None
    return BadContent(
        "chunk_conflict",
        f"Chunk {chunk.id} is already stored with other data. Start over with replace=true.",
    )


def _out_of_bounds(chunk_id: int, ids: IdRanges, first: int, limits: Limits) -> BadContent | None:
    if chunk_id < first:
        return BadContent("bad_chunk", f"This version counts from {first}, not from {chunk_id}.")
    if len(ids.ranges) > limits.max_gaps and chunk_id - 1 not in ids and chunk_id + 1 not in ids:
        return BadContent(
            "too_many_gaps",
            f"The document has {limits.max_gaps} gaps. Send the missing chunks, then this one.",
        )
    return None


@dataclass(frozen=True, slots=True)
class AddPassages:
    """The next stretch of a file."""

    target: Target
    first_place: int
    entries: list[Entry]
    checkpoint: Checkpoint | None
    total_bytes: int
    is_end: bool

    def apply(self, situation: Situation) -> Step:
        document, version = self.target.resolve(situation.address, situation.document)
        assert version.file
        if version.passages != self.first_place:  # never leave a hole, nor write over another's
            raise Unavailable(
                "out_of_step", "The document moved on meanwhile. Look up resume_offset and resume."
            )
        grown = replace(
            version,
            file=replace(version.file, checkpoint=self.checkpoint),
            passages=version.passages + len(self.entries),
            bytes=self.total_bytes,
        )
        step = Step(document, grown, entries=self.entries)
        if self.is_end:
            return _moved(step, situation.now_us, "complete", "end_of_body")
        return _moved(step, situation.now_us)


@dataclass(frozen=True, slots=True)
class Finish:
    last_chunk_id: int | None
    generation: str | None

    def apply(self, situation: Situation) -> Step:
        version = addressed(situation.document, self.generation)
        if version is None:
            raise no_such_document(situation.address)
        require_chunks(version)
        ids = version.chunk_ids
        known = (self.last_chunk_id, version.last_chunk_id, ids.highest)
        last = next((each for each in known if each is not None), version.first_chunk_id - 1)
        if last >= 0 and (fault := _wrong_end(last, True, ids, version.last_chunk_id)):
            raise fault
        if version.state == "complete":
            return Step(situation.document, version)
        ended = replace(version, last_chunk_id=last)
        state: State = "complete" if _is_whole(ended) else "partial"
        return _moved(Step(situation.document, ended), situation.now_us, state, "finish")


@dataclass(frozen=True, slots=True)
class Settle:
    """Make an open version partial, or with no reason note that it is still being written.

    It does nothing if the version has been written to since it was seen.
    """

    seen: Version
    reason: Reason | None

    def apply(self, situation: Situation) -> Step:
        version = situation.document.version(self.seen.key) if situation.document else None
        step = Step(situation.document, version)
        if not version or version.state != "open" or version.updated_us != self.seen.updated_us:
            return step
        return _moved(step, situation.now_us, "partial" if self.reason else "open", self.reason)


@dataclass(frozen=True, slots=True)
class DropPending:
    generation: str | None

    def apply(self, situation: Situation) -> Step:
        document = situation.document
        if document is None:
            raise no_such_document(situation.address)
        if addressed(document, self.generation) is not document.pending:
            raise Conflict(
                "not_pending",
                "That version is the one that searches see, and nothing was dropped. To remove it,"
                " delete the document.",
            )
        return Step(replace(document, pending=None))


class Delete:
    def apply(self, situation: Situation) -> Step:
        if situation.document is None:
            raise no_such_document(situation.address)
        return Step(None)
