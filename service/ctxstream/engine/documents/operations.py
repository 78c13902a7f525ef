"""The changes that can be made to a document, each a function from its record to the next one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from ctxstream.engine.documents.version_choice import (
    ForNewFile,
    VersionChoice,
    fault_of,
    named_version,
    require_chunks,
)
from ctxstream.engine.refusals import document_too_large, no_such_document
from ctxstream.errors import BadContent, Conflict, CtxstreamError, Unavailable
from ctxstream.model.chunk import Chunk, Piece
from ctxstream.model.document import Address, Document, FileProgress, Reason, State, Version
from ctxstream.model.file import Checkpoint, FileSpec, Findings
from ctxstream.model.ranges import IdRanges
from ctxstream.settings import Limits
from ctxstream.store.protocol import Entry


class Rejection(NamedTuple):
    """A chunk that was refused."""

    line: int
    cause: CtxstreamError
    chunk_id: int | str | None = None
    """As the client gave it, if that is known."""


class Situation(NamedTuple):
    """All that an operation may look at."""

    address: Address
    document: Document | None
    now_us: int
    limits: Limits
    digests: Mapping[int, int] = {}
    """By chunk id, the stored digests of the chunks that `AddChunks.repeated_ids` named."""


@dataclass(slots=True)
class Effect:
    """The result of an operation, which the writer has yet to commit."""

    document: Document | None
    """The next record. None if there is to be no document."""
    version: Version | None = None
    """The version that the operation addressed, as it is afterwards."""
    ends_version: bool = False
    """Whether the operation made that version complete or partial."""
    entries: list[Entry] = field(default_factory=list)
    digests: dict[int, int] = field(default_factory=dict)
    """By chunk id, for each chunk that is new."""
    pieces: list[Piece] = field(default_factory=list)
    """Those of the new chunks."""
    removed_rows: list[int] = field(default_factory=list)
    duplicates: int = 0
    rejected: list[Rejection] = field(default_factory=list)


class Operation(Protocol):
    def apply(self, situation: Situation) -> Effect:
        """Must not change its arguments: after a lost race, the writer applies it again."""


@dataclass(frozen=True, slots=True)
class AddChunks:
    """Add chunks in any order. The version is complete once it has every id up to the last.

    If they are the pieces of a file, it stays open until `AddParsedPieces` ends it.
    """

    choice: VersionChoice
    chunks: Sequence[Chunk] = ()
    lines: Sequence[int] = ()
    """Where each chunk is in the body."""
    entries: Sequence[Entry] = ()
    """The passages of all the chunks, in order."""
    spec: FileSpec | None = None
    """If they were checked as pieces, how the file was then to be read."""

    def repeated_ids(self, address: Address, document: Document | None) -> tuple[int, list[int]]:
        """The version's key, and the ids that it already has. `apply` needs their digests."""
        _, version = self.choice.resolve(address, document)
        ids, highest = version.chunk_ids, version.chunk_ids.highest or 0
        return version.key, [c.id for c in self.chunks if c.id <= highest and c.id in ids]

    def apply(self, situation: Situation) -> Effect:
        document, version = self.choice.resolve(situation.address, situation.document)
        require_chunks(version)
        if self.chunks and self.spec != version.spec:
            raise Conflict(
                "kind_mismatch",
                "Another upload has started a version with another format. Look the document up.",
            )
        if fault := fault_of(version):
            raise fault
        effect = Effect(document, version)
        if self._are_next_in_order(version):
            grown = self._add_all(version, effect)
        else:
            grown = self._add_each(version, effect, situation)

        has_same_end = grown.last_chunk_id == version.last_chunk_id
        if version.updated_us and not effect.digests and has_same_end:
            return effect  # nothing is new
        if effect.rejected and not effect.digests and not version.updated_us:
            return Effect(situation.document, rejected=effect.rejected)  # no version is started
        effect.version = grown
        if effect.version.bytes > situation.limits.max_document_bytes:
            raise document_too_large(situation.limits)
        if effect.version.has_every_chunk and not version.pieces:
            return with_state(effect, situation.now_us, "complete", "is_last")
        return with_state(effect, situation.now_us, "open")

    def _are_next_in_order(self, version: Version) -> bool:
        """The usual case in a long upload, in which no chunk can be at fault."""
        highest = version.chunk_ids.highest
        if highest is None or version.last_chunk_id is not None or not self.chunks:
            return False
        expected = range(highest + 1, highest + 1 + len(self.chunks))
        return [chunk.id for chunk in self.chunks if not chunk.is_last] == list(expected)

    def _add_all(self, version: Version, effect: Effect) -> Version:
        effect.entries += self.entries
        effect.digests = {chunk.id: chunk.digest for chunk in self.chunks}
        effect.pieces = [chunk.piece for chunk in self.chunks if chunk.piece] if self.spec else []
        return replace(
            version,
            chunk_ids=version.chunk_ids.extended_to(self.chunks[-1].id),
            passages=version.passages + len(self.entries),
            bytes=version.bytes + sum([chunk.size_bytes for chunk in self.chunks]),
        )

    def _add_each(self, version: Version, effect: Effect, situation: Situation) -> Version:
        ids, last, size_bytes = version.chunk_ids.copy(), version.last_chunk_id, version.bytes
        end = 0
        for line, chunk in zip(self.lines, self.chunks, strict=True):
            start, end = end, end + len(chunk.passages)
            is_repeat = chunk.id in ids
            fault = _past_the_end(chunk.id, chunk.is_last, ids, last) or (
                _conflict(chunk, effect.digests.get(chunk.id, situation.digests.get(chunk.id)))
                if is_repeat
                else _out_of_bounds(chunk.id, ids, version.first_chunk_id, situation.limits)
            )
            if fault:
                effect.rejected.append(Rejection(line, fault, chunk.id))
                continue
            if chunk.is_last:
                last = chunk.id
            if is_repeat:
                effect.duplicates += 1
            else:
                ids.add(chunk.id)
                effect.digests[chunk.id] = chunk.digest
                effect.entries += self.entries[start:end]
                effect.pieces += [chunk.piece] if chunk.piece else []
                size_bytes += chunk.size_bytes
        passages = version.passages + len(effect.entries)
        return replace(
            version, chunk_ids=ids, last_chunk_id=last, passages=passages, bytes=size_bytes
        )


@dataclass(frozen=True, slots=True)
class AddPassages:
    """Add the next passages of a file."""

    choice: VersionChoice
    first_place: int
    """What the version's `next_place` must be."""
    entries: list[Entry]
    checkpoint: Checkpoint | None
    total_bytes: int
    is_end: bool
    findings: Findings | None = None

    def apply(self, situation: Situation) -> Effect:
        document, version = self.choice.resolve(situation.address, situation.document)
        assert version.file
        if version.next_place != self.first_place:  # an earlier commit failed, or another landed
            raise Unavailable(
                "out_of_step", "The document moved on meanwhile. Look up resume_offset and resume."
            )
        grown = replace(
            with_passages(version, self.entries),
            file=replace(version.file, checkpoint=self.checkpoint),
            bytes=self.total_bytes,
            findings=self.findings or version.findings,
        )
        effect = Effect(document, grown, entries=self.entries)
        if self.is_end:
            return with_state(effect, situation.now_us, "complete", "end_of_body")
        return with_state(effect, situation.now_us, "open")


@dataclass(frozen=True, slots=True)
class AddFile:
    """Add a whole file, in place of any versions that the document has.

    It does what a first and last `AddPassages` would, without the records in between.
    """

    choice: ForNewFile
    entries: list[Entry]
    end: Checkpoint
    findings: Findings | None

    def apply(self, situation: Situation) -> Effect:
        key, old = self.choice.upload_id, situation.document
        version = Version(
            *(key, f"{key:x}", "complete", "end_of_body"),
            passages=_count_listed(self.entries),
            bytes=self.end.offset,
            updated_us=situation.now_us,
            file=FileProgress(self.choice.spec, key, self.end),
            next_place=len(self.entries),
            findings=self.findings,
            origin=self.choice.origin,
        )
        document = Document(situation.address, version, None, old and old.revision)
        return Effect(document, version, ends_version=True, entries=self.entries)


@dataclass(frozen=True, slots=True)
class Finish:
    """Say which chunk is the last: the given one, or by default the highest so far."""

    last_chunk_id: int | None
    generation: str | None

    def apply(self, situation: Situation) -> Effect:
        version = named_version(situation.document, self.generation)
        if version is None:
            raise no_such_document(situation.address)
        require_chunks(version)
        ids = version.chunk_ids
        known = (self.last_chunk_id, version.last_chunk_id, ids.highest)
        last = next((each for each in known if each is not None), version.first_chunk_id - 1)
        if last >= 0 and (fault := _past_the_end(last, True, ids, version.last_chunk_id)):
            raise fault
        if version.state == "complete":
            return Effect(situation.document, version)
        if fault_in_file := fault_of(version):
            raise fault_in_file
        ended = replace(version, last_chunk_id=last)
        if ended.pieces and ended.has_every_chunk:
            ended = replace(ended, pieces=replace(ended.pieces, ended_by="finish"))
            return with_state(Effect(situation.document, ended), situation.now_us, "open")
        state: State = "complete" if ended.has_every_chunk else "partial"
        return with_state(Effect(situation.document, ended), situation.now_us, state, "finish")


@dataclass(frozen=True, slots=True)
class MarkPartial:
    """Make an open version partial, unless it has been written to since it was `seen`."""

    seen: Version
    reason: Reason

    def apply(self, situation: Situation) -> Effect:
        if self.seen.awaits_only_parsing:  # it needs nothing more from its client
            return Effect(situation.document)
        return _if_still_open(self.seen, situation, "partial", self.reason)


@dataclass(frozen=True, slots=True)
class KeepOpen:
    """Renew an open version's time of update, so that no other server takes it for abandoned."""

    seen: Version

    def apply(self, situation: Situation) -> Effect:
        return _if_still_open(self.seen, situation, "open", None)


@dataclass(frozen=True, slots=True)
class DropPending:
    """Remove the staged version."""

    generation: str | None

    def apply(self, situation: Situation) -> Effect:
        document = situation.document
        if document is None:
            raise no_such_document(situation.address)
        if named_version(document, self.generation) is not document.pending:
            raise Conflict(
                "not_pending",
                "That version is the one that searches see, and nothing was dropped. To remove it,"
                " delete the document.",
            )
        return Effect(replace(document, pending=None))


@dataclass(frozen=True, slots=True)
class Withdraw:
    """Remove the version that an upload has started, and the document if it has no other."""

    choice: VersionChoice

    def apply(self, situation: Situation) -> Effect:
        document, version = self.choice.resolve(situation.address, situation.document)
        return Effect(replace(document, pending=None) if version is document.pending else None)


@dataclass(frozen=True, slots=True)
class Delete:
    generation: str | None = None
    """If given, the document must have this version and no other."""

    def apply(self, situation: Situation) -> Effect:
        document = situation.document
        if document is None:
            raise no_such_document(situation.address)
        if self.generation and document.versions != (named_version(document, self.generation),):
            raise Conflict(
                "stale_generation", "The document has another version too, so it was not deleted."
            )
        return Effect(None)


def with_state(effect: Effect, now_us: int, state: State, reason: Reason | None = None) -> Effect:
    """Give the effect's version its new state and time, and put it into the effect's document."""
    assert effect.document and effect.version
    updated_us = max(now_us, effect.version.updated_us + 1)
    effect.version = replace(effect.version, state=state, reason=reason, updated_us=updated_us)
    effect.document = effect.document.with_version(effect.version)
    effect.ends_version = state != "open"
    return effect


def _if_still_open(
    seen: Version, situation: Situation, state: State, reason: Reason | None
) -> Effect:
    version = situation.document.version(seen.key) if situation.document else None
    effect = Effect(situation.document, version)
    if not version or version.state != "open" or version.updated_us != seen.updated_us:
        return effect
    return with_state(effect, situation.now_us, state, reason)


def with_passages(version: Version, entries: list[Entry]) -> Version:
    passages = version.passages + _count_listed(entries)
    return replace(version, passages=passages, next_place=version.next_place + len(entries))


def _count_listed(entries: list[Entry]) -> int:
    return sum([not entry.passage.is_unlisted for entry in entries])


def _past_the_end(
    chunk_id: int, is_last: bool, ids: IdRanges, last: int | None
) -> BadContent | None:
    if last is not None and chunk_id > last:
        return BadContent(
            "beyond_last",
            f"Chunk {chunk_id} is beyond the last chunk, {last}. Start over with replace=true.",
        )
    if is_last and chunk_id < (highest := max(last or 0, ids.highest or 0)):
        return BadContent("beyond_last", f"Chunk {chunk_id} cannot be last: {highest} follows it.")
    return None


def _conflict(chunk: Chunk, stored_digest: int | None) -> BadContent | None:
    if chunk.digest == stored_digest or chunk.is_end_marker:  # which has no data to differ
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
