"""A zip of XML parts that refer to each other by URL, as Office files and EPUB books are."""

import posixpath
import unicodedata
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any, cast
from urllib.parse import unquote

from lxml import etree

from ctxstream.formats.archives.containers import is_locked
from ctxstream.formats.office.elements import Element, name_of
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.refusals import encrypted

_STEP_BYTES = 64 * 1024
_PARSER_OPTIONS: dict[str, Any] = {
    # libxml2 bounds the expansion of entities and the depth of nesting, unless `huge_tree` is set.
    "resolve_entities": "internal",
    "load_dtd": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}


class MissingPartError(Exception):
    def __init__(self, path: str) -> None:
        super().__init__(f"it lacks {path}")


class Package:
    """Paths match in any case and Unicode form, since the programs that show these files agree."""

    def __init__(self, file: WholeFile) -> None:
        self.file = file
        self._zip = file.open_zip()
        self._entries = {_key(entry.filename): entry for entry in self._zip.infolist()}

    def __contains__(self, path: str) -> bool:
        return _key(path) in self._entries

    def resolve(self, source: str, url: str) -> str:
        """The path that a URL in the part `source` leads to. Not every program escapes its URLs."""
        folder, url = posixpath.dirname(source), url.partition("#")[0].replace("\\", "/")
        paths = [
            posixpath.normpath(posixpath.join("/", folder, form)).lstrip("/") if url else source
            for form in (unquote(url), url)
        ]
        found = (self._entries[_key(path)].filename for path in paths if path in self)
        return next(found, paths[0]).replace("\\", "/")

    def open(self, path: str) -> IO[bytes]:
        entry = self._entries.get(_key(path))
        if entry is None:
            raise MissingPartError(path)
        if is_locked(entry):
            raise encrypted("file", "Unpack it with its password, and send a copy that has none.")
        self.file.note_progress()
        return self._zip.open(entry)

    def read(self, path: str) -> bytes:
        with self.open(path) as data:
            return data.read()

    def xml(self, path: str) -> Element:
        return parse_xml(self.read(path))

    def optional_xml(self, path: str) -> Element | None:
        return self.xml(path) if path in self else None


class Body:
    """The first element `tag` of a part, parsed only as far as it has been read.

    A whole tree would take ten times the size of the XML, which is far longer than its text.
    """

    def __init__(self, package: Package, path: str, tag: str) -> None:
        self._file = package.file
        self._data = package.open(path)
        self._parser = etree.XMLPullParser(events=("start",), tag=tag, **_PARSER_OPTIONS)
        while (event := next(self._parser.read_events(), None)) is None:
            if self._data.closed:
                raise MissingPartError(f"a body in {path}")
            self._parse_more()
        self.element = cast(Element, event[1])

    def children(self, parent: Element, unfinished: str = "") -> Iterator[Element]:
        """Each child once it is whole, and then drop it. One named `unfinished` comes at once."""
        while (first := next(iter(parent), None)) is not None or not self._has_ended(parent):
            if first is None:
                self._parse_more()
                continue
            if name_of(first) != unfinished:
                self._finish(first)
            yield first
            self._finish(first)
            first.clear()  # removing an element that has content takes quadratic time
            parent.remove(first)

    def _finish(self, element: Element) -> None:
        while not self._has_ended(element):
            self._parse_more()

    def _has_ended(self, element: Element) -> bool:
        lineage = chain([element], element.iterancestors())
        return self._data.closed or any(each.getnext() is not None for each in lineage)

    def _parse_more(self) -> None:
        self._file.note_progress()
        if piece := self._data.read(_STEP_BYTES):
            self._parser.feed(piece)
        else:
            self._data.close()
            self._parser.close()


def parse_xml(data: bytes, *, recover: bool = False) -> Element:
    return etree.fromstring(data, etree.XMLParser(recover=recover, **_PARSER_OPTIONS))


def _key(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/").lstrip("/").lower()
