"""A zip of XML parts that refer to each other by URL, as Office files and EPUB books are."""

import posixpath
import unicodedata
from collections.abc import Iterator
from typing import IO, Any
from urllib.parse import unquote

from lxml import etree

from ctxstream.formats.archives.containers import is_locked
from ctxstream.formats.office.elements import Element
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

    def body(self, path: str, tag: str) -> Iterator[Element]:
        """Each child of the first element `tag`, once it is parsed. It is then dropped.

        A whole tree would take ten times the size of the XML, which is far longer than its text.
        """
        parser = etree.XMLPullParser(events=("start",), tag=tag, **_PARSER_OPTIONS)
        body: Any = None
        with self.open(path) as data:
            while piece := data.read(_STEP_BYTES):
                self.file.note_progress()
                parser.feed(piece)
                for _, element in parser.read_events():
                    body = element if body is None else body
                while body is not None and len(body) > 1:
                    yield body[0]
                    body[0].clear()  # removing an element that has content takes quadratic time
                    del body[0]
        parser.close()
        if body is None:
            raise MissingPartError(f"a body in {path}")
        yield from body


def parse_xml(data: bytes, *, recover: bool = False) -> Element:
    return etree.fromstring(data, etree.XMLParser(recover=recover, **_PARSER_OPTIONS))


def _key(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/").lstrip("/").lower()
