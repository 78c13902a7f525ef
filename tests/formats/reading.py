"""Drives a FileReader, or the reading of a whole file, as an upload would."""

import re
from itertools import pairwise
from tempfile import TemporaryFile

from ctxstream.errors import CtxstreamError
from ctxstream.formats.protocol import ParserSetup
from ctxstream.formats.reader import FileReader
from ctxstream.formats.registry import choose_spec
from ctxstream.formats.whole_file import Reading
from ctxstream.model.file import Checkpoint, FileSpec


def new_reader(format, *, limit=16 << 20, depth=200, start=None, is_format_guessed=False, **spec):
    return FileReader(
        FileSpec(format, **spec),
        max_string_bytes=limit,
        max_depth=depth,
        start=start or Checkpoint(),
        is_format_guessed=is_format_guessed,
    )


def attempt(source, format, *, cuts=(), step=65536, **options):
    """The passages given, and the error that ended them if one did."""
    data = source.encode() if isinstance(source, str) else source
    edges = sorted({*range(0, len(data), step), *(c % (len(data) + 1) for c in cuts), len(data)})
    reader, passages = new_reader(format, **options), []
    try:
        for start, end in pairwise(edges):
            passages.extend(reader.feed(data[start:end]))
        passages.extend(reader.close())
    except CtxstreamError as error:
        return passages, error
    return passages, None


def attempt_whole(source, name="upload", *, max_unpacked_bytes=128 << 20, **given):
    """As a worker reads a file: its passages, what was skipped, and any error that ended them."""
    defaults = {"format": None, "content_type": None, "encoding": None, "errors": "strict"}
    data, passages, failure = source.encode() if isinstance(source, str) else source, [], None
    reading = Reading(ParserSetup(1, 16 << 20, 200), max_unpacked_bytes)
    with TemporaryFile() as file:
        file.write(data)
        try:
            passages.extend(reading.passages(file, choose_spec(name, **defaults | given)))
        except CtxstreamError as error:
            failure = error
    return passages, list(reading.skipped.listed()), failure


def read_whole(source, name="upload", **options):
    passages, skipped, error = attempt_whole(source, name, **options)
    assert (skipped, error) == ([], None)
    return passages


def read(source, format, **options):
    passages, error = attempt(source, format, **options)
    if error:
        raise error
    return passages


def contents(source, format, **options):
    return [passage.content for passage in read(source, format, **options)]


def words(text):
    return re.findall(r"\w+", text)


def holding(passages, text):
    [passage] = [passage for passage in passages if text in passage.content]
    return passage
