"""Which version of a document an upload writes to: one rule for each kind of request.

Each rule is applied twice: when the upload starts, to refuse it before its body is read, and by
the writer, to the record as it is at the commit. An `upload_id` is random, and is also the key of
a version that the upload starts.
"""

import re
from dataclasses import dataclass, replace
from typing import Protocol

from ctxstream.engine.refusals import deleted, no_such_document, superseded
from ctxstream.errors import BadRequest, Conflict, CtxstreamError, error_with_status
from ctxstream.formats.charsets import encoding_name
from ctxstream.formats.registry import (
    APPENDED_AS_TEXT,
    APPENDING_FORMATS,
    FORMATS,
    choose_spec,
    is_format_declared,
)
from ctxstream.model.document import Address, Document, FileProgress, PieceProgress, Version
from ctxstream.model.file import Checkpoint, DecodeErrors, FileSpec, Findings

_PLANNED = re.compile(
    r"(?P<generation>[0-9a-f]{1,16})-(?P<first>[01])-(?P<after>[0-9a-f]{1,16})(?P<pieces>-p)?"
)
_APPENDING = " and ".join(APPENDING_FORMATS)


class VersionChoice(Protocol):
    def resolve(self, address: Address, document: Document | None) -> tuple[Document, Version]:
        """Return the version to write to, and the document with that version in it."""


@dataclass(frozen=True, slots=True)
class ForChunks:
    """Chunks go to the newest version, unless there is none or the client asks for a new one."""

    upload_id: int
    generation: str | None = None
    replace: bool = False
    first_chunk_id: int | None = None
    format: str | None = None
    """With this and the next two, the chunks are pieces of a file. `auto` goes by its name."""
    encoding: str | None = None
    errors: DecodeErrors | None = None
    takes_commands: bool = False
    """If so, it may name a file that has nodes, to change them. `AddChunks` still refuses it."""
    origin: str | None = None

    def resolve(self, address: Address, document: Document | None) -> tuple[Document, Version]:
        planned = _PLANNED.fullmatch(self.generation or "")
        if planned and planned["after"] == _newest_generation(document):
            if planned["pieces"] and not self.format:
                raise BadRequest(
                    "bad_parameter", "No piece of this version is stored yet. Give format= again."
                )
            first = int(planned["first"]) if self.first_chunk_id is None else self.first_chunk_id
            return self._start(address, document, planned["generation"], first)
        # A client that has reconnected may have started this upload's planned version already.
        own = f"{self.upload_id:x}"
        has_started = document and any(each.generation == own for each in document.versions)
        generation = own if has_started else self.generation
        version = named_version(document, generation)
        if document is None or version is None or (self.replace and generation is None):
            return self._start(address, document, own, self.first_chunk_id or 0)
        if not (self.takes_commands and self.format is None and has_nodes(version)):
            require_chunks(version)
        self._require_same_reading(version.spec)
        if self.origin not in (None, version.origin):
            raise Conflict(
                "origin_mismatch",
                "This version began with another origin, or none. Leave origin out, or start a new"
                " version with replace=true.",
            )
        if fault := fault_of(version):
            raise fault
        if self.first_chunk_id not in (None, version.first_chunk_id):
            raise Conflict(
                "first_chunk_id_mismatch",
                f"This version counts from {version.first_chunk_id}. To change that, start a new"
                " one with replace=true.",
            )
        return document, version

    def _start(
        self, address: Address, document: Document | None, generation: str, first_chunk_id: int
    ) -> tuple[Document, Version]:
        pieces, name = None, address.document
        if self.format:
            format = None if self.format == "auto" else self.format
            errors = self.errors or "strict"
            spec = choose_spec(
                name, format=format, content_type=None, encoding=self.encoding, errors=errors
            )
            pieces = PieceProgress(spec, is_format_guessed=not is_format_declared(name, format))
        elif self.encoding or self.errors or self.origin is not None:
            raise BadRequest(
                "bad_parameter",
                "encoding, errors and origin are for the pieces of a file. Add format=.",
            )
        new = Version(self.upload_id, generation, first_chunk_id=first_chunk_id, pieces=pieces)
        return _start(address, document, replace(new, origin=self.origin))

    def _require_same_reading(self, spec: FileSpec | None) -> None:
        given = {
            "format": spec.format if spec and self.format == "auto" else self.format,
            "encoding": self.encoding and encoding_name(self.encoding),
            "errors": self.errors,
        }
        for name, value in given.items():
            if value and value != (settled := getattr(spec, name, None)):
                began = f"{name}={settled}" if spec else "no format, as plain chunks"
                raise Conflict(
                    "format_mismatch",
                    f"This version began with {began}, and cannot take {name}={value}. Leave that"
                    " out, or start a new version with replace=true.",
                )


@dataclass(frozen=True, slots=True)
class ForNewFile:
    """A PUT always starts a new version. With a generation, only while that version exists."""

    upload_id: int
    spec: FileSpec
    generation: str | None = None
    origin: str | None = None

    def resolve(self, address: Address, document: Document | None) -> tuple[Document, Version]:
        named_version(document, self.generation)
        file = FileProgress(self.spec, self.upload_id)
        new = Version(self.upload_id, f"{self.upload_id:x}", file=file, origin=self.origin)
        return _start(address, document, new)


@dataclass(frozen=True, slots=True)
class ForAppend:
    """An append extends the current version in place, or starts the document."""

    upload_id: int
    spec: FileSpec
    is_format_given: bool
    generation: str | None = None
    offset: int | None = None
    """Where the client expects the document to end, so that a retry cannot add its text twice."""

    def resolve(self, address: Address, document: Document | None) -> tuple[Document, Version]:
        version = named_version(document, self.generation)
        version = version and _as_one_file(version)
        end = version.file.checkpoint if version and version.file else Checkpoint()
        if end and self.offset not in (None, end.offset):
            raise Conflict(
                "wrong_offset",
                f"The document ends at {end.offset}, not at {self.offset}: it has been written to"
                " meanwhile. Check what it holds, then append again.",
            )
        if document is None or version is None:
            if self.spec.format not in APPENDING_FORMATS:
                raise BadRequest(
                    "cannot_append",
                    f"Only {_APPENDING} take append, not {self.spec.format}. Add format=text.",
                )
            file = FileProgress(self.spec, self.upload_id, appended=True)
            new = Version(self.upload_id, f"{self.upload_id:x}", file=file)
            return _start(address, document, new)
        file = _require_file(version)
        format = _format_of_appends(version, file)
        is_other_format = self.is_format_given and self.spec.format != format
        if format not in APPENDING_FORMATS or is_other_format:
            raise Conflict(
                "kind_mismatch",
                f"The document was read as {format}. Only {_APPENDING} take append, each in its"
                " own format. Replace it with PUT.",
            )
        is_cut_short = version.state != "complete" and not file.appended
        if document.pending or is_cut_short or file.checkpoint is None:
            raise Conflict(
                "unfinished_upload",
                "An upload of this document is unfinished. Resume it with PATCH, or replace it.",
            )
        spec = replace(self.spec, format=format)
        progress = FileProgress(spec, self.upload_id, file.checkpoint, appended=True)
        findings = version.findings
        if format != version.format:  # reads go on treating it as what it began as
            findings = findings or Findings(file.spec.format)
        version = replace(version, file=progress, findings=findings, origin=None)
        return document.with_version(version), version


@dataclass(frozen=True, slots=True)
class ForResume:
    """A PATCH takes over an unfinished file at its checkpoint."""

    upload_id: int
    offset: int
    generation: str | None = None

    def resolve(self, address: Address, document: Document | None) -> tuple[Document, Version]:
        version = named_version(document, self.generation)
        if document is None or version is None:
            raise no_such_document(address)
        file = _require_file(version)
        if version.state == "complete":
            raise Conflict("nothing_to_resume", "The document is complete. Replace it with PUT.")
        if file.checkpoint is None and file.appended:
            raise Conflict(
                "cannot_resume",
                "An append that is not UTF-8 cannot be resumed. PUT the whole document again.",
            )
        expected = (file.checkpoint or Checkpoint()).offset
        if self.offset != expected:
            raise Conflict("wrong_offset", f"Upload-Offset must be {expected}, not {self.offset}.")
        file = replace(file, writer=self.upload_id)
        if expected == 0:  # a new key drops the old passages, and the client keeps its generation
            file = replace(file, checkpoint=Checkpoint())
            new = Version(self.upload_id, version.generation, file=file, origin=version.origin)
            return _start(address, document, new)
        version = replace(version, file=file)
        return document.with_version(version), version


@dataclass(frozen=True, slots=True)
class SameVersion:
    """After its first commit, an upload writes to the same version or fails."""

    key: int
    file_upload_id: int | None = None
    """Only one upload at a time may write to a file. None for chunks, which any number may add."""

    def resolve(self, address: Address, document: Document | None) -> tuple[Document, Version]:
        if document is None:
            raise deleted()
        version = document.version(self.key)
        if self.file_upload_id is not None:
            if not (version and version.file and version.file.writer == self.file_upload_id):
                raise superseded()
        elif version is None:
            raise Conflict("stale_generation", "This version was replaced or dropped meanwhile.")
        return document, version


def named_version(document: Document | None, generation: str | None) -> Version | None:
    """Return the version with this generation, which must exist. With none given, the newest."""
    if generation is None:
        return document.newest if document else None
    if planned := _PLANNED.fullmatch(generation):
        generation = planned["generation"]
    for version in document.versions if document else ():
        if version.generation == generation:
            return version
    raise Conflict(
        "stale_generation",
        "That generation has been replaced or deleted. Start a new upload, without generation=.",
    )


def planned_generation(version: Version, found: Document | None) -> str:
    """The generation to report for a version that was never stored, as all its chunks were bad.

    It holds what `ForChunks` needs to start that version on a retry: its generation, its first
    chunk id, the generation that it was to follow, and whether it was to be a file in pieces.
    """
    planned = f"{version.generation}-{version.first_chunk_id}-{_newest_generation(found)}"
    return f"{planned}-p" if version.pieces else planned


def fault_of(version: Version | None) -> CtxstreamError | None:
    """The error for a file in pieces that has proved unreadable."""
    if not (version and version.pieces and (fault := version.pieces.fault)):
        return None
    message = f"{fault.message} Pieces cannot be changed, so start over with replace=true."
    return error_with_status(fault.status, fault.code, message)


def has_nodes(version: Version) -> bool:
    return version.format is None or FORMATS[version.format].places == "pointers"


def require_chunks(version: Version) -> None:
    if version.file:
        raise Conflict(
            "kind_mismatch",
            "The document is a file. Use PUT or PATCH, or send chunks with replace=true.",
        )


def _format_of_appends(version: Version, file: FileProgress) -> str:
    """What is added to XML, subtitles or mail is plain text."""
    format = version.format or file.spec.format
    if format in APPENDING_FORMATS and version.findings and version.findings.file_bytes:
        raise Conflict(
            "kind_mismatch",
            "The document came compressed, and so takes no append. Replace it with PUT.",
        )
    return "text" if format in APPENDED_AS_TEXT else format


def _as_one_file(version: Version) -> Version:
    """A file whose pieces have all been read, as if it had been PUT. Any other stays as it is."""
    if not (version.pieces and version.state == "complete"):
        return version
    end = Checkpoint(version.bytes, version.pieces.end_line)
    file = FileProgress(version.pieces.spec, version.key, end)
    return replace(version, file=file, pieces=None)


def _require_file(version: Version) -> FileProgress:
    if version.file is None:
        raise Conflict(
            "kind_mismatch", "The document is made of chunks. Send chunks, or replace it with PUT."
        )
    return version.file


def _start(address: Address, old: Document | None, new: Version) -> tuple[Document, Version]:
    """A new version is staged if the current one is complete. Otherwise it is current at once."""
    if old is None:
        return Document(address, new), new
    if old.current.state == "complete":
        return replace(old, pending=new), new
    return replace(old, current=new, pending=None), new


def _newest_generation(document: Document | None) -> str:
    return document.newest.generation if document else "0"
