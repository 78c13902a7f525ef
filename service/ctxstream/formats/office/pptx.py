"""PowerPoint presentations: each slide with its notes and comments."""

from collections.abc import Iterator

from lxml.etree import XMLSyntaxError

from ctxstream.formats.office.documents import Slide, slide_passages
from ctxstream.formats.office.elements import (
    Element,
    attribute,
    child,
    children,
    descendants,
    name_of,
    text_of,
)
from ctxstream.formats.office.ooxml.drawings import drawing
from ctxstream.formats.office.ooxml.parts import Part, content_of, main_part
from ctxstream.formats.office.package import MissingPartError, Package
from ctxstream.formats.office.paragraphs import Paragraph, asides, comment
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.refusals import damaged
from ctxstream.model.passage import Passage

_TITLES = ("title", "ctrTitle")
_FOOTERS = ("ftr", "hdr", "dt")
_NOT_CONTENT = ("sldNum", "sldImg", *_FOOTERS)


def read(file: WholeFile) -> Iterator[Passage]:
    return slide_passages(_slides(main_part(Package(file))))


def _slides(main: Part) -> Iterator[Slide]:
    authors = {
        attribute(author, "id"): attribute(author, "name")
        for part in (*main.related("commentAuthors"), *main.related("authors"))
        for author in part.xml()
    }
    listed = list(children(child(main.xml(), "sldIdLst"), "sldId"))
    unread = 0
    for page, reference in enumerate(listed, 1):
        try:
            if (part := main.target(reference)) is None:
                raise MissingPartError("a slide's content")
            yield _slide(page, part, authors)
        except (MissingPartError, XMLSyntaxError) as error:
            if (unread := unread + 1) == len(listed):
                raise
            main.package.file.skip(f"page {page}", damaged("presentation", error))


def _slide(page: int, part: Part, authors: dict[str, str]) -> Slide:
    slide = Slide(page, [], [])
    for placeholder, paragraph in _shape_paragraphs(part):
        if placeholder in _FOOTERS:
            slide.footers.append(paragraph)
        elif placeholder in _TITLES and paragraph.kind == "text":
            slide.paragraphs.append(paragraph._replace(level=1))
        elif placeholder not in _NOT_CONTENT:
            slide.paragraphs.append(paragraph)
    for notes in part.related("notesSlide"):
        own = (each for kind, each in _shape_paragraphs(notes) if kind not in _NOT_CONTENT)
        slide.paragraphs.extend(asides(own, "Notes"))
    for comments in part.related("comments"):
        slide.paragraphs.extend(_comments(comments, authors))
    return slide


def _shape_paragraphs(part: Part) -> Iterator[tuple[str, Paragraph]]:
    """Each paragraph, after the type of the placeholder that it fills, if any."""
    for shape in _shapes(child(part.xml(), "cSld", "spTree")):
        placeholder = attribute(next(descendants(shape, "ph"), None), "type")
        yield from ((placeholder, paragraph) for paragraph in drawing(shape, part))


def _shapes(group: Element | None) -> Iterator[Element]:
    for element in () if group is None else content_of(group):
        if name_of(element) in ("grpSp", "AlternateContent", "Choice", "Fallback"):
            yield from _shapes(element)
        else:
            yield element


def _comments(part: Part, authors: dict[str, str]) -> Iterator[Paragraph]:
    """An older comment is plain `text`. A newer one has a `txBody`, and may have replies."""
    for each in part.xml().iter("{*}cm", "{*}reply"):
        body = child(each, "txBody")
        text = [Paragraph(text_of(child(each, "text")))] if body is None else drawing(body, part)
        yield from comment(text, authors.get(attribute(each, "authorId"), ""))
