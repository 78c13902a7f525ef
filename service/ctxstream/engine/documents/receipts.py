"""The receipt: where a version stands, and what became of one request's chunks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import itemgetter

from ctxstream.engine.documents.operations import Rejection
from ctxstream.errors import BadContent, CtxstreamError
from ctxstream.formats.registry import FORMATS
from ctxstream.model.document import PARSER_VERSION, Document, Version
from ctxstream.model.replies import Note, Receipt

MAX_REJECTIONS_LISTED = 100


def receipt_of(document: Document, version: Version | None = None) -> Receipt:
    """The receipt of a version, by default the current one, with a request's counts at zero."""
    version = version or document.current
    ids, first = version.chunk_ids, version.first_chunk_id
    checkpoint = version.file and version.file.checkpoint
    pending = document.pending if version.key == document.current.key else None
    receipt: Receipt = {
        "session": document.address.session,
        "document": document.address.document,
        "format": version.format,
        "generation": version.generation,
        "state": version.state,
        "reason": version.reason,
        "chunks": ids.count,
        "passages": version.passages,
        "bytes": version.bytes,
        "missing": ids.gaps(first, version.last_chunk_id),
        "next_chunk_id": ids.lowest_absent(first),
        "resume_offset": checkpoint.offset if checkpoint else 0,
        "pending": receipt_of(document, pending) if pending else None,
        "accepted": 0,
        "duplicates": 0,
        "rejected": [],
        "ranking": None,
    }
    if version.origin is not None:
        receipt["origin"] = version.origin
    if version.findings and version.findings.skipped:
        receipt["skipped"] = [
            {"name": name, "code": code, "message": message}
            for name, code, message in version.findings.skipped
        ]
    if notes := list(_notes_on(version)):
        receipt["notes"] = notes
    return receipt


def _notes_on(version: Version) -> Iterator[Note]:
    if version.origin is not None and version.parser_version < PARSER_VERSION:
        message = "An earlier release read this file. Upload it again to have it read as now."
        yield {"code": "upload_again", "message": message}
    spec, findings = version.spec, version.findings
    if not (spec and findings):
        return
    named, found = FORMATS[spec.format], FORMATS[findings.format]
    if count := findings.skipped_count:
        listed = f" The first {len(findings.skipped)} are listed." * (
            0 < len(findings.skipped) < count
        )
        parts = "1 part" if count == 1 else f"{count} parts"
        yield {"code": "skipped", "message": f"{parts} of the file could not be read.{listed}"}
    if named.kind == "binary" and found.kind != "binary":
        message = f"This is no {named.label}, whatever its name says. It was read as {found.label}."
        yield {"code": "other_format", "message": message}
    has_text_options = spec.errors != "strict" or spec.encoding != "utf-8"
    if has_text_options and found.kind == "binary" and found.places != "members":
        message = f"encoding and errors do not apply to this {found.label}, which has its own."
        yield {"code": "encoding_unused", "message": message}


@dataclass(slots=True)
class ChunkCounts:
    """How many of a request's chunks were accepted, repeated and rejected."""

    accepted: int = 0
    duplicates: int = 0
    rejections: int = 0
    first_rejected: list[Rejection] = field(default_factory=list)
    headline: tuple[int, CtxstreamError] | None = None
    """A rejection that alone sets the status and the error, whatever the others are."""
    why_unread: str = ""
    """A sentence for the error's message, if bad lines ended the reading before the body's end."""

    def reject(self, rejected: list[Rejection]) -> None:
        self.rejections += len(rejected)
        by_line = sorted(self.first_rejected + rejected, key=itemgetter(0))
        self.first_rejected = by_line[:MAX_REJECTIONS_LISTED]

    @property
    def status(self) -> int:
        """The receipt's HTTP status: 200, or that of the rejections, or 422 if theirs differ."""
        if self.headline:
            return self.headline[1].status
        statuses = {each.cause.status for each in self.first_rejected} or {200}
        return statuses.pop() if len(statuses) == 1 else BadContent.status

    def add_to(self, receipt: Receipt, *, with_error: bool) -> None:
        receipt["accepted"], receipt["duplicates"] = self.accepted, self.duplicates
        receipt["rejected"] = [
            {"line": line, "code": error.code, "message": error.message}
            for line, error, _ in self.first_rejected
        ]
        if self.first_rejected and with_error:
            line, first = self.headline or self.first_rejected[0][:2]
            has_more = self.rejections > 1 and not self.headline
            more = f" {self.rejections} lines were rejected in all." if has_more else ""
            receipt["error"] = {
                "code": first.code,
                "message": f"Line {line}: {first.message}{more}{self.why_unread}",
            }
