"""Reads a file that has arrived whole: finds its format, runs its reader, and goes into members.

This runs in a worker process, since the libraries behind the readers can hang or crash.
"""

import errno
import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import IO
from zipfile import ZipFile

from ctxstream.errors import CtxstreamError, TooLarge
from ctxstream.formats import recognition
from ctxstream.formats.archives.containers import format_of_ole, format_of_zip
from ctxstream.formats.archives.members import UsedPaths, placed_in, printable_path
from ctxstream.formats.archives.skipping import SkippedList
from ctxstream.formats.archives.unpacking import Allowance, UnpacksTooLarge, copied, decompressed
from ctxstream.formats.compression import PIECE_BYTES
from ctxstream.formats.protocol import ParserSetup, Reader
from ctxstream.formats.reader import FileReader
from ctxstream.formats.refusals import damaged
from ctxstream.formats.registry import FORMATS, choose_spec
from ctxstream.model.file import FileSpec, Findings
from ctxstream.model.passage import Passage

MAX_NESTING = 8
"""Of archives, attachments and layers of compression."""
_MEMBER_BYTES = 8 * 1024
"""What each member counts as, beyond its size. An empty one takes time too."""


@dataclass(slots=True)
class Reading:
    """One upload's file, and what is found out about it beside its passages."""

    setup: ParserSetup
    max_unpacked_bytes: int
    note_progress: Callable[[], None] = lambda: None
    format: str | None = None
    """What the file is read as. It is known before the first passage."""
    unpacked: Allowance = field(init=False)
    skipped: SkippedList = field(default_factory=SkippedList)
    _text: Allowance = field(init=False)
    """It has the same limit as unpacking, since a sheet can repeat a cell without end."""
    _file_bytes: int = 0

    def __post_init__(self) -> None:
        self.unpacked = Allowance(self.max_unpacked_bytes)
        self._text = Allowance(self.max_unpacked_bytes)

    def passages(self, data: IO[bytes], spec: FileSpec) -> Iterator[Passage]:
        self._file_bytes = data.seek(0, io.SEEK_END)
        data.seek(0)
        for passage in _File(data, spec, self.setup, self).passages():
            self._text.take(len(passage.content.encode()))
            yield passage
        if error := not self._text.used_bytes and self.skipped.as_error():
            raise error

    def findings(self, *, is_final: bool) -> Findings | None:
        """What was skipped is listed only at the end, to keep the reports before it small."""
        if self.format is None:
            return None
        listed = self.skipped.listed() if is_final else ()
        sizes = self._file_bytes, self._text.used_bytes
        return Findings(self.format, *sizes, listed, self.skipped.count)


@dataclass(slots=True)
class _File:
    """The `WholeFile` that a reader gets: the upload, or something within it."""

    data: IO[bytes]
    spec: FileSpec
    setup: ParserSetup
    reading: Reading
    path: str = ""
    nesting: int = 0
    _paths: UsedPaths = field(default_factory=UsedPaths, init=False)

    def passages(self) -> Iterator[Passage]:
        head = self.data.read(recognition.HEAD_BYTES)
        self.data.seek(0)
        signature = recognition.signature_of(head)
        if signature in recognition.COMPRESSIONS:
            with decompressed(self.data, signature, self.count_unpacked) as inner:
                yield from self._within(inner, self.spec).passages()
            return
        format = self._format(head, signature)
        self.reading.format = self.reading.format or format
        file = replace(self, spec=replace(self.spec, format=format))
        if FORMATS[format].kind == "streamed":
            yield from file._streamed()
        else:
            reader: Reader = resolve_name(FORMATS[format].parser)
            with _errors_as_damage(FORMATS[format].label):
                yield from reader(file)

    def open_zip(self) -> ZipFile:
        """The sizes in the directory can be trusted: `zipfile` reads no member past its own."""
        archive = ZipFile(self.data)
        self.count_unpacked(sum(entry.file_size for entry in archive.infolist()))
        return archive

    def count_unpacked(self, size_bytes: int) -> None:
        self.reading.unpacked.take(size_bytes)
        self.note_progress()

    def note_progress(self) -> None:
        self.reading.note_progress()

    def read_part(self, data: IO[bytes], spec: FileSpec) -> Iterator[Passage]:
        return replace(self, data=data, spec=spec)._streamed()

    def read_member(
        self, path: str, open_data: Callable[[], IO[bytes]], content_type: str | None = None
    ) -> Iterator[Passage]:
        path = self._paths.unique(printable_path(path))
        self.count_unpacked(_MEMBER_BYTES)
        try:
            spec = self._spec_of_member(path, content_type)
            with ExitStack() as stack:
                with _errors_as_damage("member"):
                    data = stack.enter_context(open_data())
                    copy = stack.enter_context(copied(data, lambda _: self.note_progress()))
                member = replace(self._within(copy, spec), path=self._full_path(path))
                yield from (placed_in(path, p) for p in member.passages() if not p.is_unlisted)
        except UnpacksTooLarge:
            raise
        except CtxstreamError as error:
            self.skip(path, error)

    def skip(self, path: str, error: CtxstreamError) -> None:
        self.reading.skipped.add(self._full_path(printable_path(path)), error)

    def _format(self, head: bytes, signature: str | None) -> str:
        named = self.spec.format if FORMATS[self.spec.format].kind == "binary" else None
        if signature == recognition.OLE and (named or self.spec.certainty != "given"):
            with _errors_as_damage("Office file"):
                format = format_of_ole(self.data)
        elif not recognition.shows_whole_file(self.spec, head):
            return recognition.format_of(self.spec, head)
        elif signature == "zip":
            with _errors_as_damage(FORMATS[named or "zip"].label):
                format = format_of_zip(ZipFile(self.data))
            if format == "zip" and named not in (None, "zip", "tar", "pdf"):
                format = named or format  # its reader will say what is missing
        else:
            format = signature or self.spec.format
        self.data.seek(0)
        return format

    def _streamed(self) -> Iterator[Passage]:
        _, max_string_bytes, max_depth = self.setup
        spec = replace(self.spec, certainty="given")
        reader = FileReader(
            spec, max_string_bytes=max_string_bytes, max_depth=max_depth, may_spool=False
        )
        while data := self.data.read(PIECE_BYTES):
            self.note_progress()
            yield from reader.feed(data)
        yield from reader.close()

    def _spec_of_member(self, path: str, content_type: str | None) -> FileSpec:
        """The upload's encoding holds for members that declare none."""
        spec = choose_spec(
            path, format=None, content_type=content_type, encoding=None, errors=self.spec.errors
        )
        return spec if spec.is_encoding_given else replace(spec, encoding=self.spec.encoding)

    def _within(self, data: IO[bytes], spec: FileSpec) -> "_File":
        if self.nesting == MAX_NESTING:
            message = f"It is packed more than {MAX_NESTING} levels deep. Unpack it and send it."
            raise TooLarge("too_deep", message)
        return replace(self, data=data, spec=spec, nesting=self.nesting + 1)

    def _full_path(self, path: str) -> str:
        return f"{self.path}/{path}" if self.path else path


@contextmanager
def _errors_as_damage(label: str) -> Iterator[None]:
    try:
        yield
    except (CtxstreamError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EPIPE):
            raise
        raise damaged(label, str(error) or type(error).__name__) from error
