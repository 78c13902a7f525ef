"""OpenDocument texts and presentations, as they read with all tracked changes accepted."""

from collections.abc import Iterator

from ctxstream.formats.office.documents import Slide, slide_passages, text_passages
from ctxstream.formats.office.elements import (
    Element,
    attribute,
    child,
    children,
    descendants,
    name_of,
    text_of,
)
from ctxstream.formats.office.odf.content import CONTENT_PATH, Content
from ctxstream.formats.office.odf.styles import StyleSheet
from ctxstream.formats.office.package import Body, Package
from ctxstream.formats.office.paragraphs import Paragraph, asides
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.refusals import encrypted
from ctxstream.model.passage import Passage

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_FOOTERS = ("header", "footer", "date-time")
_NOT_CONTENT = ("page-number", *_FOOTERS)


def read_text(file: WholeFile) -> Iterator[Passage]:
    package = _unlocked(file, "document")
    common = package.optional_xml("styles.xml")
    styles, body = _styled_body(package, common, "text")
    margins = (
        margin
        for page in children(child(common, "master-styles"), "master-page")
        for margin in page
        if name_of(margin).startswith(("header", "footer"))
        and attribute(margin, "display") != "false"
    )
    return text_passages(
        Content(package, styles, numbers_lists=True).paragraphs(body),
        Content(package, StyleSheet(common), numbers_lists=True).paragraphs(margins),
    )


def read_slides(file: WholeFile) -> Iterator[Passage]:
    package = _unlocked(file, "presentation")
    styles, body = _styled_body(package, package.optional_xml("styles.xml"), "presentation")
    return slide_passages(_slides(body, Content(package, styles, numbers_lists=False)))


def _unlocked(file: WholeFile, what: str) -> Package:
    """The manifest says so both when each part is encrypted and when the whole package is."""
    package = Package(file)
    manifest = package.optional_xml("META-INF/manifest.xml")
    if next(descendants(manifest, "encryption-data"), None) is not None:
        raise encrypted(what)
    return package


def _styled_body(
    package: Package, common: Element | None, kind: str
) -> tuple[StyleSheet, Iterator[Element]]:
    """The content's own styles come before its body, so they have been parsed."""
    body = Body(package, CONTENT_PATH, _OFFICE + kind)
    return StyleSheet(common, body.element.getroottree().getroot()), body.children(body.element)


def _slides(body: Iterator[Element], content: Content) -> Iterator[Slide]:
    footers: dict[str, str] = {}
    page = 0
    for element in body:
        if name_of(element) == "footer-decl":
            footers[attribute(element, "name")] = text_of(element)
        elif name_of(element) == "page":
            page += 1
            footer = footers.get(attribute(element, "use-footer-name"), "")
            yield _filled(Slide(page, [], [Paragraph(footer)]), element, content)


def _filled(slide: Slide, page: Element, content: Content) -> Slide:
    for shape in page:
        role = attribute(shape, "class")
        if name_of(shape) == "notes":
            own = (each for each in shape if attribute(each, "class") not in _NOT_CONTENT)
            slide.paragraphs.extend(asides(content.paragraphs(own), "Notes"))
        elif role == "title":
            for part in shape:
                level = None if name_of(part) in ("title", "desc") else 1  # those are alt text
                slide.paragraphs.extend(p._replace(level=level) for p in content.paragraphs([part]))
        elif role in _FOOTERS:
            slide.footers.extend(content.paragraphs([shape]))
        elif role not in _NOT_CONTENT:
            slide.paragraphs.extend(content.paragraphs([shape]))
    return slide
