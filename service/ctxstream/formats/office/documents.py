"""Turns a text document's paragraphs, or a presentation's slides, into passages."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ctxstream.errors import BadContent
from ctxstream.formats.office.paragraphs import Paragraph
from ctxstream.formats.office.styles import TITLE_LEVEL
from ctxstream.formats.sections import Block, Heading, Place, passages_of
from ctxstream.model.passage import Passage


class Slide(NamedTuple):
    page: int
    paragraphs: list[Paragraph]
    """Those of its title have a `level`."""
    footers: list[Paragraph]


def text_passages(body: Iterable[Paragraph], margins: Iterable[Paragraph]) -> Iterator[Passage]:
    """`margins` are the headers and footers. They come last, in no section."""
    return passages_of(_text_blocks(body, margins))


def slide_passages(slides: Iterable[Slide]) -> Iterator[Passage]:
    return passages_of(_slide_blocks(slides))


def only_pictures(what: str) -> BadContent:
    return BadContent(
        "no_text",
        f"This {what} has no text. If its words are in pictures, export it as a PDF, run OCR on "
        "that (with ocrmypdf, for example), and send the result.",
    )


def _text_blocks(body: Iterable[Paragraph], margins: Iterable[Paragraph]) -> Iterator[Block]:
    has_text = has_pictures = False
    for paragraph in body:
        has_text |= bool(paragraph.text)
        has_pictures |= paragraph.kind == "picture"
        if paragraph.level is not None:
            yield Heading(paragraph.level, paragraph.text)
        yield paragraph.text
    margin_texts = list(_new_texts(margins, set()))
    if has_pictures and not (has_text or margin_texts):
        raise only_pictures("document")
    yield Heading(TITLE_LEVEL, "")
    yield from margin_texts


def _slide_blocks(slides: Iterable[Slide]) -> Iterator[Block]:
    has_text = has_slides = False
    seen_footers: set[str] = set()
    for page, paragraphs, footers in slides:
        title = " ".join(" ".join(p.text for p in paragraphs if p.level is not None).split())
        texts = [title, *(p.text for p in paragraphs if p.level is None)]
        texts += _new_texts(footers, seen_footers)
        has_text, has_slides = has_text or any(texts), True
        yield Place(page=page)
        yield Heading(1, title or f"Slide {page}")
        yield from texts
    if has_slides and not has_text:
        raise only_pictures("presentation")


def _new_texts(margins: Iterable[Paragraph], seen: set[str]) -> Iterator[str]:
    """Each text once. One without letters is a page number."""
    for paragraph in margins:
        text = paragraph.text.strip()
        if text not in seen and any(map(str.isalpha, text)):
            seen.add(text)
            yield text
