"""A document's record: its stored state, which is committed together with its passages."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import orjson

from ctxstream.errors import CtxstreamError
from ctxstream.model.file import Checkpoint, FileSpec, Findings, Skipped
from ctxstream.model.ranges import IdRanges

State = Literal["open", "partial", "complete"]
Reason = Literal["is_last", "end_of_body", "finish", "timeout", "disconnect", "error", "restart"]


PARSER_VERSION = 4
"""Rises whenever the same file gives other passages. Those of 1 lack what a read by place needs."""


class Address(NamedTuple):
    session: str
    document: str


@dataclass(frozen=True, slots=True)
class FileProgress:
    """The state of a version that is uploaded as a file, not as chunks."""

    spec: FileSpec
    writer: int
    """The id of the one upload that may write to the version. A newer upload puts its own here."""
    checkpoint: Checkpoint | None = field(default_factory=Checkpoint)
    """Where an upload can resume. None if it must start again."""
    appended: bool = False
    """Whether the last upload was an append."""


class Fault(NamedTuple):
    """An error, as a record keeps it."""

    status: int
    code: str
    message: str

    @classmethod
    def of(cls, error: CtxstreamError) -> "Fault":
        return cls(error.status, error.code, error.message)


class Draft(NamedTuple):
    """Passages for the whole lines that wait for more of a file in pieces, until real ones come.

    They have the places from the version's `next_place` on, and `next_chunk_id` as their part.
    """

    next_chunk_id: int
    passages: int


@dataclass(frozen=True, slots=True)
class PieceProgress:
    """The state of a version whose chunks are the pieces of one file."""

    spec: FileSpec
    is_format_guessed: bool = False
    ended_by: Reason = "is_last"
    fault: Fault | None = None
    """Why the file cannot be read to its end. No further piece can change that."""
    draft: Draft | None = None
    end_line: int = 1
    """Once the file is complete, the line on which an append would start."""


@dataclass(frozen=True, slots=True)
class Version:
    key: int
    """Random, below 2**63. Passages are stored under it, and deleted once no record has it."""
    generation: str
    """The version's name in the API. Unlike `key`, it stays when an upload resumes from byte 0."""
    state: State = "open"
    reason: Reason | None = None
    passages: int = 0
    bytes: int = 0
    updated_us: int = 0
    file: FileProgress | None = None
    """None in a version made of chunks, which has the four fields below instead."""
    chunk_ids: IdRanges = field(default_factory=IdRanges)
    first_chunk_id: int = 0
    last_chunk_id: int | None = None
    pieces: PieceProgress | None = None
    next_place: int = 0
    """No passage of a file, and none that a node change added, has this place or a later one."""
    node_changes: int = 0
    deleted_nodes: tuple[int, ...] = ()
    """Hashes of the ids that were deleted last, to tell a repeated request from a mistyped id."""
    parser_version: int = PARSER_VERSION
    findings: Findings | None = None
    """None while a file is simply read as its `spec` says."""
    origin: str | None = None
    """What the client said of where the file came from. A change in place drops it."""

    @property
    def spec(self) -> FileSpec | None:
        """How the file is read, whether it came whole or in pieces. None for plain chunks."""
        progress = self.file or self.pieces
        return progress.spec if progress else None

    @property
    def format(self) -> str | None:
        """What the file is read as. None for plain chunks."""
        known = self.findings or self.spec
        return known.format if known else None

    @property
    def quota_bytes(self) -> int:
        """What counts towards its session's size."""
        return max(self.bytes, self.findings.text_bytes) if self.findings else self.bytes

    @property
    def revision(self) -> tuple[int, int]:
        """Changes when the document is replaced or one of its nodes changes."""
        return self.key, self.node_changes

    @property
    def next_chunk_id(self) -> int:
        return self.chunk_ids.lowest_absent(self.first_chunk_id)

    @property
    def has_every_chunk(self) -> bool:
        return self.last_chunk_id is not None and self.next_chunk_id > self.last_chunk_id

    @property
    def is_spooling(self) -> bool:
        """Whether its pieces are kept: until the file is read to its end, or proves unreadable."""
        return self.pieces is not None and not self.pieces.fault and self.state != "complete"

    @property
    def awaits_only_parsing(self) -> bool:
        return self.is_spooling and self.has_every_chunk

    @property
    def draft(self) -> Draft | None:
        return self.pieces.draft if self.pieces else None

    @property
    def spool_bytes(self) -> int:
        return self.bytes if self.is_spooling else 0


@dataclass(frozen=True, slots=True)
class Document:
    address: Address
    current: Version
    """The version that searches see."""
    pending: Version | None = None
    """A staged replacement of a complete `current`."""
    revision: object = field(default=None, compare=False)
    """Set by a store that processes share, to tell whether the record changed after it was read."""

    @property
    def versions(self) -> tuple[Version, ...]:
        return (self.current,) if self.pending is None else (self.current, self.pending)

    @property
    def newest(self) -> Version:
        return self.pending or self.current

    def version(self, key: int) -> Version | None:
        return next((version for version in self.versions if version.key == key), None)

    def with_version(self, version: Version) -> "Document":
        """Return the document with this version updated.

        A staged version becomes current once it is complete.
        """
        if version.key == self.current.key:
            return replace(self, current=version)
        if version.state == "complete":
            return replace(self, current=version, pending=None)
        return replace(self, pending=version)


def dump_document(document: Document) -> str:
    """The stored form, which every store shares. A change to it needs a migration."""
    return orjson.dumps(document.versions, default=_as_list).decode()


def _as_list(value: IdRanges | Fault | Draft | Findings | Skipped) -> list[Any]:
    return value.ranges if isinstance(value, IdRanges) else list(value)


def load_document(address: Address, record: str, revision: object = None) -> Document:
    current, *pending = map(_load_version, orjson.loads(record))
    return Document(address, current, pending[0] if pending else None, revision)


def _load_version(fields: dict[str, Any]) -> Version:
    fields["chunk_ids"] = IdRanges(fields["chunk_ids"])
    if file := fields["file"]:
        file["spec"] = FileSpec(**file["spec"])
        file["checkpoint"] = file["checkpoint"] and Checkpoint(**file["checkpoint"])
        fields["file"] = FileProgress(**file)
        fields.setdefault("next_place", fields["passages"])
    if pieces := fields.get("pieces"):
        pieces["spec"] = FileSpec(**pieces["spec"])
        pieces["fault"] = pieces["fault"] and Fault(*pieces["fault"])
        pieces["draft"] = pieces["draft"] and Draft(*pieces["draft"])
        fields["pieces"] = PieceProgress(**pieces)
    if findings := fields.get("findings"):
        fields["findings"] = Findings.load(findings)
    fields["deleted_nodes"] = tuple(fields.get("deleted_nodes", ()))
    fields.setdefault("parser_version", 1)
    return Version(**fields)
