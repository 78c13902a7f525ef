"""A version, as clients are told of it."""

from ctxstream.model.document import Document, Version
from ctxstream.model.replies import Receipt

MAX_REJECTIONS_LISTED = 100


def receipt_of(document: Document, version: Version | None = None) -> Receipt:
    """With no request's counts. By default, of the version that searches see."""
    version = version or document.current
    ids, first = version.chunk_ids, version.first_chunk_id
    checkpoint = version.file and version.file.checkpoint
    pending = document.pending if version.key == document.current.key else None
    return {
        "session": document.address.session,
        "document": document.address.document,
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
