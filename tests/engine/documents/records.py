"""Records of documents, made by hand."""

from ctxstream.model.document import Address, Document, FileProgress, Version
from ctxstream.model.file import Checkpoint, FileSpec
from ctxstream.model.ranges import IdRanges

ADDRESS = Address("s", "doc")
TEXT = FileSpec("text")
AT_40 = Checkpoint(40, 3)


def chunks(key, state="open", ranges=(), **more):
    return Version(key, f"{key:x}", state, updated_us=1, chunk_ids=IdRanges(ranges), **more)


def file(key, state="complete", format="text", checkpoint=AT_40, appended=False, **more):
    progress = FileProgress(FileSpec(format), key, checkpoint, appended)
    more.setdefault("next_place", more.get("passages", 0))
    return Version(key, f"{key:x}", state, updated_us=1, file=progress, **more)


def document(*versions):
    return Document(ADDRESS, *versions) if versions else None


def keys(document):
    return [version.key for version in document.versions] if document else []
