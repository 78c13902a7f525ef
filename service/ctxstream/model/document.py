"""Where a document stands: the record that is committed together with its passages."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import orjson

from ctxstream.model.file import Checkpoint, FileSpec
from ctxstream.model.ranges import IdRanges

State = Literal["open", "partial", "complete"]
Reason = Literal["is_last", "end_of_body", "finish", "timeout", "disconnect", "error", "restart"]


class Address(NamedTuple):
    session: str
    document: str


@dataclass(frozen=True, slots=True)
class FileProgress:
    spec: FileSpec
    writer: int
    """The one upload that may write. A newer upload takes this over."""
    checkpoint: Checkpoint | None = field(default_factory=Checkpoint)
    """None where reading cannot go on midway."""
    appended: bool = False


@dataclass(frozen=True, slots=True)
class Version:
    key: int
    """Random, below 2**63. Passages are stored under it, and go when no document names it."""
    generation: str
    """The public name. It outlives `key` when a file is resumed from its start."""
    state: State = "open"
    reason: Reason | None = None
    passages: int = 0
    bytes: int = 0
    updated_us: int = 0
    file: FileProgress | None = None
    """None in a version made of chunks, which has the three fields below instead."""
    chunk_ids: IdRanges = field(default_factory=IdRanges)
    first_chunk_id: int = 0
    last_chunk_id: int | None = None


@dataclass(frozen=True, slots=True)
class Document:
    address: Address
    current: Version
    """The version that searches see."""
    pending: Version | None = None
    """A staged replacement of a complete `current`."""
    revision: object = field(default=None, compare=False)
    """For a shared store to tell whether the record changed since it was read."""

    @property
    def versions(self) -> tuple[Version, ...]:
        return (self.current,) if self.pending is None else (self.current, self.pending)

    @property
    def newest(self) -> Version:
        return self.pending or self.current

    def version(self, key: int) -> Version | None:
        return next((version for version in self.versions if version.key == key), None)

    def with_version(self, version: Version) -> "Document":
        """Put in the later form of one of its versions. A staged one that is whole swaps in."""
        if version.key == self.current.key:
            return replace(self, current=version)
        if version.state == "complete":
            return replace(self, current=version, pending=None)
        return replace(self, pending=version)


def dump_document(document: Document) -> str:
    """The stored form, which every store shares. A change to it needs a migration."""
    return orjson.dumps(document.versions, default=lambda ids: ids.ranges).decode()


def load_document(address: Address, record: str, revision: object = None) -> Document:
    current, *pending = map(_load_version, orjson.loads(record))
    return Document(address, current, pending[0] if pending else None, revision)


def _load_version(fields: dict[str, Any]) -> Version:
    fields["chunk_ids"] = IdRanges(fields["chunk_ids"])
    if file := fields["file"]:
        file["spec"] = FileSpec(**file["spec"])
        file["checkpoint"] = file["checkpoint"] and Checkpoint(**file["checkpoint"])
        fields["file"] = FileProgress(**file)
    return Version(**fields)
