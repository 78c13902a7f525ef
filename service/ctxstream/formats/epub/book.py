"""What a book says about itself: the order of its files, its table of contents, and its locks."""

import re
from collections.abc import Iterator
from html.entities import name2codepoint
from typing import NamedTuple
from urllib.parse import unquote

from lxml.etree import XMLSyntaxError

from ctxstream.formats.office.elements import (
    Element,
    attribute,
    child,
    children,
    descendants,
    name_of,
    text_of,
)
from ctxstream.formats.office.package import MissingPartError, Package, parse_xml

_CONTAINER_PATH = "META-INF/container.xml"
_NCX_TYPE = "application/x-dtbncx+xml"
_REFERENCE = re.compile(rb"&(?:(\w+);|(?=\s))")

Trail = tuple[tuple[int, str], ...]
"""An entry's ancestors and itself, each as its place among its siblings and its title."""


class Entry(NamedTuple):
    """An entry in the table of contents."""

    trail: Trail
    path: str
    anchor: str


class SpineItem(NamedTuple):
    path: str
    is_picture: bool


class Book:
    def __init__(self, package: Package) -> None:
        self._package = package
        rootfile = next(descendants(self._xml(_CONTAINER_PATH), "rootfile"), None)
        if rootfile is None:
            raise MissingPartError(f"a rootfile in {_CONTAINER_PATH}")
        self._path = package.resolve("", attribute(rootfile, "full-path"))
        root = self._xml(self._path)
        self._spine = child(root, "spine")
        self._items = {attribute(each, "id"): each for each in descendants(root, "item")}
        if self._spine is None:
            raise MissingPartError("a list of its chapters")

    def spine(self) -> Iterator[SpineItem]:
        for reference in children(self._spine, "itemref"):
            id = attribute(reference, "idref")
            item = self._items.get(id)
            if not _is_markup(item):
                item = self._items.get(attribute(item, "fallback"), item)
            yield SpineItem(id if item is None else self._path_of(item), not _is_markup(item))

    def locked_paths(self) -> set[str]:
        """The files that are encrypted, or obfuscated as fonts often are."""
        listed = self._package.optional_xml("META-INF/encryption.xml")
        references = descendants(listed, "CipherReference")
        return {self._package.resolve("", attribute(each, "URI")) for each in references}

    def contents(self) -> list[Entry]:
        """From the navigation document of EPUB 3, else from the NCX. A book reads without both."""
        items = self._items.values()
        navs = [each for each in items if "nav" in attribute(each, "properties").split()]
        ncxs = [each for each in items if attribute(each, "media-type") == _NCX_TYPE]
        for path in map(self._path_of, navs + ncxs):
            try:
                entries = list(self._entries(_contents_list(self._xml(path)), path, ()))
            except (MissingPartError, XMLSyntaxError):
                continue
            if entries:
                return entries
        return []

    def _entries(self, parent: Element | None, source: str, above: Trail) -> Iterator[Entry]:
        for place, item in enumerate(_list_items(parent)):
            title, url = _title_and_url(item)
            trail = (*above, (place, title)) if title else above
            if url and trail:
                anchor = unquote(url.partition("#")[2])
                yield Entry(trail, self._package.resolve(source, url), anchor)
            yield from self._entries(item, source, trail)

    def _path_of(self, item: Element) -> str:
        return self._package.resolve(self._path, attribute(item, "href"))

    def _xml(self, path: str) -> Element | None:
        """Books are often not well-formed, and use HTML's entities without declaring them."""
        data = _REFERENCE.sub(_as_number, self._package.read(path))
        return parse_xml(data, recover=True)


def _as_number(reference: re.Match[bytes]) -> bytes:
    code = name2codepoint.get((reference[1] or b"amp").decode())
    return b"&#%d;" % code if code else reference[0]


def _is_markup(item: Element | None) -> bool:
    media_type = attribute(item, "media-type")
    return not media_type.startswith(("image/", "audio/", "video/")) or media_type.endswith("xml")


def _contents_list(root: Element | None) -> Element | None:
    """A navigation document also has lists of pages and of landmarks."""
    navs = (nav for nav in descendants(root, "nav") if _is_contents(nav))
    return next(navs, child(root, "navMap"))


def _is_contents(nav: Element) -> bool:
    return "toc" in attribute(nav, "type", "toc").split()


def _list_items(parent: Element | None) -> Iterator[Element]:
    for element in () if parent is None else parent:
        if name_of(element) in ("li", "navPoint"):
            yield element
        else:
            yield from _list_items(element)


def _title_and_url(item: Element) -> tuple[str, str]:
    if name_of(item) == "navPoint":
        return text_of(child(item, "navLabel")), attribute(child(item, "content"), "src")
    label = next((each for each in item if name_of(each) not in ("ol", "ul")), None)
    link = None if label is None else next(label.iter("{*}a"), None)
    return text_of(label) or attribute(link, "title"), attribute(link, "href")
