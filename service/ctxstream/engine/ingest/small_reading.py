"""From the bytes of small files to the one operation that stores each. It runs on a thread."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from ctxstream.engine.documents.operations import AddFile
from ctxstream.engine.documents.version_choice import ForNewFile
from ctxstream.engine.ingest.passages import queued_bytes
from ctxstream.errors import CtxstreamError
from ctxstream.formats.reader import FileReader
from ctxstream.model.file import Checkpoint
from ctxstream.model.passage import Passage
from ctxstream.settings import Limits
from ctxstream.store.protocol import Entry
from ctxstream.text.analysis import analyze

log = logging.getLogger(__name__)


class Unread(NamedTuple):
    choice: ForNewFile
    data: bytes
    is_format_guessed: bool


class Ready(NamedTuple):
    operation: AddFile
    size_bytes: int
    """What it takes in the writer's queue."""


Reading = Ready | CtxstreamError | None
"""None for a file that needs a worker, or that has a fault after passages which are to be kept."""


def read_all(files: Sequence[Unread], limits: Limits) -> list[Reading]:
    parsed = [_parse(file, limits) for file in files]
    terms = iter(analyze(passage for _, passages in parsed for passage in passages))
    for reading, passages in parsed:
        if isinstance(reading, Ready):
            reading.operation.entries.extend(map(Entry, passages, terms, count()))
    return [reading for reading, _ in parsed]


def _parse(file: Unread, limits: Limits) -> tuple[Reading, list[Passage]]:
    """The operation has yet to get its entries, from the passages that come with it."""
    reader = FileReader(
        file.choice.spec,
        max_string_bytes=limits.max_chunk_bytes,
        max_depth=limits.max_json_depth,
        is_format_guessed=file.is_format_guessed,
    )
    passages: list[Passage] = []
    try:
        passages.extend(reader.feed(file.data) if file.data else ())
        if not reader.needs_whole_file:
            passages.extend(reader.close())
    except CtxstreamError as error:
        with suppress(CtxstreamError):
            passages.extend(reader.flush())
        return None if passages else error.with_traceback(None), []
    except Exception:  # the request's other files are not at fault
        log.exception("reading a file failed")
        message = "The server failed to read this file. Its log has the details."
        return CtxstreamError("internal_error", message), []
    if reader.needs_whole_file:
        return None, []
    end = Checkpoint(len(file.data), reader.line)
    operation = AddFile(file.choice, [], end, reader.findings)
    return Ready(operation, sum(map(queued_bytes, passages))), passages
