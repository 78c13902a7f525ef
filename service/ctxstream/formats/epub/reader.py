"""Reads a book's chapters in the order of its spine, under their titles."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from zipfile import BadZipFile

from ctxstream.errors import CtxstreamError
from ctxstream.formats.charsets import DECLARATION_BYTES, Decoder
from ctxstream.formats.epub.book import Book, Entry
from ctxstream.formats.epub.chapters import Part, parts_of
from ctxstream.formats.epub.outline import Outline
from ctxstream.formats.office.documents import only_pictures
from ctxstream.formats.office.package import MissingPartError, Package
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.refusals import damaged, encrypted
from ctxstream.formats.sections import Block, passages_of
from ctxstream.model.file import FileSpec
from ctxstream.model.passage import Passage


def read(file: WholeFile) -> Iterator[Passage]:
    return passages_of(_Chapters(Package(file)).blocks())


class _Chapters:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._file = package.file
        self._outline = Outline()
        self._has_text = self._has_pictures = False

    def blocks(self) -> Iterator[Block]:
        book = Book(self._package)
        spine = dict(book.spine())
        if not book.locked_paths().isdisjoint(spine):
            raise encrypted("book", "It has DRM. Get a copy without DRM from its publisher.")
        entries = defaultdict(list)
        for entry in book.contents():
            entries[entry.path].append(entry)
        fault = None
        for path, is_picture in spine.items():
            self._has_pictures |= is_picture
            try:
                yield from () if is_picture else self._chapter(path, entries[path])
            except CtxstreamError as error:
                self._file.skip(path, error)
                fault = fault or error
        if fault and not self._has_text:
            raise fault
        if self._has_pictures and not self._has_text:
            raise only_pictures("book")

    def _chapter(self, path: str, entries: list[Entry]) -> Iterator[Block]:
        by_anchor = defaultdict(list)
        for entry in entries:
            by_anchor[entry.anchor].append(entry)
        parts = list(parts_of(self._utf8(path), by_anchor, self._file.setup.max_string_bytes))
        anchors = {anchor for part in parts for anchor in part.anchors}
        first = entries[0].anchor if entries else ""
        parts[0].anchors += [""] if first in anchors else ["", first]  # it leads to the file's top
        self._outline.start_file()
        for part in parts:
            for anchor in part.anchors:
                for entry in by_anchor.pop(anchor, ()):
                    yield from self._outline.enter(entry)
            yield from self._part(part)

    def _part(self, part: Part) -> Iterator[Block]:
        passages = self._file.read_part(BytesIO(b"<body>" + part.source), FileSpec("html"))
        texts = [passage.content.replace("\xad", "") for passage in passages]
        if texts and part.rank:
            yield from self._outline.heading(part.rank, " ".join(texts))
        elif texts:
            self._outline.note_text()
        self._has_text |= bool(texts)
        self._has_pictures |= part.has_pictures
        yield from texts

    def _utf8(self, path: str) -> bytes:
        try:
            data = self._package.read(path)
        except (MissingPartError, BadZipFile, zlib.error) as error:
            raise damaged("book", error) from error
        if not data:
            raise damaged("book", f"{path} is empty")
        spec, head = self._file.spec, data[:DECLARATION_BYTES]
        decoder = Decoder(spec, head, keep_offsets=False, may_declare=not spec.is_encoding_given)
        text = decoder.decode(data, final=True)
        if decoder.has_fault:
            raise decoder.fault(text.count(b"\n") + 1)
        return text
